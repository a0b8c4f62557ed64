//! Checks what is peculiar to sparse tensors.

use mlir_memref_format::signature::{Level, LevelFormat, Part};
use mlir_memref_ir::{Builder, LevelStorage, Op, Predicate};

use super::Checker;
use crate::analysis::sparse::sparse_type;
use crate::analysis::structured::is_fresh;

pub(super) fn check(checker: &mut Checker, op: Op) {
    match op.name() {
        "sparse_tensor.convert" | "tensor.empty" if op.result().ty().is_sparse() => {
            new_tensor(checker, op)
        }
        "sparse_tensor.disassemble" => room(checker, op),
        _ => {}
    }
}

/// A new tensor must be a whole number of blocks, and its dense levels must be countable.
pub(super) fn new_tensor(checker: &mut Checker, op: Op) {
    let Some(ty) = sparse_type(op.result().ty()) else { return };
    let (b, levels) = (Builder::before(op), ty.encoding().levels());
    let shaped = if is_fresh(op.result()) { op.result() } else { op.operand(0) };
    let size = |checker: &mut Checker, axis: usize| match ty.shape()[axis] {
        Some(size) => b.index(size as i64),
        None => checker.size(shaped, axis),
    };
    for level in levels {
        if let Part::Block(block) = level.part() {
            let (size, block) = (size(checker, level.axis()), b.index(block as i64));
            checker.require(
                op,
                b.compare(b.rem(size, block), Predicate::Eq, b.index(0)),
                "the size {a} is not a multiple of the block size {b}",
                &[size, block],
            );
        }
    }
    // The sparsifier multiplies the sizes of neighbouring ones, and lets that wrap.
    for run in
        levels.split(|level| level.format() != LevelFormat::Dense).filter(|run| run.len() > 1)
    {
        let length = |level: &Level| match level.part() {
            Part::WithinBlock(block) => b.index(block as i64),
            _ => {
                b.max(b.div(size(checker, level.axis()), b.index(level.step() as i64)), b.index(1))
            }
        };
        let lengths: Vec<_> = run.iter().map(length).collect();
        checker.product(op, &lengths);
    }
}

/// Each buffer that a tensor is taken apart into must hold what is copied there.
fn room(checker: &mut Checker, op: Op) {
    let (b, tensor) = (Builder::before(op), op.operand(0));
    let levels = tensor.ty().level_storage();
    let mut fields = Vec::new();
    for (level, storage) in levels.iter().enumerate() {
        if *storage == LevelStorage::Compressed {
            fields.push(("positions", "sparse_tensor.positions", Some(level)));
        }
        if matches!(storage, LevelStorage::Compressed | LevelStorage::Coordinates) {
            fields.push(match levels.get(level + 1) {
                Some(LevelStorage::Interleaved) => {
                    ("coordinates", "sparse_tensor.coordinates_buffer", None)
                }
                _ => ("coordinates", "sparse_tensor.coordinates", Some(level)),
            });
        }
    }
    fields.push(("values", "sparse_tensor.values", None));

    let batches = levels.iter().take_while(|&&storage| storage == LevelStorage::Batch).count();
    let shape: Vec<_> = tensor.ty().shape().into_iter().take(batches).chain([None]).collect();
    for (number, (output, (contents, getter, level))) in
        op.operands().into_iter().skip(1).zip(fields).enumerate()
    {
        let get = level.into_iter().fold(b.op(getter, &[tensor]), |get, level| {
            get.attr("level", b.context.index().integer_attr(level as i64))
        });
        let field = get.value(output.ty().element().memref_of(&shape));
        let [needed, room] = [field, output].map(|buffer| {
            let sizes = checker.sizes(buffer);
            checker.product(op, &sizes)
        });
        let message = format!("there are {{a}} {contents}, but output {number} has room for {{b}}");
        checker.compare(op, needed, Predicate::Sle, room, &message);
    }
}
