//! Calls whose types are known when the Rust is written.

use std::fmt;
use std::marker::PhantomData;

use super::arguments::{NO_DONOR, NO_POINTER};
use super::markers::{Kind, Pattern};
use super::outputs::RECEIVED;
use super::results::ResultReader;
use super::{Arena, Function, Params, Results};
use crate::element::ElementType;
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
        for (index, (parameter, pattern)) in
            function.signature().parameters().iter().zip(P::PATTERNS).enumerate()
        {
            if pattern.is_donated() && !parameter.is_donor() {
                bail!(Mismatch, "argument {index}: {NO_DONOR}");
            } else if parameter.ty().element() == ElementType::Pointer {
                bail!(Mismatch, "argument {index}: {NO_POINTER}");
            }
        }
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
        let outcome = self.function.invoke(P::erase(arguments).as_mut(), None, R::read_all);
        outcome.map_err(|error| self.function.blame(error))
    }

    /// As [`Function::call_into`]. The output for a [`Buffer`](crate::Buffer) is `&mut array`, and
    /// for any other result a `&mut` of its own type.
    ///
    /// # Errors
    ///
    /// As for [`Function::call_into`], although only sizes and layouts can still be wrong.
    pub fn call_into(
        &self,
        arena: &mut Arena,
        arguments: P::Arguments<'_>,
        mut outputs: R::Outputs<'_>,
    ) -> Result<()> {
        let (function, mut arguments) = (&self.function, P::erase(arguments));
        let arguments = arguments.as_mut();
        let assigned = {
            let arrays = R::arrays(&mut outputs);
            let arrays = arrays.as_ref().iter().map(Option::as_ref);
            arena.outputs.assign(function.signature(), arguments, arrays)
        };
        let read = |results: &mut ResultReader<'_>| R::read_all_into(&mut outputs, results);
        assigned
            .and_then(|()| function.invoke(arguments, Some(arena), read))
            .map_err(|error| function.blame(error))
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
    let donors = signature.parameters().iter().zip(parameters);
    let received: Vec<_> = donors
        .filter(|(_, pattern)| pattern.is_donated())
        .map(|(own, _)| own.donated_to())
        .collect();
    let given = signature.results().iter().enumerate();
    let result_types =
        given.filter(|(index, _)| !received.contains(&Some(*index))).map(|(_, ty)| ty).collect();
    for (what, types, patterns) in
        [("argument", parameter_types, parameters), ("result", result_types, results)]
    {
        if types.len() != patterns.len() {
            let note = if received.iter().any(Option::is_some) { RECEIVED } else { "" };
            bail!(
                Mismatch,
                "the Rust types give {} {what}s, but the signature is {signature}{note}",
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
