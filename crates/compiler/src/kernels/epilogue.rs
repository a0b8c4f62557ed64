//! Has a reduction's kernel take over what comes before and after it, which then costs no trip
//! through memory: the fill that starts it, and the elementwise operation that uses its result.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Expr, Map, Op, Ty, Value};

use super::math;
use crate::analysis::aliases::first_user;
use crate::analysis::effects::{Effect, effect_of, is_pure_step};
use crate::analysis::epilogue::{Epilogue, Step};
use crate::analysis::extents::reshaped_groups;
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, Operand, shape_source, touches_sparse};

/// Gives the operation an epilogue, if its output starts as one number, or as a broadcast that may be
/// added last.
pub(super) fn take_initial(generic: &Generic, is_exact: bool) {
    let (mut generic, output) = (generic.clone(), generic.outputs[0].clone());
    let (b, old, ty) = (Builder::before(generic.op), output.value, output.element.ty());
    let is_whole = output.map.results.iter().all(|result| result.as_input().is_some());
    if !is_whole || is_converted(generic.op) || !is_plain_number(ty) {
        return;
    }
    let fill = match old.defined_by("memref.alloc") {
        Some(_) => {
            first_user(old, None).filter(|&fill| first_user(old, Some(fill)) == Some(generic.op))
        }
        None => old.definition(),
    };
    let fill = fill
        .and_then(Generic::of)
        .filter(|fill| old.ty().is_tensor() || fill.outputs[0].value == old);
    let splat = || Some(b.constant(old.constant()?.splat_value()?, ty));
    let may_add_last = old.ty().is_tensor()
        && (!is_exact || ty.is_signless())
        && Step::of(&generic).is_some_and(|step| step.term().is_some());
    let (initial, bias) = match fill.as_ref().and_then(Generic::fill_value).or_else(splat) {
        Some(initial) => (initial, None),
        None => match fill.as_ref().filter(|_| may_add_last).and_then(|own| bias(own, &output)) {
            Some(bias) => (nothing(b, ty), Some(bias)),
            None => return,
        },
    };

    if old.ty().is_tensor() {
        generic.outputs[0].value = b.empty_like(shape_source(old));
    }
    let running = add_input(&mut generic, initial, Map { results: Vec::new(), ..output.map });
    output.element.replace_uses(running);
    Epilogue::add_to(&generic, running);
    if let Some((value, map)) = bias {
        let element = add_input(&mut generic, value, map);
        let add = if ty.is_signless() { "arith.addi" } else { "arith.addf" };
        let epilogue = Epilogue::of(&generic).expect("it has just been added");
        epilogue.extend(|b, total| b.apply(add, &[total, element]));
    }
    generic.write_operands();
    fill.into_iter().filter(|fill| fill.op.is_unused()).for_each(|fill| fill.op.erase());
}

/// The sum of no terms. Only the negative zero leaves the sign of every other zero as it is.
pub(super) fn nothing(b: Builder, ty: Ty) -> Value {
    if ty.is_signless() { b.integer(0, ty) } else { b.float(-0.0, ty) }
}

/// What a broadcast repeats, with its map in the loops of the operation that has this output.
fn bias(broadcast: &Generic, output: &Operand) -> Option<(Value, Map)> {
    let [own] = &broadcast.outputs[..] else { return None };
    let source = broadcast.inputs.iter().find(|input| input.element == broadcast.yielded()[0])?;
    let is_broadcast = broadcast.overwrites(own)
        && broadcast.body().is_empty()
        && !touches_sparse(broadcast.op)
        && is_addressable(source);
    let loops = is_broadcast.then(|| broadcast.loops_in_terms_of(&own.map, &output.map))??;
    Some((source.value, source.map.substituted(&loops, output.map.dimensions)))
}

/// The sparsifier would fold a conversion into an operation whose output is empty.
fn is_converted(op: Op) -> bool {
    op.results().iter().flat_map(|result| result.uses()).any(|(user, _)| touches_sparse(user))
}

/// Whether LLVM has the type, and gives it whole bytes in a vector as in memory.
pub(super) fn is_plain_number(ty: Ty) -> bool {
    matches!(ty.float_bits(), Some(16 | 32 | 64))
        || (ty.is_signless() && matches!(ty.integer_bits(), Some(8 | 16 | 32 | 64)))
}

/// Whether a kernel can read it through a pointer and tables.
fn is_addressable(operand: &Operand) -> bool {
    let element = operand.element.ty();
    operand.value.ty() == element
        || ((is_plain_number(element) || element == element.context().integer(1))
            && operand.value.ty().is_dense_tensor()
            && operand.map.is_linear())
}

fn add_input(generic: &mut Generic, value: Value, map: Map) -> Value {
    let element = generic.op.body().insert_argument(generic.inputs.len(), value.ty().element());
    generic.inputs.push(Operand { value, map, element });
    element
}

pub(crate) fn attach_consumers(module: Op) {
    // Of two reductions that one operation combines, the later one's result is still in the cache.
    for mut generic in module.walk().rev().filter_map(Generic::of) {
        while Epilogue::of(&generic).is_some()
            && attach(&mut generic).or_else(|| reshape(&mut generic)).is_some()
        {}
    }
}

