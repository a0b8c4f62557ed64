//! The kernel for reductions whose neighbouring results read neighbouring elements: depthwise
//! convolutions, pooling, filters, and a vector times a matrix.
//!
//! The innermost loop runs along the output, and takes several steps of the reduction at once. If
//! that is not all of them, it sweeps again over a strip of partial results. The order of the steps is
//! the operation's own.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Expr, LONGEST_UNROLLED, Value};

use super::loops::is_reorderable;
use super::math;
use super::outliner::{Freedom, Outliner};
use super::select::{Declined, Offer, Selection, require};
use crate::analysis::effects::is_pure_step;
use crate::analysis::epilogue::{Epilogue, Step};
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, Operand, touches_sparse};

/// The partial results in a strip. Threads that have nothing else to share take shorter ones.
const STRIP: i64 = 2048;
const SHARED_STRIP: i64 = 512;
/// The hint for a loop that may be only a few vectors long, and would never reach interleaved code.
pub(super) const ONE_VECTOR: &str = "interleave = <count = 1 : i32>, unroll = <disable = true>";
/// The steps of a long loop that one sweep takes.
const STEPS: i64 = 8;
/// Longer steps gain nothing by being taken together.
const MOST_STEP_OPS: usize = 12;

pub(super) fn plan(generic: &Generic, selection: &Selection) -> Offer {
    let slides = generic.inputs.iter().any(|input| has_window(generic, input));
    if !slides || !has_simple_steps(generic) || parallel_loops(generic).is_empty() {
        return Err(Declined::OtherKind);
    }
    require(
        is_reorderable(generic, &selection.aliases),
        "its output may overlap itself or an input",
    )?;
    Ok(Plan::Window)
}

/// Whether one of an operand's axes follows both a loop of the output and a reduction.
pub(super) fn has_window(generic: &Generic, operand: &Operand) -> bool {
    let follows = |axis: &Expr, is_reduction: bool| {
        generic.loops().any(|own| axis.uses(own) && generic.reductions[own] == is_reduction)
    };
    operand.map.results.iter().any(|axis| follows(axis, true) && follows(axis, false))
}

pub(super) fn has_simple_steps(generic: &Generic) -> bool {
    let is_simple = |step: Step| {
        let ty = step.running.ty();
        step.ops.len() <= MOST_STEP_OPS
            && step.ops.into_iter().all(is_pure_step)
            && (ty.is_signless() || ty.float_bits().is_some() || ty.complex_part().is_some())
    };
    !touches_sparse(generic.op)
        && generic.indices().is_empty()
        && Step::of(generic).is_some_and(is_simple)
}

/// The loops of the output, in its order. Those of size 1 are left out.
pub(super) fn parallel_loops(generic: &Generic) -> Vec<usize> {
    let numbers = generic.outputs[0].map.results.iter().filter_map(Expr::as_input);
    numbers.filter(|&number| generic.static_size(number) != Some(1)).collect()
}

/// A reduction on memrefs, as its kernel steps through it.
pub(super) struct Reduction<'a> {
    pub generic: &'a Generic,
    pub sizes: Vec<Value>,
    /// The loops that the output lacks, without those of size 1.
    pub depth: Vec<usize>,
    step: Step,
}

impl<'a> Reduction<'a> {
    pub fn new(generic: &'a Generic, is_exact: bool) -> Self {
        let step = Step::of(generic).expect("a planned operation keeps its body");
        if !is_exact {
            math::reassociate(step.running, step.next);
        }
        let is_depth = |&number: &usize| {
            !generic.outputs[0].map.uses(number) && generic.static_size(number) != Some(1)
        };
        let depth = generic.loops().filter(is_depth).collect();
        Self { generic, sizes: generic.sizes(Builder::before(generic.op)), depth, step }
    }

    pub fn start(&self, b: Builder, indices: &[Value]) -> Value {
        Epilogue::of(self.generic)
            .map_or_else(|| self.generic.outputs[0].read(b, indices), Epilogue::initial)
    }

    pub fn advance(&self, b: Builder, indices: &[Value], running: Value) -> Value {
        self.step.take(b, self.generic, indices, running)
    }

    pub fn finish(&self, b: Builder, indices: &[Value], total: Value) {
        let result = Epilogue::of(self.generic).map_or(total, |epilogue| {
            let read = |input: &Operand| (input.element, input.read(b, indices));
            epilogue.finish(
                b,
                total,
                epilogue.inputs().into_iter().map(read).collect::<HashMap<_, _>>(),
            )
        });
        let output = &self.generic.outputs[0];
        b.store(result, output.value, &b.evaluate_map(&output.map, indices));
    }

