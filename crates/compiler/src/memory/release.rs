//! Frees the module's own allocations as early as is safe. Whatever is left is freed when the call
//! ends.
//!
//! One that stays within its block is freed after its last use. For the others, each iteration of a
//! loop ends with a sweep, in which the runtime frees all that the loop has allocated and does not
//! carry on. That needs no ownership to be tracked, but cannot be done where a buffer may escape.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Attr, Builder, Op, Ty};

use crate::analysis::aliases::{Aliases, Root, last_in_block};
use crate::analysis::calls::CallGraph;
use crate::analysis::effects::{Effect, Use, effect_of, repeats, use_of};
use crate::analysis::state::ALLOCATORS;
use crate::marks::{HEAP_MARK, HEAP_SWEEP, OWNED};

const LARGEST_ON_STACK: i64 = 256;
const STACK_BUDGET: i64 = 16 << 10;

pub(crate) fn release(module: Op) {
    let aliases = Aliases::of(module);
    let (mut loose, mut lifetimes) = (Vec::new(), Vec::new());
    for allocation in module.find(&["memref.alloc"]) {
        let (fate, users) = aliases.follow(allocation.result());
        let last = last_in_block(allocation.block(), allocation, &users).filter(|_| !fate.escapes);
        let frees_it = |last: &Op| {
            last.is("memref.dealloc")
                && aliases.root(last.operand(0)) == Root::Allocation(allocation)
        };
        match last {
            Some(last)
                if frees_it(&last)
                    && users.iter().filter(|user| effect_of(**user) == Effect::Free).count()
                        == 1 =>
            {
                lifetimes.push((allocation, last, true))
            }
            _ if allocation.location().has_mark(OWNED) => {}
            Some(last) if !fate.is_freed => lifetimes.push((allocation, last, false)),
            _ => loose.push(allocation),
        }
    }

    let mut stack = STACK_BUDGET;
    for (allocation, last, is_freed) in lifetimes {
        let (buffer, function) = (allocation.result(), allocation.block().parent());
        let runs_once = function.is("func.func")
            && function.body() == allocation.block()
            && aliases.calls.is_root(function);
        if let Some(bytes) = small_size(buffer.ty()).filter(|&bytes| {
            runs_once
                && bytes <= stack
                && allocation.attr("alignment").and_then(Attr::integer) <= Some(64)
        }) {
            stack -= bytes.max(64);
            allocation.replace_with(&[Builder::before(allocation).allocate(
                "memref.alloca",
                buffer.ty(),
                &[],
            )]);
            if is_freed {
                last.erase();
            }
        } else if !is_freed {
            Builder::after(last).deallocate(buffer);
        }
    }
    sweep(module, &aliases.calls, loose);
}

fn small_size(ty: Ty) -> Option<i64> {
    let bytes = ty.element_count()?.checked_mul(ty.element().size()?)?;
    (ty.has_identity_layout() && !ty.element().is_vector() && bytes <= LARGEST_ON_STACK)
        .then_some(bytes)
}

/// These operations and each one round them, through calls too.
fn spread(calls: &CallGraph, mut pending: Vec<Op>) -> HashSet<Op> {
    let mut found = HashSet::new();
    while let Some(op) = pending.pop() {
        if found.insert(op) {
            pending.extend(op.parent());
            pending.extend(op.is("func.func").then(|| calls.calls_of(op)).into_iter().flatten());
        }
    }
    found
}

fn sweep(module: Op, calls: &CallGraph, loose: Vec<Op>) {
    if loose.is_empty() {
        return;
    }
    let ops = module.descendants();
    let hides_memory = |&&op: &&Op| match effect_of(op) {
        Effect::Unknown => !op.is("func.func") && !op.is("llvm.load") && !op.is("llvm.store"),
        Effect::Call if ALLOCATORS.contains(&op.callee().as_str()) => true,
        _ => op.operands().iter().enumerate().any(|(position, operand)| {
            operand.ty().is_memref() && matches!(use_of(op, position), Use::Escape)
        }),
    };
    let (leaking, hiding) =
        (spread(calls, loose), spread(calls, ops.iter().filter(hides_memory).copied().collect()));
    let mut sweepers = HashMap::new();
    for op in ops.into_iter().filter(|op| leaking.contains(op) && !hiding.contains(op)) {
        let start = match op.name() {
            "func.func" if op.blocks().len() == 1 && !calls.is_root(op) => {
                Builder::at_start(op.body())
            }
            _ if repeats(op) => Builder::before(op),
            _ => continue,
        };
        let (index, terminator) = (start.context.index(), op.body().terminator());
        let mark =
            start.op("func.call", &[]).attr("callee", start.context.symbol(HEAP_MARK)).value(index);
        let b = Builder::before(terminator);
        let carried = terminator.operands().into_iter().filter(|value| value.ty().is_memref());
        let addresses = carried
            .map(|memref| b.op("memref.extract_aligned_pointer_as_index", &[memref]).value(index));
        let arguments: Vec<_> = [mark].into_iter().chain(addresses).collect();
        b.call(
            sweepers
                .entry(arguments.len())
                .or_insert_with(|| format!("{HEAP_SWEEP}.{}", arguments.len() - 1)),
            &arguments,
        );
    }

    let (top, index) = (Builder::at_start(module.body()), module.context().index());
    let mut sweepers = Vec::from_iter(sweepers);
    sweepers.sort();
    if !sweepers.is_empty() {
        top.declare(HEAP_MARK, &[])
            .set_attr("function_type", top.context.function_type(&[], &[index]).to_attr());
    }
    for (count, name) in sweepers {
        top.declare(&name, &vec![index; count]);
    }
}
