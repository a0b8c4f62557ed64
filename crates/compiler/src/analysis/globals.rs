//! The globals that users can bind, read or set.

use std::collections::HashSet;

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::{Global, Origin};
use mlir_memref_ir::{Attr, Ir, Op};

use crate::analysis::aliases::Aliases;
use crate::analysis::calls::enclosing_function;
use crate::analysis::effects::{Effect, effect_of};
use crate::analysis::types::read_type;

/// Smaller constants keep their types, through which LLVM folds loads more readily.
pub(crate) const LARGE_CONSTANT: i64 = 16 << 10;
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

pub(crate) fn listed(ir: &Ir, aliases: &Aliases) -> Result<Vec<Global>> {
    let is_listed = |op: &Op| {
        matches!(op.name(), "memref.global" | "ml_program.global")
            && (op.is_public() || is_extern(*op))
    };
    let (module, mut listed) = (ir.module(), Vec::new());
    let globals: Vec<_> = module.body().ops().into_iter().filter(is_listed).collect();
    let (mut changed, mut needs_alignment) = (HashSet::new(), false);
    if globals.iter().any(|&global| global.is("memref.global") && is_extern(global)) {
        for access in module.find(&["memref.get_global"]) {
            let fate = aliases.follow(access.result()).0;
            // Rust is returned a copy, but a caller within the module may write to what it gets.
            let is_root = enclosing_function(access).is_some_and(|own| aliases.calls.is_root(own));
            if fate.may_change() || (fate.is_returned && !is_root) {
                changed.insert(access.text("name"));
            }
            needs_alignment |= fate.escapes;
        }
        // Bufferization aligns every global, and a file's weights would all have to be copied.
        let assumes = |op: &Op| {
            op.has("alignment") && !op.is("memref.global") && effect_of(*op) != Effect::Allocate
        };
        needs_alignment |= module.descendants().iter().any(assumes);
    }
    for global in globals {
        let (name, lacks_value) = (global.symbol(), is_extern(global));
        let (is_memref, declared) =
            (global.is("memref.global"), global.attr("type").and_then(Attr::as_ty));
        // Weights are often not marked as constant.
        let is_mutable = match is_memref {
            true => !global.has("constant") && (!lacks_value || changed.contains(&name)),
            false => global.has("is_mutable"),
        };
        let is_blank = lacks_value && is_memref && is_mutable && !global.is_public();
        let ty = declared.and_then(|ty| read_type(ty).ok()).filter(Global::can_have);
        let Some((ty, declared)) = ty.zip(declared) else {
            // A native library may define a public `memref.global` of any type.
            if lacks_value && !is_blank && !(is_memref && global.is_public()) {
                return Err(ir.error_at(global, format_args!("@{name} has no value, and none can be bound to it: a weight is a row-major array of numbers with a static shape")));
            }
            continue;
        };
        // Such a constant may be held only in packed form.
        if is_mutable || lacks_value || declared.total_size() < Some(LARGE_CONSTANT) {
            let asked =
                global.attr("alignment").and_then(Attr::integer).filter(|_| needs_alignment);
            let origin = match (lacks_value, is_blank) {
                (false, _) => Origin::Defined,
                (true, false) => Origin::Extern,
                (true, true) => Origin::Blank,
            };
            listed.push(Global {
                name,
                ty,
                is_mutable,
                origin,
                alignment: asked.unwrap_or(1) as usize,
            });
        }
    }
    Ok(listed)
}

/// Whether the compiler can get at a constant `memref.global`'s elements, one by one.
pub(crate) fn has_elements(global: Op) -> bool {
    global.has("constant")
        && global.attr("initial_value").is_some_and(|value| {
            value.is_resource() || (value.is_dense() && value.splat_value().is_none())
        })
}

pub(crate) fn constant_names(module: Op) -> HashSet<String> {
    module.body().ops().into_iter().filter(|op| op.has("constant")).map(Op::symbol).collect()
}
