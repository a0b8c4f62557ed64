//! The kernel for reductions whose neighbouring results read neighbouring elements: depthwise
//! convolutions, pooling, filters, and a vector times a matrix.
//!
//! The innermost loop runs along the output, and takes several steps of the reduction at once. If
//! that is not all of them, it sweeps again over a strip of partial results. The order of the steps is
//! the operation's own.

use mlir_memref_ir::{Builder, LONGEST_UNROLLED, Value, hints};

use super::outliner::Outliner;
use super::reduction::{Reduction, has_simple_steps};
use super::select::{Declined, Offer, Selection};
use crate::analysis::plan::Plan;
use crate::analysis::structured::Generic;

/// The partial results in a strip. Threads that have nothing else to share take shorter ones.
const STRIP: i64 = 2048;
const SHARED_STRIP: i64 = 512;
/// The steps of a long loop that one sweep takes.
const STEPS: i64 = 8;

pub(super) fn plan(generic: &Generic, selection: &Selection) -> Offer {
    let slides = generic.inputs.iter().any(|input| generic.has_window(input));
    if !slides || !has_simple_steps(generic) || generic.parallel_loops().is_empty() {
        return Err(Declined::OtherKind);
    }
    selection.require_reorderable(generic)?;
    Ok(Plan::Window)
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
    let is_alone = generic.parallel_loops().len() == 1;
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
        repeat.hint(hints::ONE_VECTOR);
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
            repeat.hint(hints::ROLLED);
            start = end;
        }
    }
}
