//! From the LLVM dialect to one object file.

mod extractor;
pub(crate) mod levels;
pub(crate) mod pieces;
mod support;
pub(crate) mod unrolling;

use mlir_memref_format::error::Result;
use mlir_memref_format::levels::level_symbol;
use mlir_memref_format::manifest::MANIFEST_SYMBOL;
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, LlvmModule};

use crate::request::Options;
use crate::verify::Verified;
use levels::Levels;

/// One CPU level's code, in the LLVM dialect.
pub(crate) struct Lowered<'a> {
    pub ir: Ir,
    pub target: &'a Target,
    pub options: &'a Options,
    pub verified: Option<Verified>,
}

pub(crate) fn emit_object(lowest: Lowered, higher: &mut Levels) -> Result<Vec<u8>> {
    higher.append_manifests(lowest.ir.module());
    let (mut module, mut routines) = translate(lowest, 0)?;
    higher.merge_into(&mut module, &mut routines)?;
    module.optimize()?;
    // Optimising would have dropped them as unused.
    if !routines.is_empty() {
        module.link(&routines)?;
    }
    module.into_object()
}

/// Also gives the routines that the module needs once it is optimised.
fn translate(lowered: Lowered, level: usize) -> Result<(LlvmModule, String)> {
    let Lowered { ir, target, options, verified } = lowered;
    let system = target.platform.system;
    let routines = support::routines(&ir, system)?;
    let mut module = LlvmModule::new(ir, target, options.opt_level)?;
    let exported = [TABLE_SYMBOL, ENTRIES_SYMBOL, MANIFEST_SYMBOL];
    module.export_only(&exported);
    for symbol in exported {
        module.rename_global(symbol, &level_symbol(symbol, options.namespace.as_deref(), level));
    }
    support::adapt_complex_calls(&mut module, system)?;
    if let Some(verified) = verified {
        module.drop_promises(verified.may_step_back);
    }
    Ok((module, routines))
}