fn attach(generic: &mut Generic) -> Option<()> {
    let (op, result) = (generic.op, *generic.op.results().first()?);
    let users = result.uses();
    let consumer = Generic::of(users.first()?.0).filter(|own| is_elementwise(own, result))?;
    let own = consumer.inputs.iter().find(|input| input.value == result)?;
    let is_whole =
        |(axis, size): (&Expr, Option<i64>)| axis.as_input().is_some() || size == Some(1);
    let is_visited_once = own.map.is_projection()
        && own.map.results.iter().zip(result.ty().shape()).all(is_whole)
        && consumer.inputs.iter().all(|input| input.value != result || input.map == own.map);
    if !is_visited_once
        || users.iter().any(|(user, _)| *user != consumer.op)
        || consumer.op.block() != op.block()
    {
        return None;
    }
    let loops = consumer.loops_in_terms_of(&own.map, &generic.outputs[0].map)?;
    let dimensions = generic.reductions.len();
    let output = &consumer.outputs[0];
    let map = output.map.substituted(&loops, dimensions);
    sizes_every_loop(generic, &map).then_some(())?;

    let mut mapping = HashMap::new();
    for input in consumer.inputs.iter().filter(|input| input.value != result) {
        let map = input.map.substituted(&loops, dimensions);
        mapping.insert(input.element, add_input(generic, input.value, map));
    }
    Epilogue::of(generic)?.extend(|b, total| {
        let readers = consumer.inputs.iter().filter(|input| input.value == result);
        mapping.extend(readers.map(|input| (input.element, total)));
        consumer.inline_body(b, mapping, |_, _| unreachable!("it has no indices"))[0]
    });
    Builder::before(consumer.op).move_here(op);
    generic.outputs[0] = Operand { value: output.value, map, element: generic.outputs[0].element };
    generic.outputs[0].element.set_ty(output.element.ty());
    generic.write_operands();
    result.set_ty(output.value.ty());
    consumer.op.replace_with(&[result]);
    Some(())
}

/// Takes over a reshape that only adds or drops axes of size 1, beyond which the epilogue may go on.
fn reshape(generic: &mut Generic) -> Option<()> {
    let result = *generic.op.results().first()?;
    let [(reshape, 0)] = result.uses()[..] else { return None };
    matches!(reshape.name(), "tensor.collapse_shape" | "tensor.expand_shape").then_some(())?;
    let (b, ty, output) = (Builder::before(generic.op), reshape.result().ty(), &generic.outputs[0]);
    let (old, new) = (result.ty().shape(), ty.shape());
    let is_long = |size: &&Option<i64>| **size != Some(1);
    let is_in_the_way = |&(user, _): &(Op, usize)| user.is("linalg.generic");
    let holds = old.iter().filter(is_long).eq(new.iter().filter(is_long))
        && keeps_long_axes_apart(reshape, if new.len() > old.len() { &new } else { &old })
        && reshape.result().uses().iter().any(is_in_the_way)
        && !touches_sparse(reshape)
        && !is_converted(reshape);
    holds.then_some(())?;

    let mut long = (0..old.len()).filter(|&axis| old[axis] != Some(1));
    let axes: Vec<_> = new.iter().map(|size| is_long(&size).then(|| long.next())?).collect();
    let index = |axis: &Option<usize>| {
        axis.map_or(Expr::Constant(0), |own| output.map.results[own].clone())
    };
    let map = Map { results: axes.iter().map(index).collect(), ..output.map };
    sizes_every_loop(generic, &map).then_some(())?;
    let size = |axis: &Option<usize>| {
        axis.map_or(b.index(1), |own| b.dim(shape_source(output.value), own))
    };
    generic.outputs[0].value = b.empty_tensor(ty, &axes.iter().map(size).collect::<Vec<_>>());
    generic.outputs[0].map = map;
    generic.write_operands();
    result.set_ty(ty);
    reshape.replace_with(&[result]);
    Some(())
}

fn keeps_long_axes_apart(reshape: Op, wide: &[Option<i64>]) -> bool {
    let long = |group: &Vec<usize>| group.iter().filter(|&&axis| wide[axis] != Some(1)).count();
    reshaped_groups(reshape).iter().all(|group| long(group) <= 1)
}

/// Whether each loop would still have a size, with this map for the output.
fn sizes_every_loop(generic: &Generic, output: &Map) -> bool {
    generic.is_sized_by(generic.inputs.iter().map(|input| &input.map).chain([output]))
}

/// Whether an operation that reads `result` can be an epilogue.
fn is_elementwise(consumer: &Generic, result: Value) -> bool {
    let [output] = &consumer.outputs[..] else { return false };
    let is_simple = |op: Op| {
        (is_pure_step(op) || effect_of(op) == Effect::Check)
            && !math::branches(op)
            && op.operands().iter().all(|operand| !operand.ty().is_shaped())
    };
    consumer.overwrites(output)
        && output.value != result
        && output.value.ty().is_tensor()
        && !Plan::fixes(consumer.op)
        && !is_converted(consumer.op)
        && consumer.operands().all(is_addressable)
        && consumer.indices().is_empty()
        && consumer.body().into_iter().all(is_simple)
}
