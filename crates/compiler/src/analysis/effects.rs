//! The one table of what operations do. What it does not list may do anything.

use mlir_memref_ir::{Block, OPAQUE, Op, Value};

use crate::marks::{CHECK, COMPARED};

/// What an operation does, apart from the operations inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// It only computes its results.
    None,
    /// It may fail the call.
    Check,
    /// It writes to standard output.
    Print,
    /// It hands values to regions or blocks, or takes them back.
    Control,
    /// It gives a view of its first operand.
    View,
    /// It reads its memref operands.
    Read,
    /// It writes to the memref operands from this position on, and reads those before.
    Write(usize),
    Allocate,
    Free,
    /// It does what the callee does.
    Call,
    Unknown,
}

/// What an operation does with one of its memref operands.
pub(crate) enum Use {
    /// It asks only for sizes.
    Measure,
    Read,
    Write,
    Free,
    /// These values may be other names for the memory.
    Flow(Vec<Value>),
    Call,
    Return,
    /// The memory may be reached from then on in ways that cannot be followed.
    Escape,
}

/// The accesses whose operands start with the array, and end with a mask and a vector.
pub(crate) const MASKED_ACCESSES: [&str; 6] = [
    "vector.compressstore",
    "vector.expandload",
    "vector.gather",
    "vector.maskedload",
    "vector.maskedstore",
    "vector.scatter",
];

pub(crate) fn effect_of(op: Op) -> Effect {
    match op.name() {
        "cf.assert" => Effect::Check,
        "func.call" if op.callee() == CHECK => Effect::Check,
        "func.call" => Effect::Call,
        "vector.print" | "sparse_tensor.print" => Effect::Print,
        "memref.assume_alignment"
        | "memref.cast"
        | "memref.collapse_shape"
        | "memref.expand_shape"
        | "memref.extract_strided_metadata"
        | "memref.memory_space_cast"
        | "memref.reinterpret_cast"
        | "memref.reshape"
        | "memref.subview"
        | "memref.transpose"
        | "memref.view"
        | "vector.type_cast" => Effect::View,
        "affine.load"
        | "affine.prefetch"
        | "affine.vector_load"
        | "memref.load"
        | "memref.prefetch"
        | "vector.expandload"
        | "vector.gather"
        | "vector.load"
        | "vector.maskedload"
        | "vector.transfer_read" => Effect::Read,
        "llvm.inline_asm"
            if op.text("asm_string").is_empty() && op.text("constraints") == OPAQUE =>
        {
            Effect::None
        }
        "bufferization.to_tensor" if op.has("writable") => Effect::Write(0),
        "bufferization.to_tensor" => Effect::Read,
        "memref.generic_atomic_rmw"
        | "vector.compressstore"
        | "vector.maskedstore"
        | "vector.scatter" => Effect::Write(0),
        "affine.store"
        | "affine.vector_store"
        | "bufferization.materialize_in_destination"
        | "linalg.broadcast"
        | "linalg.pack"
        | "linalg.softmax"
        | "linalg.transpose"
        | "linalg.unpack"
        | "memref.atomic_rmw"
        | "memref.copy"
        | "memref.store"
        | "vector.store"
        | "vector.transfer_write" => Effect::Write(1),
        "linalg.map" => Effect::Write(op.operands().len() - 1),
        "linalg.reduce" => Effect::Write(op.operands().len() / 2),
        "bufferization.clone" | "memref.alloc" | "memref.alloca" => Effect::Allocate,
        "bufferization.dealloc" | "memref.dealloc" | "memref.realloc" => Effect::Free,
        "affine.for"
        | "affine.if"
        | "affine.parallel"
        | "affine.yield"
        | "func.return"
        | "linalg.yield"
        | "memref.alloca_scope"
        | "memref.alloca_scope.return"
        | "memref.atomic_yield" => Effect::Control,
        "builtin.unrealized_conversion_cast"
        | "bufferization.alloc_tensor"
        | "bufferization.to_buffer"
        | "func.constant"
        | "linalg.index"
        | "llvm.extractelement"
        | "llvm.extractvalue"
        | "llvm.insertvalue"
        | "llvm.mlir.constant"
        | "llvm.mlir.poison"
        | "llvm.mlir.undef"
        | "llvm.mlir.zero"
        | "memref.dim"
        | "memref.get_global"
        | "memref.rank" => Effect::None,
        _ => match op.dialect() {
            "scf" | "cf" => Effect::Control,
            "linalg" => Effect::Write(
                op.integers("operandSegmentSizes").first().map_or(0, |&inputs| inputs as usize),
            ),
            "affine" | "arith" | "complex" | "index" | "math" | "tensor" | "ub" | "vector"
                if op.is("arith.select")
                    || !op.operands().iter().any(|operand| operand.ty().is_memref()) =>
            {
                Effect::None
            }
            _ => Effect::Unknown,
        },
    }
}

