//! Lowers a `linalg.generic` to loops, with contiguous accesses innermost, accumulators in registers,
//! and transpositions in tiles. LLVM vectorises what it can of those that [`Lanes`] declines.

use std::collections::HashMap;

use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, LONGEST_UNROLLED, Op, Value};

use super::lanes::{ENOUGH_ITERATIONS, Lanes};
use super::math;
use super::outliner::{Freedom, Outliner};
use crate::analysis::aliases::Aliases;
use crate::analysis::effects::is_transparent;
use crate::analysis::structured::{Generic, Operand};
use crate::marks::VALUES;

/// The side of a transposition's tiles, in elements.
const TILE: i64 = 32;

#[derive(Clone, Copy, PartialEq)]
enum Loop {
    Whole(usize),
    Tiles(usize),
    WithinTile(usize),
}

impl Loop {
    fn number(self) -> usize {
        let (Self::Whole(number) | Self::Tiles(number) | Self::WithinTile(number)) = self;
        number
    }
}

pub(crate) fn emit(
    generic: &Generic,
    aliases: &Aliases,
    outliner: &mut Outliner,
    target: &Target,
    is_exact: bool,
) {
    let is_free = is_reorderable(generic, aliases);
    let numbers = if is_free { loop_order(generic) } else { generic.loops().collect() };
    if !is_exact {
        for (output, yielded) in generic.outputs.iter().zip(generic.yielded()) {
            math::reassociate(output.element, yielded);
        }
    }
    if is_free && let Some(lanes) = Lanes::of(generic, &numbers, target, is_exact) {
        return lanes.emit(outliner);
    }
    let b = Builder::before(generic.op);
    let order = is_free.then(|| tiled(generic, &numbers)).flatten();
    let order = order.unwrap_or_else(|| numbers.into_iter().map(Loop::Whole).collect());
    let nest = Nest { generic, sizes: generic.sizes(b), holds_outputs: is_free };
    let mut indices = vec![b.index(0); nest.sizes.len()];
    if order.is_empty() {
        nest.emit(b, &order, &mut indices);
        return generic.op.erase();
    }

    let shared = if is_free && outliner.threads > 1 { shared_loops(generic, &order) } else { 0 };
    let outermost = if shared == 0 {
        b.count_loop(b.index(1), |b, _| nest.emit(b, &order, &mut indices))
    } else {
        let counts: Vec<_> =
            order[..shared].iter().map(|&step| nest.range(b, step, &indices).1).collect();
        b.count_loop(b.product(counts.iter().copied()), |b, mut rest| {
            for (position, (step, &count)) in order.iter().zip(&counts).enumerate().rev() {
                indices[step.number()] = if position == 0 { rest } else { b.rem(rest, count) };
                rest = b.div(rest, count);
            }
            nest.emit(b, &order[shared..], &mut indices);
        })
    };
    generic.op.erase();
    outliner.outline(
        outermost,
        if shared > 0 {
            Freedom::Parallel
        } else if is_free {
            Freedom::Disjoint
        } else {
            Freedom::None
        },
    );
}

/// Whether the order of the loops can matter only to the order of each element's reduction.
pub(crate) fn is_reorderable(generic: &Generic, aliases: &Aliases) -> bool {
    let written: Vec<_> = generic.outputs.iter().map(|output| output.value).collect();
    let memrefs: Vec<_> =
        generic.op.captures().into_iter().filter(|value| value.ty().is_memref()).collect();
    let is_self_contained = |output: &Operand| {
        output.map.is_projection()
            && generic
                .loops()
                .all(|number| output.map.uses(number) == generic.outputs[0].map.uses(number))
            && generic.operands().all(|other| {
                other.value != output.value
                    || output.value.ty().is_tensor()
                    || (other.map == output.map
                        && (other.element == output.element || output.map.is_permutation()))
            })
    };
    let keeps_to_operands = |op: Op| {
        is_transparent(op)
            && !op.is("memref.store")
            && !op.operands().iter().any(|operand| written.contains(operand))
    };
    generic.outputs.iter().all(is_self_contained)
        && generic.op.descendants().into_iter().all(keeps_to_operands)
        && (memrefs.is_empty()
            || generic.op.has(VALUES)
            || aliases.are_independent(&written, &memrefs))
}

/// The loops from the outside in. Those of size 1 are left out, and reductions keep their order.
fn loop_order(generic: &Generic) -> Vec<usize> {
    if generic.outputs.is_empty() {
        return generic.loops().collect();
    }
    let (mut order, reductions) = (generic.parallel_loops(), generic.depth_loops());
    let jumps = |number: usize| {
        let inputs = generic.inputs.iter().filter(|input| !input.element.is_unused());
        inputs.filter(|input| !matches!(input.static_stride(number), Some(0 | 1))).count()
    };
    let is_short = generic
        .static_count(reductions.iter().copied())
        .is_some_and(|count| count <= LONGEST_UNROLLED);
    let innermost = order.pop_if(|innermost| {
        reductions.last().is_some_and(|&last| !is_short && jumps(last) >= jumps(*innermost))
    });
    order.into_iter().chain(reductions).chain(innermost).collect()
}

