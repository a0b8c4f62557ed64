//! The loops over a sample's entries.

use mlir_memref_ir::{Builder, Expr, Predicate, Value};

use crate::analysis::csr::Csr;
use crate::analysis::structured::{Generic, Operand};
use crate::kernels::CACHE_LINE;
use crate::kernels::streams::GATHERED_AHEAD;
use crate::marks::{OUT_OF_LINE, PARALLEL};

/// The CPU's own prefetcher takes over after this many.
const PREFETCHED_LINES: i64 = 16;
const ROWS_AHEAD: i64 = 2;

pub(super) struct Sampler<'a> {
    pub generic: &'a Generic,
    pub sample: &'a Operand,
    /// The loops along the sample's two levels.
    pub loops: [usize; 2],
    /// All the other loops.
    pub reductions: Vec<usize>,
    /// The sample's values.
    pub weights: Value,
    pub result: Csr,
    pub sizes: Vec<Value>,
}

/// A stretch of the innermost reduction, and the dense operands cut to it.
pub(super) struct Slab {
    pub start: Value,
    pub depth: Value,
    /// Each operand, and whether its indices count from `start`.
    pub operands: Vec<(Operand, bool)>,
}

impl Sampler<'_> {
    /// Adds one slab's terms to every entry.
    pub fn add(&self, b: Builder, mut slab: Slab) {
        for (input, _) in slab.operands.iter_mut().filter(|(input, _)| input.value.ty().is_tensor())
        {
            input.value = b.read_only_buffer(input.value);
        }
        let [row_loop, column_loop] = self.loops;
        let last_entry = b.sub(self.entry_count(b), b.index(1));
        let is_first = b.compare(slab.start, Predicate::Eq, b.index(0));
        let zero = b.zero(self.sample.element.ty()).expect("the elements are numbers");
        let rows = b.count_loop(self.result.sizes[0], |b, row| {
            let mut indices = vec![row; self.sizes.len()];
            indices[row_loop] = b.add(row, b.index(ROWS_AHEAD));
            self.prefetch(b, &slab, &indices, false);
            indices[row_loop] = row;
            let (start, end) = self.result.row(b, row);
            b.range_loop(start, end, |b, entry| {
                let ahead = b.min(b.add(entry, b.index(GATHERED_AHEAD)), last_entry);
                indices[column_loop] = self.result.coordinate(b, ahead);
                self.prefetch(b, &slab, &indices, true);
                indices[column_loop] = self.result.coordinate(b, entry);
                let so_far = b.select(is_first, zero, b.load(self.result.values, &[entry]));
                let weight = b.load(self.weights, &[entry]);
                let sum = self.sum(b, &self.reductions, &mut indices, &slab, weight, so_far);
                b.store(sum, self.result.values, &[entry]);
            });
        });
        // Positions never fall, so the rows' entries are disjoint.
        rows.set_attr(PARALLEL, b.context.unit());
        // Inlined, the innermost loop would compute the slab's depth again in every iteration.
        rows.set_attr(OUT_OF_LINE, b.context.unit());
    }

    pub fn entry_count(&self, b: Builder) -> Value {
        self.result.position(b, self.result.sizes[0])
    }

    /// Asks early for the lines that a later entry, or a later row, will sum over.
    fn prefetch(&self, b: Builder, slab: &Slab, indices: &[Value], is_per_entry: bool) {
        let &[number] = &self.reductions[..] else { return };
        for (input, is_cut) in &slab.operands {
            if input.map.results.last() != Some(&Expr::Input(number))
                || input.map.uses(self.loops[1]) != is_per_entry
            {
                continue;
            }
            let step = CACHE_LINE / input.element.ty().size().unwrap_or(8).min(CACHE_LINE);
            let end = b.min(slab.depth, b.index(PREFETCHED_LINES * step));
            b.step_loop([b.index(0), end, b.index(step)], |b, index| {
                let mut indices = indices.to_vec();
                indices[number] = if *is_cut { index } else { b.add(slab.start, index) };
                b.prefetch(input.value, &b.evaluate_map(&input.map, &indices), true);
            });
        }
    }

    /// In `indices`, the innermost reduction counts from the slab's start.
    fn sum(
        &self,
        b: Builder,
        reductions: &[usize],
        indices: &mut [Value],
        slab: &Slab,
        weight: Value,
        so_far: Value,
    ) -> Value {
        if let Some((&number, inner)) = reductions.split_first() {
            let step = |b, index, so_far: &[Value]| {
                indices[number] = index;
                vec![self.sum(b, inner, indices, slab, weight, so_far[0])]
            };
            let end = if inner.is_empty() { slab.depth } else { self.sizes[number] };
            return b.fold_loop([b.index(0), end, b.index(1)], &[so_far], step).result();
        }
        let mut absolute = indices.to_vec();
        if let Some(&number) = self.reductions.last() {
            absolute[number] = b.add(slab.start, indices[number]);
        }
        let read = |(input, is_cut): &(Operand, bool)| {
            (input.element, input.read(b, if *is_cut { indices } else { &absolute }))
        };
        let known = [(self.sample.element, weight), (self.generic.outputs[0].element, so_far)];
        let mapping = slab.operands.iter().map(read).chain(known).collect();
        self.generic.inline_body(b, mapping, |_, number| absolute[number])[0]
    }
}
