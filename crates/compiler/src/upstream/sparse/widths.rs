//! Keeps narrow positions and coordinates from wrapping.

use mlir_memref_format::signature::{Encoding, IndexWidth, Level, LevelFormat};
use mlir_memref_ir::{Builder, Op, Predicate, Ty, Value};

use super::densify::{convert, encoded};
use super::orders::is_unordered;
use super::sparse_type;
use crate::checks;

fn narrow_bits(ty: Ty) -> Option<u32> {
    ty.integer_bits().filter(|&bits| bits < 64)
}

/// The sparsifier sorts in a coordinate list that has the result's widths, which the indices of
/// dense levels need not fit. So it is given a wide list to sort in.
pub(super) fn sort_in_wide_list(op: Op) {
    let (result, source) = (op.result(), op.operand(0).ty());
    let Some(sparse) = sparse_type(result.ty()) else { return };
    let (encoding, list) = (sparse.encoding(), sparse.encoding().to_list());
    let is_dense = |level: &Level| level.format() == LevelFormat::Dense;
    let is_narrow =
        encoding.coordinate_width().bits() < 64 || encoding.position_width().bits() < 64;
    let is_mixed =
        encoding.levels().iter().any(is_dense) && !encoding.levels().iter().all(is_dense);
    let order = sparse_type(source)
        .map_or_else(|| Encoding::coo(source.rank()), |own| own.encoding().to_list());
    let is_in_order = op.is("sparse_tensor.convert") && order == list && !is_unordered(source);
    if is_narrow && is_mixed && !is_in_order {
        result.retype(encoded(result.ty(), list), |b, ty| convert(b, result, ty));
    }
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

/// Within one format, the sparsifier changes widths by extending signs or by truncating. Going by way
/// of `index` gives casts that [`guard`] mends.
pub(super) fn convert_through_index(op: Op) {
    let (source, types) = (op.operand(0), [op.operand(0).ty(), op.result().ty()]);
    let [Some(from), Some(to)] = types.map(sparse_type) else { return };
    let (from, to) = (from.encoding(), to.encoding());
    let is_resized = |width: fn(&Encoding) -> IndexWidth| {
        width(from) != width(to) && ![width(from), width(to)].contains(&IndexWidth::Index)
    };
    if from.levels() == to.levels()
        && (is_resized(Encoding::position_width) || is_resized(Encoding::coordinate_width))
    {
        let wide = from.clone().with_widths(IndexWidth::Index, IndexWidth::Index);
        op.set_operand(0, convert(Builder::before(op), source, encoded(source.ty(), wide)));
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
