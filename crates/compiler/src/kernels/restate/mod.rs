//! Restates a multiply-add with signs, scales, casts or zero points as a plain product.
//!
//! What depends on one operand is computed before the product, once for each element, and by the
//! compiler if it is constant. What depends on the sum comes after it. Fusion and epilogues then take
//! those operations in again.

mod integers;
mod ranges;
mod terms;

use integers::Correction;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Map, Op, Ty, Value};
use ranges::Span;
use terms::{Side, Term};

use super::epilogue::nothing;
use super::loops::is_reorderable;
use super::product::{LEAST_COLUMNS, repays_packing};
use super::select::Selection;
use crate::analysis::constants::{Format, evaluate, materialize};
use crate::analysis::contraction::Contraction;
use crate::analysis::effects::erase_if_unused;
use crate::analysis::epilogue::Step;
use crate::analysis::structured::{Generic, shape_source, touches_sparse};
use crate::request::Options;

/// An operand of the plain product.
struct Factor {
    value: Value,
    map: Map,
    /// The operation that widens its elements.
    cast: Option<&'static str>,
}

/// Returns whether it has changed anything.
pub(crate) fn restate_products(module: Op, options: &Options, target: &Target) -> bool {
    let selection = Selection::new(module, options, target);
    module.walk().filter_map(Generic::of).filter_map(|own| restate(&own, &selection)).count() > 0
}

fn restate(generic: &Generic, selection: &Selection) -> Option<()> {
    let (step, output) = (Step::of(generic)?, &generic.outputs[0]);
    let (b, ty) = (Builder::before(generic.op), output.element.ty());
    let term = Term::of(generic, &step, ty.is_signless() || !selection.is_exact)?;
    // Only what the product reads several times repays a pass of its own.
    let is_reused = |side: &Side| {
        let others =
            generic.loops().filter(|&own| output.map.uses(own) && !side.host.map.uses(own));
        generic.static_count(others).is_none_or(|count| count >= LEAST_COLUMNS)
    };
    let is_known = term.sides.each_ref().map(Side::is_known);
    let is_reused = term.sides.each_ref().map(is_reused);
    let is_like_output = |value: Value| {
        !value.ty().is_shaped()
            || (value.ty().is_tensor() == output.value.ty().is_tensor() && !value.ty().is_vector())
    };
    let holds = !touches_sparse(generic.op)
        && !ty.is_shaped()
        && repays_packing(generic)
        && output.map.results.iter().all(|axis| axis.as_input().is_some())
        && generic.inputs.iter().all(|input| is_like_output(input.value))
        && (0..2).all(|own| term.sides[own].plain().is_some() || is_reused[own] || is_known[own])
        && is_reorderable(generic, &selection.aliases);
    holds.then_some(())?;

    let mut factors =
        term.sides.each_ref().map(|side| side.plain().unwrap_or_else(|| side.hoist(b)));
    let temporaries = factors.each_ref().map(|factor| factor.value);
    let can_narrow = matches!(ty.integer_bits(), Some(8 | 17..=64))
        && (0..2).any(|side| is_reused[side] && (is_reused[1 - side] || is_known[1 - side]));
    let known = factors.each_ref().map(|factor| {
        let is_needed = can_narrow || factor.value.constant().is_none();
        let mut numbers = is_needed.then(|| evaluate(factor.value))??;
        if factor.cast == Some("arith.extui") {
            let mask = (1 << factor.value.ty().element().integer_bits()?.min(62)) - 1;
            numbers.iter_mut().for_each(|number| *number &= mask);
        }
        Some(numbers).filter(|_| factor.cast.is_none() || ty.size() <= Some(8))
    });
    let narrowings = can_narrow.then(|| {
        let spans = [0, 1].map(|side| match (&known[side], &term.sides[side].factors[..]) {
            (Some(numbers), _) => Span::new(integers::bounds_of(numbers), ty),
            (None, &[only]) => Span::of(generic, only),
            (None, _) => Span::unknown(ty),
        });
        let packs = |&side: &usize| (is_known[side], !generic.has_window(term.sides[side].host));
        let packed = (0..2).max_by_key(packs)?;
        Some((spans, integers::choose(generic, &factors, spans, packed, selection.target)?))
    });

    let (sum, correction) = if let Some((spans, narrowings)) = narrowings.flatten() {
        let correction = integers::narrow(b, generic, &mut factors, known, spans, narrowings);
        (b.context.integer(32), correction)
    } else {
        for (factor, numbers) in factors.iter_mut().zip(known) {
            if let Some(numbers) = numbers.filter(|_| factor.value.constant().is_none()) {
                factor.value = materialize(b, &numbers, factor.value.ty());
            }
        }
        let sum = match Format::of(ty) {
            Some(Format::Brain | Format::Float(16)) if !selection.is_exact => b.context.ty("f32"),
            None if matches!(ty.integer_bits(), Some(33..64)) => b.context.integer(64),
            _ => ty,
        };
        (sum, Correction::default())
    };
    let is_direct = sum == ty && correction.terms.is_empty() && !(term.subtracts && can_narrow);
    let is_same =
        generic.inputs.iter().map(|input| input.value).eq(factors.iter().map(|own| own.value));
    let has_same_casts = |own: Contraction| {
        own.factors.map(|own| own.cast) == factors.each_ref().map(|own| own.cast)
    };
    if is_direct && is_same && Contraction::of(generic).is_some_and(has_same_casts) {
        return None;
    }

    let result = if is_direct {
        multiply(b, &factors, (output.value, output.map.clone()), term.subtracts)
    } else {
        let start = filled(b, array_like(b, output.value, sum), nothing(b, sum));
        let sums = multiply(b, &factors, (start, output.map.clone()), false);
        accumulate(b, output.value, sums, &correction, term.subtracts)
    };
    let old = generic.op.operands();
    generic.op.replace_with(&[result][..generic.op.results().len()]);
    temporaries.into_iter().chain(old).for_each(erase_if_unused);
    Some(())
}

