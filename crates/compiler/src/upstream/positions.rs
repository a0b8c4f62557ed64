//! Upstream lowers `vector.extract` and `insert` only if they name their row by constants. Any other
//! row is chosen by comparing its position with that of each.

use mlir_memref_ir::{Builder, DYNAMIC, Draft, Op, Predicate, Value};

pub(super) fn choose_rows(op: Op) {
    let (b, operands, known) = (Builder::before(op), op.operands(), op.integers("static_position"));
    let whole = usize::from(op.is("vector.insert"));
    let outer_axes = operands[whole].ty().rank().saturating_sub(1);
    if !known.iter().take(outer_axes).any(|&position| position == DYNAMIC) {
        return;
    }
    let positions = b.mixed(&known, &operands[whole + 1..]);
    op.replace_with(&[match op.is("vector.insert") {
        true => insert(b, operands[0], operands[1], &positions),
        false => positions.iter().fold(operands[0], |vector, &at| extract(b, vector, at)),
    }]);
}

fn extract(b: Builder, vector: Value, at: Value) -> Value {
    let (ty, shape) = (vector.ty(), vector.ty().shape());
    if shape.len() == 1 {
        return access(b, "vector.extract", &[vector, at], DYNAMIC).value(ty.element());
    }
    let sizes: String = shape[1..].iter().flatten().map(|size| format!("{size}x")).collect();
    let row_type = b.context.ty(&format!("vector<{sizes}{}>", ty.element()));
    let row = |index| access(b, "vector.extract", &[vector], index).value(row_type);
    (1..length(vector)).fold(row(0), |other, index| b.select(is(b, at, index), row(index), other))
}

fn insert(b: Builder, part: Value, vector: Value, positions: &[Value]) -> Value {
    let Some((&at, inner)) = positions.split_first() else { return part };
    if vector.ty().rank() == 1 {
        return access(b, "vector.insert", &[part, vector, at], DYNAMIC).value(vector.ty());
    }
    let new = insert(b, part, extract(b, vector, at), inner);
    (0..length(vector)).fold(vector, |changed, index| {
        let old = access(b, "vector.extract", &[vector], index).value(new.ty());
        let row = b.select(is(b, at, index), new, old);
        access(b, "vector.insert", &[row, changed], index).value(vector.ty())
    })
}

fn access<'a>(b: Builder, name: &'a str, operands: &[Value], position: i64) -> Draft<'a> {
    b.op(name, operands).attr("static_position", b.context.i64s(&[position]))
}

fn is(b: Builder, at: Value, index: i64) -> Value {
    b.compare(at, Predicate::Eq, b.index(index))
}

fn length(vector: Value) -> i64 {
    vector.ty().shape()[0].expect("a vector's shape is static")
}
