//! Gives a module in the LLVM dialect its one interface to Rust: an entry for each function, and a
//! table through which it reaches everything else. docs/library-format.md describes both.

pub(crate) mod constants;
mod devices;
mod entries;
mod extension;
mod failure;
mod frames;
mod globals;
mod imports;
mod nests;
mod results;
mod runtime;

pub(crate) use extension::note_unsigned;

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::{MANIFEST_SYMBOL, Manifest, ResultShape, State};
use mlir_memref_format::table::is_helper;
use mlir_memref_format::target::System;
use mlir_memref_ir::{Builder, Ir, Op};

use crate::analysis::interface::Interface;

/// The module's functions, by name.
type Functions = HashMap<String, Op>;

/// Completes `manifest`, which names the target, and puts it in the module.
pub(crate) fn generate(
    ir: &Ir,
    interface: Interface,
    mut manifest: Manifest,
    system: System,
    is_linked: bool,
) -> Result<Manifest> {
    let module = ir.module();
    failure::recover_assertions(module);
    let implied = devices::declare(module);
    let functions: Functions = module
        .find(&["llvm.func"])
        .into_iter()
        .map(|function| (function.symbol(), function))
        .collect();
    let starts_threads = module.descendants().iter().any(|op| op.dialect() == "omp")
        || functions
            .keys()
            .any(|name| name.starts_with("mlirAsyncRuntime") || name.starts_with("__kmpc_"));
    manifest.state = if starts_threads { State::Memory } else { interface.state };
    manifest.imports = imports::find(module, &functions, &interface, implied)?;
    // Code that is linked into a program gets libm's functions from the program's linker.
    manifest.imports.retain(|import| !is_linked || !import.is_known() || is_helper(&import.symbol));

    imports::widen_integers(module, &functions, &manifest.imports);
    let fallible = failure::return_early(ir, &functions, &manifest.imports)?;
    nests::annotate(&functions);
    nests::share_loops(module, &functions);
    imports::define(&functions, &manifest.imports);
    // A custom pipeline may have removed some.
    let tops = module.body().ops().into_iter().filter(|op| op.is("llvm.mlir.global"));
    let left: HashSet<_> = tops.map(Op::symbol).collect();
    manifest.globals =
        interface.globals.iter().filter(|own| left.contains(&own.name)).cloned().collect();
    runtime::define(module, &functions, manifest.table_length());
    globals::connect(ir, &manifest)?;
    entries::generate(ir, &functions, &interface, &fallible)?;

    for (function, export) in interface.exports.into_iter().enumerate() {
        manifest.functions.push((export.name, export.signature));
        let shapes = export.shapes.into_iter();
        manifest.shapes.extend(shapes.map(|(result, sizes)| ResultShape {
            function,
            result,
            sizes,
        }));
    }
    let top = Builder::at_end(module.body());
    let segment = if system == System::Mac { "__TEXT," } else { "" };
    let section = format!("{segment}{}", system.manifest_section());
    top.llvm_string(MANIFEST_SYMBOL, &manifest.to_text())
        .set_attr("section", top.context.string(&section));
    Ok(manifest)
}
