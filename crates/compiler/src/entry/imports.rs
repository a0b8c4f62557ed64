//! Sends calls of declared functions through the table, to native code or to a host function.

use std::collections::{BTreeSet, HashMap};

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::Import;
use mlir_memref_format::signature::{Signature, Type};
use mlir_memref_format::table::{TableSlot, is_helper};
use mlir_memref_ir::{Builder, Op};

use super::frames::{self, Cursor};
use super::{Functions, devices, extension, runtime};
use crate::analysis::interface::Interface;
use crate::analysis::state::ALLOCATORS;

/// The functions in use that the module itself declared, and the helpers that lowering declared.
/// The rest, such as libm and anything variadic, are left to the system's linker. Nothing calls the
/// `implied` ones yet.
pub(super) fn find(
    module: Op,
    functions: &Functions,
    interface: &Interface,
    implied: Vec<String>,
) -> Result<Vec<Import>> {
    let is_wrapper = |op: Op| {
        op.ancestors().any(|outer| {
            outer.is("llvm.func") && interface.declarations.contains_key(&outer.symbol())
        })
    };
    let users = module
        .find(&["llvm.call", "llvm.mlir.addressof"])
        .into_iter()
        .filter(|&op| !is_wrapper(op));
    let mut imports = Vec::new();
    for name in users
        .flat_map(|op| [op.callee(), op.text("global_name")])
        .chain(implied)
        .collect::<BTreeSet<_>>()
    {
        let Some(&function) = functions.get(&name) else { continue };
        let is_import = interface.declarations.contains_key(&name)
            || (function.is_declaration()
                && (is_helper(&name) || name.starts_with(devices::RUNTIME)));
        let is_special = name.starts_with("llvm.")
            || ALLOCATORS.contains(&name.as_str())
            || runtime::DEALLOCATORS.contains(&name.as_str());
        if is_import && !is_special && !function.is_variadic() {
            // A custom pipeline may have turned a returned array into an argument.
            let is_intact = |signature: &Signature| {
                signature.results().iter().all(|result| matches!(result, Type::Scalar(_)))
                    || frames::check(function, signature).is_ok()
            };
            let signature = interface.declarations.get(&name).cloned().flatten().filter(is_intact);
            signature.iter().try_for_each(|signature| frames::check(function, signature))?;
            let symbol = if function.is_declaration() {
                name.clone()
            } else {
                format!("_mlir_ciface_{name}")
            };
            imports.push(Import { name, symbol, signature });
        }
    }
    Ok(imports)
}

/// Gives small integers their [extension] wherever they may cross to or from native code.
pub(super) fn widen_integers(module: Op, functions: &Functions, imports: &[Import]) {
    let signatures: HashMap<_, _> =
        imports.iter().map(|import| (&import.symbol, import.signature.as_ref())).collect();
    for (name, &function) in functions.iter().filter(|(name, _)| !name.starts_with("llvm.")) {
        if function.is_declaration() {
            extension::widen_arguments(function, signatures.get(name).copied().flatten());
        } else {
            extension::serve_any_caller(function);
        }
    }
    let calls = module.find(&["llvm.call"]).into_iter();
    calls.filter(|call| !call.has("callee")).for_each(extension::widen_operands);
}

pub(super) fn define(functions: &Functions, imports: &[Import]) {
    for (number, import) in imports.iter().enumerate() {
        if let Some(&native) =
            functions.get(&import.symbol).filter(|function| function.is_declaration())
        {
            forward(native, number);
        }
        if import.signature.is_some() {
            try_host_first(functions[&import.name], number);
        }
    }
}

fn forward(function: Op, import: usize) {
    let (b, arguments) = function.define();
    let target = runtime::read_slot(b, TableSlot::FirstImport as usize + import);
    let call =
        b.llvm_call_pointer(&[&[target], &arguments[..]].concat(), &function.function_type().1);
    for name in ["arg_attrs", "res_attrs", "CConv"] {
        function.attr(name).into_iter().for_each(|attribute| call.set_attr(name, attribute));
    }
    b.llvm_return(&call.results());
    extension::serve_any_caller(function);
}

fn try_host_first(function: Op, import: usize) {
    let ((inputs, results), native) = (function.function_type(), function.body());
    let entry = function.regions()[0].prepend_block(&inputs, function.location());
    let (b, (host, _)) =
        (Builder::at_end(entry), Builder::at_end(entry).add_block(function, 0, &[]));
    let frame = b.stack_words(frames::length(&inputs) + frames::length(&results));
    let is_bound = b.llvm_is_zero(runtime::read_slot(b, TableSlot::FirstImport as usize + import));
    b.branch_if(b.llvm_is_zero(is_bound), native, &entry.arguments(), host.block());

    let mut cursor = Cursor { b: host, frame, word: 0 };
    entry
        .arguments()
        .into_iter()
        .chain(results.iter().map(|&ty| host.llvm_zero(ty)))
        .for_each(|value| cursor.store(value));
    runtime::call(host, TableSlot::CallHost, &[host.llvm_integer(import as i64, 64), frame], &[]);
    cursor.word = frames::length(&inputs);
    host.llvm_return(&results.into_iter().map(|ty| cursor.load(ty)).collect::<Vec<_>>());
}
