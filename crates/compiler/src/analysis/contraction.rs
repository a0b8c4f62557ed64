//! Recognises contractions and convolutions: multiply-adds over loops that fall into four groups.

use mlir_memref_ir::{Op, Ty, Value};

use crate::analysis::epilogue::Step;
use crate::analysis::structured::{Generic, Operand};

/// A `linalg.generic` whose body is `output += a * b` or `output -= a * b`, on its first two inputs.
pub(crate) struct Contraction<'a> {
    pub generic: &'a Generic,
    /// In the order of the inputs.
    pub factors: [Factor<'a>; 2],
    pub output: &'a Operand,
    /// The type of the sums, which an epilogue may change before they are stored.
    pub sum: Ty,
    pub subtracts: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Factor<'a> {
    pub operand: &'a Operand,
    /// The operation that widens its elements to the output's.
    pub cast: Option<&'static str>,
}

/// The loops of each group, from the outside in. Those of size 1 are left out.
#[derive(Default)]
pub(crate) struct Groups {
    pub batches: Vec<usize>,
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
    pub depth: Vec<usize>,
}

pub(crate) fn is_widening(op: Op) -> bool {
    matches!(op.name(), "arith.extf" | "arith.extsi" | "arith.extui")
}

/// The operation that has widened a number to this one.
pub(crate) fn widening(value: Value) -> Option<Op> {
    value.definition().filter(|&op| is_widening(op))
}

pub(crate) fn is_multiplication(op: Op) -> bool {
    matches!(op.name(), "arith.mulf" | "arith.muli" | "complex.mul")
}

impl<'a> Contraction<'a> {
    pub fn of(generic: &'a Generic) -> Option<Self> {
        let step = Step::of(generic)?;
        let (term, subtracts) = step.term()?;
        let multiply = term.definition().filter(|&op| is_multiplication(op))?;
        let factor = |input: usize| {
            let operand = generic.inputs.get(input)?;
            multiply.operands().into_iter().find_map(|value| {
                let cast = widening(value);
                (cast.map_or(value, |cast| cast.operand(0)) == operand.element)
                    .then(|| Factor { operand, cast: cast.map(Op::name) })
            })
        };
        let factors = [factor(0)?, factor(1)?];
        let is_all =
            step.ops.len() == 2 + factors.iter().filter(|factor| factor.cast.is_some()).count();
        is_all.then_some(Self {
            generic,
            factors,
            output: &generic.outputs[0],
            sum: term.ty(),
            subtracts,
        })
    }

    /// The groups, with the columns along the input `packed` and the rows along the other.
    pub fn groups(&self, packed: usize) -> Groups {
        let mut groups = Groups { depth: self.generic.depth_loops(), ..Groups::default() };
        let [a, b] = [1 - packed, packed].map(|input| &self.factors[input].operand.map);
        for number in self.generic.parallel_loops() {
            match (a.uses(number), b.uses(number)) {
                (true, true) => groups.batches.push(number),
                (false, true) => groups.columns.push(number),
                (_, false) => groups.rows.push(number),
            }
        }

        groups
    }
}
