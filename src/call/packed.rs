//! The argument array of `invokePacked`, for programs with an engine of their own.

use std::ptr;

use super::arguments::{Staging, check_count, check_tied_sizes, tidy_booleans};
use super::results::{ResultReader, unpack_struct};
use super::{Arg, Value};
use crate::abi::frame::{BUFFER_LENGTH, FrameLayout};
use crate::abi::{self, Slot};
use crate::element::ElementType;
use crate::error::{Result, bail};
use crate::runtime::Heap;
use crate::signature::{Signature, Type};

/// Builds the `void**` that `invokePacked` takes, for any number of arguments.
///
/// Each argument is checked against the signature, stays borrowed for `'a`, and is never copied.
/// The pointers are only worked out by [`slots`](Self::slots), which borrows the builder, so
/// neither moving it nor adding to it can leave one dangling. With melior's engine,
/// `Module::from_engine` does all of this, and needs no `unsafe` or lookup at each call.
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
        if parameter.is_donor() && !argument.is_donated {
            bail!(CopyNeeded, "argument {index}: the function works in its memory, so donate it");
        }
        let words = &mut self.frame[self.layout.argument(index)];
        self.staging
            .write(parameter, &argument, words)
            .map_err(|error| error.context(format_args!("argument {index}")))?;
        if *parameter.ty() == Type::Scalar(ElementType::ComplexF32) {
            join_floats(words);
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
        self.signature.check_for_c()?;
        check_count(&self.signature, self.arguments.len())?;
        check_tied_sizes(&self.signature, &self.arguments)?;
        let places = Place::of_slots(&self.signature, &self.layout);
        let (frame, returned) = (self.frame.as_mut_ptr(), self.returned.as_mut_ptr());
        self.pointers = places.iter().map(|place| place.target(frame, returned)).collect();
        self.slots = places.iter().zip(&mut self.pointers).map(Place::slot).collect();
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
            tidy_booleans(&self.signature, &self.arguments, &[]);
            ResultReader::new(
                self.signature.results(),
                &self.layout,
                words,
                &mut Heap::default(),
                &[],
            )
            .all()
        }
    }
}

/// Makes the words of a `complex<f32>` into the C struct that its slot points at.
pub(crate) fn join_floats(words: &mut [u64]) {
    words[0] |= words[1] << 32;
}

/// What one slot leads to.
pub(crate) struct Place {
    /// A word of the frame, or else the memory for the results.
    word: Option<usize>,
    /// Whether the slot points to a pointer to it.
    is_indirect: bool,
}

impl Place {
    pub fn of_slots(signature: &Signature, layout: &FrameLayout) -> Vec<Self> {
        let mut buffers = 0;
        let place = |slot: Slot| {
            let argument =
                |index, buffers| Some(layout.argument(index).start + buffers * BUFFER_LENGTH);
            let (word, is_indirect) = match slot {
                Slot::ResultStruct => (None, true),
                Slot::ScalarResult => (None, false),
                Slot::Scalar(index) => (argument(index, 0), false),
                Slot::Descriptor(index) => (argument(index, 0), true),
                Slot::SparseBuffer(index, _) => {
                    buffers += 1;
                    (argument(index, buffers - 1), true)
                }
                Slot::SparseSpecifier(index) => {
                    (argument(index, std::mem::take(&mut buffers)), false)
                }
            };
            Self { word, is_indirect }
        };
        abi::slots(signature).into_iter().map(place).collect()
    }

    pub fn target(&self, frame: *mut u64, returned: *mut u64) -> *mut u64 {
        self.word.map_or(returned, |word| frame.wrapping_add(word))
    }

    /// The slot's value, given where its [`target`](Self::target) is kept.
    pub fn slot((place, target): (&Self, &mut *mut u64)) -> *mut () {
        if place.is_indirect { ptr::from_mut(target).cast() } else { target.cast() }
    }
}
