//! Proves that buffers do not overlap.

use std::collections::HashSet;

use mlir_memref_ir::{Op, Value};

use crate::analysis::effects::VIEWS;

/// The memory that a memref is a view of.
#[derive(Clone, PartialEq)]
pub(crate) enum Root {
    Allocation(Op),
    Global(String),
    /// An argument that only Rust passes, so that nothing else overlaps it if either is written.
    Borrowed(Value),
    /// Any other argument, which still cannot be one of its function's own allocations.
    Argument,
    Unknown,
}

pub(crate) struct Aliases {
    called: HashSet<String>,
}

impl Aliases {
    pub fn of(module: Op) -> Self {
        let names = module
            .find(&["func.call", "func.constant", "llvm.call"])
            .into_iter()
            .flat_map(|op| [op.callee(), op.text("value")]);
        Self { called: names.collect() }
    }

    pub fn root(&self, mut memref: Value) -> Root {
        while let Some(op) = memref.definition() {
            match op.name() {
                "memref.alloc" | "memref.alloca" => return Root::Allocation(op),
                "memref.get_global" => return Root::Global(op.text("name")),
                name if VIEWS.contains(&name) && keeps_elements_apart(op) => memref = op.operand(0),
                _ => return Root::Unknown,
            }
        }
        match memref.block().parent() {
            function if !function.is("func.func") || function.body() != memref.block() => {
                Root::Unknown
            }
            function if function.is_public() && !self.called.contains(&function.symbol()) => {
                Root::Borrowed(memref)
            }
            _ => Root::Argument,
        }
    }

    /// Whether each of `written` has distinct elements, and overlaps no other memref in `all`.
    pub fn are_independent(&self, written: &[Value], all: &[Value]) -> bool {
        written.iter().all(|&target| {
            let root = self.root(target);
            let is_apart = |other: &Value| match (&root, self.root(*other)) {
                (_, Root::Unknown) => false,
                (root, Root::Argument) => matches!(root, Root::Allocation(_)),
                (root, other) => *root != other,
            };
            !matches!(root, Root::Argument | Root::Unknown)
                && all.iter().filter(|&&other| other != target).all(is_apart)
        })
    }
}

/// Whether a view's indices all name different elements, if its source's do.
fn keeps_elements_apart(view: Op) -> bool {
    match view.name() {
        "memref.reinterpret_cast" => view.result().ty().has_identity_layout(),
        "memref.subview" => view.integers("static_strides").iter().all(|&stride| stride > 0),
        _ => true,
    }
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
