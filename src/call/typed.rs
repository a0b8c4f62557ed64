//! Calls whose types are known when the Rust is written.

use std::fmt;
use std::marker::PhantomData;

use super::markers::{Kind, Pattern};
use super::{Function, Params, Results};
use crate::error::{Result, bail};
use crate::signature::Signature;

/// A [`Function`] whose signature has been matched with the Rust types `P` and `R`.
///
/// [`Function::typed`] makes one. Clones are cheap.
pub struct TypedFunction<P, R> {
    function: Function,
    types: PhantomData<fn(P) -> R>,
}

impl<P: Params, R: Results> TypedFunction<P, R> {
    pub(super) fn new(function: &Function) -> Result<Self> {
        check_patterns(function.signature(), P::PATTERNS, R::PATTERNS)?;
        for (index, (parameter, pattern)) in
            function.signature().parameters().iter().zip(P::PATTERNS).enumerate()
        {
            if parameter.is_written() && !pattern.is_mutable() {
                bail!(
                    Mismatch,
                    "argument {index}: the function may write to this {}, so it must be `InOut` or `&mut [T]`",
                    parameter.ty()
                );
            }
        }
        Ok(Self { function: function.clone(), types: PhantomData })
    }

    /// Calls the function. Arrays are passed as `&array` or `&mut array`, whatever their storage.
    ///
    /// # Errors
    ///
    /// As for [`Function::call`], although only sizes and layouts can still be wrong.
    #[inline]
    pub fn call(&self, mut arguments: P::Arguments<'_>) -> Result<R> {
        let has_ranks = const { has_fixed_ranks(P::PATTERNS) };
        // SAFETY: `new` matched each argument's type, and so its rank, with its parameter.
        let outcome = unsafe {
            self.function.call_directly(
                |_, frame| has_ranks && P::write_all(&mut arguments, frame),
                R::read_all,
            )
        };
        outcome.unwrap_or_else(|| self.call_general(arguments))
    }

    #[inline(never)]
    fn call_general(&self, arguments: P::Arguments<'_>) -> Result<R> {
        self.function.invoke(P::erase(arguments).as_mut(), R::read_all)
    }

    /// The same function, for its name, its signature and dynamic calls.
    pub fn function(&self) -> &Function {
        &self.function
    }
}

const fn has_fixed_ranks(patterns: &[Pattern]) -> bool {
    match patterns {
        [] => true,
        [first, rest @ ..] => {
            !matches!(first.kind, Kind::Array { rank: None, .. }) && has_fixed_ranks(rest)
        }
    }
}

/// Checks the kinds, element types and ranks that Rust types give against a signature.
pub(super) fn check_patterns(
    signature: &Signature,
    parameters: &[Pattern],
    results: &[Pattern],
) -> Result<()> {
    let parameter_types: Vec<_> =
        signature.parameters().iter().map(|parameter| parameter.ty()).collect();
    for (what, types, patterns) in [
        ("argument", parameter_types, parameters),
        ("result", signature.results().iter().collect(), results),
    ] {
        if types.len() != patterns.len() {
            bail!(
                Mismatch,
                "the Rust types give {} {what}s, but the signature is {signature}",
                patterns.len()
            );
        }
        if let Some(index) = (0..types.len()).find(|&index| !patterns[index].matches(types[index]))
        {
            bail!(Mismatch, "{what} {index}: expected {}, got {}", types[index], patterns[index]);
        }
    }
    Ok(())
}

impl<P, R> Clone for TypedFunction<P, R> {
    fn clone(&self) -> Self {
        Self { function: self.function.clone(), types: PhantomData }
    }
}

impl<P, R> fmt::Debug for TypedFunction<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Typed{:?}", self.function)
    }
}
