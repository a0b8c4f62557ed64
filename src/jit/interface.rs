//! Reads what a module offers and needs, before lowering erases it.
#![forbid(unsafe_code)]

use std::collections::{BTreeMap, HashMap};

use super::effects::WrittenArguments;
use super::ir::{Ir, Op, Ty};
use crate::error::{Result, bail, error};
use crate::library::{Linker, State};
use crate::signature::{Layout, Parameter, Signature, Type};

pub(super) struct Interface {
    pub exports: Vec<Export>,
    /// The functions that the module declares, with their signatures if a closure can stand in.
    pub declarations: HashMap<String, Option<Signature>>,
    pub state: State,
}

pub(super) struct Export {
    pub name: String,
    /// What the function is now called in the module.
    pub symbol: String,
    pub signature: Result<Signature, String>,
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
        let written = WrittenArguments::of(ir.module());
        let is_lowered = !ops.iter().any(|op| op.is("func.func") && !op.is_declaration());
        let mut interface =
            Self { exports: Vec::new(), declarations: HashMap::new(), state: state(ir.module()) };
        for function in ops.into_iter().filter(|op| op.is("func.func") || op.is("llvm.func")) {
            let name = function.symbol();
            let signature =
                given.get(&name).cloned().map_or_else(|| signature(function, &written), Ok);
            let is_export = if function.is("func.func") {
                is_public(function)
            } else {
                let is_external = function
                    .attr("linkage")
                    .is_none_or(|linkage| linkage.to_string().contains("<external>"));
                given.contains_key(&name)
                    || (is_external
                        && is_public(function)
                        && !name.starts_with("_mlir_ciface_")
                        && (is_lowered || name == "main"))
            };
            // Lowering gives a declaration with `llvm.emit_c_interface` a private body.
            let is_import = function.is_declaration()
                || (function.is("llvm.func")
                    && !is_public(function)
                    && function.attr("llvm.emit_c_interface").is_some());
            if is_import {
                interface.declarations.insert(name, signature.ok().filter(suits_host_function));
            } else if is_export {
                interface.exports.push(Export {
                    symbol: name.clone(),
                    name,
                    signature: signature.map_err(|error| error.to_string()),
                });
            }
        }
        Ok(interface)
    }

    /// Lowerings call `malloc`, `erf` and the like by name, and would get a kernel of that name.
    pub fn avoid_reserved_names(&mut self, ir: &Ir) {
        for function in ir
            .module()
            .body()
            .ops()
            .into_iter()
            .filter(|op| op.is("func.func") && !op.is_declaration())
        {
            let name = function.symbol();
            if Linker::is_reserved(&name) {
                let symbol = format!("mlir_memref.renamed.{name}");
                function.rename(&symbol);
                self.exports
                    .iter_mut()
                    .filter(|export| export.name == name)
                    .for_each(|export| export.symbol = symbol.clone());
            }
        }
    }
}

pub(super) fn is_public(function: Op) -> bool {
    matches!(function.text("sym_visibility").as_str(), "" | "public")
}

fn suits_host_function(signature: &Signature) -> bool {
    signature.parameters.iter().all(|parameter| !matches!(parameter.ty, Type::Sparse(_)))
        && signature.results.iter().all(|result| matches!(result, Type::Scalar(_)))
}

fn signature(function: Op, written: &WrittenArguments) -> Result<Signature> {
    let (inputs, results) = function.function_type();
    let parameter = |(index, ty)| {
        let ty = read_type(ty).map_err(|error| error.context(format_args!("argument {index}")))?;
        Ok(Parameter {
            written: ty.is_memref() && written.contains(function, index),
            ty,
            sizes: Vec::new(),
        })
    };
    let result =
        |(index, ty)| read_type(ty).map_err(|error| error.context(format_args!("result {index}")));
    let read = || {
        Ok(Signature {
            parameters: inputs.into_iter().enumerate().map(parameter).collect::<Result<_>>()?,
            results: results.into_iter().enumerate().map(result).collect::<Result<_>>()?,
        })
    };
    match read() {
        signature if function.is("func.func") || (signature.is_ok() && !function.is_variadic()) => {
            signature
        }
        _ => Err(error!(
            Signature,
            "it is already lowered, so the compiler must be given its signature"
        )),
    }
}

pub(super) fn read_type(ty: Ty) -> Result<Type> {
    // A layout may be written as an affine map, which only MLIR can turn into strides.
    if let Some((strides, offset)) =
        ty.layout().filter(|_| !ty.has_identity_layout() && !ty.has_memory_space())
        && let Type::Array(mut array) = ty.buffer().to_string().parse()?
    {
        let convert = |value: Option<i64>| value.map(|value| value as isize);
        array.layout = Some(Layout {
            strides: strides.into_iter().map(convert).collect(),
            offset: convert(offset),
        });
        return Ok(Type::Array(array));
    }
    ty.to_string().parse()
}

fn state(module: Op) -> State {
    let ops = module.descendants();
    let takes_addresses = ops.iter().any(|op| op.is("memref.extract_aligned_pointer_as_index"));
    let state_of = |op: &Op| match op.name() {
        "llvm.mlir.global" if op.attr("constant").is_none() => State::Memory,
        "memref.global" if op.attr("constant").is_none() => {
            let holds_memrefs = op
                .attr("type")
                .and_then(|ty| ty.as_ty())
                .is_some_and(|ty| ty.element().is_memref());
            if holds_memrefs || takes_addresses { State::Memory } else { State::Globals }
        }
        "ml_program.global" if op.attr("is_mutable").is_some() => State::Globals,
        "tosa.variable" => State::Globals,
        _ => State::None,
    };
    ops.iter().map(state_of).max().unwrap_or_default()
}
