//! Frees the memrefs that leave their blocks, with no need to track who owns them.
//!
//! At the end of each iteration, the runtime frees all that the loop has allocated and does not carry
//! on. A function does the same as it returns. That cannot be done where a buffer may escape.

use std::collections::{BTreeSet, HashSet};

use mlir_memref_format::manifest::State;
use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::calls::CallGraph;
use crate::analysis::effects::{Effect, Use, effect_of, repeats, use_of};
use crate::analysis::state::ALLOCATORS;
use crate::marks::{HEAP_MARK, HEAP_SWEEP};

/// `loose` are the allocations that nothing else frees.
pub(super) fn sweep(module: Op, calls: &CallGraph, loose: Vec<Op>, state: State) {
    if loose.is_empty() {
        return;
    }
    let ops = module.descendants();
    let outside: HashSet<_> =
        module.body().ops().into_iter().filter(|op| op.is_declaration()).map(Op::symbol).collect();
    let hiding =
        calls.all_round(ops.iter().copied().filter(|&op| hides_memory(op, &outside)).collect());
    let (leaking, mut counts) = (calls.all_round(loose), BTreeSet::new());
    let (top, index) = (Builder::at_start(module.body()), module.context().index());
    for op in ops.into_iter().filter(|op| leaking.contains(op) && !hiding.contains(op)) {
        // The end of a call from Rust frees what is left, unless globals may point to it.
        let start = match op.name() {
            "func.func"
                if op.blocks().len() == 1 && (state == State::Memory || !calls.is_root(op)) =>
            {
                Builder::at_start(op.body())
            }
            _ if repeats(op) => Builder::before(op),
            _ => continue,
        };
        let mark = start.call_returning(HEAP_MARK, &[], &[index]).result();
        let (b, passed_on) =
            (Builder::before(op.body().terminator()), op.body().terminator().operands());
        let address = |memref| b.base_address(memref);
        let kept: Vec<_> =
            passed_on.into_iter().filter(|value| value.ty().is_memref()).map(address).collect();
        b.call(&format!("{HEAP_SWEEP}.{}", kept.len()), &[&[mark], &kept[..]].concat());
        counts.insert(kept.len());
    }

    if !counts.is_empty() {
        top.declare(HEAP_MARK, &[]).set_function_type(&[], &[index]);
    }
    for count in counts {
        top.declare(&format!("{HEAP_SWEEP}.{count}"), &vec![index; 1 + count]);
    }
}

/// Whether an operation may keep or allocate memory that no memref stands for.
fn hides_memory(op: Op, outside: &HashSet<String>) -> bool {
    let escapes = |(position, operand): (usize, &Value)| {
        operand.ty().is_memref() && matches!(use_of(op, position), Use::Escape)
    };
    let allocates = match op.name() {
        "func.call" => ALLOCATORS.contains(&op.callee().as_str()),
        "llvm.call" | "llvm.invoke" => {
            ALLOCATORS.contains(&op.callee().as_str()) || !outside.contains(&op.callee())
        }
        name => effect_of(op) == Effect::Unknown && op.dialect() != "llvm" && name != "func.func",
    };
    allocates || op.operands().iter().enumerate().any(escapes)
}
