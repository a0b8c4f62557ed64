//! Fuses elementwise operations into their consumers.
//!
//! Upstream's pass copies the growing body at each step, which is quadratic on a chain, and it
//! cannot be told to keep out of contractions or to avoid recomputation.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Builder, Expr, Map, Op, Value};

use crate::analysis::contraction::{is_multiplication, is_widening};
use crate::analysis::effects::{Effect, effect_of, is_pure_step};
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, Operand, shape_source, touches_sparse};

/// Larger bodies spill registers, and LLVM's time on them grows faster than their length.
const MOST_BODY_OPS: usize = 96;
const MOST_INPUTS: usize = 12;

/// What a consumer takes in.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// What selection must see: transpositions and broadcasts as part of the maps, and a product
    /// with the sum that reduces it.
    Structure,
    /// All that saves work, unless a kernel counts on the consumer as it is.
    Everything,
}

pub(crate) fn fold_structure(module: Op) {
    fuse_within(module, Scope::Structure);
}

pub(crate) fn fuse(module: Op) {
    fuse_within(module, Scope::Everything);
}

fn fuse_within(module: Op, scope: Scope) {
    // A size is better asked of the tensor that an operation writes into, which is no use of it.
    for dim in module.find(&["tensor.dim"]) {
        dim.set_operand(0, shape_source(dim.operand(0)));
    }
    // Nor should being a destination keep a result from being fused.
    for generic in module.find(&["linalg.generic"]).into_iter().filter_map(dense_generic) {
        generic
            .release_destinations(|destination| destination.defined_by("linalg.generic").is_some());
    }
    // Consumers first, so that each producer's body is copied only once.
    for mut consumer in module.walk().rev().filter_map(dense_generic) {
        if consumer.op.is_unused() && is_pure(&consumer) {
            consumer.op.erase();
            continue;
        }
        if Plan::fixes(consumer.op) {
            continue;
        }
        consumer = drop_dead_results(consumer);
        while (0..consumer.inputs.len()).any(|input| absorb(&mut consumer, input, scope)) {}
        let (body, elements) = (
            consumer.op.body(),
            consumer.operands().map(|operand| operand.element).collect::<Vec<_>>(),
        );
        if elements != body.arguments() {
            body.keep_arguments(&elements);
        }
    }
}

pub(super) fn dense_generic(op: Op) -> Option<Generic> {
    Generic::of(op).filter(|generic| {
        !touches_sparse(op)
            && !op.results().is_empty()
            && generic.operands().all(|operand| !operand.value.ty().is_memref())
    })
}

fn is_pure(generic: &Generic) -> bool {
    generic.body().into_iter().all(is_pure_step)
}

/// Whether the body may run at another time: it is pure, apart from checks.
pub(super) fn is_movable(generic: &Generic) -> bool {
    generic.body().into_iter().all(|op| is_pure_step(op) || effect_of(op) == Effect::Check)
}

/// Rebuilds an operation without the results that nothing needs, such as the index that front
/// ends compute beside a maximum.
fn drop_dead_results(generic: Generic) -> Generic {
    let (op, yielded) = (generic.op, generic.yielded());
    let mut live: Vec<_> = op.results().iter().map(|result| !result.is_unused()).collect();
    if !live.contains(&false) || !is_pure(&generic) {
        return generic;
    }
    let mut needed = HashSet::new();
    let mut pending: Vec<_> =
        yielded.iter().zip(&live).filter(|(_, live)| **live).map(|(&value, _)| value).collect();
    while let Some(value) = pending.pop() {
        if value.is_inside(op) && needed.insert(value) {
            pending.extend(value.definition().map(Op::operands).unwrap_or_default());
            if let Some(output) = generic.outputs.iter().position(|output| output.element == value)
            {
                live[output] = true;
                pending.push(yielded[output]);
            }
        }
    }
    let kept: Vec<_> = (0..live.len()).filter(|&output| live[output]).collect();
    let operands: Vec<_> =
        generic.inputs.iter().chain(kept.iter().map(|&output| &generic.outputs[output])).collect();
    if kept.len() == live.len() || !generic.is_sized_by(operands.iter().map(|operand| &operand.map))
    {
        return generic;
    }

    let mapped: Vec<_> = operands.iter().map(|own| (own.value, own.map.clone())).collect();
    let (inputs, outputs) = mapped.split_at(generic.inputs.len());
    let smaller =
        Builder::before(op).generic(inputs, outputs, &generic.reductions, |b, elements| {
            let mut mapping: HashMap<_, _> =
                operands.iter().map(|own| own.element).zip(elements.iter().copied()).collect();
            let is_needed = |step: &Op| step.results().iter().any(|result| needed.contains(result));
            for step in generic.body().into_iter().filter(is_needed) {
                b.copy(step, &mut mapping);
            }
            kept.iter()
                .map(|&own| mapping.get(&yielded[own]).copied().unwrap_or(yielded[own]))
                .collect()
        });
    kept.iter()
        .zip(smaller.results())
        .for_each(|(&output, result)| op.results()[output].replace_uses(result));
    op.erase();
    Generic::of(smaller).expect("it is a generic")
}

