//! Checks the indices of each load, store, extraction and insertion.

use mlir_memref_ir::{Builder, DYNAMIC, Expr, Op, Predicate, Ty, Value};

use super::{Checker, Size};
use crate::analysis::effects::MASKED_ACCESSES;

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "tensor.extract" | "memref.load" | "memref.generic_atomic_rmw" => element(checker, op, 0),
        "tensor.insert" | "memref.store" | "memref.atomic_rmw" => element(checker, op, 1),
        "affine.load" | "affine.vector_load" | "vector.load" | "vector.transfer_read" => {
            span(checker, op, 0, op.result())
        }
        "affine.store" | "affine.vector_store" | "vector.store" | "vector.transfer_write" => {
            span(checker, op, 1, op.operand(0))
        }
        name if MASKED_ACCESSES.contains(&name) => lanes(checker, op),
        "vector.extract" => position(checker, op, 0),
        "vector.insert" => position(checker, op, 1),
        "tensor.dim" | "memref.dim" => axis(checker, op),
        _ => {}
    }
}

fn in_bounds(checker: &mut Checker, op: Op, axis: usize, index: Value, size: Value) {
    checker.compare(
        op,
        index,
        Predicate::Ult,
        size,
        &format!("index {{a}} is out of bounds for axis {axis}, which has size {{b}}"),
    );
}

/// The indices that follow the operand at `position`.
fn indices(checker: &Checker, op: Op, position: usize) -> Vec<Value> {
    let operands = &op.operands()[position + 1..];
    match op.attr("map") {
        Some(map) => {
            let evaluate = |expr| {
                let (index, is_exact) = Size::evaluate(Builder::before(op), expr, operands).split();
                checker.require(op, is_exact, "the index overflows", &[]);
                index
            };
            map.map().results.iter().map(evaluate).collect()
        }
        None => operands[..op.operand(position).ty().rank()].to_vec(),
    }
}

fn element(checker: &mut Checker, op: Op, position: usize) {
    for (axis, index) in indices(checker, op, position).into_iter().enumerate() {
        let size = checker.size(op.operand(position), axis);
        in_bounds(checker, op, axis, index, size);
    }
}

/// An access to one element, or to a whole vector that starts at one.
fn span(checker: &mut Checker, op: Op, position: usize, moved: Value) {
    let (b, shaped) = (Builder::before(op), op.operand(position));
    if moved.ty() == shaped.ty().element() {
        return element(checker, op, position);
    }
    let (lengths, rank) = (moved.ty().shape(), shaped.ty().rank());
    let axes: Vec<_> = match op.attr("permutation_map") {
        Some(map) => map.map().results.iter().map(Expr::as_input).collect(),
        None => (0..lengths.len())
            .map(|lane_axis| (rank + lane_axis).checked_sub(lengths.len()))
            .collect(),
    };
    let promised = op.integers("in_bounds");
    let masking = op.parent().filter(|parent| parent.is("vector.mask"));
    // The lowering would wrap an index that is far past the end, where all is padding anyway.
    for (axis, _) in axes.iter().zip(&promised).filter(|(_, promise)| **promise == 0) {
        let Some(axis) = *axis else { continue };
        let (number, size) = (position + 1 + axis, checker.size(shaped, axis));
        op.set_operand(
            number,
            Builder::before(masking.unwrap_or(op)).min(op.operand(number), size),
        );
    }
    let starts = indices(checker, op, position);
    if let Some(mask) = masking
        .map(|parent| parent.operand(0))
        .or(op.operand_groups().pop().and_then(|mut mask| mask.pop()))
    {
        return masked_span(
            checker,
            masking.unwrap_or(op),
            mask,
            shaped,
            &starts,
            &axes,
            &promised,
        );
    }
    // A load or a store may run on into the next rows. A transfer has promised not to.
    let may_cross = !op.has("permutation_map") && has_adjacent_rows(shaped);
    for (axis, &index) in starts.iter().enumerate() {
        let size = checker.size(shaped, axis);
        let lane_axis = axes.iter().position(|&own| own == Some(axis));
        if lane_axis.is_some_and(|lane_axis| promised.get(lane_axis) == Some(&0)) {
            // A transfer pads what lies past the end, but not what lies before the start.
            checker.compare(op, b.index(0), Predicate::Sle, index, "the index {b} is negative");
            continue;
        }
        in_bounds(checker, op, axis, index, size);
        if let Some(length) = lane_axis.and_then(|lane_axis| lengths[lane_axis]) {
            // The index is in bounds by now, so as an unsigned number this cannot wrap.
            let last = b.add(index, b.index(length - 1));
            if !may_cross || axis + 1 < rank {
                in_bounds(checker, op, axis, last, size);
                continue;
            }
            let (mut end, sizes) = (starts.clone(), checker.sizes(shaped));
            for (axis, length) in axes.iter().zip(&lengths).filter_map(|(a, b)| a.zip(*b)) {
                end[axis] = b.add(end[axis], b.index(length - 1));
            }
            let (last, count) = (flat_index(b, &end, &sizes), b.product(sizes));
            let message = "the vector reaches element {a} of an array that has {b}";
            checker.compare(op, last, Predicate::Ult, count, message);
        }
    }
}

/// Whether it has rows, and each starts where the one before ends.
fn has_adjacent_rows(shaped: Value) -> bool {
    let ty = shaped.ty();
    let strides = |ty: Ty| ty.layout()?.0.into_iter().collect::<Option<Vec<_>>>();
    ty.rank() > 1
        && (ty.is_tensor()
            || ty.has_identity_layout()
            || strides(ty).is_some_and(|own| Some(own) == strides(ty.buffer())))
}

