//! Bounds how many copies of a body LLVM can make by unrolling a nest.
//!
//! LLVM judges each loop alone, before it has vectorised or unrolled those inside, so the copies
//! multiply. This works on branches, where loops from every dialect look alike. Innermost loops are
//! left to LLVM.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Block, Op, Value};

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
                    repeat.back_edges.iter().for_each(|op| op.hint("unroll = <disable = true>"));
                    (copies, false)
                }
            };
            outcomes.insert(repeat.header, outcome);
        }
    }
}

pub(crate) struct Loop {
    pub header: Block,
    pub blocks: HashSet<Block>,
    pub back_edges: Vec<Op>,
    pub counter: Option<Counter>,
}

#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub value: Value,
    pub start: Value,
    pub end: Value,
    step: u64,
}

impl Loop {
    fn has_hints(&self) -> bool {
        self.back_edges
            .iter()
            .chain([&self.header.terminator()])
            .any(|op| op.has("loop_annotation"))
    }
}

/// Inner loops come before those around them.
pub(crate) fn loops_of(function: Op) -> Vec<Loop> {
    let (mut predecessors, mut latches) =
        (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    let (mut order, mut ranks, mut open) = (Vec::new(), HashMap::new(), HashSet::new());
    let (mut path, mut next) = (Vec::new(), Some(function.body()));
    loop {
        if let Some(block) = next.take() {
            ranks.insert(block, order.len());
            order.push(block);
            open.insert(block);
            path.push((block, block.terminator().successors()));
        }
        let Some((block, successors)) = path.last_mut() else { break };
        let Some(target) = successors.pop() else {
            open.remove(block);
            path.pop();
            continue;
        };
        predecessors.entry(target).or_default().push(*block);
        if open.contains(&target) {
            latches.entry(target).or_default().push(*block);
        }
        next = Some(target).filter(|target| !ranks.contains_key(target));
    }

    let describe = |header: Block| {
        let mut pending = latches.remove(&header)?;
        let back_edges: Vec<_> = pending.iter().map(|latch| latch.terminator()).collect();
        let mut blocks = HashSet::from([header]);
        while let Some(block) = pending.pop() {
            // A loop with a second way in would otherwise take in all that comes before it.
            if ranks[&block] > ranks[&header] && blocks.insert(block) {
                pending.extend(&predecessors[&block]);
            }
        }
        let entry = predecessors[&header].iter().find(|block| !blocks.contains(block));
        let counter = entry.and_then(|entry| counter(header, entry.terminator(), back_edges[0]));
        Some(Loop { header, blocks, back_edges, counter })
    };
    order.into_iter().rev().filter_map(describe).collect()
}

/// The argument of the header that moves by a constant, and is compared to end the loop.
fn counter(header: Block, entry: Op, back_edge: Op) -> Option<Counter> {
    let test = [header.terminator(), back_edge].into_iter().find(|op| op.is("llvm.cond_br"))?;
    let compared = test.operand(0).defined_by("llvm.icmp")?.operands();
    let (starts, nexts) = (passed(entry, header)?, passed(back_edge, header)?);
    header.arguments().into_iter().zip(starts).zip(nexts).find_map(|((value, start), next)| {
        let side = compared.iter().position(|&side| side == value || side == next)?;
        let step = distance(value, next).filter(|&step| step > 0)?;
        Some(Counter { value, start, end: compared[1 - side], step })
    })
}

/// What a branch gives to one of its targets.
fn passed(branch: Op, target: Block) -> Option<Vec<Value>> {
    let position = branch.successors().iter().position(|&own| own == target)?;
    match branch.name() {
        "llvm.br" => Some(branch.operands()),
        "llvm.cond_br" => branch.operand_groups().into_iter().nth(1 + position),
        _ => None,
    }
}

fn integer(value: Value) -> Option<i64> {
    value.defined_by("llvm.mlir.constant")?.attr("value")?.integer()
}

/// The size of the constant that was added to `from`, or taken from it, to make `to`.
fn distance(from: Value, to: Value) -> Option<u64> {
    let operands = to.defined_by("llvm.add").or_else(|| to.defined_by("llvm.sub"))?.operands();
    let side = operands.iter().position(|&operand| operand == from)?;
    integer(operands[1 - side]).map(i64::unsigned_abs)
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
            Some(self.largest(end, 0)?.abs_diff(integer(start).unwrap_or(0))).filter(|&n| n > 0)
        })?;
        Some(span.div_ceil(step).max(1))
    }

    fn largest(&self, value: Value, depth: usize) -> Option<i64> {
        if value.definition().is_some() || depth == DEEPEST_SEARCH {
            return integer(value);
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
