//! Folds the constant scales that follow a product, such as a batch norm's, into its constant weights.

use mlir_memref_ir::{Builder, Expr, Map, Op, Value};

use super::product::repays_packing;
use crate::analysis::constants::{Format, Number, Places, evaluate, float, materialize};
use crate::analysis::contraction::Contraction;
use crate::analysis::effects::erase_if_unused;
use crate::analysis::structured::{Generic, Operand, shape_source, touches_sparse};

pub(crate) fn fold_into_weights(module: Op) {
    for generic in module.walk().filter_map(Generic::of) {
        fold(&generic);
    }
}

/// `scale * sum + shift`, for each channel.
struct Channels {
    /// The product's loop that they follow, once a step has said.
    number: Option<usize>,
    scales: Vec<f64>,
    shifts: Vec<f64>,
}

fn fold(generic: &Generic) -> Option<()> {
    let contraction = Contraction::of(generic).filter(|_| !touches_sparse(generic.op))?;
    let (output, ty) = (contraction.output, contraction.sum);
    let format = Format::of(ty).filter(|own| matches!(own, Format::Float(32 | 64)))?;
    let is_weights = |&position: &usize| {
        let factor = contraction.factors[position];
        factor.cast.is_none()
            && factor.operand.value.constant().is_some()
            && factor.operand.value.uses().len() == 1
    };
    let position = (0..2).find(is_weights)?;
    let (weights, mut last) = (&generic.inputs[position], *generic.op.results().first()?);
    repays_packing(generic).then_some(())?;

    let mut channels = Channels { number: None, scales: vec![1.0], shifts: vec![0.0] };
    let start = Generic::of(output.value.definition()?)?;
    let is_bias =
        start.outputs.len() == 1 && start.overwrites(&start.outputs[0]) && start.body().is_empty();
    let loops = is_bias.then(|| start.loops_in_terms_of(&start.outputs[0].map, &output.map))??;
    let constant = |own: &Generic, loops: &[_], value: Value| {
        let nowhere = Map { dimensions: output.map.dimensions, results: Vec::new() };
        match own.inputs.iter().find(|input| input.element == value) {
            Some(input) => (input.value, input.map.substituted(loops, nowhere.dimensions)),
            None => (value, nowhere),
        }
    };
    channels.apply(generic, weights, "arith.addf", constant(&start, &loops, start.yielded()[0]))?;
    let mut is_scaled = false;
    while let Some((next, step, other)) = next_step(last) {
        let loops = next.loops_in_terms_of(&next.outputs[0].map, &output.map)?;
        if channels.apply(generic, weights, step.name(), constant(&next, &loops, other)).is_none() {
            break;
        }
        is_scaled |= matches!(step.name(), "arith.mulf" | "arith.divf");
        last = next.op.result();
    }
    is_scaled.then_some(())?;

    let (b, count) = (Builder::before(generic.op), channels.scales.len() as i64);
    let (vector, all) = (ty.tensor_of(&[Some(count)]), Map::identity(output.map.dimensions));
    let along = match channels.number {
        Some(number) => all.reordered(&[number]),
        None => Map { results: vec![Expr::Constant(0)], ..all },
    };
    let round = |value: f64| format.fit(value.to_bits() as Number);
    let (old, places) =
        (evaluate(weights.value)?, Places::of(vector, &along, weights.value.ty(), &weights.map)?);
    let scale = |(&weight, place): (&Number, usize)| round(float(weight) * channels.scales[place]);
    let scaled: Vec<_> = old.iter().zip(places).map(scale).collect();
    let shifts: Vec<_> = channels.shifts.iter().copied().map(round).collect();
    scaled.iter().chain(&shifts).all(|&number| float(number).is_finite()).then_some(())?;

    let empty = b.empty_like(shape_source(output.value));
    let axes: Vec<_> = (0..all.dimensions)
        .map(|own| output.map.position_of(own).map_or(Expr::Constant(0), Expr::Input))
        .collect();
    let rank = output.map.results.len();
    let input = (materialize(b, &shifts, vector), along.substituted(&axes, rank));
    let bias = b.mapped(&[input], (empty, Map::identity(rank)), |_, elements| elements[0]);
    generic.op.set_operand(position, materialize(b, &scaled, weights.value.ty()));
    generic.op.set_operand(2, bias.result());
    last.replace_uses(generic.op.result());
    [last, weights.value, output.value].into_iter().for_each(erase_if_unused);
    Some(())
}

/// The only user of a tensor, if it combines each element with another value, and that value.
fn next_step(tensor: Value) -> Option<(Generic, Op, Value)> {
    let users: Vec<_> = tensor.uses().into_iter().map(|(user, _)| user).collect();
    let next =
        Generic::of(*users.first()?).filter(|own| users.iter().all(|user| *user == own.op))?;
    let ([step], [output]) = (&next.body()[..], &next.outputs[..]) else { return None };
    let own = next.inputs.iter().find(|input| input.value == tensor)?.element;
    let other = match step.operands()[..] {
        [first, second] if first == own => second,
        [first, second] if second == own && matches!(step.name(), "arith.addf" | "arith.mulf") => {
            first
        }
        _ => return None,
    };
    let is_in_step = |input: &Operand| input.value != tensor || input.map == output.map;
    let holds = next.overwrites(output)
        && next.yielded() == step.results()
        && output.value.ty() == tensor.ty()
        && next.inputs.iter().all(is_in_step);
    holds.then(|| (next.clone(), *step, other))
}

impl Channels {
    /// Takes in one more operation with a constant, if that is the same all over each channel.
    fn apply(
        &mut self,
        product: &Generic,
        weights: &Operand,
        name: &str,
        (value, map): (Value, Map),
    ) -> Option<()> {
        let apply: fn(&mut f64, &mut f64, f64) = match name {
            "arith.addf" => |_, shift, x| *shift += x,
            "arith.subf" => |_, shift, x| *shift -= x,
            "arith.mulf" => |scale, shift, x| (*scale, *shift) = (*scale * x, *shift * x),
            "arith.divf" => |scale, shift, x| (*scale, *shift) = (*scale / x, *shift / x),
            _ => return None,
        };
        let mut varying =
            product.loops().filter(|&own| map.uses(own) && product.static_size(own) != Some(1));
        let number = varying.next().or(self.number);
        let is_channel = |own: usize| {
            self.number.is_none_or(|known| known == own)
                && weights.map.is_projection()
                && weights.map.uses(own)
                && product.outputs[0].map.position_of(own).is_some()
        };
        (varying.next().is_none() && number.is_none_or(is_channel)).then_some(())?;
        let count = number.map_or(Some(1), |own| product.static_size(own))?;
        let walked = value
            .ty()
            .element()
            .tensor_of(&[number.map(|_| count)][..usize::from(number.is_some())]);
        let along = Map::identity(map.dimensions).reordered(number.as_slice());
        let (numbers, places) = (evaluate(value)?, Places::of(value.ty(), &map, walked, &along)?);
        let values =
            places.take(count as usize).map(|place| numbers.get(place).copied().map(float));
        let values: Vec<_> = values.collect::<Option<_>>()?;

        self.number = number;
        for list in [&mut self.scales, &mut self.shifts] {
            list.resize(values.len(), list[0]);
        }
        for ((scale, shift), value) in self.scales.iter_mut().zip(&mut self.shifts).zip(values) {
            apply(scale, shift, value);
        }
        Some(())
    }
}
