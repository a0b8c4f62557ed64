//! From the LLVM dialect to one object file.

mod extractor;
pub(crate) mod pieces;
mod support;
pub(crate) mod unrolling;

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::MANIFEST_SYMBOL;
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, LlvmModule, OptLevel};

use crate::verify::Verified;

pub(crate) fn emit_object(
    ir: Ir,
    target: &Target,
    level: OptLevel,
    verified: Option<Verified>,
) -> Result<Vec<u8>> {
    let system = target.platform.system;
    let routines = support::routines(&ir, system)?;
    let mut module = LlvmModule::new(ir, target, level)?;
    module.export_only(&[TABLE_SYMBOL, ENTRIES_SYMBOL, MANIFEST_SYMBOL]);
    support::adapt_complex_calls(&mut module, system)?;
    if let Some(verified) = verified {
        module.drop_promises(verified.may_step_back);
    }
    module.optimize()?;
    // Optimising would have dropped them as unused.
    if !routines.is_empty() {
        module.link(&routines)?;
    }
    module.into_object()
}
