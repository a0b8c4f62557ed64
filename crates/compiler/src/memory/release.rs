//! Frees buffers as early as is safe. Whatever is left is freed when the call ends.

use std::collections::HashSet;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Block, Builder, Ir, Op, Value};

/// Tracks ownership at run time, which a buffer that is passed round a loop needs. It is slow on
/// long functions, and refuses a module that frees buffers itself or loops with branches.
const OWNERSHIP_PIPELINE: &str = "buffer-deallocation-pipeline, convert-bufferization-to-memref, func.func(optimize-allocation-liveness)";

const LARGEST_ON_STACK: i64 = 256;
const STACK_BUDGET: i64 = 16 << 10;

pub(crate) fn free_early(ir: &mut Ir) -> Result<()> {
    let module = ir.module();
    let frees_itself = !module.find(&["memref.dealloc"]).is_empty();
    let called: HashSet<_> = module.find(&["func.call"]).into_iter().map(Op::callee).collect();
    let lifetimes: Vec<_> = module
        .find(&["memref.alloc"])
        .into_iter()
        .map(|allocation| (allocation, last_user(allocation, frees_itself)))
        .collect();

    let may_repeat = |op: Op| {
        op.ancestors().any(|outer| {
            matches!(outer.name(), "scf.for" | "scf.while")
                || (outer.is("func.func") && called.contains(&outer.symbol()))
        })
    };
    let piles_up =
        lifetimes.iter().any(|&(allocation, last)| last.is_none() && may_repeat(allocation));
    if piles_up && !frees_itself && ir.try_run(OWNERSHIP_PIPELINE)? {
        return Ok(());
    }
    let lifetimes = ir
        .module()
        .find(&["memref.alloc"])
        .into_iter()
        .map(|allocation| (allocation, last_user(allocation, frees_itself)))
        .collect::<Vec<_>>();
    let mut stack = 0;
    for (allocation, last) in lifetimes {
        let (Some(last), buffer) = (last, allocation.result()) else { continue };
        let bytes = buffer
            .ty()
            .element_count()
            .zip(buffer.ty().element().size())
            .map(|(count, size)| count.saturating_mul(size));
        let function = allocation.block().parent();
        let runs_once = function.is("func.func")
            && function.body() == allocation.block()
            && !may_repeat(allocation);
        if let Some(bytes) = bytes.filter(|&bytes| {
            runs_once
                && buffer.ty().has_identity_layout()
                && bytes <= LARGEST_ON_STACK
                && stack < STACK_BUDGET
        }) {
            stack += bytes.max(64);
            allocation.replace_with(&[Builder::before(allocation).allocate(
                "memref.alloca",
                buffer.ty(),
                &[],
            )]);
        } else {
            Builder::after(last).deallocate(buffer);
        }
    }
    Ok(())
}

/// The last operation in the allocation's block that uses it under any name, unless it escapes.
fn last_user(allocation: Op, callees_may_free: bool) -> Option<Op> {
    let (block, mut last) = (allocation.block(), allocation);
    let (mut pending, mut seen) = (vec![allocation.result()], HashSet::new());
    while let Some(value) = pending.pop() {
        if !value.ty().is_memref() || !seen.insert(value) {
            continue;
        }
        for (user, position) in value.uses() {
            let outermost =
                user.ancestor_in(block).filter(|&outermost| outermost != block.terminator())?;
            pending.extend(aliases(user, position, callees_may_free)?);
            if last.is_before(outermost) {
                last = outermost;
            }
        }
    }
    Some(last)
}

/// The values that may be other names for an operand of `user`, unless it escapes there.
fn aliases(user: Op, position: usize, callees_may_free: bool) -> Option<Vec<Value>> {
    let all_of = |op: Op| {
        op.results().into_iter().chain(op.blocks().into_iter().flat_map(Block::arguments)).collect()
    };
    match user.name() {
        "memref.dealloc" | "memref.extract_aligned_pointer_as_index" => None,
        "memref.store" if position == 0 => None,
        "func.call" => (!callees_may_free).then(|| user.results()),
        "scf.yield" | "scf.condition" => Some(all_of(user.parent()?)),
        "scf.for" | "scf.while" | "arith.select" => Some(all_of(user)),
        _ => matches!(user.dialect(), "memref" | "linalg" | "vector").then(|| user.results()),
    }
}
