//! What the calls of a module share.

use std::collections::HashSet;

use mlir_memref_format::manifest::{Global, State};
use mlir_memref_ir::{Attr, Op, Value};

/// Calls to these become calls to the runtime, so that it knows of all that a call allocates.
pub(crate) const ALLOCATORS: [&str; 5] = [
    "malloc",
    "aligned_alloc",
    "realloc",
    "_mlir_memref_to_llvm_alloc",
    "_mlir_memref_to_llvm_aligned_alloc",
];

pub(crate) fn shared_state(module: Op, listed: &[Global]) -> State {
    let ops = module.descendants();
    let is_mutable = |op: &&Op| match op.name() {
        "llvm.mlir.global" | "memref.global" => !op.has("constant"),
        "ml_program.global" => op.has("is_mutable"),
        name => name == "tosa.variable",
    };
    let unchanged: HashSet<_> =
        listed.iter().filter(|global| !global.is_mutable).map(|global| &global.name).collect();
    let may_change = |global: &Op| !unchanged.contains(&global.symbol());
    let globals: Vec<_> = ops.iter().filter(is_mutable).copied().filter(may_change).collect();
    if globals.is_empty() {
        return State::None;
    }
    let holds_memrefs = |global: &Op| {
        global.attr("type").and_then(Attr::as_ty).is_some_and(|ty| ty.element().is_memref())
    };
    let names: HashSet<_> = globals.iter().map(|global| global.symbol()).collect();
    let may_keep_addresses = ops.iter().any(|&op| gives_an_address(op))
        && (globals.iter().any(|global| !global.is("llvm.mlir.global"))
            || !Numbers::default().fill(&ops, &names));
    if may_keep_addresses || globals.iter().any(holds_memrefs) {
        State::Memory
    } else {
        State::Globals
    }
}

/// Whether it turns allocated memory into a pointer or a number, which could be kept anywhere.
fn gives_an_address(op: Op) -> bool {
    match op.name() {
        "memref.extract_aligned_pointer_as_index" | "ptr.to_ptr" => true,
        "builtin.unrealized_conversion_cast" => {
            op.operands().iter().any(|operand| operand.ty().is_memref())
        }
        "llvm.func" | "func.func" => ALLOCATORS.contains(&op.symbol().as_str()),
        _ => false,
    }
}

/// Shows that LLVM globals only ever hold numbers that are not addresses.
#[derive(Default)]
struct Numbers {
    places: HashSet<Value>,
}

impl Numbers {
    /// Whether the globals are only loaded from, and stored such numbers into.
    fn fill(mut self, ops: &[Op], globals: &HashSet<String>) -> bool {
        let is_place =
            |op: &&Op| op.is("llvm.mlir.addressof") && globals.contains(&op.text("global_name"));
        let mut pending: Vec<_> = ops.iter().filter(is_place).map(|op| op.result()).collect();
        let mut stored = Vec::new();
        while let Some(place) = pending.pop() {
            self.places.insert(place);
            for (user, position) in place.uses() {
                match (user.name(), position) {
                    ("llvm.load", _) => {}
                    ("llvm.getelementptr", 0) => pending.push(user.result()),
                    ("llvm.store", 1) => stored.push(user.operand(0)),
                    ("llvm.atomicrmw", 0) => stored.push(user.operand(1)),
                    _ => return false,
                }
            }
        }
        self.are_numbers(stored)
    }

    fn are_numbers(&self, mut pending: Vec<Value>) -> bool {
        const ARITHMETIC: [&str; 13] = [
            "add",
            "sub",
            "mul",
            "and",
            "or",
            "xor",
            "shl",
            "lshr",
            "ashr",
            "sext",
            "zext",
            "select",
            "mlir.constant",
        ];
        let mut seen = HashSet::new();
        while let Some(value) = pending.pop() {
            let element = value.ty().element();
            if element.float_bits().is_some()
                || element.integer_bits().is_some_and(|bits| bits < 64)
                || !seen.insert(value)
            {
                continue;
            }
            match value.definition() {
                Some(op)
                    if matches!(op.name(), "llvm.load" | "llvm.atomicrmw")
                        && self.places.contains(&op.operand(0)) => {}
                Some(op)
                    if op.dialect() == "arith"
                        || op
                            .name()
                            .strip_prefix("llvm.")
                            .is_some_and(|name| ARITHMETIC.contains(&name)) =>
                {
                    pending.extend(op.operands())
                }
                _ => return false,
            }
        }
        true
    }
}
