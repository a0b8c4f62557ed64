//! The globals that users can bind, read or set.

use std::collections::HashSet;

use mlir_memref_format::manifest::Global;
use mlir_memref_ir::{Attr, Op};

use crate::analysis::aliases::Aliases;
use crate::analysis::types::read_type;

const EXTERN: &str = "#ml_program.extern";

/// Whether a global's value is outside the module.
pub(crate) fn is_extern(global: Op) -> bool {
    match global.name() {
        "memref.global" => !global.has("initial_value"),
        _ => global.attr("value").zip(global.attr("type")).is_some_and(|(value, ty)| {
            let spellings = [EXTERN.into(), format!("{EXTERN} : {ty}")];
            spellings.iter().any(|text| value == global.context().attr(text))
        }),
    }
}

pub(crate) fn listed(module: Op, aliases: &Aliases) -> Vec<Global> {
    let is_listed = |op: &Op| {
        matches!(op.name(), "memref.global" | "ml_program.global")
            && (op.is_public() || is_extern(*op))
    };
    let globals: Vec<_> = module.body().ops().into_iter().filter(is_listed).collect();
    let mut changed = HashSet::new();
    if globals.iter().any(|&global| global.is("memref.global") && is_extern(global)) {
        let changes = |access: &Op| {
            let fate = aliases.follow(access.result()).0;
            // A caller within the module may write to what it is returned.
            fate.may_change() || fate.is_returned
        };
        let accesses = module.find(&["memref.get_global"]).into_iter();
        changed.extend(accesses.filter(changes).map(|access| access.text("name")));
    }
    let describe = |global: Op| {
        let (name, is_extern) = (global.symbol(), is_extern(global));
        let ty =
            read_type(global.attr("type").and_then(Attr::as_ty)?).ok().filter(Global::can_have)?;
        // Weights are often not marked as constant, and would have to be copied.
        let is_mutable = match global.name() {
            "memref.global" => !global.has("constant") && (!is_extern || changed.contains(&name)),
            _ => global.has("is_mutable"),
        };
        // A private one that the module writes is just its own, and starts as zeros.
        if is_mutable && global.is("memref.global") && !global.is_public() {
            return None;
        }
        Some(Global { name, ty, is_mutable, is_extern })
    };
    globals.into_iter().filter_map(describe).collect()
}

/// Whether the compiler can get at a constant `memref.global`'s elements, one by one.
pub(crate) fn has_elements(global: Op) -> bool {
    global.has("constant")
        && global.attr("initial_value").is_some_and(|value| {
            value.is_resource() || (value.is_dense() && value.splat_value().is_none())
        })
}
