//! What the [sweep](super::sweep) and [matrix-vector](super::matrix_vector) kernels share: the steps
//! of a reduction, its epilogue, and the loops over its output.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Expr, Value};

use super::math;
use super::outliner::{Freedom, Outliner};
use crate::analysis::effects::is_pure_step;
use crate::analysis::epilogue::{Epilogue, Step};
use crate::analysis::structured::{Generic, Operand, touches_sparse};

/// Longer steps gain nothing by being taken together.
const MOST_STEP_OPS: usize = 12;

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

/// A reduction on memrefs, as its kernel steps through it.
pub(super) struct Reduction<'a> {
    pub generic: &'a Generic,
    pub sizes: Vec<Value>,
    /// The loops that the output lacks, without those of size 1.
    pub depth: Vec<usize>,
    pub step: Step,
}

impl<'a> Reduction<'a> {
    pub fn new(generic: &'a Generic, is_exact: bool) -> Self {
        let step = Step::of(generic).expect("a planned operation keeps its body");
        if !is_exact {
            math::reassociate(step.running, step.next);
        }
        let depth = generic.depth_loops();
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
        let (b, mut outer) = (Builder::before(self.generic.op), self.generic.parallel_loops());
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
