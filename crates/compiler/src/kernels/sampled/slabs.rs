//! Transposes the dense operands that a sum would read across their rows.
//!
//! Entries pick lines of such an operand in no order, so it is transposed and used one slab of the
//! sum at a time, each small enough to stay in the cache.

use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Builder, Expr, Map, Predicate, Value};

use super::entries::{Sampler, Slab};
use crate::analysis::structured::Operand;

/// Each slab costs a walk over the entries, which shorter lines would not repay.
const LEAST_LINE_BYTES: i64 = 512;
/// Reading a line across an operand's rows costs about as much as transposing this many.
const LINES_PER_READ: i64 = 4;

pub(super) fn fill(b: Builder, sampler: &Sampler, caches: Caches) {
    let Sampler { generic, sample, loops, reductions, sizes, .. } = sampler;
    let dense = || generic.inputs.iter().filter(|input| input.element != sample.element);
    let innermost = reductions.last().copied();
    let depth = innermost.map_or(b.index(1), |number| sizes[number]);
    let as_they_lie = |b: Builder| {
        let operands = dense().map(|input| (input.clone(), false)).collect();
        sampler.add(b, Slab { start: b.index(0), depth, operands });
    };
    let is_across = |input: &Operand| {
        innermost
            .and_then(|number| input.map.position_of(number))
            .is_some_and(|axis| axis + 1 < input.map.results.len())
    };
    let Some(innermost) = innermost.filter(|_| dense().any(is_across)) else {
        return as_they_lie(b);
    };

    let lines = dense()
        .filter(|input| is_across(input))
        .flat_map(|input| loops.iter().filter(|&&number| input.map.uses(number)))
        .fold(b.index(0), |sum, &number| b.add(sum, sizes[number]));
    let transposed = |b: Builder| {
        // One iteration even at depth zero, which still has to give the entries their zeros.
        let end = b.max(depth, b.index(1));
        // Cutting one of several sums would change the order of their terms.
        let step = if reductions.len() == 1 { slab_depth(b, sample, lines, caches) } else { end };
        b.step_loop([b.index(0), end, step], |b, start| {
            let depth = b.min(step, b.sub(depth, start));
            let cut = |input: &Operand| match is_across(input) {
                true => (transpose(b, input, innermost, start, depth), true),
                false => (input.clone(), false),
            };
            sampler.add(b, Slab { start, depth, operands: dense().map(cut).collect() });
        });
    };
    let is_worthwhile =
        b.compare(b.div(lines, b.index(LINES_PER_READ)), Predicate::Ult, sampler.entry_count(b));
    b.if_else(is_worthwhile, transposed, as_they_lie);
}

fn slab_depth(b: Builder, sample: &Operand, lines: Value, caches: Caches) -> Value {
    let units = b.div(b.index(caches.slab_bytes / LEAST_LINE_BYTES), b.max(lines, b.index(1)));
    let unit = LEAST_LINE_BYTES / sample.element.ty().size().unwrap_or(8).max(1);
    b.mul(b.max(units, b.index(1)), b.index(unit))
}

/// A copy of one stretch of an operand along the loop `last`, which becomes its last axis.
fn transpose(b: Builder, input: &Operand, last: usize, start: Value, depth: Value) -> Operand {
    let rank = input.map.results.len();
    let is_last = |axis: usize| input.map.results[axis] == Expr::Input(last);
    let (offsets, sizes): (Vec<_>, Vec<_>) =
        (0..rank)
            .map(|axis| {
                if is_last(axis) { (start, depth) } else { (b.index(0), b.dim(input.value, axis)) }
            })
            .unzip();
    let stretch = b.slice(input.value, &offsets, &sizes);

    let mut axes: Vec<_> = (0..rank).collect();
    axes.sort_by_key(|&axis| is_last(axis));
    let sizes: Vec<_> = axes.iter().map(|&axis| sizes[axis]).collect();
    let empty = b.op("tensor.empty", &sizes).value(stretch.ty());
    let identity = Map::identity(rank);
    let output = (empty, identity.reordered(&axes));
    let copy = b.mapped(&[(stretch, identity)], output, |_, elements| elements[0]);
    Operand { value: copy.result(), map: input.map.reordered(&axes), ..*input }
}
