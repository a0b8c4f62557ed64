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
        let (mut ops, b) = (ops.to_vec(), Builder::after(last));
        let (mut stored, outputs): (Vec<_>, Vec<_>) = needed_later(&ops)
            .into_iter()
            .partition(|(value, _)| value.ty().is_memref() || value.ty().is_index());
        let mut slots = Vec::new();
        // One array for each type, so that a later piece needs few arguments to reach them all.
        while let Some(ty) = stored.first().map(|(value, _)| value.ty()) {
            let alike: Vec<_> = stored.extract_if(.., |(value, _)| value.ty() == ty).collect();
            let array = Builder::at_start(caller.body()).grouped_op("memref.alloca", &[&[], &[]]);
            let array = array.value(ty.memref_of(&[Some(alike.len() as i64)]));
            for (position, (value, uses)) in (0..).zip(alike) {
                ops.push(b.op("memref.store", &[value, array, b.index(position)]).build());
                slots.push((array, position, uses));
            }
        }
        let (repeated, inputs) = self.needs(&ops);
        let (outputs, later_uses): (Vec<_>, Vec<_>) = outputs.into_iter().unzip();
        let [input_types, output_types] = [&inputs, &outputs]
            .map(|values| values.iter().map(|value| value.ty()).collect::<Vec<_>>());

        self.pieces += 1;
        let name = format!("mlir_memref.piece.{}", self.pieces);
        let call = b.call_returning(&name, &inputs, &output_types);
        let hand_over = |uses: Uses, value| {
            uses.into_iter().for_each(|(user, position)| user.set_operand(position, value))
        };
        later_uses.into_iter().zip(call.results()).for_each(|(uses, value)| hand_over(uses, value));
        for (array, position, uses) in slots {
            let value = b.load(array, &[b.index(position)]);
            hand_over(uses, value);
            self.reloads.extend(value.definition());
            self.is_reload.extend(value.definition());
        }

        let top = Builder::at_end(self.module.body()).located(last.location());
        let function = top.function(&name, &input_types, |b, parameters| {
            let mut mapping = inputs.iter().copied().zip(parameters.iter().copied()).collect();
            for &op in &repeated {
                b.copy(op, &mut mapping);
            }
            ops.iter().for_each(|&op| b.move_here(op));
            for op in ops.iter().flat_map(|&op| op.with_descendants()) {
                let own = |value| mapping.get(&value).copied().unwrap_or(value);
                op.set_operands(&op.operands().into_iter().map(own).collect::<Vec<_>>());
            }
        });
        repeated.into_iter().filter(|&op| is_constant(op) && op.is_unused()).for_each(Op::erase);
        function.body().terminator().set_operands(&outputs);
        function.set_function_type(&input_types, &output_types);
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
        let reload = |value: Value| value.definition().filter(|op| self.is_reload.contains(op));
        let with_sources = |value| reload(value).into_iter().flat_map(Op::operands).chain([value]);
        let needed = ops.iter().flat_map(|op| op.captures()).flat_map(with_sources);
        for value in needed.filter(|&value| seen.insert(value)) {
            match value.definition().filter(|&op| is_constant(op)).or(reload(value)) {
                Some(op) => repeated.push(op),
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
                let value = Builder::before(outer).load(reload.operand(0), &[reload.operand(1)]);
                user.set_operand(position, value);
            }
            let index = reload.operand(1);
            reload.erase();
            index.definition().filter(|op| op.is_unused()).into_iter().for_each(Op::erase);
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
