//! From the LLVM dialect to one object file.

pub(crate) mod arguments;
mod c;
mod extractor;
pub(crate) mod files;
pub(crate) mod levels;
pub(crate) mod pieces;
mod support;
pub(crate) mod unrolling;

use mlir_memref_format::error::Result;
use mlir_memref_format::levels::level_symbol;
use mlir_memref_format::manifest::{MANIFEST_SYMBOL, Manifest};
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, LlvmModule};

use crate::marks::{ADDED_CONSTRUCTORS, ADDED_DESTRUCTORS};
use crate::request::{ForC, Observer, Options};
use crate::verify::Verified;
use levels::Levels;

/// One CPU level's code, in the LLVM dialect.
pub(crate) struct Lowered<'a> {
    pub ir: Ir,
    pub target: &'a Target,
    pub options: &'a Options,
    pub verified: Option<Verified>,
}

/// `manifest` is the lowest level's.
pub(crate) fn emit_object(
    lowest: Lowered,
    manifest: &Manifest,
    higher: &mut Levels,
    observer: Observer,
) -> Result<(Vec<u8>, Option<ForC>)> {
    let Lowered { target, options, .. } = lowest;
    higher.append_manifests(lowest.ir.module());
    let (mut module, mut routines) = translate(lowest, 0)?;
    higher.merge_into(&mut module, &mut routines)?;
    let interface = options.c_prefix.as_ref().map(|prefix| {
        let levels: Vec<_> = [manifest].into_iter().chain(&higher.manifests).collect();
        c::generate(prefix, &levels, target, options.namespace.as_deref())
    });
    if let Some(interface) = &interface {
        module.absorb(interface.code.as_bytes())?;
    }
    module.optimize()?;
    // Optimising would have dropped them as unused.
    if !routines.is_empty() {
        module.link(&routines)?;
    }
    observer.show(Observer::LLVM_IR, || Ok(module.text()))?;
    observer
        .show(Observer::ASSEMBLY, || Ok(String::from_utf8_lossy(&module.assembly()?).into()))?;
    let for_c = interface.map(|c::Interface { header, .. }| ForC {
        header,
        bitcode: module.bitcode(),
        target: target.clone(),
        opt_level: options.opt_level,
    });
    Ok((module.into_object()?, for_c))
}

/// Also gives the routines that the module needs once it is optimised.
fn translate(lowered: Lowered, level: usize) -> Result<(LlvmModule, String)> {
    let Lowered { ir, target, options, verified } = lowered;
    let system = target.platform.system;
    let routines = support::routines(&ir, system)?;
    let mut module = LlvmModule::new(ir, target, options.opt_level)?;
    module.call_listed(ADDED_CONSTRUCTORS, true);
    module.call_listed(ADDED_DESTRUCTORS, false);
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
