//! Computes a result that has the structure of its one sparse input, such as the sampled product
//! `(A B) ∘ S`, by filling in a copy of that input. The sparsifier would insert entry by entry, on
//! one thread, with the dense operands read in whatever order the sparse one dictates.

use std::collections::HashMap;

use super::csr::{Csr, is_empty, level_loops};
use super::math;
use super::outline::PARALLEL;
use super::streams::CACHE_LINE;
use crate::jit::ir::{Builder, Expr, Map, Op, Predicate, Value};
use crate::jit::lower::sparse::{is_one_case, vanishes};
use crate::jit::structured::{Generic, Operand};

/// The CPU's own prefetcher takes over after this many.
const PREFETCHED_LINES: i64 = 16;
const PREFETCHED_AHEAD: i64 = 3;

/// Returns whether the operation was of that kind, and has been replaced.
pub(super) fn rewrite(generic: &Generic, is_exact: bool) -> bool {
    let Some((sample, loops)) = recognise(generic) else { return false };
    generic.body().into_iter().for_each(inline_present_case);
    if !is_exact {
        math::reassociate(generic.outputs[0].element, generic.yielded()[0]);
    }
    let b = Builder::before(generic.op);
    let copy = b.copy_tensor(sample.value);
    let sampler =
        Sampler { generic, sample, loops, matrix: Csr::read(b, copy), sizes: generic.sizes(b) };

    let dense: Vec<_> =
        generic.inputs.iter().filter(|input| input.element != sample.element).cloned().collect();
    let reduction = generic.loops().rfind(|number| !loops.contains(number));
    let is_across = |input: &Operand| {
        reduction
            .and_then(|number| input.map.position_of(number))
            .is_some_and(|axis| axis + 1 < input.map.results.len())
    };
    if let Some(reduction) = reduction.filter(|_| dense.iter().any(is_across)) {
        // Reading a line of an operand across its rows costs about as much as transposing four.
        let lines = dense
            .iter()
            .filter(|input| is_across(input))
            .flat_map(|input| (0..2).filter(|&level| input.map.uses(loops[level])));
        let lines = lines.fold(b.index(0), |sum, level| b.add(sum, sampler.matrix.sizes[level]));
        let is_worthwhile = b.compare(
            b.div(lines, b.index(4)),
            Predicate::Ult,
            sampler.matrix.position(b, sampler.matrix.sizes[0]),
        );
        let transposed =
            |b| {
                dense
                    .iter()
                    .map(|input| {
                        if is_across(input) {
                            transpose(b, input, reduction)
                        } else {
                            input.clone()
                        }
                    })
                    .collect::<Vec<_>>()
            };
        b.if_else(is_worthwhile, |b| sampler.fill(b, &transposed(b)), |b| sampler.fill(b, &dense));
    } else {
        sampler.fill(b, &dense);
    }
    generic.op.replace_with(&[copy]);
    true
}

/// The sparse input, and the loops along its two levels.
fn recognise(generic: &Generic) -> Option<(&Operand, [usize; 2])> {
    let ([output], &[mut term]) = (&generic.outputs[..], &generic.yielded()[..]) else {
        return None;
    };
    let (sparse, dense): (Vec<_>, Vec<_>) =
        generic.inputs.iter().partition(|input| input.value.ty().is_sparse());
    let ([sample], loops) = (&sparse[..], level_loops(output)?) else { return None };
    if generic.loops().len() > 2 {
        term = generic.summand()?.1;
    }
    let is_plain = |op: Op| {
        op.dialect() != "sparse_tensor"
            || (is_one_case(op) && vanishes(op.result(), sample.element))
    };
    let fits = sample.value.ty() == output.value.ty()
        && sample.map == output.map
        && is_empty(output)
        && output.element.uses().len() == usize::from(generic.loops().len() > 2)
        && dense.iter().all(|input| input.map.is_projection() && !input.value.ty().is_memref())
        && generic.body().into_iter().all(is_plain)
        && (term.ty().is_signless() || term.ty().float_bits().is_some());
    (fits && vanishes(term, sample.element)).then_some((*sample, loops))
}

fn inline_present_case(op: Op) {
    if op.dialect() != "sparse_tensor" {
        return;
    }
    let mut mapping: HashMap<_, _> = op.body().arguments().into_iter().zip(op.operands()).collect();
    let terminator = op.body().terminator();
    for step in op.body().ops().into_iter().filter(|&step| step != terminator) {
        Builder::before(op).copy(step, &mut mapping);
    }
    op.replace_with(&[mapping
        .get(&terminator.operand(0))
        .copied()
        .unwrap_or(terminator.operand(0))]);
}

