//! Frees the module's own allocations as early as is safe. Whatever is left is freed when the call
//! ends.
//!
//! One that stays within its block is freed after its last use. The others are left to
//! [sweeps](super::sweeps).

use mlir_memref_format::manifest::State;
use mlir_memref_ir::{Attr, Builder, Op, Ty};

use crate::analysis::aliases::{Aliases, Root, last_in_block};
use crate::analysis::effects::{Effect, effect_of};
use crate::marks::OWNED;

const LARGEST_ON_STACK: i64 = 256;
const STACK_BUDGET: i64 = 16 << 10;

pub(crate) fn release(module: Op, state: State) {
    let aliases = Aliases::of(module);
    let (mut loose, mut lifetimes) = (Vec::new(), Vec::new());
    for allocation in module.find(&["memref.alloc"]) {
        // Following each buffer down a chain of branches would take quadratic time.
        let (buffer, block) = (allocation.result(), allocation.block());
        let may_go_on_stack = block.parent().is("func.func") && small_size(buffer.ty()).is_some();
        let is_owned = allocation.location().has_mark(OWNED);
        let is_passed_on = buffer.uses().iter().any(|&(user, _)| user == block.terminator());
        if is_passed_on || (is_owned && !may_go_on_stack) {
            loose.extend((!is_owned).then_some(allocation));
            continue;
        }
        let (fate, users) = aliases.follow(buffer);
        let last = last_in_block(block, allocation, &users).filter(|_| !fate.escapes);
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
            _ if is_owned => {}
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
    super::sweeps::sweep(module, &aliases.calls, loose, state);
}

fn small_size(ty: Ty) -> Option<i64> {
    let bytes = ty.total_size()?;
    (ty.has_identity_layout() && !ty.element().is_vector() && bytes <= LARGEST_ON_STACK)
        .then_some(bytes)
}
