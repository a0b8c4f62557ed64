//! Checks that the operands of a linalg operation agree, once for the whole operation.

use mlir_memref_ir::{Builder, Expr, Map, Op, Operator, Predicate, Value};

use super::origins::written_name;
use super::shapes::is_empty;
use super::{Checker, Size, require};

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "linalg.softmax" => same_shape(checker, op, op.operand(0), op.operand(1)),
        "linalg.pack" => packing(checker, op, op.operand(0), op.operand(1)),
        "linalg.unpack" => packing(checker, op, op.operand(1), op.operand(0)),
        _ => {
            if let Some(maps) = op.indexing_maps() {
                indexing(checker, op, &maps);
            }
        }
    }
}

pub(super) fn same_shape(checker: &mut Checker, op: Op, source: Value, target: Value) {
    if source.ty().is_unranked() || target.ty().is_unranked() {
        let b = Builder::before(op);
        let rank = b.rank(source);
        checker.compare(
            op,
            rank,
            Predicate::Eq,
            b.rank(target),
            "the source has rank {a} but the target has rank {b}",
        );
        b.count_loop(rank, |b, axis| {
            let sizes = [source, target].map(|shaped| b.dim_at(shaped, axis));
            require(
                b,
                b.compare(sizes[0], Predicate::Eq, sizes[1]),
                &format!(
                    "`{}`: the source has size {{a}} where the target has size {{b}}",
                    written_name(op)
                ),
                &sizes,
            );
        });
        return;
    }
    for (axis, (a, b)) in checker.sizes(source).into_iter().zip(checker.sizes(target)).enumerate() {
        checker.compare(
            op,
            a,
            Predicate::Eq,
            b,
            &format!("along axis {axis}, the source has size {{a}} but the target has size {{b}}"),
        );
    }
}

fn indexing(checker: &mut Checker, op: Op, maps: &[Map]) {
    let operands = op.operands();
    let axes = || {
        maps.iter().enumerate().flat_map(|(operand, map)| {
            map.results.iter().enumerate().map(move |(axis, expr)| (operand, axis, expr))
        })
    };
    let mut loops = vec![None; maps.first().map_or(0, |map| map.dimensions)];
    for (operand, axis, expr) in axes() {
        let Some(number) = expr.as_input() else { continue };
        let size = checker.size(operands[operand], axis);
        let (first_operand, first_axis, first_size) =
            *loops[number].get_or_insert((operand, axis, size));
        let message = format!(
            "axis {axis} of operand {operand} has size {{a}}, but axis {first_axis} of operand {first_operand} has size {{b}}"
        );
        checker.compare(op, size, Predicate::Eq, first_size, &message);
    }

    let (b, sizes) = (
        Builder::before(op),
        loops.into_iter().flatten().map(|(.., size)| size).collect::<Vec<_>>(),
    );
    for (operand, axis, expr) in axes().filter(|(.., expr)| expr.as_input().is_none()) {
        let (low, high) = range(b, expr, &sizes);
        let ((low, is_low_exact), (high, is_high_exact)) = (low.split(), high.split());
        let is_exact = b.and(is_low_exact, is_high_exact);
        if is_exact.integer() != Some(-1) {
            let message = format!("the index along axis {axis} of operand {operand} overflows");
            checker.require(op, b.or(is_exact, is_empty(b, &sizes)), &message, &[]);
        }
        let size = checker.size(operands[operand], axis);
        let is_inside = b
            .and(b.compare(b.index(0), Predicate::Sle, low), b.compare(high, Predicate::Slt, size));
        if is_inside.integer() != Some(-1) {
            let holds = b.or(is_inside, is_empty(b, &sizes));
            let worst = b.select(b.compare(low, Predicate::Slt, b.index(0)), low, high);
            checker.require(op, holds, &format!("it reaches index {{a}} along axis {axis} of operand {operand}, which has size {{b}}"), &[worst, size]);
        }
    }

    let results = op.results();
    let outputs = operands.iter().filter(|operand| operand.ty().is_tensor()).rev();
    results
        .iter()
        .rev()
        .zip(outputs)
        .for_each(|(&result, &output)| checker.note_same_shape(result, output));
}

/// Bounds on an expression, with each loop running from zero up to its size.
fn range(b: Builder, expr: &Expr, sizes: &[Value]) -> (Size, Size) {
    let constant = |value| Size::constant(b, value);
    let (operator, left, right) = match expr {
        Expr::Input(number) => return (constant(0), Size::length(b, sizes[*number]) - 1),
        Expr::Constant(value) => return (constant(*value), constant(*value)),
        Expr::Binary(operator, left, right) => {
            (*operator, range(b, left, sizes), range(b, right, sizes))
        }
    };
    let (from_low, from_high) = (left.0.apply(operator, right.0), left.1.apply(operator, right.1));
    match operator {
        Operator::Add => (from_low, from_high),
        Operator::Mul | Operator::FloorDiv | Operator::CeilDiv => {
            (from_low.min(from_high), from_low.max(from_high))
        }
        Operator::Mod => {
            let [first, last] = [left.0, left.1].map(|end| end.apply(Operator::FloorDiv, right.0));
            (first.choose(last, from_low, constant(0)), first.choose(last, from_high, right.0 - 1))
        }
    }
}

fn packing(checker: &mut Checker, op: Op, plain: Value, packed: Value) {
    let (b, plain, packed) = (Builder::before(op), checker.sizes(plain), checker.sizes(packed));
    let is_padded = op.is("linalg.unpack") || !op.operand_groups()[2].is_empty();
    let dynamic_tiles = &op.operands()[if op.is("linalg.pack") && is_padded { 3 } else { 2 }..];
    let (tiles, tiled_axes) =
        (b.mixed(&op.integers("static_inner_tiles"), dynamic_tiles), op.integers("inner_dims_pos"));
    let mut outer = plain.clone();
    for ((&axis, &tile), &inner) in tiled_axes.iter().zip(&tiles).zip(&packed[plain.len()..]) {
        let size = plain[axis as usize];
        checker.compare(op, b.index(0), Predicate::Slt, tile, "the tile size {b} is not positive");
        checker.compare(
            op,
            tile,
            Predicate::Eq,
            inner,
            "the tile size is {a}, but the packed tensor's tiles have size {b}",
        );
        if !is_padded {
            checker.require(
                op,
                b.compare(b.rem(size, tile), Predicate::Eq, b.index(0)),
                "the size {a} is not a multiple of the tile size {b}",
                &[size, tile],
            );
        }
        outer[axis as usize] =
            checker.exact(op, Size::length(b, size).apply(Operator::CeilDiv, Size::new(b, tile)));
    }
    let order = op.integers("outer_dims_perm");
    for (axis, &size) in packed[..plain.len()].iter().enumerate() {
        let needed = outer[order.get(axis).map_or(axis, |&source| source as usize)];
        checker.compare(
            op,
            size,
            Predicate::Eq,
            needed,
            &format!("axis {axis} of the packed tensor has size {{a}}, but must have size {{b}}"),
        );
    }
}
