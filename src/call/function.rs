//! The call path that every kind of code shares.

use std::fmt;
use std::sync::Arc;

use mlir_memref_format::formula::Formula;
use mlir_memref_format::manifest::ResultShape;

use super::arg::Source;
use super::arguments::{Staging, check_count, check_tied_sizes, tidy_booleans};
use super::direct::Direct;
use super::results::ResultReader;
use super::{Arena, Arg, Loaded, Params, Results, Turn, TypedFunction, Value};
use crate::abi::frame::FrameLayout;
use crate::element::ElementType;
use crate::error::{Error, Result};
use crate::runtime::{Entry, Instance, Watch};
use crate::signature::{Signature, Type};

/// A longer frame is allocated.
const STACK_WORDS: usize = 64;

/// One function of a [`Module`](crate::Module). Clones are cheap, and keep the module loaded.
#[derive(Clone)]
pub struct Function {
    pub(super) module: Arc<Loaded>,
    pub(super) callable: Arc<Callable>,
}

#[derive(Clone)]
pub(crate) struct Callable {
    pub(super) name: String,
    pub(super) signature: Signature,
    pub(super) layout: FrameLayout,
    /// The element type of the largest array among the results.
    pub(super) returned: Option<ElementType>,
    /// The sizes of each result whose shape is dynamic, where they follow from the arguments.
    pub(super) formulas: Vec<Option<Vec<Formula>>>,
    pub(super) callee: Callee,
    pub(super) direct: Option<Direct>,
    pub(super) watch: Option<Watch>,
}

#[derive(Clone)]
pub(crate) enum Callee {
    Entry(Entry),
    Foreign(Arc<dyn Adapter>),
}

/// Stands in for the generated entry of a function that we did not compile.
pub(crate) trait Adapter: Send + Sync {
    /// Does what an [`Entry`] does, with any allocation or failure recorded in `instance`.
    ///
    /// # Safety
    ///
    /// The frame holds arguments that have been checked against the function's signature.
    unsafe fn call(&self, frame: &mut [u64], instance: &Instance) -> i32;
}

impl Callable {
    pub fn new<'a>(
        name: &str,
        signature: Signature,
        callee: Callee,
        shapes: impl IntoIterator<Item = &'a ResultShape>,
    ) -> Arc<Self> {
        let mut formulas = vec![None; signature.results().len()];
        for shape in shapes {
            formulas
                .get_mut(shape.result)
                .into_iter()
                .for_each(|own| *own = Some(shape.sizes.clone()));
        }
        let layout = FrameLayout::new(&signature);
        let direct = if let Callee::Entry(entry) = callee {
            Direct::new(entry, &signature, &layout)
        } else {
            None
        };
        let returned = largest_array(signature.results()).map(Type::element);
        let name = name.into();
        Arc::new(Self { name, signature, layout, returned, formulas, callee, direct, watch: None })
    }
}

/// The first of the arrays with the most elements. A size that is not known counts as the largest.
fn largest_array(types: &[Type]) -> Option<&Type> {
    let count =
        |ty: &Type| ty.shape()?.iter().try_fold(1usize, |count, &size| count.checked_mul(size?));
    let arrays = types.iter().filter(|ty| matches!(ty, Type::Array(_)));
    arrays.rev().max_by_key(|ty| count(ty).unwrap_or(usize::MAX))
}

impl Function {
    /// The function's name, without the `@`.
    pub fn name(&self) -> &str {
        &self.callable.name
    }

    /// The function's parameters and results.
    pub fn signature(&self) -> &Signature {
        &self.callable.signature
    }

