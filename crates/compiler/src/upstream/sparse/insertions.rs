//! The sparsifier's `tensor.insert` appends in place. That is right only for a tensor that starts
//! empty, has one user at each step, is filled in the order of its levels, and ends in a `load`.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::signature::{LevelFormat, SparseType};
use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::densify;
use crate::analysis::sparse::{coordinate, sparse_type};
use crate::analysis::structured::is_fresh;
use crate::checks;

/// Checks the order of the insertions that can append, and makes the others on dense copies.
pub(super) fn settle(module: Op, is_checked: bool) {
    let is_sparse = |op: &Op| op.results().first().is_some_and(|own| own.ty().is_sparse());
    let empties = || module.walk().filter(|op| is_sparse(op) && is_fresh(op.results()[0]));
    let mut steps = module.find(&["tensor.insert", "sparse_tensor.load"]);
    steps.retain(is_sparse);
    if steps.is_empty() {
        return;
    }
    let is_compressed = !module.find(&["sparse_tensor.compress"]).is_empty();
    empties().filter(|empty| chain(empty.result()).is_none()).for_each(copy_to_users);
    let mut appended = HashSet::new();
    for empty in empties() {
        let root = empty.result();
        let Some(chain) = chain(root) else { continue };
        let inserts = chain.iter().filter_map(|value| value.defined_by("tensor.insert"));
        if let Some(ty) = sparse_type(root.ty()).filter(|_| is_checked) {
            check_order(empty, &ty, &inserts.collect::<Vec<_>>());
        }
        appended.extend(chain);
    }
    for op in steps {
        if op.is("tensor.insert") && !appended.contains(&op.result()) {
            densify::operation(op);
        } else if op.is("sparse_tensor.load") && appended.contains(&op.operand(0)) {
            op.flag("hasInserts");
        } else if op.is("sparse_tensor.load") && !is_compressed {
            op.replace_with(&[op.operand(0)]);
        }
    }
    checks::declare(module);
}

/// One empty tensor may start several chains.
fn copy_to_users(empty: Op) {
    for (user, position) in empty.result().uses() {
        if successors(user, position).is_some() {
            let own = Builder::before(user).copy(empty, &mut HashMap::new());
            user.set_operand(position, own.result());
        }
    }
}

/// The states of a tensor from `root` to its `load`, if nothing else can see or join them.
fn chain(root: Value) -> Option<Vec<Value>> {
    let (mut chain, mut slots) = (vec![root], HashSet::new());
    let mut sources = Vec::new();
    let mut next = 0;
    while let Some(&value) = chain.get(next) {
        next += 1;
        let is_reader = |user: Op| matches!(user.name(), "tensor.dim" | "sparse_tensor.expand");
        let uses: Vec<_> = value.uses().into_iter().filter(|own| !is_reader(own.0)).collect();
        for (number, &(user, position)) in uses.iter().enumerate() {
            let is_alone = uses[..number].iter().all(|other| are_exclusive(user, other.0));
            if !is_alone || is_repeated(user, value) {
                return None;
            }
            for state in successors(user, position)? {
                if slots.insert(state) {
                    chain.push(state);
                    sources.extend(predecessors(state));
                }
            }
        }
    }
    sources.iter().all(|source| *source == root || slots.contains(source)).then_some(chain)
}

fn are_exclusive(a: Op, b: Op) -> bool {
    a.ancestors().any(|inner| {
        inner.parent().is_some_and(|branch| {
            is_branch(branch)
                && branch
                    .blocks()
                    .into_iter()
                    .any(|block| block != inner.block() && b.ancestor_in(block).is_some())
        })
    })
}

fn is_branch(op: Op) -> bool {
    matches!(op.name(), "scf.if" | "scf.index_switch")
}

/// Whether `user` may run more than once for one `value`.
fn is_repeated(user: Op, value: Value) -> bool {
    let Some(outermost) = user.ancestor_in(value.block()) else { return true };
    let inside = user.ancestors().take_while(|&op| op != outermost);
    inside.filter_map(Op::parent).any(|outer| !is_branch(outer))
}