/// Computes one of the consumer's inputs in its body, if that is possible and saves work.
fn absorb(consumer: &mut Generic, input: usize, scope: Scope) -> bool {
    let Operand { value, map, element } = consumer.inputs[input].clone();
    let others = || {
        consumer.operands().filter(|operand| operand.element != element).map(|operand| &operand.map)
    };
    let b = Builder::at_start(consumer.op.body());
    if consumer.is_sized_by(others()) {
        let twin = consumer.inputs[..input]
            .iter()
            .find(|twin| twin.value == value && twin.map == map)
            .map(|twin| twin.element);
        let splat = || {
            Some(
                Builder::before(consumer.op)
                    .constant(value.constant()?.splat_value()?, element.ty()),
            )
        };
        if let Some(replacement) =
            twin.or_else(|| (value.ty().is_tensor() && scope == Scope::Everything).then(splat)?)
        {
            return remove_input(consumer, input, replacement);
        }
    }

    let Some(producer) = value
        .definition()
        .and_then(dense_generic)
        .filter(|producer| is_worth_fusing(consumer, producer, &map, scope))
    else {
        return false;
    };
    let loops = producer
        .loops_in_terms_of(&producer.outputs[0].map, &map)
        .expect("it writes every element");
    let maps: Vec<_> =
        producer.inputs.iter().map(|input| input.map.substituted(&loops, map.dimensions)).collect();
    if !consumer.is_sized_by(others().chain(&maps)) {
        return false;
    }

    let mut mapping = HashMap::new();
    for (source, map) in producer.inputs.iter().zip(maps) {
        let element =
            consumer.op.body().insert_argument(consumer.inputs.len(), source.element.ty());
        consumer.inputs.push(Operand { value: source.value, map, element });
        mapping.insert(source.element, element);
    }
    let index = |b: Builder, number: usize| {
        let indices: Vec<_> =
            consumer
                .loops()
                .map(|own_number| {
                    if loops[number].uses(own_number) { b.loop_index(own_number) } else { element }
                })
                .collect();
        b.evaluate(&loops[number], &indices)
    };
    let computed = producer.inline_body(b, mapping, index)[0];
    remove_input(consumer, input, computed);
    if producer.op.is_unused() {
        producer.op.erase();
    }
    true
}

fn is_worth_fusing(consumer: &Generic, producer: &Generic, map: &Map, scope: Scope) -> bool {
    let [output] = &producer.outputs[..] else { return false };
    if !producer.overwrites(output)
        || !is_movable(producer)
        || producer.op.block() != consumer.op.block()
    {
        return false;
    }
    if producer.body().is_empty() {
        // A transposition or a broadcast costs nothing once it is part of a map.
        return scope == Scope::Everything || producer.fill_value().is_none();
    }
    let result: Value = producer.op.result();
    let own_uses =
        consumer.inputs.iter().filter(|input| input.value == result && input.map == *map).count();
    let is_visited_once = map.is_projection()
        && consumer.loops().all(|number| {
            map.results.contains(&Expr::Input(number)) || consumer.static_size(number) == Some(1)
        });
    is_visited_once
        && (result.uses().len() == own_uses || is_cheaper_to_repeat(producer))
        && (scope == Scope::Everything || completes_product(consumer, producer))
        && consumer.inputs.len() + producer.inputs.len() <= MOST_INPUTS
        && consumer.body().len() + producer.body().len() <= MOST_BODY_OPS
}

/// Whether the consumer only sums, and the producer only multiplies, or widens what is multiplied.
fn completes_product(consumer: &Generic, producer: &Generic) -> bool {
    let (own, steps) = (consumer.body(), producer.body());
    let multiplications = own.iter().chain(&steps).filter(|&&op| is_multiplication(op)).count();
    let is_factor = |&op: &Op| is_multiplication(op) || is_widening(op);
    consumer.reductions.contains(&true)
        && consumer
            .summand()
            .is_some_and(|(add, _)| own.iter().all(|op| *op == add || is_factor(op)))
        && steps.iter().all(is_factor)
        && multiplications == 1
}

/// Whether each consumer had better redo the producer's one quick step than wait for memory.
fn is_cheaper_to_repeat(producer: &Generic) -> bool {
    let is_quick = |step: Op| {
        matches!(
            step.name(),
            "arith.addf" | "arith.subf" | "arith.mulf" | "arith.negf" | "arith.extf"
        )
    };
    // Its input would be computed for each consumer too, if that were fused in turn.
    let is_stored = |input: &Operand| {
        input
            .value
            .definition()
            .and_then(Generic::of)
            .is_none_or(|source| source.reductions.contains(&true))
    };
    let mut whole = producer
        .inputs
        .iter()
        .filter(|input| input.map.is_permutation() && input.value.constant().is_none());
    matches!(producer.body()[..], [step] if is_quick(step))
        && producer.op.result().uses().len() <= 2
        && whole.next().is_some_and(is_stored)
        && whole.next().is_none()
}

/// The body keeps the argument until the consumer is finished.
fn remove_input(consumer: &mut Generic, input: usize, replacement: Value) -> bool {
    consumer.inputs.remove(input).element.replace_uses(replacement);
    consumer.write_operands();
    true
}
