//! Narrows the factors of an integer product to those of the target's best dot product.
//!
//! A factor that is too wide only because of a zero point is shifted back, which is corrected for with
//! the sums of the other: `Σ (a - p)(b - q) = Σ ab - p Σ b - q Σ a + n p q`. That holds when sums wrap too.

use mlir_memref_format::target::{DotProduct, Target};
use mlir_memref_ir::{Builder, Map, Ty, Value};

use super::ranges::{Bounds, Span, all_of, is_within};
use super::{Factor, compute, convert, new_array};
use crate::analysis::constants::{Number, Places, is_known, materialize};
use crate::analysis::structured::Generic;

/// What is to be subtracted from each sum.
#[derive(Default)]
pub(super) struct Correction {
    /// Sums of a factor, with their map in the output's axes, and what to multiply them by.
    pub terms: Vec<(Value, Map, Value)>,
    pub constant: Option<Value>,
}

/// How a factor is made to fit.
#[derive(Clone, Copy)]
pub(super) struct Narrowing {
    bits: u32,
    is_unsigned: bool,
    /// What is added to it besides its zero point, unless it fits as it is.
    shift: Option<i64>,
}

/// How to narrow each factor, if their products can then be summed in 32 bits.
pub(super) fn choose(
    generic: &Generic,
    factors: &[Factor; 2],
    spans: [Span; 2],
    packed: usize,
    target: &Target,
) -> Option<[Narrowing; 2]> {
    let output = &generic.outputs[0];
    let depth: Vec<_> = generic.loops().filter(|&number| !output.map.uses(number)).collect();
    if output.element.ty().integer_bits()? > 32 {
        let sizes = depth.iter().map(|&number| generic.static_size(number).map(i128::from));
        let largest = spans.map(|span| Some(span.own()[0].abs().max(span.own()[1].abs())));
        let bound = sizes.chain(largest).try_fold(1i128, |bound, own| bound.checked_mul(own?))?;
        (bound <= i32::MAX.into()).then_some(())?;
    }
    let can_be_summed = |factor: &Factor| {
        factor.map.is_projection()
            && factor.map.results.iter().all(|axis| axis.as_input().is_some())
            && depth.iter().all(|&number| factor.map.uses(number))
    };
    let narrowing = |dot: &DotProduct, side: usize| {
        let (bits, is_unsigned) = (32 / dot.group as u32, dot.is_first_unsigned && side != packed);
        let (wanted, span) = (all_of(bits, is_unsigned), spans[side]);
        if let Some(largest) = dot.largest_weight.filter(|_| side == packed).map(i128::from) {
            (is_known(factors[side].value) && is_within(span.own(), [-largest, largest]))
                .then_some(())?;
        }
        if is_within(span.own(), wanted) {
            // Half as much memory is read, and widening is part of packing.
            let bits =
                if side == packed && is_within(span.own(), all_of(8, false)) { 8 } else { bits };
            return Some(Narrowing { bits, is_unsigned, shift: None });
        }
        let shift = if is_within(span.bounds, wanted) { 0 } else { wanted[0] - span.bounds[0] };
        (span.bounds[1] + shift <= wanted[1] && can_be_summed(&factors[1 - side]))
            .then_some(Narrowing { bits, is_unsigned, shift: Some(shift as i64) })
    };
    target.dot_products().find_map(|dot| Some([narrowing(dot, 0)?, narrowing(dot, 1)?]))
}

pub(super) fn bounds_of(numbers: &[Number]) -> Bounds {
    let extend = |[low, high]: [Number; 2], &number: &Number| [low.min(number), high.max(number)];
    numbers.iter().fold([Number::MAX, Number::MIN], extend).map(i128::from)
}

