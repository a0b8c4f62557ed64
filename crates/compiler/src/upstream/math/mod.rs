//! Lowers the floating-point operations that upstream gets wrong, mostly to calls of libm.
//! docs/pipelines.md states the errors that remain.

mod complex;
mod conversions;
mod folds;
mod libm;
pub(crate) mod number;
mod real;

pub(crate) use folds::{prevent_folds, prevent_scalar_folds};
pub(crate) use real::each_lane;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Ir, Op, Value};

use libm::Libm;

pub(crate) fn expand(ir: &Ir) -> Result<()> {
    let libm = Libm::default();
    ir.module().find(&["math.sincos"]).into_iter().for_each(real::split_sincos);
    // Each step may leave operations for those after it.
    replace_each(ir.module(), |op| complex::expand(op, &libm));
    replace_each(ir.module(), conversions::expand);
    replace_each(ir.module(), |op| real::expand(op, &libm));
    libm.declare(ir)
}

fn replace_each(module: Op, replacement: impl Fn(Op) -> Option<Value>) {
    for op in module.descendants() {
        if let Some(value) = replacement(op) {
            op.replace_with(&[value]);
        }
    }
}