/// The values that an operand becomes, unless the tensor is read before it is finished.
fn successors(user: Op, position: usize) -> Option<Vec<Value>> {
    let from_end = |values: Vec<Value>| values[values.len() + position - user.operands().len()];
    let parent = user.parent()?;
    Some(match (user.name(), parent.name()) {
        ("sparse_tensor.load", _) => Vec::new(),
        ("tensor.insert" | "sparse_tensor.compress", _) => user.results(),
        ("sparse_tensor.foreach", _) if position == 0 => return None,
        ("scf.for" | "sparse_tensor.foreach", _) => {
            vec![from_end(user.body().arguments()), from_end(user.results())]
        }
        ("scf.yield" | "sparse_tensor.yield", "scf.for" | "sparse_tensor.foreach") => {
            vec![from_end(parent.body().arguments()), from_end(parent.results())]
        }
        ("scf.while", _) => vec![from_end(user.blocks()[0].arguments())],
        ("scf.yield", "scf.while") => vec![from_end(parent.blocks()[0].arguments())],
        ("scf.condition", _) => {
            vec![from_end(parent.blocks()[1].arguments()), from_end(parent.results())]
        }
        ("scf.yield", _) if is_branch(parent) => vec![from_end(parent.results())],
        _ => return None,
    })
}

/// The values that a loop or a branch may pass on as `state`.
fn predecessors(state: Value) -> Vec<Value> {
    let owner = state.definition().unwrap_or_else(|| state.block().parent());
    let users = owner.blocks().into_iter().map(|block| block.terminator()).chain([owner]);
    let operands = users.flat_map(|user| (0..user.operands().len()).map(move |n| (user, n)));
    operands
        .filter(|&(user, position)| user.operand(position).ty() == state.ty())
        .filter(|&(user, position)| {
            successors(user, position).is_some_and(|to| to.contains(&state))
        })
        .map(|(user, position)| user.operand(position))
        .collect()
}

/// Keeps the coordinates of the last insertion in a buffer, and compares each with them.
fn check_order(empty: Op, ty: &SparseType, inserts: &[Op]) {
    // Dense levels at the end have room for their elements in any order.
    let all = ty.encoding().levels();
    let dense = all.iter().rev().take_while(|level| level.format() == LevelFormat::Dense).count();
    // So have those from an unordered one on, unless a dense level lies among them.
    let listed = all[..all.len() - dense].iter().enumerate().rev();
    let listed = listed.take_while(|(_, level)| level.format() != LevelFormat::Dense);
    let unordered = listed.filter(|(_, level)| !level.is_ordered()).map(|(number, _)| number).min();
    let levels = &all[..unordered.unwrap_or(all.len() - dense)];
    if inserts.is_empty() || levels.is_empty() {
        return;
    }
    let b = Builder::before(empty);
    let slots = b.context.index().memref_of(&[Some(levels.len() as i64)]);
    let last = b.allocate("memref.alloc", slots, &[]);
    (0..levels.len()).for_each(|level| b.store(b.index(-1), last, &[b.index(level as i64)]));
    for &insert in inserts {
        let b = Builder::before(insert);
        let mut is_later = b.boolean(levels.len() < all.len());
        for (number, level) in levels.iter().enumerate().rev() {
            let (index, slot) = (insert.operand(2 + level.axis()), [b.index(number as i64)]);
            let now = coordinate(b, level.part(), index);
            let before = b.load(last, &slot);
            let ties = b.and(b.compare(before, Predicate::Eq, now), is_later);
            is_later = b.or(b.compare(before, Predicate::Slt, now), ties);
            b.store(now, last, &slot);
        }
        let message = "`tensor.insert`: a sparse tensor must be filled in the order of its levels, \
            each element once: fill an unordered coordinate list instead, and convert it";
        checks::require(b, is_later, message, &[]);
    }
}
