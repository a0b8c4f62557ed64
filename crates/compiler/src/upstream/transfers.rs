//! Upstream puts a transfer's mask out of step with its vector when the map skips or swaps axes.

use mlir_memref_ir::{Builder, Expr, Map, Op, Value};

/// Makes a masked transfer run along the array's last axes in order, as its mask does.
pub(super) fn straighten(op: Op) {
    let is_read = op.is("vector.transfer_read");
    let (vector, array) =
        if is_read { (op.result(), op.operand(0)) } else { (op.operand(0), op.operand(1)) };
    let (Some(&[mask]), Some(map)) =
        (op.operand_groups().pop().as_deref(), op.attr("permutation_map"))
    else {
        return;
    };
    let axes: Vec<_> = map.map().results.iter().map(Expr::as_input).collect();
    let Some(&first) = axes.iter().flatten().min() else { return };
    let (b, rank, lengths) = (Builder::before(op), array.ty().rank(), vector.ty().shape());
    let is_straight = axes.iter().copied().eq((first..rank).map(Some));
    if is_straight || axes.len() < 2 || array.ty().element().is_vector() {
        return;
    }
    let element = vector.ty().element();
    let ty = |lane_axes: &[Option<usize>]| {
        let length =
            |lane_axis: &Option<usize>| lane_axis.and_then(|own| lengths[own]).unwrap_or(1);
        let shape = String::from_iter(lane_axes.iter().map(|own| format!("{}x", length(own))));
        b.context.ty(&format!("vector<{shape}{element}>"))
    };
    // The vector's axis along each of the array's, and its axes in that order, after any broadcasts.
    let along: Vec<_> =
        (first..rank).map(|axis| axes.iter().position(|&own| own == Some(axis))).collect();
    let mut order: Vec<_> = (0..axes.len()).collect();
    order.sort_by_key(|&lane_axis| axes[lane_axis]);
    let sorted: Vec<_> = order.iter().copied().map(Some).collect();

    let promised = op.integers("in_bounds");
    let is_inside = |lane_axis: &Option<usize>| {
        b.context.attr(if lane_axis.is_none_or(|own| promised[own] != 0) {
            "true"
        } else {
            "false"
        })
    };
    let mut map = Map::identity(rank);
    map.results.drain(..first);
    op.set_attr("permutation_map", map.to_attr(b.context));
    op.set_attr("in_bounds", b.context.array(Vec::from_iter(along.iter().map(is_inside))));
    let mask = b.cast("vector.shape_cast", mask, ty(&along).with_element(mask.ty().element()));
    op.set_operand(op.operands().len() - 1, mask);

    let transposed = |b: Builder, value: Value, order: &[usize], ty| {
        let order: Vec<_> = order.iter().map(|&axis| axis as i64).collect();
        b.op("vector.transpose", &[value]).attr("permutation", b.context.i64s(&order)).value(ty)
    };
    if !is_read {
        let in_order = transposed(b, vector, &order, ty(&sorted));
        return op.set_operand(0, b.cast("vector.shape_cast", in_order, ty(&along)));
    }
    let mut back: Vec<_> = (0..axes.len()).collect();
    back.sort_by_key(|&place| order[place]);
    let read = ty(&sorted[axes.iter().filter(|axis| axis.is_none()).count()..]);
    vector.retype(ty(&along), |b, wanted| {
        let in_order = b.broadcast(b.cast("vector.shape_cast", vector, read), ty(&sorted));
        transposed(b, in_order, &back, wanted)
    });
}
