//! Has loops and recursion ask whether the call should stop, as a check that fails if so.
//!
//! A poll would keep a loop from being vectorised. So one that must soon end has none: it is short,
//! or it walks through memory and holds only short loops.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::table::STOPPED_TEXT;
use mlir_memref_ir::{Block, Builder, Op, Value};

use crate::analysis::loops::{Loop, loops_of};
use crate::marks::{CHECK, MESSAGE, POLL};

/// A nest of no more iterations than this is short.
const MOST_ITERATIONS: u64 = 1 << 16;
/// The most iterations of inner loops, for each step of a walk through memory.
const MOST_PER_STEP: u64 = 256;
/// `slt` and `ult`, as `llvm.icmp` numbers them.
const LESS: [i64; 2] = [2, 6];

pub(crate) fn insert(module: Op) {
    let functions = module.find(&["llvm.func"]);
    let bodies: Vec<_> = functions
        .iter()
        .filter(|function| !function.is_declaration())
        .map(|&function| (function, loops_of(function)))
        .collect();
    let is_leaf = |(function, loops): &&(Op, Vec<Loop>)| {
        loops.is_empty() && function.find(&["llvm.call"]).iter().all(|call| call.callee() == CHECK)
    };
    let mut quick: HashSet<_> = bodies.iter().filter(is_leaf).map(|body| body.0.symbol()).collect();
    quick.insert(CHECK.into());
    let declared: HashSet<_> =
        functions.iter().filter(|own| own.is_declaration()).map(|own| own.symbol()).collect();

    for (function, loops) in &bodies {
        // A coroutine cannot simply return.
        if !function.find(&["llvm.intr.coro.id"]).is_empty() {
            continue;
        }
        let ends = back_edges_to_poll(loops, &quick);
        let may_recurse = function.find(&["llvm.call"]).iter().any(|call| {
            let callee = call.callee();
            !quick.contains(&callee) && !declared.contains(&callee)
        });
        if may_recurse {
            poll(Builder::at_start(function.body()));
        }
        ends.into_iter().for_each(|end| poll(Builder::before(end)));
    }

    let (top, context) = (Builder::at_start(module.body()), module.context());
    top.llvm_function(POLL, &[], Some(context.integer(1)));
    if !declared.contains(CHECK) {
        top.llvm_function(CHECK, &[1, 64, 64].map(|bits| context.integer(bits)), None);
    }
}

fn poll(b: Builder) {
    let may_go_on = b.llvm_call(POLL, &[], &[b.context.integer(1)]).result();
    let unused = b.llvm_integer(0, 64);
    b.llvm_call(CHECK, &[may_go_on, unused, unused], &[])
        .set_attr(MESSAGE, b.context.string(STOPPED_TEXT));
}

/// `quick` names the functions that return at once.
fn back_edges_to_poll(loops: &[Loop], quick: &HashSet<String>) -> Vec<Op> {
    // By header, for each loop whose outer loop is still to come: its iterations, if it is short.
    let (mut lengths, mut polled) = (HashMap::<Block, Option<u64>>::new(), Vec::new());
    for repeat in loops {
        let inner: Vec<_> = repeat.blocks.iter().filter_map(|own| lengths.remove(own)).collect();
        let is_slow = |op: Op| op.is("llvm.call") && !quick.contains(&op.callee());
        let bounded = Count::of(repeat)
            .zip(inner.iter().copied().sum::<Option<u64>>())
            .filter(|_| !repeat.blocks.iter().flat_map(|block| block.ops()).any(is_slow));
        let length = bounded
            .and_then(|(count, inner)| count.iterations?.checked_mul(inner.max(1)))
            .filter(|&length| length <= MOST_ITERATIONS);
        let is_walk = |(count, per_step): (Count, u64)| {
            per_step <= MOST_PER_STEP && walks_memory(repeat, count.counter, !inner.is_empty())
        };
        let runs_once = Count::of(repeat).is_some_and(|count| count.iterations == Some(1));
        if length.is_none() && !runs_once && !bounded.is_some_and(is_walk) {
            polled.extend(&repeat.back_edges);
        }
        lengths.insert(repeat.header, length);
    }
    polled
}

/// A loop as `scf.for` lowers to it, with a constant step.
#[derive(Clone, Copy)]
struct Count {
    counter: Value,
    iterations: Option<u64>,
}

impl Count {
    fn of(repeat: &Loop) -> Option<Self> {
        let (counter, test) = (repeat.counter?, repeat.header.terminator());
        let (&[back_edge], &[_, exit]) = (&repeat.back_edges[..], &test.successors()[..]) else {
            return None;
        };
        let compare = test.operands().first()?.defined_by("llvm.icmp")?;
        let next = back_edge.operands().get(counter.value.position())?.defined_by("llvm.add")?;
        let step =
            next.operands().into_iter().find_map(Value::llvm_integer).filter(|&step| step > 0)?;
        let [start, end] = [counter.start, counter.end].map(Value::llvm_integer);
        let counts_up = back_edge.is("llvm.br")
            && LESS.contains(&compare.attr("predicate")?.integer()?)
            && compare.operand(0) == counter.value
            && !repeat.blocks.contains(&exit)
            && (end.is_some() || !repeat.blocks.contains(&counter.end.block()));
        // A negative bound may be a huge unsigned one.
        let span = start.zip(end).filter(|&(start, end)| start >= 0 && end >= 0);
        let iterations = span.map(|(start, end)| end.abs_diff(start).div_ceil(step as u64));
        counts_up.then_some(Self { counter: counter.value, iterations })
    }
}

/// Whether each iteration touches an address that moves with the counter.
fn walks_memory(repeat: &Loop, counter: Value, has_inner_loops: bool) -> bool {
    let always_run = [repeat.header.terminator().successors()[0], repeat.back_edges[0].block()];
    let (mut pending, mut seen) = (vec![counter], HashSet::new());
    while let Some(value) = pending.pop() {
        for (user, _) in value.uses() {
            match user.name().trim_start_matches("llvm.") {
                _ if !repeat.blocks.contains(&user.block()) => {}
                "load" | "store" | "intr.masked.load" | "intr.masked.store"
                    if value.ty() == user.context().pointer()
                        && (has_inner_loops || always_run.contains(&user.block())) =>
                {
                    return true;
                }
                // A stride that is known only at run time may be 0.
                "mul"
                    if user
                        .operands()
                        .into_iter()
                        .filter_map(Value::llvm_integer)
                        .all(|own| own == 0) => {}
                "add" | "sub" | "mul" | "shl" | "sext" | "zext" | "getelementptr"
                | "insertvalue" | "extractvalue"
                    if seen.insert(user) =>
                {
                    pending.push(user.result())
                }
                _ => {}
            }
        }
    }
    false
}