/// A copy of a dense operand in which the loop `last` runs along the last axis.
fn transpose(b: Builder, input: &Operand, last: usize) -> Operand {
    let (ty, rank) = (input.value.ty(), input.map.results.len());
    let mut axes: Vec<_> = (0..rank).collect();
    axes.sort_by_key(|&axis| input.map.results[axis] == Expr::Input(last));
    let sizes: Vec<_> = axes.iter().map(|&axis| b.dim(input.value, axis)).collect();
    let empty = b.op("tensor.empty", &sizes).value(b.context.ty(&format!(
        "tensor<{}{}>",
        "?x".repeat(rank),
        ty.element()
    )));
    let copy = b.elementwise(&[input.value], empty, |_, elements| elements[0]);
    let maps = [
        Map::identity(rank),
        Map { dimensions: rank, results: axes.iter().copied().map(Expr::Input).collect() },
    ];
    copy.set_attr("indexing_maps", b.context.array(maps.map(|map| map.to_attr(b.context))));
    let map = Map {
        results: axes.iter().map(|&axis| input.map.results[axis].clone()).collect(),
        ..input.map
    };
    Operand { value: copy.result(), map, ..*input }
}

struct Sampler<'a> {
    generic: &'a Generic,
    sample: &'a Operand,
    loops: [usize; 2],
    /// The result, whose values start as the sample's.
    matrix: Csr,
    sizes: Vec<Value>,
}

impl Sampler<'_> {
    fn fill(&self, b: Builder, dense: &[Operand]) {
        let as_buffer = |input: &Operand| Operand {
            value: if input.value.ty().is_tensor() {
                b.read_only_buffer(input.value)
            } else {
                input.value
            },
            ..input.clone()
        };
        let dense: Vec<_> = dense.iter().map(as_buffer).collect();
        let reductions: Vec<_> =
            self.generic.loops().filter(|number| !self.loops.contains(number)).collect();
        let last_entry = b.sub(self.matrix.position(b, self.matrix.sizes[0]), b.index(1));
        let rows = b.count_loop(self.matrix.sizes[0], |b, row| {
            let (start, end) = self.matrix.row(b, row);
            b.range_loop(start, end, |b, entry| {
                let mut indices = vec![row; self.sizes.len()];
                let ahead = b.min(b.add(entry, b.index(PREFETCHED_AHEAD)), last_entry);
                indices[self.loops[1]] = self.matrix.coordinate(b, ahead);
                dense
                    .iter()
                    .filter(|input| input.map.uses(self.loops[1]))
                    .for_each(|input| self.prefetch(b, input, &reductions, &indices));
                indices[self.loops[1]] = self.matrix.coordinate(b, entry);
                let (weight, zero) = (
                    b.load(self.matrix.values, &[entry]),
                    b.zero(self.sample.element.ty()).expect("the elements are numbers"),
                );
                b.store(
                    self.sum(b, &reductions, &mut indices, &dense, weight, zero),
                    self.matrix.values,
                    &[entry],
                );
            });
        });
        // Positions never fall, so the rows' entries are disjoint.
        rows.set_attr(PARALLEL, b.context.unit());
    }

    /// Asks early for the line of `input` that a later entry will sum over, which no CPU can guess.
    fn prefetch(&self, b: Builder, input: &Operand, reductions: &[usize], indices: &[Value]) {
        let &[number] = reductions else { return };
        if input.map.results.last() != Some(&Expr::Input(number)) {
            return;
        }
        let step = CACHE_LINE / input.element.ty().size().unwrap_or(8).min(CACHE_LINE);
        b.step_loop(
            [
                b.index(0),
                b.min(self.sizes[number], b.index(PREFETCHED_LINES * step)),
                b.index(step),
            ],
            |b, index| {
                let mut indices = indices.to_vec();
                indices[number] = index;
                b.prefetch(input.value, &b.evaluate_map(&input.map, &indices), true);
            },
        );
    }

    fn sum(
        &self,
        b: Builder,
        reductions: &[usize],
        indices: &mut [Value],
        dense: &[Operand],
        weight: Value,
        so_far: Value,
    ) -> Value {
        if let Some((&number, inner)) = reductions.split_first() {
            let step = |b, index, so_far: &[Value]| {
                indices[number] = index;
                vec![self.sum(b, inner, indices, dense, weight, so_far[0])]
            };
            return b
                .fold_loop([b.index(0), self.sizes[number], b.index(1)], &[so_far], step)
                .result();
        }
        let known = [(self.sample.element, weight), (self.generic.outputs[0].element, so_far)];
        let mapping = dense
            .iter()
            .map(|input| (input.element, input.read(b, indices)))
            .chain(known)
            .collect();
        self.generic.inline_body(b, mapping, |_, number| indices[number])[0]
    }
}
