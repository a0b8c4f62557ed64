//! Results that go to the caller's buffers.
//!
//! A buffer is lent to the kernel when that asks for memory for its result. That is only allowed once
//! every buffer is known to have the right shape. A result that ends up elsewhere is copied.

use std::ops::Range;

use mlir_memref_format::formula::{Formula, Input};

use super::arg::Source;
use super::arguments::{check_count, has_type, mismatch};
use super::results::ResultReader;
use super::{Arg, Function};
use crate::abi::shape::{self, Shape};
use crate::abi::strided::Strided;
use crate::element::ElementType;
use crate::error::{Error, Result, bail, error};
use crate::runtime::table::Purpose;
use crate::runtime::{Demand, Place};
use crate::signature::{Signature, Type};

pub(super) const RECEIVED: &str = ", and a result that a donated argument receives is left out";

#[derive(Default)]
pub(super) struct Outputs {
    /// The caller's buffer for each result that has one. It is empty if none has.
    arrays: Vec<Option<Strided>>,
    /// The memory of each array in the call, while overlaps are looked for.
    spans: Vec<(Range<usize>, Role)>,
}

#[derive(Clone, Copy)]
enum Role {
    Argument { index: usize, is_donated: bool },
    Output { result: usize },
}

impl Outputs {
    pub fn arrays(&self) -> &[Option<Strided>] {
        &self.arrays
    }

    pub fn is_empty(&self) -> bool {
        self.arrays.is_empty()
    }

    /// Matches outputs with the results that no donated argument receives. One that is absent is a
    /// scalar or a sparse tensor whose type has been checked.
    pub fn assign<'a, 'b: 'a>(
        &mut self,
        signature: &Signature,
        arguments: &[Arg<'_>],
        outputs: impl ExactSizeIterator<Item = Option<&'a Arg<'b>>>,
    ) -> Result<()> {
        self.arrays.clear();
        self.receive_donations(signature, arguments);
        self.arrays.resize(signature.results().len(), None);
        self.spans.clear();
        let expected = self.arrays.iter().filter(|array| array.is_none()).count();
        if outputs.len() != expected {
            // A donated argument may be what is missing.
            check_count(signature, arguments.len())?;
            bail!(
                Mismatch,
                "expected {expected} output{}, got {}: the signature is {signature}{}",
                if expected == 1 { "" } else { "s" },
                outputs.len(),
                if expected < self.arrays.len() { RECEIVED } else { "" }
            );
        }
        let places = self.arrays.iter_mut().zip(signature.results()).enumerate();
        for ((result, (place, ty)), output) in
            places.filter(|(_, (own, _))| own.is_none()).zip(outputs)
        {
            let Some(output) = output else { continue };
            *place = check_output(ty, output).map_err(|error| in_result(result, error))?.cloned();
            self.spans
                .extend(place.as_ref().and_then(span).map(|span| (span, Role::Output { result })));
        }
        Ok(())
    }

