//! The argument array of `invokePacked`, for programs with an engine of their own.

use std::ptr;

use super::arguments::{Staging, check_count, check_tied_sizes};
use super::results::{ResultReader, unpack_struct};
use super::{Arg, Value};
use crate::abi::frame::{BUFFER_LENGTH, FrameLayout};
use crate::abi::{self, Slot};
use crate::element::ElementType;
use crate::error::Result;
use crate::runtime::Heap;
use crate::signature::{Signature, Type};

/// Builds the `void**` that `invokePacked` takes, for any number of arguments.
///
/// Each argument is checked against the signature, stays borrowed for `'a`, and is never copied.
/// The pointers are only worked out by [`slots`](Self::slots), which borrows the builder, so
/// neither moving it nor adding to it can leave one dangling.
///
/// ```
/// use mlir_memref::PackedArgs;
///
/// let (a, b) = ([1.0f32, 2.0], [3.0f32, 4.0]);
/// let mut packed = PackedArgs::new(&"(tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>".parse()?);
/// packed.push(&a)?.push(&b)?;
/// assert_eq!(packed.slots()?.len(), 3); // the result's slot comes first
/// // Then: `engine.invoke_packed("add", packed.slots()?)`, and `packed.finish()`.
/// # Ok::<(), mlir_memref::Error>(())
/// ```
#[derive(Debug)]
pub struct PackedArgs<'a> {
    signature: Signature,
    layout: FrameLayout,
    arguments: Vec<Arg<'a>>,
    staging: Staging,
    frame: Vec<u64>,
    /// The result struct, or the lone scalar.
    returned: Vec<u64>,
    /// For each slot, the pointer that it points to, where it has that extra step.
    pointers: Vec<*mut u64>,
    slots: Vec<*mut ()>,
}

impl<'a> PackedArgs<'a> {
    /// Starts the arguments of a function that has `llvm.emit_c_interface` and, before lowering,
    /// this signature.
    pub fn new(signature: &Signature) -> Self {
        let layout = FrameLayout::new(signature);
        Self {
            signature: signature.clone(),
            arguments: Vec::new(),
            staging: Staging::new(false),
            frame: vec![0; layout.len()],
            returned: vec![0; layout.results().len()],
            pointers: Vec::new(),
            slots: Vec::new(),
            layout,
        }
    }

    /// Adds the next argument.
    ///
    /// # Errors
    ///
    /// Fails if there is no parameter left, or if the argument's type, sizes, layout or mutability
    /// do not fit it.
    pub fn push(&mut self, argument: impl Into<Arg<'a>>) -> Result<&mut Self> {
        self.push_erased(argument.into()).map(|()| self)
    }

    fn push_erased(&mut self, argument: Arg<'a>) -> Result<()> {
        let index = self.arguments.len();
        let Some(parameter) = self.signature.parameters().get(index) else {
            return check_count(&self.signature, index + 1);
        };
        let words = &mut self.frame[self.layout.argument(index)];
        self.staging
            .write(parameter, &argument, words)
            .map_err(|error| error.context(format_args!("argument {index}")))?;
        if *parameter.ty() == Type::Scalar(ElementType::ComplexF32) {
            // A slot points at a C struct, whose two floats share a word.
            words[0] |= words[1] << 32;
        }
        self.arguments.push(argument);
        Ok(())
    }

    /// The array to give to `invoke_packed`, laid out as [`abi::slots`] says.
    ///
    /// # Errors
    ///
    /// Fails if an argument is missing.
    pub fn slots(&mut self) -> Result<&mut [*mut ()]> {
        check_count(&self.signature, self.arguments.len())?;
        check_tied_sizes(&self.signature, &self.arguments)?;
        let slots = abi::slots(&self.signature);
        let (frame, returned) = (self.frame.as_mut_ptr(), self.returned.as_mut_ptr());
        let mut buffers = 0;
        let target = |slot: &Slot| {
            let argument = |index: usize, word: usize| {
                frame.wrapping_add(self.layout.argument(index).start + word)
            };
            match *slot {
                Slot::ResultStruct | Slot::ScalarResult => returned,
                Slot::Scalar(index) | Slot::Descriptor(index) => argument(index, 0),
                Slot::SparseBuffer(index, _) => {
                    buffers += 1;
                    argument(index, (buffers - 1) * BUFFER_LENGTH)
                }
                Slot::SparseSpecifier(index) => {
                    argument(index, std::mem::take(&mut buffers) * BUFFER_LENGTH)
                }
            }
        };
        self.pointers = slots.iter().map(target).collect();
        let point = |(slot, pointer): (&Slot, &mut *mut u64)| match slot {
            Slot::ResultStruct | Slot::Descriptor(_) | Slot::SparseBuffer(..) => {
                ptr::from_mut(pointer).cast()
            }
            Slot::Scalar(_) | Slot::SparseSpecifier(_) | Slot::ScalarResult => pointer.cast(),
        };
        self.slots = slots.iter().zip(&mut self.pointers).map(point).collect();
        Ok(&mut self.slots)
    }

    /// Takes ownership of the results. Those that alias an argument, a global or each other are
    /// copied, and the rest are freed with `free` when they are dropped.
    ///
    /// # Errors
    ///
    /// Fails if a result's descriptor or sparse storage is invalid.
    ///
    /// # Safety
    ///
    /// - The function has been invoked with the [`slots`](Self::slots), and has this signature.
    /// - Its engine is still alive.
    /// - The results are initialised, and any memory that they own came from `malloc`.
    pub unsafe fn finish(mut self) -> Result<Vec<Value>> {
        let words = &mut self.frame[self.layout.results()];
        unpack_struct(&abi::result_fields(self.signature.results()), &self.returned, words);
        // SAFETY: `self` still borrows the arguments, and the caller vouches for the results.
        unsafe {
            self.staging.write_back();
            ResultReader::new(self.signature.results(), &self.layout, words, &mut Heap::default())
                .all()
        }
    }
}
