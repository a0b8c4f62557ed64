//! A reduction that has taken over the fill before it, and the elementwise operation after it.
//!
//! Its body then has two parts, which only its kernel can tell apart. Casts that nothing can fold
//! keep them so:
//!
//! ```text
//! ^bb(%a, %b, %running, %bias, %unused):   // the input of %running is the scalar that it starts as
//!   %next = %running + %a * %b             // in each step
//!   %total = cast %next, %running
//!   %result = max(%total + %bias, 0)       // once, after the last step
//!   yield cast %result, %total {mlir_memref.epilogue}
//! ```

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::structured::{Generic, Operand};
use crate::marks::EPILOGUE;

#[derive(Clone, Copy)]
pub(crate) struct Epilogue<'a> {
    generic: &'a Generic,
    /// The two casts.
    start: Op,
    end: Op,
}

impl<'a> Epilogue<'a> {
    pub fn of(generic: &'a Generic) -> Option<Self> {
        let end = generic.yielded().first()?.definition().filter(|op| op.has(EPILOGUE))?;
        Some(Self { generic, start: end.operand(1).definition()?, end })
    }

    /// Gives a body an epilogue that does nothing. `running` has replaced the output's element.
    pub fn add_to(generic: &Generic, running: Value) {
        let last = generic.op.body().terminator();
        let cast = |operands: &[Value]| {
            Builder::before(last)
                .op("builtin.unrealized_conversion_cast", operands)
                .value(running.ty())
        };
        let total = cast(&[last.operand(0), running]);
        last.set_operand(0, cast(&[total, total]));
        last.operand(0).definition().expect("it is a cast").flag(EPILOGUE);
    }

    /// Has the operation yield what `more` makes of its result.
    pub fn extend(self, more: impl FnOnce(Builder, Value) -> Value) {
        let result = more(Builder::before(self.end), self.result());
        self.end.set_operand(0, result);
        self.end.result().set_ty(result.ty());
    }

    pub fn running(self) -> Value {
        self.start.operand(1)
    }

    pub fn next(self) -> Value {
        self.start.operand(0)
    }

    fn result(self) -> Value {
        self.end.operand(0)
    }

    /// The scalar with which the reduction starts.
    pub fn initial(self) -> Value {
        self.generic.inputs[self.running().position()].value
    }

    pub fn is_empty(self) -> bool {
        self.result() == self.start.result()
    }

    /// What runs after the last step. That includes what `cse` has shared with the steps.
    fn ops(self) -> Vec<Op> {
        let (mut needed, mut ops) = (HashSet::from([self.result()]), Vec::new());
        let is_cast = |op: &Op| *op == self.start || *op == self.end;
        for op in self.generic.body().into_iter().rev().filter(|op| !is_cast(op)) {
            if self.start.is_before(op) || op.results().iter().any(|own| needed.contains(own)) {
                needed.extend(op.captures());
                ops.push(op);
            }
        }
        ops.reverse();
        ops
    }

    fn used(self) -> impl Iterator<Item = Value> {
        self.ops().into_iter().flat_map(Op::captures).chain([self.result()])
    }

    /// The inputs that it reads.
    pub fn inputs(self) -> Vec<&'a Operand> {
        let used: HashSet<_> = self.used().collect();
        self.generic.inputs.iter().filter(|input| used.contains(&input.element)).collect()
    }

    /// The values from outside the operation that it uses.
    pub fn captures(self) -> Vec<Value> {
        let mut seen = HashSet::new();
        self.used().filter(|&own| !own.is_inside(self.generic.op) && seen.insert(own)).collect()
    }

    /// Computes the result at `b`. `mapping` has the elements of its inputs.
    pub fn finish(self, b: Builder, total: Value, mut mapping: HashMap<Value, Value>) -> Value {
        mapping.insert(self.start.result(), total);
        for op in self.ops() {
            b.copy(op, &mut mapping);
        }
        mapping.get(&self.result()).copied().unwrap_or(self.result())
    }
}

/// What a reduction with one output does in each step, whether or not it has an epilogue.
pub(crate) struct Step {
    pub running: Value,
    pub next: Value,
    pub ops: Vec<Op>,
}

impl Step {
    pub fn of(generic: &Generic) -> Option<Self> {
        let [output] = &generic.outputs[..] else { return None };
        let mut ops = generic.body();
        let (running, next) = match Epilogue::of(generic) {
            Some(epilogue) => {
                ops.retain(|op| op.is_before(epilogue.start));
                (epilogue.running(), epilogue.next())
            }
            None => (output.element, generic.yielded()[0]),
        };
        generic.reductions.contains(&true).then_some(Self { running, next, ops })
    }

    /// If it is a sum: the term, and whether that is subtracted.
    pub fn term(&self) -> Option<(Value, bool)> {
        let step = self.next.definition()?;
        let is_other_user = |op: &Op| *op != step && op.captures().contains(&self.running);
        let &[first, second] = &step.operands()[..] else { return None };
        if first == second || self.ops.iter().any(is_other_user) {
            return None;
        }
        match step.name() {
            "arith.addf" | "arith.addi" | "complex.add" if first == self.running => {
                Some((second, false))
            }
            "arith.addf" | "arith.addi" | "complex.add" if second == self.running => {
                Some((first, false))
            }
            "arith.subf" | "arith.subi" | "complex.sub" if first == self.running => {
                Some((second, true))
            }
            _ => None,
        }
    }

    /// Takes the step at one point of the loops, reading from the operation's memrefs.
    pub fn take(&self, b: Builder, generic: &Generic, indices: &[Value], running: Value) -> Value {
        let used: HashSet<_> =
            self.ops.iter().flat_map(|op| op.captures()).chain([self.next]).collect();
        let inputs = generic.inputs.iter().filter(|input| used.contains(&input.element));
        let mut mapping: HashMap<_, _> =
            inputs.map(|input| (input.element, input.read(b, indices))).collect();
        mapping.insert(self.running, running);
        for &op in &self.ops {
            b.copy(op, &mut mapping);
        }
        mapping.get(&self.next).copied().unwrap_or(self.next)
    }
}
