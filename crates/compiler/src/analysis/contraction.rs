//! Recognises contractions and convolutions: multiply-adds over loops that fall into four groups.

use mlir_memref_ir::Op;

use crate::analysis::structured::{Generic, Operand};

/// A `linalg.generic` whose body is `output += a * b`, on its first two inputs.
pub(crate) struct Contraction<'a> {
    pub generic: &'a Generic,
    /// In the order of the inputs.
    pub factors: [Factor<'a>; 2],
    pub output: &'a Operand,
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

pub(crate) fn is_multiplication(op: Op) -> bool {
    matches!(op.name(), "arith.mulf" | "arith.muli")
}

impl<'a> Contraction<'a> {
    pub fn of(generic: &'a Generic) -> Option<Self> {
        let multiply = generic.summand()?.1.definition().filter(|&op| is_multiplication(op))?;
        let factor = |input: usize| {
            let operand = generic.inputs.get(input)?;
            multiply.operands().into_iter().find_map(|value| {
                let cast = value.definition().filter(|&op| is_widening(op));
                (cast.map_or(value, |cast| cast.operand(0)) == operand.element)
                    .then(|| Factor { operand, cast: cast.map(Op::name) })
            })
        };
        let factors = [factor(0)?, factor(1)?];
        let is_all = generic.body().len()
            == 2 + factors.iter().filter(|factor| factor.cast.is_some()).count();
        (is_all && generic.reductions.contains(&true)).then_some(Self {
            generic,
            factors,
            output: &generic.outputs[0],
        })
    }

    /// The groups, with the columns along the input `packed` and the rows along the other.
    pub fn groups(&self, packed: usize) -> Groups {
        let (mut groups, generic) = (Groups::default(), self.generic);
        let [a, b] = [1 - packed, packed].map(|input| &self.factors[input].operand.map);
        let matters = |number: &usize| generic.static_size(*number) != Some(1);
        for number in
            self.output.map.results.iter().filter_map(|result| result.as_input()).filter(matters)
        {
            match (a.uses(number), b.uses(number)) {
                (true, true) => groups.batches.push(number),
                (false, true) => groups.columns.push(number),
                (_, false) => groups.rows.push(number),
            }
        }
        groups.depth = generic
            .loops()
            .filter(|&number| !self.output.map.uses(number))
            .filter(matters)
            .collect();
        groups
    }

    /// The product of the sizes of some loops, if they are static. It saturates.
    pub fn static_count(&self, loops: impl IntoIterator<Item = usize>) -> Option<i64> {
        loops.into_iter().try_fold(1i64, |count, number| {
            Some(count.saturating_mul(self.generic.static_size(number)?))
        })
    }
}
