//! From the LLVM dialect to one object file.

mod extractor;
pub(crate) mod pieces;
pub(crate) mod unrolling;
pub(crate) mod weights;

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::MANIFEST_SYMBOL;
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, LlvmModule, Op, OptLevel};

const BF16_HELPERS: &str = include_str!("bf16.ll");

pub(crate) fn emit_object(ir: Ir, target: &Target, level: OptLevel) -> Result<Vec<u8>> {
    let bf16 = ir.module().context().ty("bf16");
    let mut results = ir.module().descendants().into_iter().flat_map(Op::results);
    let uses_bf16 = results.any(|result| result.ty().element() == bf16);
    let mut module = LlvmModule::new(ir, target, level)?;
    module.export_only(&[TABLE_SYMBOL, ENTRIES_SYMBOL, MANIFEST_SYMBOL]);
    module.optimize()?;
    // Optimising would have dropped them as unused.
    if uses_bf16 {
        module.link(BF16_HELPERS)?;
    }
    module.into_object()
}