/// The loops of an elementwise operation, if an input runs across its output.
fn tiled(generic: &Generic, order: &[usize]) -> Option<Vec<Loop>> {
    let (output, (&innermost, outer)) = (generic.outputs.first()?, order.split_last()?);
    let is_across = |&number: &usize| {
        generic.inputs.iter().any(|input| {
            !input.element.is_unused()
                && input.static_stride(number) == Some(1)
                && input.map.uses(innermost)
                && input.static_stride(innermost) != Some(1)
        })
    };
    order.iter().all(|&number| output.map.uses(number)).then_some(())?;
    let across = outer.iter().copied().find(is_across)?;
    let others = outer.iter().copied().filter(|&number| number != across).map(Loop::Whole);
    let is_short =
        |number| generic.static_size(number).is_some_and(|size| size <= LONGEST_UNROLLED);
    // LLVM unrolls a short loop, such as over colours, and shuffles the vectors of the one around it.
    let pair = match (is_short(innermost), is_short(across)) {
        (true, _) => vec![Loop::Whole(across), Loop::Whole(innermost)],
        (_, true) => vec![Loop::Whole(innermost), Loop::Whole(across)],
        _ => [Loop::Tiles, Loop::WithinTile]
            .iter()
            .flat_map(|kind| [across, innermost].map(kind))
            .collect(),
    };
    Some(others.chain(pair).collect())
}

/// How many of the outer loops to merge into the one loop that threads share.
fn shared_loops(generic: &Generic, order: &[Loop]) -> usize {
    let is_parallel = |step: &&Loop| {
        generic.outputs.iter().all(|output| output.map.uses(step.number()))
            && !matches!(step, Loop::WithinTile(_))
    };
    let candidates = order[..order.len().saturating_sub(1).max(1)].iter().take_while(is_parallel);
    let mut iterations = 1i64;
    let is_needed = |step: &&Loop| {
        let known = generic
            .static_size(step.number())
            .filter(|_| matches!(step, Loop::Whole(_)))
            .unwrap_or(1);
        let before = iterations;
        iterations = iterations.saturating_mul(known);
        before < ENOUGH_ITERATIONS
    };
    candidates.take_while(is_needed).count()
}

struct Nest<'a> {
    generic: &'a Generic,
    sizes: Vec<Value>,
    /// Whether an output may stay in a register while the loops that do not index it run.
    holds_outputs: bool,
}

impl Nest<'_> {
    fn range(&self, b: Builder, step: Loop, indices: &[Value]) -> (Value, Value) {
        let (size, tile) = (self.sizes[step.number()], b.index(TILE));
        match step {
            Loop::Whole(_) => (b.index(0), size),
            Loop::Tiles(_) => (b.index(0), b.div_ceil(size, tile)),
            Loop::WithinTile(number) => {
                let start = b.mul(indices[number], tile);
                (start, b.min(size, b.add(start, tile)))
            }
        }
    }

    fn emit(&self, b: Builder, order: &[Loop], indices: &mut [Value]) {
        let outputs = &self.generic.outputs;
        let is_reduction = |step: &Loop| {
            self.holds_outputs && !outputs.iter().any(|output| output.map.uses(step.number()))
        };
        if !order.iter().all(is_reduction) {
            let (start, end) = self.range(b, order[0], indices);
            b.range_loop(start, end, |b, index| {
                indices[order[0].number()] = index;
                self.emit(b, &order[1..], indices);
            });
            return;
        }
        let places: Vec<_> =
            outputs.iter().map(|output| b.evaluate_map(&output.map, indices)).collect();
        let initial: Vec<_> = outputs
            .iter()
            .zip(&places)
            .map(|(output, place)| b.load(output.value, place))
            .collect();
        for ((value, output), place) in
            self.reduce(b, order, indices, &initial).into_iter().zip(outputs).zip(&places)
        {
            b.store(value, output.value, place);
        }
    }

    fn reduce(
        &self,
        b: Builder,
        order: &[Loop],
        indices: &mut [Value],
        held: &[Value],
    ) -> Vec<Value> {
        if let Some((&step, inner)) = order.split_first() {
            let (start, end) = self.range(b, step, indices);
            let iteration = |b, index, held: &[Value]| {
                indices[step.number()] = index;
                self.reduce(b, inner, indices, held)
            };
            return b.fold_loop([start, end, b.index(1)], held, iteration).results();
        }
        let inputs = self
            .generic
            .inputs
            .iter()
            .filter(|input| !input.element.is_unused())
            .map(|input| (input.element, input.read(b, indices)));
        let mapping: HashMap<_, _> = inputs
            .chain(
                self.generic.outputs.iter().map(|output| output.element).zip(held.iter().copied()),
            )
            .collect();
        self.generic.inline_body(b, mapping, |_, number| indices[number])
    }
}
