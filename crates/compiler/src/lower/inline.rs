//! Inlines the functions that work on arrays, so that fusion and selection see across calls.
//!
//! Upstream's inliner has no budget, so a tree of calls grows exponentially, and it copies a chain
//! once for each link.

use std::collections::{HashMap, VecDeque};

use mlir_memref_ir::{Builder, Op};

use crate::analysis::calls::CallGraph;

/// The module may grow by this many times its size, and by this many operations besides.
const GROWTH: usize = 3;
const ALLOWANCE: usize = 2000;

/// Returns whether anything was inlined.
pub(crate) fn inline_calls(module: Op) -> bool {
    let graph = CallGraph::of(module);
    let sizes: Vec<_> =
        graph.functions.iter().map(|&function| size_if_suitable(function)).collect();
    let mut budget = ALLOWANCE + (1 + GROWTH) * module.descendants().len();
    let mut calls: Vec<_> =
        graph.functions.iter().map(|&function| graph.calls_of(function).len()).collect();
    let count = |calls: &mut [usize], call: Op, change: isize| {
        graph
            .position(&call.callee())
            .into_iter()
            .for_each(|callee| calls[callee] = calls[callee].saturating_add_signed(change));
    };

    let mut has_inlined = false;
    // Callers first, so that each body is copied as it was written.
    for (position, &function) in graph.functions.iter().enumerate().rev() {
        let own_calls = function.find(&["func.call"]);
        if graph.is_internal(function) && calls[position] == 0 {
            own_calls.into_iter().for_each(|call| count(&mut calls, call, -1));
            function.erase();
            continue;
        }
        let mut pending: VecDeque<_> = own_calls.into_iter().map(|call| (call, position)).collect();
        while let Some((call, caller)) = pending.pop_front() {
            // A callee that comes later closes a cycle.
            let Some(callee) = graph.position(&call.callee()).filter(|&callee| callee < caller)
            else {
                continue;
            };
            let Some(left) = sizes[callee]
                .filter(|_| !call.has("no_inline"))
                .and_then(|size| budget.checked_sub(size))
            else {
                continue;
            };
            (budget, has_inlined) = (left, true);
            count(&mut calls, call, -1);
            for inner in inline(call, graph.functions[callee]) {
                count(&mut calls, inner, 1);
                pending.push_back((inner, callee));
            }
        }
    }
    has_inlined
}

fn size_if_suitable(function: Op) -> Option<usize> {
    let (ops, (inputs, results)) = (function.descendants(), function.function_type());
    let has_arrays = inputs.iter().chain(&results).any(|ty| ty.is_tensor())
        || ops.iter().any(|op| op.dialect() == "linalg");
    // What it puts on the stack must go when it returns.
    let uses_stack = ops.iter().any(|op| matches!(op.name(), "memref.alloca" | "llvm.alloca"));
    let is_one_block =
        matches!(function.blocks()[..], [body] if body.terminator().is("func.return"));
    (has_arrays && is_one_block && !uses_stack && !function.has("no_inline")).then_some(ops.len())
}

/// Returns the calls in the copy.
fn inline(call: Op, callee: Op) -> Vec<Op> {
    let (b, body) = (Builder::before(call), callee.body());
    let mut mapping: HashMap<_, _> = body.arguments().into_iter().zip(call.operands()).collect();
    let copies: Vec<_> = body.steps().into_iter().map(|op| b.copy(op, &mut mapping)).collect();
    call.replace_with(
        &body.terminator().operands().iter().map(|result| mapping[result]).collect::<Vec<_>>(),
    );
    let copied = copies.into_iter().flat_map(Op::with_descendants);
    copied.filter(|op| op.is("func.call")).collect()
}
