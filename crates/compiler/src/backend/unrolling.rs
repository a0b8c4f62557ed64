//! Bounds how many copies of a body LLVM can make by unrolling a nest.
//!
//! LLVM judges each loop alone, before it has vectorised or unrolled those inside, so the copies
//! multiply. Innermost loops are left to LLVM.

use std::collections::HashMap;

use mlir_memref_ir::{Op, Value, hints};

use crate::analysis::loops::{Counter, distance, loops_of};

const MOST_COPIES: u64 = 128;
/// About the most copies that LLVM makes of an innermost loop's body.
const INNERMOST_COPIES: u64 = 32;
/// How far a bound is followed through calls and outer loops, and through how many calls at once.
const DEEPEST_SEARCH: usize = 3;
const MOST_CALLS: usize = 8;

pub(crate) fn bound_unrolling(module: Op) {
    let mut calls = HashMap::<_, Vec<_>>::new();
    for call in module.find(&["llvm.call"]) {
        calls.entry(call.callee()).or_default().push(call);
    }
    for function in module.find(&["llvm.func"]).into_iter().filter(|f| !f.is_declaration()) {
        let loops = loops_of(function);
        let counters = loops.iter().filter_map(|repeat| repeat.counter);
        let bounds = Bounds { calls: &calls, ends: counters.map(|c| (c.value, c.end)).collect() };
        // By header, for each loop whose outer loop is still to come: its copies of a body, and
        // whether it may leave no loop behind.
        let mut outcomes = HashMap::<_, (u64, bool)>::new();
        for repeat in &loops {
            let inner = repeat.blocks.iter().filter_map(|block| outcomes.remove(block));
            let (copies, is_flat) = inner.fold((0, true), |a, b| (a.0 + b.0, a.1 && b.1));
            let outcome = match repeat.counter.and_then(|counter| bounds.iterations(counter)) {
                _ if repeat.has_hints() => (copies.max(1), false),
                Some(count) if copies == 0 && count <= INNERMOST_COPIES => (count, true),
                _ if copies == 0 => (INNERMOST_COPIES, false),
                Some(count) if count == 1 || count.saturating_mul(copies) <= MOST_COPIES => {
                    (count * copies, is_flat)
                }
                // It will be an innermost loop itself, as over the blocks of a sparse matrix.
                None if is_flat && copies <= MOST_COPIES => (INNERMOST_COPIES * copies, false),
                _ => {
                    repeat.back_edges.iter().for_each(|op| op.hint(hints::ROLLED));
                    (copies, false)
                }
            };
            outcomes.insert(repeat.header, outcome);
        }
    }
}

/// What LLVM may learn of bounds by inlining and unrolling. A wrong guess costs only time.
struct Bounds<'a> {
    calls: &'a HashMap<String, Vec<Op>>,
    /// The end of each counter.
    ends: HashMap<Value, Value>,
}

impl Bounds<'_> {
    fn iterations(&self, Counter { start, end, step, .. }: Counter) -> Option<u64> {
        let span = distance(start, end).or_else(|| {
            // A start that varies, as in a triangle, is taken to be zero at some time.
            Some(self.largest(end, 0)?.abs_diff(start.llvm_integer().unwrap_or(0)))
                .filter(|&n| n > 0)
        })?;
        Some(span.div_ceil(step).max(1))
    }

    fn largest(&self, value: Value, depth: usize) -> Option<i64> {
        if value.definition().is_some() || depth == DEEPEST_SEARCH {
            return value.llvm_integer();
        }
        if let Some(&end) = self.ends.get(&value) {
            return self.largest(end, depth + 1);
        }
        let function = value.block().parent();
        let is_parameter = function.is("llvm.func") && value.block() == function.body();
        let calls = self.calls.get(&function.symbol());
        let calls = calls.filter(|calls| is_parameter && calls.len() <= MOST_CALLS)?;
        calls.iter().try_fold(i64::MIN, |largest, call| {
            Some(largest.max(self.largest(call.operand(value.position()), depth + 1)?))
        })
    }
}
