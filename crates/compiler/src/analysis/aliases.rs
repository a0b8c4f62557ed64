//! Follows memrefs: forwards to what becomes of their memory, and backwards to where it came from.

use std::collections::{BTreeSet, HashMap, HashSet};

use mlir_memref_ir::{Block, Op, Value};

use crate::analysis::calls::{CallGraph, enclosing_function};
use crate::analysis::effects::{Effect, Use, effect_of, use_of};
use crate::marks::SLICE;

pub(crate) struct Aliases {
    pub calls: CallGraph,
    /// What each function does with each memref parameter.
    parameters: HashMap<(Op, usize), Fate>,
    makes_tensors_of_memrefs: bool,
}

/// All that may happen to a memref, under any name, within its function and that one's callees.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Fate {
    pub is_written: bool,
    pub is_freed: bool,
    pub is_returned: bool,
    /// Then it may be written and freed as well.
    pub escapes: bool,
}

/// The memory that a memref is a view of.
#[derive(Clone, PartialEq)]
pub(crate) enum Root {
    Allocation(Op),
    Global(String),
    /// An argument that only Rust passes, so that nothing else overlaps it if either is written.
    Borrowed(Value),
    /// Any other argument, or a tensor's buffer. It is none of its function's own allocations.
    Argument,
    /// Whatever this value is.
    Unknown(Value),
}

impl Aliases {
    pub fn of(module: Op) -> Self {
        let makes_tensors_of_memrefs = !module.find(&["bufferization.to_tensor"]).is_empty();
        let mut aliases = Self {
            calls: CallGraph::of(module),
            parameters: HashMap::new(),
            makes_tensors_of_memrefs,
        };
        // Fates only get worse, and a function is looked at again only if a callee's has.
        let mut pending: BTreeSet<_> = (0..aliases.calls.functions.len()).collect();
        while let Some(position) = pending.pop_first() {
            let function = aliases.calls.functions[position];
            if aliases.update_parameters(function) {
                let callers = aliases
                    .calls
                    .calls_of(function)
                    .iter()
                    .filter_map(|&call| enclosing_function(call));
                pending
                    .extend(callers.filter_map(|caller| aliases.calls.position(&caller.symbol())));
            }
        }
        aliases
    }

    fn update_parameters(&mut self, function: Op) -> bool {
        let mut has_changed = false;
        for (index, _) in
            function.function_type().0.iter().enumerate().filter(|(_, ty)| ty.is_memref())
        {
            let fate = match function.is_declaration() {
                true => declared_fate(function, index),
                false => self.follow(function.body().argument(index)).0,
            };
            has_changed |=
                self.parameters.insert((function, index), fate).unwrap_or_default() != fate;
        }
        has_changed
    }

    pub fn parameter(&self, function: Op, index: usize) -> Fate {
        self.parameters.get(&(function, index)).copied().unwrap_or_default()
    }

    /// A memref's fate, and each operation that needs its memory.
    pub fn follow(&self, memref: Value) -> (Fate, Vec<Op>) {
        let (mut fate, mut users) = (Fate::default(), Vec::new());
        let (mut pending, mut seen) = (vec![memref], HashSet::new());
        while let Some(name) = pending.pop() {
            if !name.ty().is_memref() || !seen.insert(name) {
                continue;
            }
            for (user, position) in name.uses() {
                match use_of(user, position) {
                    Use::Measure => continue,
                    Use::Read => {}
                    Use::Write => fate.is_written = true,
                    Use::Free => fate.is_freed = true,
                    Use::Return => fate.is_returned = true,
                    Use::Escape => fate.escapes = true,
                    Use::Flow(names) => pending.extend(names),
                    Use::Call => {
                        match self.calls.callee(user).map(|callee| self.parameter(callee, position))
                        {
                            Some(inside) => {
                                fate.is_written |= inside.is_written;
                                fate.is_freed |= inside.is_freed;
                                fate.escapes |= inside.escapes;
                                pending.extend(
                                    user.results().into_iter().filter(|_| inside.is_returned),
                                );
                            }
                            None => fate.escapes = true,
                        }
                    }
                }
                users.push(user);
            }
        }
        (fate, users)
    }

