//! The call path that every kind of code shares.

use std::fmt;
use std::sync::Arc;

use super::arguments::{Staging, check_count, check_tied_sizes};
use super::direct::Direct;
use super::results::ResultReader;
use super::{Arg, Loaded, Params, Results, Turn, TypedFunction, Value};
use crate::abi::frame::FrameLayout;
use crate::element::ElementType;
use crate::error::{Error, Result};
use crate::runtime::{Entry, Instance};
use crate::signature::{Signature, Type};

/// A longer frame is allocated.
const STACK_WORDS: usize = 64;

/// One function of a [`Module`](crate::Module). Clones are cheap, and keep the module loaded.
#[derive(Clone)]
pub struct Function {
    pub(super) module: Arc<Loaded>,
    pub(super) callable: Arc<Callable>,
}

pub(crate) struct Callable {
    pub(super) name: String,
    pub(super) signature: Signature,
    pub(super) layout: FrameLayout,
    /// The element type of the largest array among the results.
    pub(super) returned: Option<ElementType>,
    callee: Callee,
    pub(super) direct: Option<Direct>,
}

pub(crate) enum Callee {
    Entry(Entry),
    Foreign(Box<dyn Adapter>),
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
    pub fn new(name: &str, signature: Signature, callee: Callee) -> Arc<Self> {
        let layout = FrameLayout::new(&signature);
        let direct = if let Callee::Entry(entry) = callee {
            Direct::new(entry, &signature, &layout)
        } else {
            None
        };
        let returned = largest_array(signature.results()).map(Type::element);
        Arc::new(Self { name: name.into(), signature, layout, returned, callee, direct })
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
    /// and copied back if it may be written.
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
        self.invoke(arguments, |results| results.all())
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

    /// Takes `arguments` exclusively, because the kernel may write through them.
    #[inline]
    pub(super) fn invoke<R>(
        &self,
        arguments: &mut [Arg<'_>],
        read: impl FnOnce(&mut ResultReader<'_>) -> Result<R>,
    ) -> Result<R> {
        let Callable { signature, layout, returned, callee, .. } = &*self.callable;
        let (mut on_stack, mut on_heap) = ([0; STACK_WORDS], Vec::new());
        let frame = on_stack.get_mut(..layout.len()).unwrap_or_else(|| {
            on_heap.resize(layout.len(), 0);
            &mut on_heap
        });
        let mut staging = Staging::new(self.module.allow_copies);
        self.write_arguments(arguments, &mut staging, frame).map_err(|error| self.blame(error))?;

        let _turn = self
            .module
            .turn
            .as_deref()
            .map(Turn::take)
            .transpose()
            .map_err(|error| self.blame(error))?;
        let (instance, length, frame) = (&self.module.instance, frame.len(), frame.as_mut_ptr());
        // SAFETY: the arguments match the signature and are borrowed until we return. Whoever
        // loaded the module vouched for what the kernel does with such arguments.
        let outcome = unsafe {
            let kernel = || match callee {
                Callee::Entry(entry) => entry(frame),
                Callee::Foreign(adapter) => {
                    adapter.call(std::slice::from_raw_parts_mut(frame, length), instance)
                }
            };
            instance.run(*returned, kernel, |outcome, heap| {
                staging.write_back();
                outcome?;
                let words = &std::slice::from_raw_parts(frame, length)[layout.results()];
                read(&mut ResultReader::new(signature.results(), layout, words, heap))
            })
        };
        outcome.map_err(|error| self.blame(error))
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
