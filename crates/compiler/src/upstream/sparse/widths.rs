//! Keeps narrow positions and coordinates from wrapping.

use mlir_memref_ir::{Builder, Op, Predicate, Ty, Value};

use crate::checks;

fn narrow_bits(ty: Ty) -> Option<u32> {
    ty.integer_bits().filter(|&bits| bits < 64)
}

/// Sends the module's own casts between `index` and narrow integers through `i64`, so that the
/// direct ones that [`guard`] finds are all the sparsifier's.
pub(super) fn widen_cast(cast: Op) {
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
pub(super) fn guard(module: Op) {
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

pub(crate) fn require_fit(b: Builder, index: Value, bits: u32) {
    let message = format!("the sparse position or coordinate {{a}} does not fit in {bits} bits");
    checks::require(b, b.compare(index, Predicate::Ult, b.index(1 << bits)), &message, &[index]);
}
