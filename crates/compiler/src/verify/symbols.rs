//! Functions and globals: nothing may come from outside that we do not know.

use mlir_memref_format::known::is_known;
use mlir_memref_ir::Op;

use super::{Verdict, require};
use crate::analysis::globals::is_extern;
use crate::analysis::interface::Interface;
use crate::input::names::is_reserved;

/// LLVM gives the first a meaning of its own, and the second is ours.
const PREFIXES: [&str; 2] = ["llvm.", "mlir_memref"];

pub(super) fn check(op: Op, interface: &Interface) -> Verdict {
    if op.parent().is_none() || !op.has("sym_name") {
        return Ok(());
    }
    let name = op.symbol();
    require(op.parent().and_then(Op::parent).is_none(), "is not at the top of the module")?;
    require(!PREFIXES.iter().any(|prefix| name.starts_with(prefix)), "has a reserved name")?;
    match op.name() {
        "func.func" if op.is_declaration() => {
            // Loading makes sure that each of these is a host function, unless it is known.
            let Some(Some(signature)) = interface.declarations.get(&name) else {
                return Err("is native code, since no host function can have its type".into());
            };
            require(
                !is_reserved(&name) || is_known(&name, signature),
                "is native code that the compiler does not know by this type",
            )
        }
        // Loading makes sure that each of these is given an array of its type.
        "memref.global" | "ml_program.global" if is_extern(op) => require(
            interface.globals.iter().any(|global| global.name == name),
            "has no value, and cannot be given one at load",
        ),
        "ml_program.global" => require(
            op.attr("value").is_none_or(|value| value.tensor_ty().is_some()),
            "has a value that is not a dense tensor",
        ),
        _ => Ok(()),
    }
}