    /// Calls the function with any number and kind of arguments: see [`args!`](crate::args).
    ///
    /// An array is passed where it lies if its layout fits the parameter. Otherwise it is copied,
    /// and copied back if it may be written. A result that a [donated](crate::donate) argument
    /// receives is left out.
    ///
    /// # Errors
    ///
    /// Fails before the kernel runs if an argument does not match its parameter. Fails afterwards
    /// if a check, an allocation or a host function did; `&mut` arguments then hold whatever had
    /// been written so far.
    #[inline]
    pub fn call<'a>(&self, mut arguments: impl AsMut<[Arg<'a>]>) -> Result<Vec<Value>> {
        let arguments = arguments.as_mut();
        // SAFETY: `Direct::write` checks each argument, and they are borrowed until we return.
        let outcome = unsafe {
            self.call_directly(
                |direct, frame| direct.write(arguments, frame),
                |results| results.all(),
            )
        };
        outcome.unwrap_or_else(|| self.call_general(arguments))
    }

    fn call_general(&self, arguments: &mut [Arg<'_>]) -> Result<Vec<Value>> {
        self.invoke(arguments, None, |results| results.all()).map_err(|error| self.blame(error))
    }

    /// Calls the function with its temporaries in `arena`, and puts its results in `outputs`. Once
    /// the arena is warm, this allocates nothing but sparse results.
    ///
    /// There is an output for each result that no [donated](crate::donate) argument receives. A
    /// dense result takes a `&mut` array of its shape, and is computed right there if that is
    /// row-major. Any other result takes a `&mut` [`Value`] of its kind, which it replaces.
    ///
    /// # Errors
    ///
    /// As for [`call`](Self::call). An output of the wrong shape gets an error with the right one, and
    /// no output is written. Where that shape depends on the data, the kernel has to run first. After
    /// a failed check, the outputs hold unspecified values of their types.
    pub fn call_into<'a, 'b>(
        &self,
        arena: &mut Arena,
        mut arguments: impl AsMut<[Arg<'a>]>,
        mut outputs: impl AsMut<[Arg<'b>]>,
    ) -> Result<()> {
        self.call_into_slice(arena, arguments.as_mut(), outputs.as_mut())
            .map_err(|error| self.blame(error))
    }

    fn call_into_slice(
        &self,
        arena: &mut Arena,
        arguments: &mut [Arg<'_>],
        outputs: &mut [Arg<'_>],
    ) -> Result<()> {
        arena.outputs.assign(self.signature(), arguments, outputs.iter().map(Some))?;
        self.invoke(arguments, Some(arena), |results| {
            outputs.iter_mut().try_for_each(|output| {
                if let Source::Variable(value) = &mut output.source {
                    **value = results.value()?;
                }
                Ok(())
            })
        })
    }

    /// Matches the signature with Rust types once, for calls that cost little more than a C call.
    ///
    /// `P` is a [`Param`](crate::Param) or a tuple of them, and `R` is an
    /// [`Output`](crate::Output) or a tuple of them.
    ///
    /// # Errors
    ///
    /// Fails if the types cannot match the signature.
    pub fn typed<P: Params, R: Results>(&self) -> Result<TypedFunction<P, R>> {
        TypedFunction::new(self).map_err(|error| self.blame(error))
    }

    /// Takes `arguments` exclusively, because the kernel may write through them. `outputs` says where
    /// the dense results go, and comes with the caller's arena.
    pub(super) fn invoke<R>(
        &self,
        arguments: &mut [Arg<'_>],
        outputs: Option<&mut Arena>,
        read: impl FnOnce(&mut ResultReader<'_>) -> Result<R>,
    ) -> Result<R> {
        let call = || self.invoke_unwatched(arguments, outputs, read);
        match &self.callable.watch {
            None => call(),
            Some(watch) => watch.over(&self.module.instance, call),
        }
    }

    fn invoke_unwatched<R>(
        &self,
        arguments: &mut [Arg<'_>],
        outputs: Option<&mut Arena>,
        read: impl FnOnce(&mut ResultReader<'_>) -> Result<R>,
    ) -> Result<R> {
        let Callable { signature, layout, returned, callee, .. } = &*self.callable;
        let (has_arena, mut no_arena) = (outputs.is_some(), Arena::new());
        let Arena { scratch, frame, outputs, strays } = outputs.unwrap_or(&mut no_arena);
        let mut on_stack = [0; STACK_WORDS];
        let frame = on_stack.get_mut(..layout.len()).unwrap_or_else(|| {
            frame.clear();
            frame.resize(layout.len(), 0);
            frame
        });
        let mut staging = Staging::new(self.module.allow_copies);
        self.write_arguments(arguments, &mut staging, frame)?;
        let is_placed = outputs.prepare(self, arguments)?;

        let _turn = self.module.turn.as_deref().map(Turn::take).transpose()?;
        let (instance, length, frame) = (&self.module.instance, frame.len(), frame.as_mut_ptr());
        // What a module with shared state allocates may be needed after the call.
        let lent = (instance.shared.is_none() && (has_arena || !outputs.is_empty())).then(|| {
            let mut lent =
                if has_arena { scratch.take().unwrap_or_default() } else { instance.spare.take() };
            lent.places.extend(outputs.places(is_placed));
            lent
        });
        // SAFETY: the arguments and outputs match the signature and are borrowed until we return.
        // Whoever loaded the module vouched for what the kernel does with such arguments.
        unsafe {
            let kernel = || {
                let frame = std::slice::from_raw_parts_mut(frame, length);
                if lent.is_some() {
                    instance.with_state(|state| {
                        (state.heap.scratch, state.heap.has_arena) = (lent, has_arena)
                    });
                }
                match callee {
                    _ if !self.hand_over_donors(arguments, frame) => 1,
                    Callee::Entry(entry) => entry(frame.as_mut_ptr()),
                    Callee::Foreign(adapter) => adapter.call(frame, instance),
                }
            };
            instance.run(*returned, kernel, |outcome, heap| {
                staging.write_back();
                let words = &std::slice::from_raw_parts(frame, length)[layout.results()];
                let results = outcome.and_then(|()| {
                    let mut reader = ResultReader::new(
                        signature.results(),
                        layout,
                        words,
                        heap,
                        outputs.arrays(),
                    );
                    outputs.deliver(&mut reader, strays, self.module.allow_copies, read)
                });
                tidy_booleans(signature, arguments, outputs.arrays());
                if has_arena && let Some(mut lent) = heap.scratch.take() {
                    lent.settle();
                    *scratch = Some(lent);
                }
                results
            })
        }
    }

    fn write_arguments(
        &self,
        arguments: &[Arg<'_>],
        staging: &mut Staging,
        frame: &mut [u64],
    ) -> Result<()> {
        let Callable { signature, layout, .. } = &*self.callable;
        check_count(signature, arguments.len())?;
        for (index, (parameter, argument)) in
            signature.parameters().iter().zip(arguments).enumerate()
        {
            staging
                .write(parameter, argument, &mut frame[layout.argument(index)])
                .map_err(|error| error.context(format_args!("argument {index}")))?;
        }
        check_tied_sizes(signature, arguments)
    }

    #[cold]
    pub(super) fn blame(&self, error: Error) -> Error {
        error.context(format_args!("@{}", self.name()))
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Function(@{}{})", self.name(), self.signature())
    }
}
