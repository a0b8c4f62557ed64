//! Attributes and locations that could speak to LLVM or to a later pass.
//!
//! Lowerings hand an operation's stray attributes on to what it becomes, where a name such as
//! `nonNeg` means something, and our passes would take them for the operation's own.

use mlir_memref_ir::{Attr, Op};

use super::{Verdict, require};
use crate::marks::PREFIX;

/// These ask for something, so it would be wrong to drop them.
const REQUESTS: [&str; 4] = ["llvm.", "dlti.", "loop_annotation", PREFIX];
/// It adds a wrapper, which nothing outside can reach.
const KEPT: &str = "llvm.emit_c_interface";
/// What a declaration may say of its arguments. A host function is held to them.
const OF_DECLARATIONS: [&str; 3] = ["llvm.readonly", "llvm.signext", "llvm.zeroext"];

pub(super) fn check(op: Op) -> Verdict {
    let mut names = op.stray_attrs();
    names.retain(|name| name != KEPT);
    if op.dialect() == "func" {
        let is_declaration = op.is("func.func") && op.is_declaration();
        let lists = ["arg_attrs", "res_attrs"].into_iter().filter_map(|list| op.attr(list));
        let entries = lists.flat_map(Attr::elements).flat_map(Attr::entries).map(|(name, _)| name);
        names
            .extend(entries.filter(|name| !(is_declaration && OF_DECLARATIONS.contains(&&**name))));
    }
    if let Some(name) = names.iter().find(|name| REQUESTS.iter().any(|own| name.starts_with(own))) {
        return Err(format!("has the attribute `{name}`, which the compiler would have to trust"));
    }
    require(
        op.location().mark_after(PREFIX).is_none(),
        "has a location whose name the compiler keeps for itself",
    )
}

/// Removes the notes that front ends leave.
pub(super) fn drop_stray(op: Op) {
    op.stray_attrs().iter().filter(|name| *name != KEPT).for_each(|name| op.remove_attr(name));
}
