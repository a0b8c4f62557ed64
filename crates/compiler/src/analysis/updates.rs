//! Which tensor another is a new version of, in the eyes of whoever wrote the module.

use std::collections::HashMap;

use mlir_memref_ir::{Op, Value};

use super::calls::returns;
use crate::analysis::calls::CallGraph;

/// For each function and result, the parameter that it is a version of.
pub(crate) struct Updates(HashMap<(String, usize), usize>);

impl Updates {
    pub fn of(calls: &CallGraph) -> Self {
        let mut updates = Self(HashMap::new());
        for &function in calls.functions.iter().filter(|function| !function.is_declaration()) {
            let returned = returns(function).take(1).flat_map(Op::operands);
            for (result, value) in returned.enumerate() {
                let is_parameter = |first: &Value| {
                    first.definition().is_none() && first.block() == function.body()
                };
                let parameter = updates.versions(value).last().filter(is_parameter);
                updates
                    .0
                    .extend(parameter.map(|own| ((function.symbol(), result), own.position())));
            }
        }
        updates
    }

    pub fn parameter_behind(&self, function: Op, result: usize) -> Option<usize> {
        self.0.get(&(function.symbol(), result)).copied()
    }

    /// A tensor, and then each earlier version of it.
    pub fn versions(&self, tensor: Value) -> impl Iterator<Item = Value> {
        let is_tensor = |value: &Value| value.ty().is_tensor();
        std::iter::successors(Some(tensor).filter(is_tensor), move |&new| {
            self.previous(new).filter(is_tensor)
        })
    }

    fn previous(&self, new: Value) -> Option<Value> {
        let (op, position) = (new.definition()?, new.position());
        let operands = op.operands();
        let old = match op.name() {
            "tensor.insert"
            | "tensor.insert_slice"
            | "tensor.scatter"
            | "vector.transfer_write" => 1,
            "tensor.cast"
            | "tensor.collapse_shape"
            | "tensor.expand_shape"
            | "tosa.reshape"
            | "tosa.scatter"
            | "vector.scatter" => 0,
            "scf.if" | "scf.index_switch" => {
                return op.blocks().first()?.terminator().operands().get(position).copied();
            }
            "func.call" => *self.0.get(&(op.callee(), position))?,
            name if op.dialect() == "linalg"
                || matches!(name, "affine.for" | "scf.for" | "scf.forall" | "scf.while") =>
            {
                operands.len().checked_sub(op.results().len())? + position
            }
            _ => return None,
        };
        operands.get(old).copied()
    }
}
