//! Reads what a module offers and needs, before lowering erases it.

use std::collections::{BTreeMap, HashMap};

use mlir_memref_format::error::{Result, bail, error};
use mlir_memref_format::formula::Formula;
use mlir_memref_format::manifest::{Global, State};
use mlir_memref_format::signature::{Parameter, Signature, Type};
use mlir_memref_ir::{Ir, Op};

use crate::analysis::aliases::Aliases;
use crate::analysis::globals;
use crate::analysis::state::shared_state;
use crate::analysis::types::{read_adapted_type, read_type};

#[derive(Default)]
pub(crate) struct Interface {
    pub exports: Vec<Export>,
    /// The functions that the module declares, with their signatures if a closure can stand in.
    pub declarations: HashMap<String, Option<Signature>>,
    pub state: State,
    pub globals: Vec<Global>,
}

pub(crate) struct Export {
    pub name: String,
    /// What the function is now called in the module.
    pub symbol: String,
    pub signature: Result<Signature, String>,
    /// The sizes of some results, each with its position.
    pub shapes: Vec<(usize, Vec<Formula>)>,
}

impl Interface {
    pub fn read(ir: &Ir, given: &BTreeMap<String, Signature>) -> Result<Self> {
        let ops = ir.module().body().ops();
        let is_lowered_function =
            |name: &String| ops.iter().any(|op| op.is("llvm.func") && op.symbol() == *name);
        if let Some(name) = given.keys().find(|name| !is_lowered_function(name)) {
            bail!(
                Compile,
                "a signature was given for @{name}, but the module has no `llvm.func` of that name"
            );
        }
        let aliases = Aliases::of(ir.module());
        let is_lowered = !ops.iter().any(|op| op.is("func.func") && !op.is_declaration());
        let globals = globals::listed(ir, &aliases)?;
        let mut interface = Self {
            exports: Vec::new(),
            declarations: HashMap::new(),
            state: shared_state(ir.module(), &globals),
            globals,
        };
        for function in ops.into_iter().filter(|op| op.is("func.func") || op.is("llvm.func")) {
            let name = function.symbol();
            let signature =
                given.get(&name).cloned().map_or_else(|| signature(function, &aliases), Ok);
            let is_export = if function.is("func.func") {
                function.is_public()
            } else {
                let is_external = function.attr("linkage").is_none_or(|linkage| {
                    linkage == function.context().attr("#llvm.linkage<external>")
                });
                given.contains_key(&name)
                    || (is_external
                        && function.is_public()
                        && !name.starts_with("_mlir_ciface_")
                        && (is_lowered || name == "main"))
            };
            // Lowering gives a declaration with `llvm.emit_c_interface` a private body.
            let is_import = function.is_declaration()
                || (function.is("llvm.func")
                    && !function.is_public()
                    && function.attr("llvm.emit_c_interface").is_some());
            if is_import {
                interface.declarations.insert(name, signature.ok().filter(suits_host_function));
            } else if is_export {
                interface.exports.push(Export {
                    symbol: name.clone(),
                    name,
                    signature: signature.map_err(|error| error.to_string()),
                    shapes: Vec::new(),
                });
            }
        }
        Ok(interface)
    }
}

fn suits_host_function(signature: &Signature) -> bool {
    signature.parameters().iter().all(|parameter| !matches!(parameter.ty(), Type::Sparse(_)))
        && signature.results().iter().all(|result| match result {
            Type::Array(array) => array.shape().is_some() && array.layout().is_none(),
            other => matches!(other, Type::Scalar(_)),
        })
}

fn signature(function: Op, aliases: &Aliases) -> Result<Signature> {
    let (inputs, results) = function.function_type();
    // A pointer in lowered code is more likely a part of a memref.
    let has_pointers = inputs.iter().chain(&results).any(|ty| ty.is_pointer());
    let can_adapt = function.is("func.func") && !function.is_declaration();
    let read_type = |ty| if can_adapt { read_adapted_type(ty) } else { read_type(ty) };
    let parameter = |(index, ty)| {
        let ty = read_type(ty).map_err(|error| error.context(format_args!("argument {index}")))?;
        let may_write = aliases.parameter(function, index).may_change();
        Ok(Parameter::new(ty, may_write))
    };
    let result =
        |(index, ty)| read_type(ty).map_err(|error| error.context(format_args!("result {index}")));
    let read = || {
        Ok(Signature::new(
            inputs.into_iter().enumerate().map(parameter).collect::<Result<_>>()?,
            results.into_iter().enumerate().map(result).collect::<Result<_>>()?,
        ))
    };
    match read() {
        signature if function.is("func.func") => signature,
        Ok(signature) if !function.is_variadic() && !has_pointers => Ok(signature),
        _ => Err(error!(
            Signature,
            "it is already lowered, so the compiler must be given its signature"
        )),
    }
}
