//! Chooses the order of the axes of each tensor that a chain of operations passes on.
//!
//! A product stores whole vectors only if its columns come last, which for a convolution means
//! channels last. So its result is made in that order, and then transposed back. Each user that can
//! takes the reordered tensor instead, and hands the order on. Only the transpositions at the end of
//! the chain are left.

use std::collections::HashMap;

use mlir_memref_ir::{Attr, Builder, DYNAMIC, Map, Op, Value};

use crate::analysis::contraction::Contraction;
use crate::analysis::extents::reshaped_groups;
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, Operand, shape_source, touches_sparse};

/// For each axis of a reordered tensor, the axis of the original that it is.
type Order = Vec<usize>;

/// For each transposition's result, the reordered tensor that it restores.
#[derive(Default)]
struct Layouts(HashMap<Value, (Value, Order)>);

pub(crate) fn choose(module: Op) {
    let mut layouts = Layouts::default();
    for op in module.walk() {
        let is_on_tensors = op.results().first().is_some_and(|own| own.ty().is_dense_tensor());
        if op.is("tensor.dim") {
            layouts.measure(op);
        } else if is_on_tensors && !touches_sparse(op) {
            match op.name() {
                "linalg.generic" => layouts.generic(op),
                "tensor.pad" => layouts.pad(op),
                "tensor.concat" => layouts.concatenate(op),
                "tensor.extract_slice" => layouts.slice(op),
                "tensor.collapse_shape" | "tensor.expand_shape" => layouts.reshape(op),
                _ => None,
            };
        }
    }
    let unused = layouts.0.into_keys().filter(|restored| restored.is_unused());
    unused.filter_map(Value::definition).for_each(Op::erase);
}

fn reordered<T: Clone>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&axis| items[axis].clone()).collect()
}

fn inverse(order: &[usize]) -> Order {
    sorted(order.len(), |axis| order[axis])
}

fn sorted<K: Ord>(rank: usize, key: impl Fn(usize) -> K) -> Order {
    let mut order: Order = (0..rank).collect();
    order.sort_by_key(|&axis| key(axis));
    order
}

fn empty_in_order(b: Builder, like: Value, order: &[usize]) -> Value {
    let ty = like.ty().element().tensor_of(&reordered(&like.ty().shape(), order));
    b.empty_tensor(ty, &reordered(&b.dims(shape_source(like)), order))
}

fn transposed(b: Builder, tensor: Value, order: &[usize]) -> Value {
    let identity = Map::identity(order.len());
    let output = (empty_in_order(b, tensor, order), identity.clone());
    b.mapped(&[(tensor, identity.reordered(&inverse(order)))], output, |_, elements| elements[0])
        .result()
}

/// Reorders a list that has an entry for each axis, some of which stand for operands.
fn reorder_list(op: Op, name: &str, operands: &[Value], order: &[usize]) -> Vec<Value> {
    let (list, mut operands) = (op.integers(name), operands.iter().copied());
    let open: Vec<_> = list.iter().map(|&own| (own == DYNAMIC).then(|| operands.next())?).collect();
    op.set_attr(name, op.context().i64s(&reordered(&list, order)));
    reordered(&open, order).into_iter().flatten().collect()
}

impl Layouts {
    /// Notes that `op` now gives its result in this order.
    fn restore(&mut self, op: Op, order: Order) -> Option<()> {
        let (result, users) = (op.result(), op.result().uses());
        result.set_ty(result.ty().element().tensor_of(&reordered(&result.ty().shape(), &order)));
        let restored = transposed(Builder::after(op), result, &inverse(&order));
        users.into_iter().for_each(|(user, position)| user.set_operand(position, restored));
        self.0.insert(restored, (result, order));
        Some(())
    }

    fn measure(&self, dim: Op) -> Option<()> {
        let ((source, order), axis) = (self.0.get(&dim.operand(0))?, dim.operand(1).integer()?);
        let axis = order.iter().position(|&own| own as i64 == axis)?;
        dim.set_operands(&[*source, Builder::before(dim).index(axis as i64)]);
        Some(())
    }

    fn generic(&mut self, op: Op) -> Option<()> {
        let (mut generic, plan) = (Generic::of(op)?, Plan::of(op)?);
        matches!(plan, Plan::Product(_) | Plan::Window | Plan::Loops(_)).then_some(())?;
        let mut leader: Option<Map> = None;
        for input in &mut generic.inputs {
            if let Some((source, order)) = self.0.get(&input.value) {
                (input.value, input.map) = (*source, input.map.reordered(order));
                leader.get_or_insert_with(|| input.map.clone());
            }
        }
        let output = generic.outputs[0].clone();
        let order = match &plan {
            _ if generic.outputs.len() > 1 || !generic.ignores_old_contents(&output) => None,
            Plan::Product(plan) => columns_last(&generic, plan.packed),
            _ => leader.as_ref().and_then(|leader| following(&generic, leader)),
        };
        if let Some(order) = &order {
            generic.outputs[0].value = empty_in_order(Builder::before(op), output.value, order);
            generic.outputs[0].map = output.map.reordered(order);
            if plan == Plan::Window {
                align_weights(&mut generic);
            }
        }
        if leader.is_some() || order.is_some() {
            generic.write_operands();
        }
        self.restore(op, order?)
    }

