//! Calls a foreign function through libffi, with the arguments of a frame.

use std::ops::Range;

use libffi::middle::{Cif, CodePtr, Type as FfiType};
use smallvec::SmallVec;

use super::Convention;
use crate::abi::frame::{self, BUFFER_LENGTH, FrameLayout, Word};
use crate::abi::{result_fields, returns_struct};
use crate::call::{Adapter, unpack_struct};
use crate::dense::Allocation;
use crate::element::{ElementType, Scalar};
use crate::error::{Result, bail, error};
use crate::runtime::Instance;
use crate::signature::{Level, LevelFormat, Signature, SparseType, StorageBuffer, Type, TypeKind};

/// Where one C argument comes from.
enum Source {
    /// The value of this word of the frame.
    Word(usize),
    /// This word of the frame, which is narrower than an `int`. C expects it extended to one, and
    /// libffi does that only in registers.
    Narrow(usize, ElementType),
    /// The address of this word of the frame, where a descriptor starts.
    Descriptor(usize),
    ResultStruct,
    /// The descriptor of a new buffer, with this many elements, for a sparse result.
    OutputBuffer(ElementType, usize),
}

/// Where one word of the results comes from.
enum Returned {
    Field,
    Constant(u64),
    /// A copy of an earlier word of the results.
    Same(usize),
}

pub(super) struct ForeignCall {
    code: CodePtr,
    cif: Cif,
    arguments: Vec<Source>,
    fields: Vec<Range<usize>>,
    results: Vec<Returned>,
    first_result: usize,
}

// SAFETY: the pointers are to code and to libffi's type descriptions, which never change.
unsafe impl Send for ForeignCall {}
// SAFETY: as for `Send`.
unsafe impl Sync for ForeignCall {}

impl ForeignCall {
    pub fn new(address: *const (), signature: &Signature, convention: Convention) -> Result<Self> {
        signature.check_for_c()?;
        check_supported(signature, convention)?;
        let layout = FrameLayout::new(signature);
        let mut arguments = Vec::new();
        if returns_struct(signature.results()) {
            arguments.push((Source::ResultStruct, FfiType::pointer()));
        }
        for (index, parameter) in signature.parameters().iter().enumerate() {
            let start = layout.argument(index).start;
            let (descriptors, by_value) = match parameter.ty().kind() {
                TypeKind::Scalar(_) => (0, start..layout.argument(index).end),
                TypeKind::Array(_) if convention == Convention::BarePointers => {
                    (0, start + 1..start + 2)
                }
                TypeKind::Array(_) => (1, 0..0),
                // LLVM passes each field of the specifier as an argument of its own.
                TypeKind::Sparse(ty) => match ty.encoding().buffers().len() {
                    buffers if convention == Convention::CInterface => {
                        (buffers, start + buffers * BUFFER_LENGTH..layout.argument(index).end)
                    }
                    buffers => (buffers, 0..0),
                },
            };
            arguments.extend(
                (0..descriptors)
                    .map(|n| (Source::Descriptor(start + n * BUFFER_LENGTH), FfiType::pointer())),
            );
            let words = frame::words(parameter.ty());
            arguments.extend(by_value.map(|word| match words[word - start] {
                Word::Integer(..32) => {
                    let element = parameter.ty().element();
                    (Source::Narrow(word, element), narrow_type(element))
                }
                kind => (Source::Word(word), ffi_type(kind)),
            }));
        }

        // The assembler returns a sparse tensor's buffers alone, so its specifier is made up here.
        let (mut returned_types, mut results) = (Vec::new(), Vec::new());
        for ty in signature.results() {
            let (Type::Sparse(sparse), false) = (ty, convention == Convention::CInterface) else {
                returned_types.push(ty.clone());
                results.extend(frame::words(ty).iter().map(|_| Returned::Field));
                continue;
            };
            let (start, buffers) = (results.len(), sparse.encoding().buffers().len());
            let level_sizes = sparse
                .encoding()
                .level_sizes(&sparse.shape().iter().flatten().copied().collect::<Vec<_>>())?;
            returned_types
                .extend((0..buffers).map(|_| Type::of_array(sparse.element(), &[0], true)));
            results.extend((0..buffers * BUFFER_LENGTH).map(|_| Returned::Field));
            results.extend(level_sizes.iter().map(|&size| Returned::Constant(size as u64)));
            results.extend(
                (0..buffers).map(|buffer| Returned::Same(start + buffer * BUFFER_LENGTH + 3)),
            );
            if let Convention::AssemblerCopyOut { capacity } = convention {
                arguments.extend(
                    output_buffers(sparse, &level_sizes, capacity)
                        .map(|source| (source, FfiType::pointer())),
                );
            }
        }

        let returns = match signature.results() {
            [scalar] if !returns_struct(signature.results()) => ffi_type(frame::words(scalar)[0]),
            _ => FfiType::void(),
        };
        let (arguments, types): (Vec<_>, Vec<_>) = arguments.into_iter().unzip();
        Ok(Self {
            code: CodePtr(address.cast_mut().cast()),
            cif: Cif::new(types, returns),
            arguments,
            fields: result_fields(&returned_types),
            results,
            first_result: layout.results().start,
        })
    }