    pub fn root(&self, mut memref: Value) -> Root {
        while let Some(op) = memref.definition() {
            match op.name() {
                "memref.alloc" | "memref.alloca" => return Root::Allocation(op),
                "memref.get_global" => return Root::Global(op.text("name")),
                "bufferization.to_buffer" if !self.makes_tensors_of_memrefs => {
                    return Root::Argument;
                }
                _ if effect_of(op) == Effect::View && keeps_elements_apart(op) => {
                    memref = op.operand(0)
                }
                _ => return Root::Unknown(memref),
            }
        }
        match memref.block().parent() {
            function if !function.is("func.func") || function.body() != memref.block() => {
                Root::Unknown(memref)
            }
            function if self.calls.is_root(function) => Root::Borrowed(memref),
            _ => Root::Argument,
        }
    }

    /// Whether two memrefs are sure to share no memory, if one is written.
    pub fn are_apart(&self, a: Value, b: Value) -> bool {
        match (self.root(a), self.root(b)) {
            (Root::Allocation(allocation), Root::Unknown(other))
            | (Root::Unknown(other), Root::Allocation(allocation)) => is_older(other, allocation),
            (Root::Unknown(_), _) | (_, Root::Unknown(_)) => false,
            (Root::Argument, other) | (other, Root::Argument) => {
                matches!(other, Root::Allocation(_))
            }
            (a, b) => a != b,
        }
    }

    /// Whether each of `written` has distinct elements, and overlaps no other memref in `all`.
    pub fn are_independent(&self, written: &[Value], all: &[Value]) -> bool {
        written.iter().all(|&target| {
            !matches!(self.root(target), Root::Argument | Root::Unknown(_))
                && all.iter().all(|&other| other == target || self.are_apart(target, other))
        })
    }
}

impl Fate {
    pub fn may_change(self) -> bool {
        self.is_written || self.is_freed || self.escapes
    }
}

/// The contract of loading says that outside code neither frees nor keeps its arguments.
fn declared_fate(function: Op, index: usize) -> Fate {
    let name = function.symbol();
    let name = name.trim_start_matches("_mlir_ciface_");
    let is_only_read = name.starts_with("printMemref")
        || name.starts_with("verifyMemRef")
        || function.argument_attr(index, "llvm.readonly").is_some()
        || function
            .argument_attr(index, "bufferization.access")
            .is_some_and(|access| access.text() == "read");
    Fate { is_written: !is_only_read, is_returned: true, ..Fate::default() }
}

/// Whether a view's indices all name different elements, if its source's do.
fn keeps_elements_apart(view: Op) -> bool {
    match view.name() {
        "memref.reinterpret_cast" => {
            view.result().ty().has_identity_layout() || view.location().has_mark(SLICE)
        }
        "memref.subview" => view.integers("static_strides").iter().all(|&stride| stride > 0),
        _ => true,
    }
}

/// Whether a value already exists when an allocation is made, and so cannot point into it.
fn is_older(value: Value, allocation: Op) -> bool {
    allocation
        .ancestor_in(value.block())
        .is_some_and(|outer| value.definition().is_none_or(|op| op.is_before(outer)))
}

/// The last of `users` in `block`, counting an operation for those inside it, unless one of them
/// lies outside the block or ends it.
pub(crate) fn last_in_block(block: Block, first: Op, users: &[Op]) -> Option<Op> {
    users.iter().try_fold(first, |last, user| {
        let outer = user.ancestor_in(block).filter(|outer| outer.next().is_some())?;
        Some(if last.is_before(outer) { outer } else { last })
    })
}

/// The first operation in the buffer's block that uses more than its sizes, apart from `ignored`.
pub(crate) fn first_user(buffer: Value, ignored: Option<Op>) -> Option<Op> {
    let users = buffer
        .uses()
        .into_iter()
        .map(|(user, _)| user)
        .filter(|&user| !user.is("memref.dim") && Some(user) != ignored);
    users
        .filter_map(|user| user.ancestor_in(buffer.block()))
        .reduce(|first, user| if user.is_before(first) { user } else { first })
}