    fn pad(&mut self, pad: Op) -> Option<()> {
        let ((source, order), groups) =
            (self.0.get(&pad.operand(0))?.clone(), pad.operand_groups());
        pad.body().arguments().iter().all(|index| index.is_unused()).then_some(())?;
        let low = reorder_list(pad, "static_low", &groups[1], &order);
        let high = reorder_list(pad, "static_high", &groups[2], &order);
        pad.set_operands(&[vec![source], low, high].concat());
        self.restore(pad, order)
    }

    fn slice(&mut self, slice: Op) -> Option<()> {
        let ((source, order), groups) =
            (self.0.get(&slice.operand(0))?.clone(), slice.operand_groups());
        (slice.result().ty().rank() == order.len()).then_some(())?;
        let lists =
            ["static_offsets", "static_sizes", "static_strides"].into_iter().zip(&groups[1..]);
        let lists = lists.flat_map(|(name, operands)| reorder_list(slice, name, operands, &order));
        slice.set_operands(&[source].into_iter().chain(lists).collect::<Vec<_>>());
        self.restore(slice, order)
    }

    fn concatenate(&mut self, concat: Op) -> Option<()> {
        let (b, pieces) = (Builder::before(concat), concat.operands());
        let order = pieces.iter().find_map(|piece| self.0.get(piece))?.1.clone();
        let in_order = |piece: Value| match self.0.get(&piece) {
            Some((source, own)) if *own == order => *source,
            _ => transposed(b, piece, &order),
        };
        let axis = inverse(&order)[concat.attr("dim").and_then(Attr::integer)? as usize];
        concat.set_operands(&pieces.into_iter().map(in_order).collect::<Vec<_>>());
        concat.set_attr("dim", b.context.integer(64).integer_attr(axis as i64));
        self.restore(concat, order)
    }

    /// Grouped convolutions split the channels, and merge them again.
    fn reshape(&mut self, op: Op) -> Option<()> {
        let (source, order) = self.0.get(&op.operand(0))?.clone();
        let groups = reshaped_groups(op);
        let (mut operands, expands) = (vec![source], op.is("tensor.expand_shape"));
        let (narrow, positions) = match expands {
            true => (order.clone(), Vec::new()),
            false => {
                let positions = inverse(&order);
                (sorted(groups.len(), |group| positions[groups[group][0]]), positions)
            }
        };
        let groups = reordered(&groups, &narrow);
        let wide = groups.concat();
        if expands {
            operands.extend(reorder_list(op, "static_output_shape", &op.operands()[1..], &wide));
        } else if reordered(&positions, &wide) != (0..order.len()).collect::<Order>() {
            return None;
        }
        let (context, mut next) = (op.context(), 0..);
        let renumber = |group: &Order| {
            context.array(
                (&mut next).take(group.len()).map(|own| context.integer(64).integer_attr(own)),
            )
        };
        op.set_attr(
            "reassociation",
            context.array(groups.iter().map(renumber).collect::<Vec<_>>()),
        );
        op.set_operands(&operands);
        self.restore(op, if expands { wide } else { narrow })
    }
}

/// The order of a product's output that has the columns last, unless it has.
fn columns_last(generic: &Generic, packed: usize) -> Option<Order> {
    let (groups, output) = (Contraction::of(generic)?.groups(packed), &generic.outputs[0].map);
    let place = |axis: usize| match output.results[axis].as_input() {
        Some(number) if groups.columns.contains(&number) => 2,
        Some(number) if groups.batches.contains(&number) => 1,
        _ => 0,
    };
    (!generic.parallel_loops().ends_with(&groups.columns))
        .then(|| sorted(output.results.len(), place))
}

/// The order of an operation's output that follows an input with this map, unless it does.
fn following(generic: &Generic, input: &Map) -> Option<Order> {
    let (output, loops) = (&generic.outputs[0].map, generic.parallel_loops());
    let position = |number: usize| input.results.iter().position(|axis| axis.uses(number));
    let places: Vec<_> = loops.iter().map(|&number| position(number)).collect::<Option<_>>()?;
    let place = |axis: usize| output.results[axis].as_input().and_then(position);
    (!places.is_sorted()).then(|| sorted(output.results.len(), place))
}

/// Gives the weights of a window the last axis of its output.
fn align_weights(generic: &mut Generic) {
    let (b, Some(last)) = (Builder::before(generic.op), generic.parallel_loops().pop()) else {
        return;
    };
    for position in 0..generic.inputs.len() {
        let input: &Operand = &generic.inputs[position];
        let is_weights = !generic.has_window(input)
            && generic.loops().any(|number| generic.reductions[number] && input.map.uses(number))
            && input.static_stride(last) != Some(1);
        if let Some(axis) = input.map.position_of(last).filter(|_| is_weights) {
            let order = sorted(input.map.results.len(), |own| own == axis);
            let (value, map) = (transposed(b, input.value, &order), input.map.reordered(&order));
            generic.inputs[position] = Operand { value, map, element: input.element };
        }
    }
}
