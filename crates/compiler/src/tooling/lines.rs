//! Debug information: each function's name, and each instruction's line.

use std::collections::HashMap;
use std::path::Path;

use mlir_memref_format::error::{Location, Result};
use mlir_memref_ir::{Ir, Op};

/// `folder` is what the names of files are relative to.
pub(crate) fn describe(ir: &mut Ir, folder: &str) -> Result<()> {
    simplify_locations(ir, Path::new(folder));
    // With only line tables, a debugger would not know where a function starts.
    ir.run("ensure-debug-info-scope-on-llvm-func{emission-kind=Full}")
}

/// Gives each operation a plain file, line and column: its own, or else its function's, or else the
/// module's. LLVM refuses a call that has none.
fn simplify_locations(ir: &Ir, folder: &Path) {
    let (module, mut known) = (ir.module(), HashMap::new());
    let nowhere = ir.source_location(module).unwrap_or(Location::new("<unknown>".into(), 0, 0));
    let mut plain = |op: Op| {
        *known.entry(op.location()).or_insert_with(|| {
            let place = ir.source_location(op).filter(|own| *own != nowhere)?;
            let file = folder.join(place.file()).to_string_lossy().into();
            Some(module.context().location(&Location::new(file, place.line(), place.column())))
        })
    };
    // A module that came lowered may have debug information of its own.
    let functions = module.find(&["llvm.func"]).into_iter();
    for function in functions.filter(|own| !own.is_declaration() && !own.location().has_scope()) {
        let ops = function.descendants();
        let own = plain(function).or_else(|| ops.iter().find_map(|&op| plain(op)));
        let own = own.unwrap_or_else(|| module.context().location(&nowhere));
        function.set_location(own);
        ops.into_iter().for_each(|op| op.set_location(plain(op).unwrap_or(own)));
    }
    // The unit is named after the module's file.
    if let Some(first) = module.body().ops().into_iter().find_map(plain) {
        module.set_location(first);
    }
}
