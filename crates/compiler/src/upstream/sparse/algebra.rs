//! What scalar operations make of absent elements.

use mlir_memref_ir::Op;

/// Their result is present wherever either operand is.
pub(crate) const UNIONS: [&str; 8] = [
    "arith.addf",
    "arith.addi",
    "arith.ori",
    "arith.xori",
    "complex.add",
    "arith.subf",
    "arith.subi",
    "complex.sub",
];

/// Their result is present where both operands are.
pub(crate) const PRODUCTS: [&str; 4] = ["arith.mulf", "arith.muli", "arith.andi", "complex.mul"];

/// These tell an absent element from a zero.
pub(super) const CUSTOM: [&str; 4] =
    ["sparse_tensor.unary", "sparse_tensor.binary", "sparse_tensor.reduce", "sparse_tensor.select"];

/// Whether the result is present just where the first operand is.
pub(crate) fn keeps_zero(op: Op) -> bool {
    match op.name().split_once('.').map_or("", |(_, name)| name) {
        "divf" | "divsi" | "divui" | "div" | "shli" | "shrsi" | "shrui" => {
            op.operand(1).constant().is_some()
        }
        "negf" | "neg" | "absf" | "absi" | "abs" | "ceil" | "floor" | "sqrt" | "expm1"
        | "log1p" | "sin" | "tanh" | "re" | "im" | "truncf" | "extf" | "fptosi" | "fptoui"
        | "sitofp" | "uitofp" | "extsi" | "extui" | "trunci" | "index_cast" | "bitcast" => true,
        _ => false,
    }
}
