//! Lowers `tensor.gather` and `tensor.scatter`, for which upstream has no lowering at all.
//!
//! They become `tensor.extract` and `tensor.insert`, so their indices are checked like any other.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::constructors::by_index;
use crate::checks;

/// How the elements of a tensor of slices lie in the whole tensor that they are cut from.
struct Slices {
    whole: Value,
    indices: Value,
    /// The axes of `whole` that the indices give.
    picked: Vec<i64>,
    /// For each axis of the slices after those of `indices`, that axis of `whole`.
    kept: Vec<usize>,
}

pub(crate) fn lower_gathers(module: Op, has_checks: bool) {
    for op in module.find(&["tensor.gather", "tensor.scatter"]) {
        let b = Builder::before(op);
        let result =
            if op.is("tensor.gather") { gather(b, op) } else { scatter(b, op, has_checks) };
        op.replace_with(&[result]);
    }
    checks::declare(module);
}

fn gather(b: Builder, op: Op) -> Value {
    let ty = op.result().ty();
    let slices = Slices::new(op.operand(0), op.operand(1), op.integers("gather_dims"), ty.rank());
    let empty = b.empty_tensor(ty, &slices.sizes(b));
    by_index(b, empty, |b, at| b.load(slices.whole, &slices.place(b, at)))
}

fn scatter(b: Builder, op: Op, has_checks: bool) -> Value {
    let (source, picked) = (op.operand(0), op.integers("scatter_dims"));
    let slices = Slices::new(op.operand(1), op.operand(2), picked, source.ty().rank());
    let sizes = slices.sizes(b);
    for (axis, &size) in sizes.iter().enumerate().filter(|_| has_checks) {
        let given = b.dim(source, axis);
        let message =
            format!("`tensor.scatter`: the source has size {{a}} along axis {axis}, not {{b}}");
        checks::require(b, b.compare(given, Predicate::Eq, size), &message, &[given, size]);
    }
    slices.insert(b, source, slices.whole, &sizes, &[])
}

impl Slices {
    /// The slices have this `rank`, which tells whether they keep the picked axes, with size 1.
    fn new(whole: Value, indices: Value, picked: Vec<i64>, rank: usize) -> Self {
        let keeps_all = rank + 1 == indices.ty().rank() + whole.ty().rank();
        let is_kept = |axis: &usize| keeps_all || !picked.contains(&(*axis as i64));
        Self { kept: (0..whole.ty().rank()).filter(is_kept).collect(), whole, indices, picked }
    }

    fn sizes(&self, b: Builder) -> Vec<Value> {
        let size = |&axis: &usize| match self.picked.contains(&(axis as i64)) {
            true => b.index(1),
            false => b.dim(self.whole, axis),
        };
        let batch = (0..self.indices.ty().rank() - 1).map(|axis| b.dim(self.indices, axis));
        batch.chain(self.kept.iter().map(size)).collect()
    }

    /// Where in the whole tensor the slices' element `at` lies.
    fn place(&self, b: Builder, at: &[Value]) -> Vec<Value> {
        let (batch, within) = at.split_at(at.len() - self.kept.len());
        let mut place = vec![b.index(0); self.whole.ty().rank()];
        self.kept.iter().zip(within).for_each(|(&axis, &index)| place[axis] = index);
        for (number, &axis) in (0..).zip(&self.picked) {
            let index = b.load(self.indices, &[batch, &[b.index(number)]].concat());
            place[axis as usize] = b.to_index(index);
        }
        place
    }

    /// Inserts each element of `source` whose indices start with `at`.
    fn insert(
        &self,
        b: Builder,
        source: Value,
        into: Value,
        sizes: &[Value],
        at: &[Value],
    ) -> Value {
        let Some(&size) = sizes.get(at.len()) else {
            let operands = [&[b.load(source, at), into][..], &self.place(b, at)].concat();
            return b.op("tensor.insert", &operands).value(into.ty());
        };
        let step = |b, index, into: &[Value]| {
            vec![self.insert(b, source, into[0], sizes, &[at, &[index]].concat())]
        };
        b.fold_loop([b.index(0), size, b.index(1)], &[into], step).result()
    }
}
