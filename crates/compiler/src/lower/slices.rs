//! Where a slice of a tensor or a subview of a memref lies.

use mlir_memref_ir::{Builder, DYNAMIC, Op, Ty, Value};

/// The offsets, sizes and steps, each as it is written and with its dynamic values.
pub(crate) fn bounds(op: Op) -> [(Vec<i64>, Vec<Value>); 3] {
    let mut groups = op.operand_groups();
    let mut groups = groups.split_off(groups.len() - 3).into_iter();
    ["static_offsets", "static_sizes", "static_strides"]
        .map(|name| (op.integers(name), groups.next().unwrap_or_default()))
}

/// The offset, sizes and strides of what `op` cuts from a whole with this offset and these strides.
/// The type of the `part` may lack axes of size 1.
pub(crate) fn layout(
    b: Builder,
    op: Op,
    (start, strides): (Value, &[Value]),
    part: Ty,
) -> (Value, Vec<Value>, Vec<Value>) {
    let [offsets, sizes, steps] =
        bounds(op).map(|(statics, dynamics)| b.mixed(&statics, &dynamics));
    let distances = offsets.iter().zip(strides).map(|(&index, &stride)| b.mul(index, stride));
    let offset = distances.fold(start, |sum, distance| b.add(sum, distance));
    let (written, mut wanted) =
        (op.integers("static_sizes"), part.shape().into_iter().rev().peekable());
    let (mut kept_sizes, mut kept_strides) = (Vec::new(), Vec::new());
    // From the last axis, so that the one that is kept has the smallest stride.
    for axis in (0..sizes.len()).rev() {
        if wanted.next_if(|size| size.unwrap_or(DYNAMIC) == written[axis]).is_some() {
            kept_sizes.insert(0, sizes[axis]);
            kept_strides.insert(0, b.mul(strides[axis], steps[axis]));
        }
    }
    (offset, kept_sizes, kept_strides)
}
