//! Steers round the sparsifier's hazards.

use crate::error::Result;
use crate::jit::checks;
use crate::jit::ir::{Builder, Ir, Op, Predicate, Ty};

fn narrow_bits(ty: Ty) -> Option<u32> {
    ty.integer_bits().filter(|&bits| bits < 64)
}

pub(in crate::jit) fn prepare(ir: &Ir) -> Result<()> {
    ir.run("expand-realloc")?;
    for op in ir.module().descendants() {
        match op.name() {
            "sparse_tensor.convert" | "sparse_tensor.reorder_coo" => copy_before_sorting(op),
            "arith.index_cast" => widen_cast(op),
            // The call's record frees these, and this one may be an argument's storage.
            "bufferization.dealloc_tensor"
                if op.operand(0).ty().is_sparse() && op.operand(0).definition().is_none() =>
            {
                op.erase()
            }
            _ => {}
        }
    }
    Ok(())
}

/// Converting from an unordered coordinate list sorts its buffers in place.
fn copy_before_sorting(op: Op) {
    let source = op.operand(0);
    if source
        .ty()
        .sparse_encoding()
        .is_some_and(|encoding| encoding.to_string().contains("nonordered"))
    {
        let copy = Builder::before(op)
            .grouped_op("bufferization.alloc_tensor", &[&[], &[source], &[]])
            .value(source.ty());
        op.set_operand(0, copy);
    }
}

/// Sends the module's own casts between `index` and narrow integers through `i64`, so that the
/// direct ones that [`guard_widths`] finds are all the sparsifier's.
fn widen_cast(cast: Op) {
    let (b, source, target) = (Builder::before(cast), cast.operand(0), cast.result().ty());
    let word = b.context.integer(64);
    if narrow_bits(target).is_some() {
        cast.replace_with(&[b.cast(
            "arith.trunci",
            b.cast("arith.index_cast", source, word),
            target,
        )]);
    } else if narrow_bits(source.ty()).is_some() {
        cast.replace_with(&[b.cast(
            "arith.index_cast",
            b.cast("arith.extsi", source, word),
            target,
        )]);
    }
}

/// The sparsifier lets narrow positions and coordinates wrap when it stores them, and in places
/// reads them back as signed.
pub(in crate::jit) fn guard_widths(module: Op) {
    for cast in module.find(&["arith.index_cast"]) {
        let (b, source, target) = (Builder::before(cast), cast.operand(0), cast.result().ty());
        if let Some(bits) = narrow_bits(target) {
            require_fit(b, source, bits);
        } else if narrow_bits(source.ty()).is_some() {
            cast.replace_with(&[b.cast("arith.index_castui", source, target)]);
        }
    }
    checks::declare(module);
}

pub(in crate::jit) fn require_fit(b: Builder, index: crate::jit::ir::Value, bits: u32) {
    let message = format!("the sparse position or coordinate {{a}} does not fit in {bits} bits");
    checks::require(b, b.compare(index, Predicate::Ult, b.index(1 << bits)), &message, &[index]);
}