    /// Replaces the operation with the loops of its output, the last one in pieces of `length`.
    /// `piece` gets the indices, and the number and the end of that loop.
    pub fn replace(
        &self,
        outliner: &mut Outliner,
        length: Option<i64>,
        piece: impl FnOnce(Builder, &mut [Value], usize, Value),
    ) {
        let (b, mut outer) = (Builder::before(self.generic.op), parallel_loops(self.generic));
        // Every size may since have turned out to be 1.
        let any = self.generic.outputs[0].map.results.iter().find_map(Expr::as_input);
        let last = outer.pop().or(any).expect("the plan has seen to it");
        let (mut indices, size) = (vec![b.index(0); self.sizes.len()], self.sizes[last]);
        // Threads share the merged loops, but a division would be felt in each short piece.
        let middle = if outer.len() > 1 { outer.pop() } else { None };
        let pieces = length.map_or(b.index(1), |length| b.div_ceil(size, b.index(length)));
        let counts: Vec<_> = outer.iter().map(|&number| self.sizes[number]).collect();
        let nest = b.count_loop(b.mul(b.product(counts.iter().copied()), pieces), |b, point| {
            let (mut rest, mut end) = (b.div(point, pieces), size);
            if let Some(length) = length.filter(|_| pieces.integer() != Some(1)) {
                indices[last] = b.mul(b.rem(point, pieces), b.index(length));
                end = b.min(size, b.add(indices[last], b.index(length)));
            }
            for (position, (&number, &count)) in outer.iter().zip(&counts).enumerate().rev() {
                indices[number] = if position == 0 { rest } else { b.rem(rest, count) };
                rest = b.div(rest, count);
            }
            let Some(middle) = middle else { return piece(b, &mut indices, last, end) };
            b.count_loop(self.sizes[middle], |b, index| {
                indices[middle] = index;
                piece(b, &mut indices, last, end);
            });
        });
        self.generic.op.erase();
        outliner.outline(nest, Freedom::Parallel);
    }
}

pub(super) fn emit(generic: &Generic, outliner: &mut Outliner, is_exact: bool) {
    let reduction = Reduction::new(generic, is_exact);
    let mut steps = 1i64;
    let fits = |&&number: &&usize| {
        steps = steps.saturating_mul(generic.static_size(number).unwrap_or(i64::MAX).max(1));
        steps <= LONGEST_UNROLLED
    };
    let unrolled = reduction.depth.iter().rev().take_while(fits).count();
    let (swept, unrolled) = reduction.depth.split_at(reduction.depth.len() - unrolled);
    let sweeps = Sweeps { reduction: &reduction, unrolled };
    let is_alone = parallel_loops(generic).len() == 1;
    let length = if is_alone && outliner.threads > 1 { SHARED_STRIP } else { STRIP };

    reduction.replace(
        outliner,
        (is_alone || !swept.is_empty()).then_some(length),
        |b, indices, number, end| {
            let along = Along { number, start: indices[number], end };
            if swept.is_empty() {
                return along.sweep(b, indices, |b, indices, _| {
                    let total = sweeps.advance(b, indices, reduction.start(b, indices), unrolled);
                    reduction.finish(b, indices, total);
                });
            }
            let ty = reduction.step.running.ty().memref_of(&[Some(length)]);
            let strip = b.allocate("memref.alloca", ty, &[]);
            along.sweep(b, indices, |b, indices, at| {
                b.store(reduction.start(b, indices), strip, &[at])
            });
            sweeps.repeat(b, indices, swept, along, strip);
            along.sweep(b, indices, |b, indices, at| {
                reduction.finish(b, indices, b.load(strip, &[at]))
            });
        },
    );
}

/// The piece of the output's last loop that is swept.
#[derive(Clone, Copy)]
struct Along {
    number: usize,
    start: Value,
    end: Value,
}

impl Along {
    /// `body` also gets the position in the piece.
    fn sweep(
        self,
        b: Builder,
        indices: &mut [Value],
        body: impl FnOnce(Builder, &mut [Value], Value),
    ) {
        let repeat = b.count_loop(b.sub(self.end, self.start), |b, position| {
            indices[self.number] = b.add(self.start, position);
            body(b, indices, position);
        });
        repeat.hint(ONE_VECTOR);
    }
}

struct Sweeps<'a> {
    reduction: &'a Reduction<'a>,
    unrolled: &'a [usize],
}

impl Sweeps<'_> {
    /// Takes every step of these loops, whose sizes are static.
    fn advance(&self, b: Builder, indices: &mut [Value], running: Value, loops: &[usize]) -> Value {
        let Some((&number, inner)) = loops.split_first() else {
            return self.reduction.advance(b, indices, running);
        };
        (0..self.reduction.generic.static_size(number).unwrap_or(0)).fold(
            running,
            |running, step| {
                indices[number] = b.index(step);
                self.advance(b, indices, running, inner)
            },
        )
    }

    fn repeat(
        &self,
        b: Builder,
        indices: &mut [Value],
        loops: &[usize],
        along: Along,
        strip: Value,
    ) {
        let (&number, inner) = loops.split_first().expect("there is a loop to repeat");
        let size = self.reduction.sizes[number];
        if !inner.is_empty() {
            b.count_loop(size, |b, index| {
                indices[number] = index;
                self.repeat(b, indices, inner, along, strip);
            });
            return;
        }
        let mut start = b.index(0);
        for steps in if self.unrolled.is_empty() { vec![STEPS, 1] } else { vec![1] } {
            let end = b.mul(b.div(size, b.index(steps)), b.index(steps));
            let repeat = b.step_loop([start, end, b.index(steps)], |b, first| {
                along.sweep(b, indices, |b, indices, at| {
                    let next = (0..steps).fold(b.load(strip, &[at]), |running, step| {
                        indices[number] = b.add(first, b.index(step));
                        self.advance(b, indices, running, self.unrolled)
                    });
                    b.store(next, strip, &[at]);
                });
            });
            repeat.hint("unroll = <disable = true>");
            start = end;
        }
    }
}
