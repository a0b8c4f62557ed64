//! Traces a tensor's dynamic sizes to where they come from, so that equal ones can be recognised.

use mlir_memref_ir::{Attr, Builder, DYNAMIC, Op, Predicate, Value};

use crate::analysis::structured::{given_size, shape_source};

/// A size. Two that are equal here are equal in every call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extent {
    Static(i64),
    /// An integer, which counts as an index does.
    Given(Value),
    /// That of a tensor along an axis.
    Measured(Value, usize),
}

/// The axes that an `expand_shape` or a `collapse_shape` relates to each one of its smaller side.
pub(crate) fn reshaped_groups(op: Op) -> Vec<Vec<usize>> {
    let groups = op.attr("reassociation").into_iter().flat_map(Attr::elements);
    groups.map(|group| group.integers().into_iter().map(|axis| axis as usize).collect()).collect()
}

impl Extent {
    /// `sizes` are known to be those of other tensors, and so not to be negative.
    pub fn of(tensor: Value, axis: usize, sizes: &[Self]) -> Self {
        if let Some(&Some(size)) = tensor.ty().shape().get(axis) {
            return Self::Static(size);
        }
        let tensor = shape_source(tensor);
        let traced = tensor.definition().and_then(|op| match op.name() {
            "tensor.expand_shape" => {
                let written = op.integers("static_output_shape");
                let position = written[..axis].iter().filter(|&&size| size == DYNAMIC).count();
                Some(match written[axis] {
                    DYNAMIC => Self::given(op.operand(1 + position), sizes),
                    size => Self::Static(size),
                })
            }
            "tensor.collapse_shape" => {
                let (shape, mut group) =
                    (op.operand(0).ty().shape(), reshaped_groups(op).remove(axis));
                group.retain(|&own| shape[own] != Some(1));
                (group.len() == 1).then(|| Self::of(op.operand(0), group[0], sizes))
            }
            "tensor.reshape" => {
                let size = op.operand(1).defined_by("tensor.from_elements")?.operand(axis);
                (size.ty().size() == Some(8)).then(|| Self::given(size, sizes))
            }
            _ => Some(Self::given(given_size(tensor, axis)?, sizes)),
        });
        traced.unwrap_or(Self::Measured(tensor, axis))
    }

    /// The size that an integer gives.
    fn given(size: Value, sizes: &[Self]) -> Self {
        let size = without_casts(size);
        // Front ends let a negative size stand for whatever is left.
        let never_holds = |test: Op| {
            let tested = without_casts(test.operand(0));
            let is_size = || !sizes.is_empty() && sizes.contains(&Self::given(tested, &[]));
            test.attr("predicate").and_then(Attr::integer) == Some(Predicate::Slt as i64)
                && test.operand(1).integer() == Some(0)
                && (tested.defined_by("tensor.dim").is_some() || is_size())
        };
        let source = size.definition().filter(|_| !sizes.contains(&Self::Given(size)));
        let traced = source.and_then(|op| match op.name() {
            "arith.constant" => size.integer().map(Self::Static),
            "arith.select" if op.operand(0).defined_by("arith.cmpi").is_some_and(never_holds) => {
                Some(Self::given(op.operand(2), sizes))
            }
            "tensor.dim" => Some(Self::of(op.operand(0), measured_axis(op)?, sizes)),
            _ => None,
        });
        traced.unwrap_or(Self::Given(size))
    }

    pub fn known(self) -> Option<i64> {
        if let Self::Static(size) = self { Some(size) } else { None }
    }

    /// Computes it without needing any tensor that is only a reshape or the result of linalg.
    pub fn build(self, b: Builder) -> Value {
        match self {
            Self::Static(size) => b.index(size),
            Self::Given(size) => b.to_index(size),
            Self::Measured(tensor, axis) => match tensor.defined_by("tensor.collapse_shape") {
                Some(op) => {
                    let group = reshaped_groups(op).remove(axis).into_iter();
                    b.product(group.map(|own| Self::of(op.operand(0), own, &[]).build(b)))
                }
                None => b.dim(tensor, axis),
            },
        }
    }
}

/// The same number, before any casts that lose no bits.
fn without_casts(mut number: Value) -> Value {
    let is_wide = |value: Value| value.ty().is_index() || value.ty().integer_bits() == Some(64);
    while let Some(cast) = number.defined_by("arith.index_cast").filter(|_| is_wide(number)) {
        number = cast.operand(0);
    }
    number
}

/// The axis that a `tensor.dim` asks for, if that is constant and exists.
pub(crate) fn measured_axis(op: Op) -> Option<usize> {
    let axis = usize::try_from(op.is("tensor.dim").then(|| op.operand(1).integer())??).ok()?;
    (axis < op.operand(0).ty().rank()).then_some(axis)
}