/// `known` has the elements of each factor that is constant.
pub(super) fn narrow(
    b: Builder,
    generic: &Generic,
    factors: &mut [Factor; 2],
    mut known: [Option<Vec<Number>>; 2],
    spans: [Span; 2],
    narrowings: [Narrowing; 2],
) -> Correction {
    let word = b.context.integer(32);
    let offsets = [0, 1].map(|side| {
        let shift = b.integer(narrowings[side].shift? as i32 as i64, word);
        let Some(zero) = spans[side].zero else { return Some(shift) };
        let mut value = zero.source;
        if value.ty().is_tensor() {
            value = b.load(value, &[]);
        }
        Some(b.add(convert(b, value, zero.is_unsigned.then_some("arith.extui"), word), shift))
    });
    for (side, factor) in factors.iter_mut().enumerate() {
        let Narrowing { bits, is_unsigned, shift } = narrowings[side];
        let (ty, old) = (b.context.integer(bits), factor.value);
        let cast = Some(if is_unsigned { "arith.extui" } else { "arith.extsi" });
        let own_bits = old.ty().element().integer_bits();
        if let Some(numbers) = &mut known[side] {
            numbers.iter_mut().for_each(|number| *number = number.wrapping_add(shift.unwrap_or(0)));
            (factor.value, factor.cast) = (materialize(b, numbers, old.ty().tensor_with(ty)), cast);
        } else if shift.is_some() || !matches!(own_bits, Some(8 | 16)) || own_bits > Some(bits) {
            let input = (old, Map::identity(old.ty().rank()));
            factor.value = compute(b, &[input], old, ty, |b, elements| {
                let value = convert(b, elements[0], factor.cast, word);
                convert(b, offsets[side].map_or(value, |offset| b.add(value, offset)), None, ty)
            });
            factor.cast = cast;
        } else if own_bits == Some(bits) {
            factor.cast = cast;
        }
    }

    let mut correction = Correction::default();
    for (side, offset) in offsets.into_iter().enumerate() {
        if let Some(offset) = offset {
            let other = 1 - side;
            let (sums, map) =
                sum_over_depth(b, generic, &factors[other], known[other].as_deref(), word);
            correction.terms.push((sums, map, offset));
        }
    }
    if let [Some(first), Some(second)] = offsets {
        let sizes = generic.sizes(b);
        let depth = generic.loops().filter(|&number| !generic.outputs[0].map.uses(number));
        let count = b.cast("arith.index_cast", b.product(depth.map(|own| sizes[own])), word);
        correction.constant = Some(b.mul(b.mul(first, second), count));
    }
    correction
}

/// The sums of a factor, and their map in the axes of the output.
fn sum_over_depth(
    b: Builder,
    generic: &Generic,
    factor: &Factor,
    known: Option<&[Number]>,
    ty: Ty,
) -> (Value, Map) {
    let (output, own) = (&generic.outputs[0].map, Map::identity(factor.map.results.len()));
    let in_output =
        |axis: usize| Some((axis, output.position_of(factor.map.results[axis].as_input()?)?));
    let (axes, positions): (Vec<_>, Vec<_>) = (0..own.dimensions).filter_map(in_output).unzip();
    let (kept, map) =
        (own.reordered(&axes), Map::identity(output.results.len()).reordered(&positions));
    let shape = factor.value.ty().shape();
    let tensor = ty.tensor_of(&axes.iter().map(|&axis| shape[axis]).collect::<Vec<_>>());
    if let Some((numbers, places)) = known.zip(Places::of(tensor, &kept, factor.value.ty(), &own)) {
        let mut sums = vec![0 as Number; tensor.element_count().unwrap_or(0) as usize];
        numbers.iter().zip(places).for_each(|(number, place)| sums[place] += number);
        return (materialize(b, &sums, tensor), map);
    }
    let sizes: Vec<_> = axes.iter().map(|&axis| b.dim(factor.value, axis)).collect();
    let zeros = super::filled(b, new_array(b, factor.value, tensor, &sizes), b.integer(0, ty));
    let sums = b.mapped(&[(factor.value, own)], (zeros, kept), |b, elements| {
        b.add(elements[1], convert(b, elements[0], factor.cast, ty))
    });
    (super::output_of(sums), map)
}
