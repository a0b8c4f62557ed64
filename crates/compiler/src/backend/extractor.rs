//! Moves runs of operations into functions of their own.

use std::collections::HashSet;

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::calls::enclosing_function;
use crate::marks::{DISJOINT, OUT_OF_LINE};

/// Memrefs and sizes go from piece to piece through slots on the caller's stack. Otherwise the
/// caller would hold them all, and allocating its registers would take quadratic time.
pub(super) struct Extractor {
    module: Op,
    pieces: usize,
    /// The loads of slots, which each piece repeats for itself.
    reloads: Vec<Op>,
    is_reload: HashSet<Op>,
}

impl Extractor {
    pub fn new(module: Op) -> Self {
        Self { module, pieces: 0, reloads: Vec::new(), is_reload: HashSet::new() }
    }

    /// Returns the call that takes the place of `ops`.
    pub fn extract(&mut self, ops: &[Op]) -> Op {
        let last = ops[ops.len() - 1];
        let caller = enclosing_function(last).expect("only functions are cut");
        let (mut ops, mut outputs) = (ops.to_vec(), Vec::new());
        let b = Builder::after(last);
        let mut slots = Vec::new();
        for (value, uses) in needed_later(&ops) {
            if value.ty().is_memref() || value.ty().is_index() {
                let top = Builder::at_start(caller.body());
                let slot = top.grouped_op("memref.alloca", &[&[], &[]]);
                let slot = slot.value(value.ty().memref_of(&[]));
                ops.push(b.op("memref.store", &[value, slot]).build());
                slots.push((slot, uses));
            } else {
                outputs.push((value, uses));
            }
        }
        let (repeated, inputs) = self.needs(&ops);
        let (outputs, later_uses): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
        let [input_types, output_types] = [&inputs, &outputs]
            .map(|values| values.iter().map(|value| value.ty()).collect::<Vec<_>>());

        self.pieces += 1;
        let name = format!("mlir_memref.piece.{}", self.pieces);
        let call = b.op("func.call", &inputs).attr("callee", b.context.symbol(&name));
        let call = call.results(&output_types).build();
        let hand_over = |uses: Uses, value| {
            uses.into_iter().for_each(|(user, position)| user.set_operand(position, value))
        };
        later_uses.into_iter().zip(call.results()).for_each(|(uses, value)| hand_over(uses, value));
        for (slot, uses) in slots {
            let value = b.load(slot, &[]);
            hand_over(uses, value);
            self.reloads.extend(value.definition());
            self.is_reload.extend(value.definition());
        }

        let top = Builder::at_end(self.module.body()).located(last.location());
        let function = top.function(&name, &input_types, |b, parameters| {
            let mut mapping = inputs.iter().copied().zip(parameters.iter().copied()).collect();
            for op in repeated {
                b.copy(op, &mut mapping);
            }
            ops.iter().for_each(|&op| b.move_here(op));
            for op in ops.iter().flat_map(|&op| [op].into_iter().chain(op.descendants())) {
                let own = |value| mapping.get(&value).copied().unwrap_or(value);
                op.set_operands(&op.operands().into_iter().map(own).collect::<Vec<_>>());
            }
        });
        function.body().terminator().set_operands(&outputs);
        let ty = top.context.function_type(&input_types, &output_types);
        function.set_attr("function_type", ty.to_attr());
        function.flag(OUT_OF_LINE);
        let mut memrefs = inputs.iter().filter(|input| input.ty().is_memref());
        let is_parameter = |v: &Value| v.definition().is_none() && v.block() == caller.body();
        if caller.has(DISJOINT) && memrefs.all(is_parameter) {
            function.flag(DISJOINT);
        }
        call
    }

    /// The operations that a piece repeats, and the values that it is given.
    fn needs(&self, ops: &[Op]) -> (Vec<Op>, Vec<Value>) {
        let mut seen: HashSet<_> = ops.iter().flat_map(|op| op.results()).collect();
        let (mut repeated, mut inputs) = (Vec::new(), Vec::new());
        for value in ops.iter().flat_map(|op| op.captures()).filter(|&value| seen.insert(value)) {
            match value.definition().filter(|op| is_constant(*op) || self.is_reload.contains(op)) {
                Some(op) => {
                    inputs.extend(op.operands());
                    repeated.push(op);
                }
                None => inputs.push(value),
            }
        }
        (repeated, inputs)
    }

    /// Loads each slot just where an operation outside the pieces needs it.
    pub fn finish_block(&mut self) {
        self.is_reload.clear();
        for reload in self.reloads.drain(..) {
            for (user, position) in reload.result().uses() {
                let outer = user.ancestor_in(reload.block()).unwrap_or(user);
                user.set_operand(position, Builder::before(outer).load(reload.operand(0), &[]));
            }
            reload.erase();
        }
    }
}

type Uses = Vec<(Op, usize)>;

/// The results that other operations use.
fn needed_later(ops: &[Op]) -> Vec<(Value, Uses)> {
    let members: HashSet<_> = ops.iter().collect();
    let is_outside = |&(user, _): &(Op, usize)| !user.ancestors().any(|op| members.contains(&op));
    let results = ops.iter().flat_map(|op| op.results());
    results
        .map(|value| (value, value.uses().into_iter().filter(is_outside).collect::<Uses>()))
        .filter(|(_, uses)| !uses.is_empty())
        .collect()
}

pub(super) fn is_constant(op: Op) -> bool {
    matches!(op.name(), "arith.constant" | "llvm.mlir.constant" | "memref.get_global")
}
