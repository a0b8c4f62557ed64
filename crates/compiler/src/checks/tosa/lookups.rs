//! The operations that take indices from a tensor.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::Rules;
use crate::checks::{Checker, require};

impl Rules<'_> {
    pub(super) fn gather(&mut self) -> Vec<Value> {
        self.agree((1, 0), (0, 0));
        let (values, indices) = (self.sizes(0), self.sizes(1));
        vec![values[0], indices[1], values[2]]
    }

    pub(super) fn scatter(&mut self) -> Vec<Value> {
        for (one, other) in [((1, 0), (0, 0)), ((2, 0), (0, 0)), ((2, 1), (1, 1)), ((2, 2), (0, 2))]
        {
            self.agree(one, other);
        }
        let (values, indices) = (self.sizes(0), self.sizes(1));
        let message = "{a} different indices cannot fit axis 1, which has size {b}";
        self.compare(indices[1], Predicate::Sle, values[1], message);
        values
    }

    pub(super) fn table(&mut self) {
        let needed = match self.op.operand(0).ty().element().integer_bits() {
            Some(8) => 256,
            Some(16) => 513,
            _ => return,
        };
        // MLIR takes a table whose type has entries to spare.
        let is_static = self.op.operand(1).ty().element_count().is_some();
        let (predicate, length) =
            (if is_static { Predicate::Sle } else { Predicate::Eq }, self.sizes(1)[0]);
        let message = "the table has size {b}, but must have size {a}";
        self.compare(self.b.index(needed), predicate, length, message);
    }
}

/// Checks every index of a gather or a scatter beforehand. The built-in pipelines have no need to,
/// since they check each access that it becomes.
pub(in crate::checks) fn check_indices(checker: &mut Checker, op: Op) {
    let is_lookup = op.is("tosa.gather") || op.is("tosa.scatter");
    if !is_lookup || op.operands().iter().any(|operand| operand.ty().is_unranked()) {
        return;
    }
    let (indices, extent) = (op.operand(1), checker.size(op.operand(0), 1));
    let sizes = checker.sizes(indices);
    let message =
        format!("`{}`: index {{a}} is out of bounds for axis 1, which has size {{b}}", op.name());
    Builder::before(op).count_loop(sizes[0], |b, batch| {
        b.count_loop(sizes[1], |b, position| {
            let index = b.to_index(b.load(indices, &[batch, position]));
            require(b, b.compare(index, Predicate::Ult, extent), &message, &[index, extent]);
        });
    });
}