pub(crate) fn use_of(user: Op, position: usize) -> Use {
    let is_stored_as_element = || match user.dialect() {
        "linalg" => user.blocks().first().is_some_and(|body| {
            body.arguments().get(position).is_some_and(|element| element.ty().is_memref())
        }),
        _ => position == 0 && matches!(user.name(), "memref.store" | "affine.store"),
    };
    let names_around = |op: Op| {
        let blocks = op.blocks().into_iter().chain(op.successors());
        Use::Flow(op.results().into_iter().chain(blocks.flat_map(Block::arguments)).collect())
    };
    match (user.name(), effect_of(user)) {
        ("memref.dim" | "memref.rank", _) => Use::Measure,
        ("memref.extract_aligned_pointer_as_index", _) if user.has(COMPARED) => Use::Measure,
        ("arith.select", _) => Use::Flow(user.results()),
        ("func.return", _) => Use::Return,
        ("scf.yield" | "scf.condition" | "affine.yield" | "memref.alloca_scope.return", _) => {
            user.parent().map_or(Use::Escape, names_around)
        }
        ("linalg.yield" | "scf.reduce" | "scf.reduce.return", _) => Use::Escape,
        (_, Effect::Control) => names_around(user),
        (_, Effect::View) if position == 0 => Use::Flow(user.results()),
        (_, Effect::Write(_)) if is_stored_as_element() => Use::Escape,
        (_, Effect::Write(first)) if position >= first => Use::Write,
        (_, Effect::View | Effect::Read | Effect::Write(_) | Effect::Allocate) => Use::Read,
        (_, Effect::Free) => Use::Free,
        (_, Effect::Call) => Use::Call,
        _ => Use::Escape,
    }
}

/// Whether it computes scalars or vectors from its operands alone.
pub(crate) fn is_pure_step(op: Op) -> bool {
    effect_of(op) == Effect::None
        && op.regions().is_empty()
        && op.results().iter().all(|result| !result.ty().is_tensor() && !result.ty().is_memref())
}

/// Whether all that `op` does to memory shows in its being a `memref.load` or a `memref.store`.
pub(crate) fn is_transparent(op: Op) -> bool {
    let is_memref = |value: &Value| value.ty().is_memref();
    !op.results().iter().any(is_memref)
        && match op.name() {
            "memref.load" | "memref.prefetch" | "memref.dim" => true,
            "memref.store" => !is_memref(&op.operand(0)),
            _ => {
                matches!(effect_of(op), Effect::None | Effect::Check | Effect::Control)
                    && !op.operands().iter().any(is_memref)
            }
        }
}

/// Whether its regions may run more than once each time that it runs.
pub(crate) fn repeats(op: Op) -> bool {
    matches!(op.name(), "scf.for" | "scf.while" | "scf.parallel" | "linalg.generic")
}

/// Whether an operation, or one inside it, may write to or free a memref.
pub(crate) fn may_write_memory(op: Op) -> bool {
    op.with_descendants().any(|op| match effect_of(op) {
        Effect::Write(_) => op.operands().iter().any(|operand| operand.ty().is_memref()),
        Effect::Free | Effect::Call | Effect::Unknown => true,
        _ => false,
    })
}

/// Whether `user` may write into the memory of this tensor operand.
pub(crate) fn is_destination(user: Op, position: usize) -> bool {
    match user.name() {
        "tensor.insert"
        | "tensor.insert_slice"
        | "vector.transfer_write"
        | "bufferization.materialize_in_destination" => position == 1,
        "vector.scatter" => position == 0,
        "affine.for" | "scf.forall" | "scf.for" | "scf.while" | "scf.yield" | "scf.condition"
        | "func.call" => true,
        _ => {
            user.dialect() == "linalg"
                && matches!(effect_of(user), Effect::Write(first) if position >= first)
        }
    }
}

/// Erases what makes a value, if nothing uses it and that has no effect, and so on backwards.
pub(crate) fn erase_if_unused(value: Value) {
    let is_idle = |op: Op| match op.name() {
        "linalg.generic" => {
            !op.results().is_empty() && op.body().steps().into_iter().all(is_pure_step)
        }
        _ => matches!(effect_of(op), Effect::View | Effect::None) && op.regions().is_empty(),
    };
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        if let Some(op) =
            value.definition().filter(|&op| !op.is_erased() && op.is_unused() && is_idle(op))
        {
            pending.extend(op.operands());
            op.erase();
        }
    }
}