fn flat_index(b: Builder, indices: &[Value], sizes: &[Value]) -> Value {
    let step = |flat, (&index, &size)| b.add(b.mul(flat, size), index);
    indices.iter().zip(sizes).fold(b.index(0), step)
}

/// A transfer with a mask, which has one axis for each of the array's that the vector runs along.
fn masked_span(
    checker: &mut Checker,
    place: Op,
    mask: Value,
    shaped: Value,
    starts: &[Value],
    axes: &[Option<usize>],
    promised: &[i64],
) {
    let (b, shape) = (Builder::before(place), mask.ty().shape());
    let (bit, mut mask_axis) = (b.context.integer(1), 0);
    for (axis, &start) in starts.iter().enumerate() {
        let lane_axis = axes.iter().position(|&own| own == Some(axis));
        let kept = lane_axis.map(|_| mask_axis);
        mask_axis += usize::from(kept.is_some());
        let others: Vec<_> = (0..shape.len())
            .filter(|&other| Some(other) != kept)
            .map(|other| other as i64)
            .collect();
        let ty = kept.and_then(|kept| shape[kept]).map_or(bit, |length| bit.vector_of(length));
        let any = || {
            b.op("vector.multi_reduction", &[mask, b.integer(0, ty)])
                .attr("kind", b.context.attr("#vector.kind<or>"))
                .attr("reduction_dims", b.context.i64s(&others))
        };
        let active = if others.is_empty() { mask } else { any().value(ty) };

        let (size, lanes) =
            (checker.size(shaped, axis), active.ty().with_element(b.context.index()));
        let indices = if lanes.is_vector() {
            b.add(b.broadcast(start, lanes), b.op("vector.step", &[]).value(lanes))
        } else {
            start
        };
        let is_padded = lane_axis.is_some_and(|lane_axis| promised.get(lane_axis) == Some(&0));
        let is_inside = b.compare(
            indices,
            Predicate::Ult,
            b.broadcast(if is_padded { b.index(i64::MAX) } else { size }, lanes),
        );
        let holds = b.all(b.select(active, is_inside, b.integer(-1, active.ty())));
        checker.require(
            place,
            holds,
            &format!("an active lane is out of bounds for axis {axis}, which has size {{a}}"),
            &[size],
        );
    }
}

/// A masked access, whose active lanes run or are scattered along the last axis.
fn lanes(checker: &mut Checker, op: Op) {
    let (b, operands, shaped) = (Builder::before(op), op.operands(), op.operand(0));
    let (mask, starts, sizes) =
        (operands[operands.len() - 2], indices(checker, op, 0), checker.sizes(shaped));
    let (Some(&start), Some(count)) = (starts.last(), mask.ty().element_count()) else { return };
    let (word, flat) = (b.context.integer(64), |vector: Value| {
        b.cast("vector.shape_cast", vector, vector.ty().element().vector_of(count))
    });
    let (lanes, mut mask) = (word.vector_of(count), flat(mask));
    let widen = |vector: Value| {
        b.cast(
            if vector.ty().element().is_index() { "arith.index_cast" } else { "arith.extsi" },
            vector,
            lanes,
        )
    };
    let splat = |index: Value| b.broadcast(b.cast("arith.index_cast", index, word), lanes);
    let is_scattered = op.is("vector.gather") || op.is("vector.scatter");
    let offsets = widen(if is_scattered {
        flat(operands[operands.len() - 3])
    } else {
        b.lane_numbers(count)
    });
    if op.is("vector.expandload") || op.is("vector.compressstore") {
        let active = b
            .op("vector.reduction", &[b.cast("arith.extui", mask, lanes)])
            .attr("kind", b.context.attr("#vector.kind<add>"))
            .value(word);
        mask = b.compare(offsets, Predicate::Ult, b.broadcast(active, lanes));
    }

    // Lanes may cross into later rows of a contiguous array. They wrap as addresses do.
    let (start, extent) = match has_adjacent_rows(shaped) {
        true => (flat_index(b, &starts, &sizes), checker.product(op, &sizes)),
        false => (start, sizes[sizes.len() - 1]),
    };
    let outer = starts.iter().zip(&sizes).take(starts.len() - 1);
    let is_row_inside = outer.fold(b.boolean(true), |holds, (&index, &size)| {
        b.and(holds, b.compare(index, Predicate::Ult, size))
    });
    let is_inside = b.compare(
        b.add(splat(start), offsets),
        Predicate::Ult,
        splat(b.select(is_row_inside, extent, b.index(0))),
    );
    let holds = b.all(b.select(mask, is_inside, b.integer(-1, mask.ty())));
    checker.require(op, holds, "an active lane is out of bounds for size {a}", &[extent]);
}

fn position(checker: &mut Checker, op: Op, vector: usize) {
    let b = Builder::before(op);
    let positions = b.mixed(&op.integers("static_position"), &op.operands()[vector + 1..]);
    for (axis, (index, size)) in
        positions.into_iter().zip(op.operand(vector).ty().shape()).enumerate()
    {
        // MLIR's verifier has seen only the positions that are attributes.
        if let (DYNAMIC, Some(size)) = (op.integers("static_position")[axis], size) {
            in_bounds(checker, op, axis, index, b.index(size));
        }
    }
}

fn axis(checker: &mut Checker, op: Op) {
    let rank = Builder::before(op).rank(op.operand(0));
    checker.compare(
        op,
        op.operand(1),
        Predicate::Ult,
        rank,
        "there is no axis {a} in an array of rank {b}",
    );
}