    fn receive_donations(&mut self, signature: &Signature, arguments: &[Arg<'_>]) {
        for (parameter, argument) in signature.parameters().iter().zip(arguments) {
            if let Some(result) = parameter.donated_to().filter(|_| argument.is_donated) {
                self.arrays.resize(signature.results().len(), None);
                // An argument that is no array is refused before this is looked at.
                let none = || Strided::contiguous(ElementType::I8, std::ptr::null_mut(), &[0]);
                self.arrays[result] = Some(argument.dense().cloned().unwrap_or_else(none));
            }
        }
    }

    /// Makes the checks that need valid arguments. Returns whether every shape is known to be right.
    pub fn prepare(&mut self, function: &Function, arguments: &[Arg<'_>]) -> Result<bool> {
        let signature = function.signature();
        if self.arrays.is_empty() {
            self.receive_donations(signature, arguments);
        }
        if !self.spans.is_empty() || arguments.iter().any(|argument| argument.is_donated) {
            self.check_overlaps(arguments)?;
        }
        let mut is_known = true;
        for (result, array) in self.each() {
            let (ty, formulas) =
                (&signature.results()[result], &function.callable.formulas[result]);
            match foresee(ty, formulas.as_deref(), arguments) {
                Some(shape) => {
                    check_shape(&shape, array).map_err(|error| in_result(result, error))?
                }
                None => is_known = false,
            }
            if !function.module.allow_copies && !array.is_row_major() {
                let why = format!("its output has the strides {:?}", array.strides);
                return Err(in_result(result, needs_copy(&why)));
            }
        }
        Ok(is_known)
    }

    fn each(&self) -> impl Iterator<Item = (usize, &Strided)> {
        self.arrays.iter().enumerate().filter_map(|(result, array)| Some((result, array.as_ref()?)))
    }

    /// Safe Rust cannot make an overlap, but descriptors and other frameworks' tensors can.
    fn check_overlaps(&mut self, arguments: &[Arg<'_>]) -> Result<()> {
        self.spans.extend(arguments.iter().enumerate().filter_map(|(index, argument)| {
            let role = Role::Argument { index, is_donated: argument.is_donated };
            Some((span(argument.dense()?)?, role))
        }));
        self.spans.sort_unstable_by_key(|(span, _)| span.start);
        // The earlier span that reaches furthest, of those that are read and of those that are written.
        let mut furthest: [Option<(usize, Role)>; 2] = [None; 2];
        for (span, role) in self.spans.drain(..) {
            let is_written = !matches!(role, Role::Argument { is_donated: false, .. });
            let rivals = &furthest[usize::from(!is_written)..];
            if let Some((_, other)) = rivals.iter().flatten().find(|(end, _)| *end > span.start) {
                bail!(Mismatch, "{other} and {role} share memory");
            }
            let own = &mut furthest[usize::from(is_written)];
            if own.is_none_or(|(end, _)| end < span.end) {
                *own = Some((span.end, role));
            }
        }
        Ok(())
    }

    /// What the scratch is told of each result.
    pub fn places(&self, is_known: bool) -> impl Iterator<Item = Option<Place>> {
        self.arrays.iter().map(move |array| {
            let array = array.as_ref()?;
            let is_lent = is_known && array.is_row_major();
            array.data.expose_provenance();
            Some(Place { bytes: array.bytes().filter(|_| is_lent).unwrap_or(0..0), taken: None })
        })
    }

    /// Has `read` take the other results, and brings these to their buffers.
    ///
    /// # Safety
    ///
    /// The buffers are still borrowed.
    pub unsafe fn deliver<R>(
        &self,
        results: &mut ResultReader<'_>,
        strays: &mut Vec<(Strided, usize)>,
        allow_copies: bool,
        read: impl FnOnce(&mut ResultReader<'_>) -> Result<R>,
    ) -> Result<R> {
        let target = |result: usize| self.arrays[result].as_ref().expect("a stray has an output");
        strays.clear();
        for (result, target) in self.each() {
            let checked = results.locate(result).and_then(|(source, _)| {
                check_shape(&source.shape, target)?;
                match is_same(&source, target) {
                    true => Ok(None),
                    false if allow_copies => Ok(Some((source, result))),
                    false => Err(needs_copy("the kernel could not compute it in its output")),
                }
            });
            strays.extend(checked.map_err(|error| in_result(result, error))?);
        }
        // One result may lie in another's buffer, or in another part of its own.
        for index in 0..strays.len() {
            let source = &strays[index].0;
            if strays.iter().any(|&(_, result)| may_overlap(source, target(result))) {
                let demand = Demand::for_copy(source, Purpose::Temporary);
                let memory = results.heap().allocate(demand, source.element, None)?;
                let aside = Strided::contiguous(source.element, memory, &source.shape);
                // SAFETY: the result is initialised, and the memory is new and long enough.
                unsafe { source.copy_to(&aside) };
                strays[index].0 = aside;
            }
        }
        // These too may lie in a buffer. Whatever memory they take over, they keep.
        let others = read(results)?;
        // SAFETY: the shapes agree, no source is in a target, and the targets are borrowed.
        strays.iter().for_each(|(source, result)| unsafe { source.copy_to(target(*result)) });
        Ok(others)
    }
}

fn check_output<'a>(ty: &Type, output: &'a Arg<'_>) -> Result<Option<&'a Strided>> {
    let is_variable = matches!(output.source, Source::Variable(_));
    match (ty, output.dense()) {
        (Type::Array(ty), Some(array)) if has_type(array, ty) => {
            let array = output
                .writable()
                .map_err(|why| error!(Mismatch, "its output is written, {why}"))?;
            if shape::may_overlap_itself(&array.shape, &array.strides) {
                bail!(Mismatch, "its output overlaps itself, with the strides {:?}", array.strides);
            }
            Ok(Some(array))
        }
        (Type::Scalar(_), _) if is_variable && output.scalar().is_some() => Ok(None),
        (Type::Sparse(_), _) if is_variable && output.sparse().is_some() => Ok(None),
        (Type::Array(_), _) => Err(mismatch(ty, output)),
        _ => Err(error!(Mismatch, "its output must be a `&mut Value` of type {ty}")),
    }
}

/// A result's shape, if it can be told before the call.
fn foresee(ty: &Type, formulas: Option<&[Formula]>, arguments: &[Arg<'_>]) -> Option<Shape> {
    let input = |Input { argument, axis }| {
        let argument = arguments.get(argument)?;
        match axis {
            Some(axis) => argument.size(axis)?.try_into().ok(),
            None => argument.scalar()?.to_integer().try_into().ok(),
        }
    };
    match formulas {
        Some(formulas) => formulas.iter().map(|formula| formula.evaluate(input)).collect(),
        None => ty.shape()?.iter().copied().collect(),
    }
}

fn check_shape(shape: &[usize], output: &Strided) -> Result<()> {
    if shape != &output.shape[..] {
        bail!(
            Mismatch,
            "it has the shape {shape:?}, but its output or donated argument has the shape {:?}",
            output.shape
        );
    }
    Ok(())
}

fn needs_copy(why: &str) -> Error {
    error!(CopyNeeded, "{why}, and copies are not allowed")
}

fn in_result(result: usize, error: Error) -> Error {
    error.context(format_args!("result {result}"))
}

/// Memory that is surely the array's: all that it spans if it has no gaps, or else one element.
fn span(array: &Strided) -> Option<Range<usize>> {
    let (bytes, size) = (array.bytes().filter(|bytes| !bytes.is_empty())?, array.element.size());
    let is_compact = array.packed_size() == Some(bytes.len());
    Some(if is_compact { bytes } else { array.data.addr()..array.data.addr() + size })
}

fn may_overlap(a: &Strided, b: &Strided) -> bool {
    a.bytes().zip(b.bytes()).is_none_or(|(a, b)| a.start < b.end && b.start < a.end)
}

/// Whether two arrays of one shape are the same elements.
fn is_same(a: &Strided, b: &Strided) -> bool {
    let steps_alike = |axis: usize| a.shape[axis] == 1 || a.strides[axis] == b.strides[axis];
    a.is_empty() || (a.data == b.data && (0..a.shape.len()).all(steps_alike))
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Argument { index, .. } => write!(f, "argument {index}"),
            Self::Output { result } => write!(f, "the output for result {result}"),
        }
    }
}
