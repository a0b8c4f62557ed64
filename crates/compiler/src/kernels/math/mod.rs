//! Floating-point liberties: fused multiply-adds, reordered sums, and elementary functions that
//! vectorise. docs/pipelines.md states their errors, and why no library provides the functions.

mod angles;
mod bf16;
mod error_functions;
mod exponentials;
mod fits;
mod floats;
mod logarithms;
mod powers;
mod softmax;
mod sums;

use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Op, Value};

use crate::marks::APPROXIMATED;
use crate::request::Options;
use crate::upstream::math::number::Real;
use floats::Floats;
pub(crate) use softmax::multiply_by_reciprocals;
pub(crate) use sums::{mark_sparse_sums, reassociate};

type Unary = fn(Floats, Real) -> Real;
type Binary = fn(Floats, Real, Real) -> Real;

const UNARY: [(&str, Unary); 22] = [
    ("math.acos", Floats::acos),
    ("math.acosh", Floats::acosh),
    ("math.asin", Floats::asin),
    ("math.asinh", Floats::asinh),
    ("math.atan", Floats::atan),
    ("math.atanh", Floats::atanh),
    ("math.cbrt", Floats::cbrt),
    ("math.cos", Floats::cos),
    ("math.cosh", Floats::cosh),
    ("math.erf", Floats::erf),
    ("math.erfc", Floats::erfc),
    ("math.exp", Floats::exp),
    ("math.exp2", Floats::exp2),
    ("math.expm1", Floats::expm1),
    ("math.log", Floats::log),
    ("math.log10", Floats::log10),
    ("math.log1p", Floats::log1p),
    ("math.log2", Floats::log2),
    ("math.sin", Floats::sin),
    ("math.sinh", Floats::sinh),
    ("math.tan", Floats::tan),
    ("math.tanh", Floats::tanh),
];
const BINARY: [(&str, Binary); 2] = [("math.atan2", Floats::atan2), ("math.powf", Floats::pow)];

/// Whether it is one of the functions that [`approximate`] has a formula for.
pub(super) fn is_function(op: Op) -> bool {
    let mut names = UNARY.iter().map(|row| row.0).chain(BINARY.iter().map(|row| row.0));
    names.any(|name| op.is(name))
        && matches!(op.result().ty().element().float_bits(), Some(16 | 32 | 64))
        && !op.result().ty().is_scalable()
}

/// Whether its formula has a branch, which keeps LLVM from vectorising a loop round it.
pub(super) fn branches(op: Op) -> bool {
    matches!(op.name(), "math.cos" | "math.sin" | "math.sincos" | "math.tan")
}

/// Settles what may be approximated, while linalg's bodies can still be told from other loops.
/// Elsewhere a scalar function would not be vectorised, and libm's is more accurate.
pub(crate) fn relax(module: Op) {
    sums::fuse_sparse_sums(module);
    let is_vectorised = |op: &Op| {
        op.dialect() == "math"
            && (op.operand(0).ty().is_vector()
                || op.ancestors().any(|outer| outer.is("linalg.generic")))
    };
    for op in module.descendants().into_iter().filter(is_vectorised) {
        if op.is("math.sincos") {
            let parts = ["math.sin", "math.cos"]
                .map(|name| Builder::before(op).apply(name, &op.operands()));
            parts.into_iter().filter_map(Value::definition).for_each(|op| op.flag(APPROXIMATED));
            op.replace_with(&parts);
        } else if let Some(product) = small_power(op) {
            op.replace_with(&[product]);
        } else if is_function(op) {
            op.flag(APPROXIMATED);
        }
    }
}

/// Spells out the functions once the kernels are emitted, which thus copy one operation for each.
pub(crate) fn approximate(module: Op, _: &Options, target: &Target) {
    let has_fma =
        target.platform.architecture.name == "aarch64" || target.features.contains(&"fma");
    let floats = Floats { has_fma };
    for op in
        module.descendants().into_iter().filter(|op| op.dialect() == "math" || op.is("arith.mulf"))
    {
        if !is_function(op) || !(op.has(APPROXIMATED) || op.result().ty().is_vector()) {
            op.remove_attr(APPROXIMATED);
            continue;
        }
        let b = Builder::before(op);
        let operand = |index| Real { b, value: op.operand(index) }.at_least(32);
        let unary = UNARY.iter().find(|row| op.is(row.0)).map(|row| row.1(floats, operand(0)));
        let result = unary.or_else(|| {
            BINARY.iter().find(|row| op.is(row.0)).map(|row| row.1(floats, operand(0), operand(1)))
        });
        let result = result.expect("it is in a table").to(op.result().ty().element());
        op.replace_with(&[result.value]);
    }
    bf16::widen(module);
}

fn small_power(op: Op) -> Option<Value> {
    matches!(op.name(), "math.fpowi" | "math.powf").then_some(())?;
    let (x, exponent) = (op.operand(0), op.operand(1).constant()?);
    let exponent = exponent.float().or(exponent.integer().map(|integer| integer as f64))?;
    let factors = [1.0, 2.0, 3.0, 4.0].iter().position(|&small| small == exponent)?;
    let multiply = |power, _| {
        let product = Builder::before(op).op("arith.mulf", &[power, x]);
        product.attr(APPROXIMATED, op.context().unit()).value(x.ty())
    };
    Some((0..factors).fold(x, multiply))
}
