//! Gives the table a slot for each global that is public, or whose value is bound at load.

use std::collections::HashMap;

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::{Manifest, Origin};
use mlir_memref_ir::{Builder, Ir, Op};

use super::runtime;

/// Each `llvm.mlir.global`, with the operations that take its address.
pub(super) fn with_addresses(module: Op) -> HashMap<String, (Op, Vec<Op>)> {
    let tops = module.body().ops().into_iter().filter(|op| op.is("llvm.mlir.global"));
    let mut globals: HashMap<_, _> = tops.map(|op| (op.symbol(), (op, Vec::new()))).collect();
    for address in module.find(&["llvm.mlir.addressof"]) {
        globals.entry(address.text("global_name")).and_modify(|(_, all)| all.push(address));
    }
    globals
}

/// Whether an address is part of another global's value, where nothing can be read from the table.
pub(super) fn is_static(address: &Op) -> bool {
    address.parent().is_some_and(|parent| parent.is("llvm.mlir.global"))
}

pub(super) fn connect(ir: &Ir, manifest: &Manifest) -> Result<()> {
    if manifest.globals.is_empty() {
        return Ok(());
    }
    let globals = with_addresses(ir.module());
    for (slot, listed) in (manifest.first_global_slot()..).zip(&manifest.globals) {
        let (global, addresses) = &globals[&listed.name];
        if listed.origin != Origin::Extern {
            runtime::preset(&globals, slot, &listed.name);
        }
        if listed.origin == Origin::Defined {
            continue;
        }
        if let Some(&address) = addresses.iter().find(|address| is_static(address)) {
            let name = &listed.name;
            return Err(ir.error_at(
                address,
                format_args!("@{name} is bound at load, so no other global can hold its address"),
            ));
        }
        for &address in addresses {
            address.replace_with(&[runtime::read_slot(Builder::before(address), slot)]);
        }
        if listed.origin == Origin::Extern {
            global.erase();
        }
    }
    Ok(())
}