fn multiply(b: Builder, factors: &[Factor; 2], output: (Value, Map), subtracts: bool) -> Value {
    let inputs = factors.each_ref().map(|factor| (factor.value, factor.map.clone()));
    output_of(b.mapped(&inputs, output, |b, elements| {
        let [x, y] =
            [0, 1].map(|side| convert(b, elements[side], factors[side].cast, elements[2].ty()));
        b.arithmetic(if subtracts { "sub" } else { "add" }, elements[2], b.arithmetic("mul", x, y))
    }))
}

/// Adds the corrected sums to the operation's own output, or subtracts them.
fn accumulate(
    b: Builder,
    old: Value,
    sums: Value,
    correction: &Correction,
    subtracts: bool,
) -> Value {
    let (identity, ty) = (Map::identity(old.ty().rank()), old.ty().element());
    let mut inputs = vec![(old, identity.clone()), (sums, identity.clone())];
    inputs.extend(correction.terms.iter().map(|(sums, map, _)| (*sums, map.clone())));
    let output = if old.ty().is_tensor() { array_like(b, old, ty) } else { old };
    output_of(b.mapped(&inputs, (output, identity), |b, elements| {
        let terms = correction.terms.iter().zip(&elements[2..]);
        let total = terms.fold(elements[1], |total, (term, &sum)| b.sub(total, b.mul(term.2, sum)));
        let total = correction.constant.map_or(total, |constant| b.add(total, constant));
        // A half float is rounded only once.
        let wide = if ty.is_signless() { ty } else { total.ty() };
        let [old, total] = [elements[0], total].map(|value| convert(b, value, None, wide));
        convert(b, b.arithmetic(if subtracts { "sub" } else { "add" }, old, total), None, ty)
    }))
}

/// Widens a number, with its sign unless `cast` says otherwise, or narrows it.
fn convert(b: Builder, value: Value, cast: Option<&str>, ty: Ty) -> Value {
    b.resize(value, ty, cast == Some("arith.extui"))
}

/// A tensor of type `ty` if `kind` is a tensor, and otherwise such a memref.
fn new_array(b: Builder, kind: Value, ty: Ty, sizes: &[Value]) -> Value {
    if kind.ty().is_tensor() {
        return b.empty_tensor(ty, sizes);
    }
    b.allocate("memref.alloc", ty.buffer(), &ty.open_sizes(sizes))
}

fn array_like(b: Builder, like: Value, element: Ty) -> Value {
    new_array(b, like, element.tensor_of(&like.ty().shape()), &b.dims(shape_source(like)))
}

fn output_of(generic: Op) -> Value {
    *generic.results().first().unwrap_or(&generic.operand_groups()[1][0])
}

fn filled(b: Builder, array: Value, value: Value) -> Value {
    output_of(b.elementwise(&[], array, |_, _| value))
}

/// A new array of the shape of `like`, each of whose elements `body` computes.
fn compute(
    b: Builder,
    inputs: &[(Value, Map)],
    like: Value,
    element: Ty,
    body: impl FnOnce(Builder, &[Value]) -> Value,
) -> Value {
    output_of(b.mapped(
        inputs,
        (array_like(b, like, element), Map::identity(like.ty().rank())),
        body,
    ))
}