    unsafe fn try_call(&self, frame: &mut [u64], instance: &Instance) -> Result<()> {
        let mut returned = SmallVec::<[u64; 16]>::from_elem(0, self.results.len() + 1);
        let (returned_address, frame_address) = (returned.as_mut_ptr(), frame.as_mut_ptr());
        let mut outputs = Vec::new();
        let mut values = SmallVec::<[u64; 16]>::new();
        for source in &self.arguments {
            values.push(match *source {
                Source::Word(word) => frame[word],
                Source::Narrow(word, element) => {
                    Scalar::from_words(element, &frame[word..]).to_integer() as u64
                }
                Source::Descriptor(word) => {
                    frame_address.wrapping_add(word).expose_provenance() as u64
                }
                Source::ResultStruct => returned_address.expose_provenance() as u64,
                Source::OutputBuffer(element, length) => {
                    let memory =
                        Allocation::new(length.saturating_mul(element.size()), element, true)?;
                    let data = instance.with_state(|state| state.heap.record(memory)).addr() as u64;
                    let mut descriptor = vec![data, data, 0, length as u64, 1];
                    let address = descriptor.as_mut_ptr().expose_provenance() as u64;
                    outputs.push(descriptor);
                    address
                }
            });
        }
        let mut pointers: SmallVec<[_; 16]> =
            values.iter_mut().map(|value| std::ptr::from_mut(value).cast()).collect();
        // SAFETY: `cif` describes these values, which is how the opener said the function takes them.
        unsafe {
            libffi::raw::ffi_call(
                self.cif.as_raw_ptr(),
                Some(*self.code.as_fun()),
                returned_address.cast(),
                pointers.as_mut_ptr(),
            )
        };

        let mut fields = SmallVec::<[u64; 16]>::from_elem(0, self.fields.len());
        unpack_struct(&self.fields, &returned, &mut fields);
        let (mut fields, words) = (fields.into_iter(), &mut frame[self.first_result..]);
        for (index, result) in self.results.iter().enumerate() {
            words[index] = match *result {
                Returned::Field => fields.next().unwrap_or_default(),
                Returned::Constant(value) => value,
                Returned::Same(earlier) => words[earlier],
            };
        }
        Ok(())
    }
}

impl Adapter for ForeignCall {
    unsafe fn call(&self, frame: &mut [u64], instance: &Instance) -> i32 {
        // SAFETY: passed on to the caller.
        let outcome = unsafe { self.try_call(frame, instance) };
        outcome.map_err(|error| instance.with_state(|state| state.fail(error))).is_err().into()
    }
}

fn narrow_type(element: ElementType) -> FfiType {
    match element {
        _ if !crate::os::PACKS_ARGUMENTS => FfiType::i32(),
        ElementType::Bool | ElementType::Ui8 => FfiType::u8(),
        ElementType::Ui16 => FfiType::u16(),
        _ if element.is_float8() => FfiType::u8(),
        _ if element.size() == 1 => FfiType::i8(),
        _ => FfiType::i16(),
    }
}

fn ffi_type(word: Word) -> FfiType {
    match word {
        Word::Pointer => FfiType::pointer(),
        // Only the low bits of a narrower result are read.
        Word::Integer(..=32) => FfiType::i32(),
        Word::Integer(_) => FfiType::i64(),
        Word::Float(ElementType::F64) => FfiType::f64(),
        // Half floats travel in the low bits of the same registers.
        Word::Float(_) => FfiType::f32(),
    }
}

/// Buffers for a result with at most `capacity` entries in each of its sparse levels.
fn output_buffers(
    ty: &SparseType,
    level_sizes: &[usize],
    capacity: usize,
) -> impl Iterator<Item = Source> {
    let entries_above = move |level: usize| {
        let step = |entries: usize, (level, &size): (&Level, &usize)| {
            if level.format() == LevelFormat::Dense {
                entries.saturating_mul(size)
            } else {
                capacity
            }
        };
        ty.encoding().levels()[..level].iter().zip(level_sizes).fold(1, step)
    };
    ty.encoding().buffers().into_iter().map(move |buffer| {
        let length = match &buffer {
            StorageBuffer::Positions(level) => entries_above(*level).saturating_add(1),
            StorageBuffer::Coordinates(levels) => capacity.saturating_mul(levels.len()),
            _ => entries_above(level_sizes.len()),
        };
        Source::OutputBuffer(ty.element_of(&buffer), length)
    })
}

fn check_supported(signature: &Signature, convention: Convention) -> Result<()> {
    if convention == Convention::BarePointers && returns_struct(signature.results()) {
        // MLIR returns an array's allocation there, which does not say where its elements start.
        bail!(
            Signature,
            "a function with bare pointers can only return one real scalar: pass arrays for it to fill"
        );
    }
    let mut types =
        signature.parameters().iter().map(|parameter| parameter.ty()).chain(signature.results());
    types.try_for_each(|ty| match (convention, ty) {
        (Convention::BarePointers, Type::Scalar(element)) if element.parts() == 1 => Ok(()),
        (Convention::BarePointers, Type::Array(array))
            if array.layout().is_none() && array.shape().is_some() =>
        {
            Ok(())
        }
        (Convention::BarePointers, _) => {
            Err(error!(Signature, "{ty} cannot be passed as a bare pointer or a C scalar"))
        }
        (
            Convention::AssemblerDirectOut | Convention::AssemblerCopyOut { .. },
            Type::Sparse(sparse),
        ) if sparse.shape().contains(&None) => {
            Err(error!(Signature, "the sparse assembler takes static shapes only, not {ty}"))
        }
        _ => Ok(()),
    })
}
