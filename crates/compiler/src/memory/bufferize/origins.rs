//! Finds the tensors that are updates of others. A loop or a branch whose result is an update of what
//! it was given can work where that lies, and need not yield a buffer at all.

use std::collections::HashMap;

use mlir_memref_ir::{Block, Op, Value};

use crate::analysis::structured::Generic;

#[derive(Default)]
pub(super) struct Origins {
    /// For an update, the tensor at the start of its chain.
    starts: HashMap<Value, Value>,
    /// For a branch's result, the tensor that it is an update of in every region.
    branches: HashMap<Value, Value>,
}

impl Origins {
    pub fn of(module: Op) -> Self {
        let mut origins = Self::default();
        origins.visit(module);
        origins
    }

    fn visit(&mut self, parent: Op) {
        for op in parent.blocks().into_iter().flat_map(Block::ops) {
            self.visit(op);
            for result in op.results().into_iter().filter(|result| result.ty().is_tensor()) {
                if let Some(updated) =
                    self.updated_by(op, result).filter(|old| old.ty() == result.ty())
                {
                    let start = if updated.block() == result.block() {
                        self.start(updated)
                    } else {
                        updated
                    };
                    self.starts.insert(result, start);
                }
            }
        }
    }

    fn updated_by(&mut self, op: Op, result: Value) -> Option<Value> {
        let position = result.position();
        match op.name() {
            "tensor.insert" | "tensor.insert_slice" | "vector.transfer_write" => {
                Some(op.operand(1))
            }
            "linalg.generic" => {
                let generic = Generic::of(op)?;
                let output = &generic.outputs[position];
                (!generic.ignores_old_contents(output)).then_some(output.value)
            }
            "scf.for" => self.updates_in_place(op, position).then(|| op.operand(3 + position)),
            "scf.if" | "scf.index_switch" => {
                let mut starts = op.blocks().into_iter().map(|block| {
                    let yielded = block.terminator().operands().get(position).copied()?;
                    Some(if yielded.block() == block { self.start(yielded) } else { yielded })
                });
                let first = starts.next()??;
                let is_shared = starts.all(|start| start == Some(first)) && !first.is_inside(op);
                is_shared.then(|| *self.branches.entry(result).or_insert(first))
            }
            _ => None,
        }
    }

    /// The first tensor of a chain of updates in one block, or the one outside that it starts from.
    fn start(&self, tensor: Value) -> Value {
        self.starts.get(&tensor).copied().unwrap_or(tensor)
    }

    /// Whether an `scf.for` yields an update of the tensor that it carries at this position.
    pub fn updates_in_place(&self, repeat: Op, position: usize) -> bool {
        let body = repeat.body();
        self.start(body.terminator().operand(position)) == body.argument(1 + position)
    }

    pub fn updated_by_branch(&self, result: Value) -> Option<Value> {
        self.branches.get(&result).copied()
    }
}
