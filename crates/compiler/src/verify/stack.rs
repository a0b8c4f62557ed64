//! Bounds the stack: no recursion, nothing of dynamic size, and nothing that a loop piles up.

use std::collections::HashMap;

use mlir_memref_ir::{Attr, Op, Ty, Value};

use super::{Verdict, require};
use crate::analysis::calls::CallGraph;

/// An eighth of the stack that Rust gives a new thread.
const MOST_BYTES: i64 = 256 << 10;
/// Allowed for each function's return address, saved registers and scalars.
const FRAME_BYTES: i64 = 128;
/// A vector larger than this fits no register.
const REGISTER_BYTES: i64 = 64;

pub(super) struct Stack {
    calls: CallGraph,
    /// What each function needs with its callees, unless it leads to a cycle.
    totals: HashMap<Op, i64>,
    /// What the function that is being judged needs so far, by itself and for its largest callee.
    own: i64,
    deepest: i64,
    position: Option<usize>,
}

impl Stack {
    pub fn of(module: Op) -> Self {
        let (calls, mut totals) = (CallGraph::of(module), HashMap::new());
        for &function in calls.functions.iter().filter(|&&own| !calls.calls_of(own).is_empty()) {
            let ops = function.descendants();
            let callees =
                ops.iter().filter(|op| op.is("func.call")).filter_map(|&op| calls.callee(op));
            let deepest = callees.filter_map(|callee| totals.get(&callee).copied()).max();
            let total =
                ops.into_iter().map(bytes).chain(deepest).fold(FRAME_BYTES, i64::saturating_add);
            totals.insert(function, total);
        }
        Self { calls, totals, own: 0, deepest: 0, position: None }
    }

    /// Operations must come in order, each function before its body.
    pub fn check(&mut self, op: Op) -> Verdict {
        match op.name() {
            "func.func" => {
                (self.own, self.deepest) = (FRAME_BYTES, 0);
                self.position = self.calls.position(&op.symbol());
            }
            "func.call" => {
                // Callees come first, except round a cycle.
                require(
                    self.calls.position(&op.callee()) < self.position,
                    "is recursive, so the stack has no bound",
                )?;
                let needed = self.calls.callee(op).and_then(|callee| self.totals.get(&callee));
                self.deepest = self.deepest.max(needed.copied().unwrap_or(0));
            }
            "memref.alloca" => {
                require(
                    op.operands().is_empty(),
                    "has a dynamic size, so the stack has no bound: use `memref.alloc`",
                )?;
                require(
                    !follows_a_jump(op),
                    "follows a jump, so the stack may grow without bound: use `memref.alloc`",
                )?;
            }
            _ => {}
        }
        check_unranked(op)?;
        self.own = self.own.saturating_add(bytes(op));
        if self.own.saturating_add(self.deepest) > MOST_BYTES {
            return Err(format!("takes the stack past the limit of {} KiB", MOST_BYTES >> 10));
        }
        Ok(())
    }
}

/// The descriptor of an unranked array is on the stack, and has a size for each axis.
fn check_unranked(op: Op) -> Verdict {
    let has_unranked = |values: Vec<Value>| values.iter().any(|value| value.ty().is_unranked());
    let (gives, only_reads) =
        (has_unranked(op.results()), matches!(op.dialect(), "tensor" | "memref"));
    if !gives && (only_reads || !has_unranked(op.operands())) {
        return Ok(());
    }
    require(
        !op.is("tensor.reshape") && !op.is("memref.reshape"),
        "gives an array of any rank, so the stack has no bound",
    )?;
    let runs_once = |outer: Op| {
        outer.regions().is_empty()
            || matches!(outer.name(), "builtin.module" | "func.func" | "scf.if" | "tosa.cond_if")
    };
    require(
        op.ancestors().all(runs_once) && !follows_a_jump(op),
        "has an unranked array in a loop, so the stack may grow without bound",
    )
}

/// No jump leads to the first block of a region, so only the others can be in a loop of jumps.
fn follows_a_jump(op: Op) -> bool {
    op.ancestors().any(|inner| {
        inner.parent().is_some_and(|outer| {
            outer.regions().into_iter().all(|region| region.first_block() != Some(inner.block()))
        })
    })
}

fn bytes(op: Op) -> i64 {
    let size = |ty: Ty| ty.element_count()?.checked_mul(ty.element().size()?);
    if op.is("memref.alloca") {
        let alignment = op.attr("alignment").and_then(Attr::integer).unwrap_or(0);
        return size(op.result().ty()).unwrap_or(i64::MAX).saturating_add(alignment);
    }
    let arguments = op.blocks().into_iter().flat_map(|block| block.arguments());
    let types = op.results().into_iter().chain(arguments).map(|value| value.ty());
    let vectors = types.filter(|ty| ty.is_vector()).map(|ty| size(ty).unwrap_or(i64::MAX));
    vectors.filter(|&bytes| bytes > REGISTER_BYTES).fold(0, i64::saturating_add)
}
