//! Splits the term of a sum into two sides, each of which follows one operand.

use std::collections::{BTreeSet, HashMap};

use mlir_memref_ir::{Builder, Expr, Map, Op, Value};

use super::Factor;
use crate::analysis::constants::is_known;
use crate::analysis::contraction::{is_multiplication, widening};
use crate::analysis::effects::is_pure_step;
use crate::analysis::epilogue::Step;
use crate::analysis::structured::{Generic, Operand};

const MOST_STEP_OPS: usize = 32;
const MOST_FACTORS: usize = 8;

/// A term that is the product of two sides, up to its sign.
pub(super) struct Term<'a> {
    pub sides: [Side<'a>; 2],
    pub subtracts: bool,
}

/// A product of values, which can be computed once for each element of `host`.
pub(super) struct Side<'a> {
    generic: &'a Generic,
    pub host: &'a Operand,
    pub factors: Vec<Value>,
}

/// The operations of the body that some values need, in order, and what those read.
struct Slice<'a> {
    ops: Vec<Op>,
    inputs: Vec<&'a Operand>,
    captures: Vec<Value>,
}

impl<'a> Term<'a> {
    pub fn of(generic: &'a Generic, step: &Step, may_reorder: bool) -> Option<Self> {
        let (term, mut subtracts) = step.term()?;
        (step.ops.len() <= MOST_STEP_OPS && step.ops.iter().copied().all(is_total)).then_some(())?;
        let (mut pending, mut factors, mut has_split) = (vec![term], Vec::new(), false);
        while let Some(value) = pending.pop() {
            match value.definition().filter(|_| value.is_inside(generic.op)) {
                Some(op) if matches!(op.name(), "arith.negf" | "complex.neg") => {
                    subtracts ^= true;
                    pending.push(op.operand(0));
                }
                Some(op) if is_multiplication(op) && (may_reorder || !has_split) => {
                    has_split = true;
                    pending.extend(op.operands().into_iter().rev());
                }
                _ => factors.push(value),
            }
            (factors.len() + pending.len() <= MOST_FACTORS).then_some(())?;
        }

        let is_deep = |input: &&Operand| {
            generic.loops().any(|number| generic.reductions[number] && input.map.uses(number))
        };
        let hosts: Vec<_> = generic.inputs.iter().filter(is_deep).collect();
        let mut pairs =
            (0..hosts.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
        let sides =
            pairs.find_map(|pair| share_out(generic, pair.map(|own| hosts[own]), &factors))?;
        Some(Self { sides, subtracts })
    }
}

/// Whether it may also run on elements that the operation never reads.
fn is_total(op: Op) -> bool {
    let is_on_floats = || op.result().ty().float_bits().is_some();
    is_pure_step(op)
        && op.operands().iter().all(|operand| !operand.ty().is_shaped())
        && match op.dialect() {
            "arith" => {
                is_on_floats() || !["div", "rem"].iter().any(|word| op.name().contains(word))
            }
            "math" => is_on_floats(),
            other => other == "complex",
        }
}

fn share_out<'a>(
    generic: &'a Generic,
    hosts: [&'a Operand; 2],
    factors: &[Value],
) -> Option<[Side<'a>; 2]> {
    let mut sides = hosts.map(|host| Side { generic, host, factors: Vec::new() });
    let mut is_read = [false; 2];
    for &factor in factors {
        let slice = Slice::of(generic, &[factor]);
        let reads = |host: &Operand| slice.inputs.iter().any(|own| own.element == host.element);
        let fits =
            |&side: &usize| slice.inputs.iter().all(|own| in_axes_of(own, hosts[side]).is_some());
        // A constant scale is folded into constant weights, and any other scales the smaller side.
        let suits = |&side: &usize| {
            let host = hosts[side];
            (
                reads(host),
                is_known(host.value) == slice.is_known(),
                usize::MAX - host.map.results.len(),
            )
        };
        let side = (0..2).filter(fits).max_by_key(suits)?;
        is_read[side] |= reads(hosts[side]);
        sides[side].factors.push(factor);
    }
    let maps = hosts.into_iter().chain(&generic.outputs).map(|own| &own.map);
    (is_read == [true; 2] && generic.is_sized_by(maps)).then_some(sides)
}

/// An operand's map, with the axes of `host` for its loops.
fn in_axes_of(operand: &Operand, host: &Operand) -> Option<Map> {
    let rank = host.map.results.len();
    if operand.element == host.element {
        return Some(Map::identity(rank));
    }
    let axis = |number| match operand.map.uses(number) {
        true => host.map.position_of(number).map(Expr::Input),
        false => Some(Expr::Constant(0)),
    };
    let axes: Vec<_> = (0..operand.map.dimensions).map(axis).collect::<Option<_>>()?;
    Some(operand.map.substituted(&axes, rank))
}

impl<'a> Slice<'a> {
    fn of(generic: &'a Generic, values: &[Value]) -> Self {
        let (mut needed, mut ops) = (values.to_vec(), Vec::new());
        for op in generic.body().into_iter().rev() {
            if op.results().iter().any(|result| needed.contains(result)) {
                needed.extend(op.operands());
                ops.insert(0, op);
            }
        }
        let positions: BTreeSet<_> = (0..generic.inputs.len())
            .filter(|&position| needed.contains(&generic.inputs[position].element))
            .collect();
        needed.retain(|value| !value.is_inside(generic.op));
        Self {
            ops,
            inputs: positions.into_iter().map(|own| &generic.inputs[own]).collect(),
            captures: needed,
        }
    }

    fn is_known(&self) -> bool {
        self.inputs
            .iter()
            .map(|input| input.value)
            .chain(self.captures.iter().copied())
            .all(is_known)
    }
}

impl Side<'_> {
    /// The side, if it is its host's elements as they are or widened.
    pub fn plain(&self) -> Option<Factor> {
        let [factor] = self.factors[..] else { return None };
        let cast = widening(factor);
        (cast.map_or(factor, |cast| cast.operand(0)) == self.host.element).then(|| Factor {
            value: self.host.value,
            map: self.host.map.clone(),
            cast: cast.map(Op::name),
        })
    }

    pub fn is_known(&self) -> bool {
        Slice::of(self.generic, &self.factors).is_known()
    }

    /// Computes the side for each element of its host, at `b`.
    pub fn hoist(&self, b: Builder) -> Factor {
        let (slice, ty) = (Slice::of(self.generic, &self.factors), self.factors[0].ty());
        let map = |input| in_axes_of(input, self.host).expect("the side was chosen for that");
        let inputs: Vec<_> = slice.inputs.iter().map(|&input| (input.value, map(input))).collect();
        let value = super::compute(b, &inputs, self.host.value, ty, |b, elements| {
            let mut mapping: HashMap<_, _> = slice
                .inputs
                .iter()
                .map(|input| input.element)
                .zip(elements.iter().copied())
                .collect();
            for &op in &slice.ops {
                b.copy(op, &mut mapping);
            }
            let factors = self.factors.iter().map(|own| mapping.get(own).copied().unwrap_or(*own));
            factors.reduce(|x, y| b.arithmetic("mul", x, y)).expect("the host is read")
        });
        Factor { value, map: self.host.map.clone(), cast: None }
    }
}
