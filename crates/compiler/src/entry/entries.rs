//! The entries: `i32 entry(ptr frame)`, for the constructors, the destructors and each function.

use std::collections::HashSet;

use mlir_memref_format::error::{Result, error};
use mlir_memref_format::table::ENTRIES_SYMBOL;
use mlir_memref_ir::{Attr, Builder, Ir, Op};

use super::frames::{self, Cursor};
use super::{Functions, results, runtime};
use crate::analysis::interface::Interface;
use crate::marks::{ADDED_CONSTRUCTORS, ADDED_DESTRUCTORS, ENTRY};

pub(super) fn generate(
    ir: &Ir,
    functions: &Functions,
    interface: &Interface,
    fallible: &HashSet<String>,
) -> Result<()> {
    let module = ir.module();
    let mut constructors = take_by_priority(module, "llvm.mlir.global_ctors", "ctors");
    let mut destructors = take_by_priority(module, "llvm.mlir.global_dtors", "dtors");
    destructors.reverse();
    if functions.contains_key(ADDED_CONSTRUCTORS) {
        constructors.insert(0, ADDED_CONSTRUCTORS.into());
        destructors.push(ADDED_DESTRUCTORS.into());
    }

    let find = |name: &String| {
        functions.get(name).copied().ok_or_else(|| error!(Compile, "the pipeline removed @{name}"))
    };
    let mut callees = vec![
        constructors.iter().map(find).collect::<Result<Vec<_>>>()?,
        destructors.iter().map(find).collect::<Result<_>>()?,
    ];
    for export in &interface.exports {
        // A function that cannot be called keeps its place, with an entry that does nothing.
        let checked = export.signature.iter().map(|signature| {
            find(&export.symbol)
                .and_then(|function| frames::check(function, signature).map(|()| function))
        });
        callees.push(checked.collect::<Result<_>>()?);
    }

    let top = Builder::at_end(module.body());
    let ty = top.context.ty(&format!("!llvm.array<{} x ptr>", callees.len()));
    let b = top.add_block(top.llvm_global(ENTRIES_SYMBOL, ty, true), 0, &[]).0;
    let array = callees.iter().enumerate().fold(b.llvm_zero(ty), |array, (position, callees)| {
        let name = format!("{ENTRY}{position}");
        define(top, &name, callees, fallible);
        b.with_field(array, position, b.address_of(&name))
    });
    b.llvm_return(&[array]);
    Ok(())
}

/// The system's loader would run these before the table is filled, so an entry runs them instead.
fn take_by_priority(module: Op, list: &str, attribute: &str) -> Vec<String> {
    let mut functions = Vec::new();
    for op in module.find(&[list]) {
        functions.extend(
            op.integers("priorities")
                .into_iter()
                .zip(op.attr(attribute).into_iter().flat_map(Attr::elements).map(Attr::text)),
        );
        op.erase();
    }
    functions.sort_by_key(|&(priority, _)| priority);
    functions.into_iter().map(|(_, name)| name).collect()
}

fn define(top: Builder, name: &str, callees: &[Op], fallible: &HashSet<String>) {
    let entry = top.llvm_function(name, &[top.context.pointer()], Some(top.context.integer(32)));
    let (mut b, parameters) = entry.define();
    // The runtime knows of a failure already, and asking it would slow each call.
    let status = b.llvm_integer(0, 32);
    for (position, &callee) in callees.iter().enumerate() {
        if position > 0 && fallible.contains(&callees[position - 1].symbol()) {
            let [(next, _), (failed, _)] = [(); 2].map(|()| b.add_block(entry, 0, &[]));
            b.branch_if(b.llvm_is_zero(runtime::has_failed(b)), next.block(), &[], failed.block());
            failed.llvm_return(&[status]);
            b = next;
        }
        let (mut cursor, inputs) =
            (Cursor { b, frame: parameters[0], word: 0 }, callee.function_type().0);
        let mut arguments: Vec<_> = inputs.into_iter().map(|ty| cursor.load(ty)).collect();
        if results::write_in_place(top.block().parent(), callee) {
            arguments.push(cursor.frame);
        }
        let call = b.llvm_call(&callee.symbol(), &arguments, &callee.function_type().1);
        callee.attr("CConv").into_iter().for_each(|convention| call.set_attr("CConv", convention));
        call.results().into_iter().for_each(|result| cursor.store(result));
    }
    b.llvm_return(&[status]);
}
