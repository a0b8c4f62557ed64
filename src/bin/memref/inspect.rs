//! `memref inspect`: the answer to "what do I pass?".

use std::fmt::Write as _;
use std::io::Write as _;

use mlir_memref::abi::{self, Slot};
use mlir_memref::signature::{Encoding, Signature, StorageBuffer, Type};
use mlir_memref::{ElementType, Module};

use crate::options::{CompileOptions, ConventionName, ModuleOptions};
use crate::supervisor::Progress;
use crate::{Result, load};

const LEGEND: &str = "\
The slots are the array of invokePacked. Each points to one parameter of MLIR's own C wrapper, in order.
A library that `memref build` writes has no such wrapper: its --header declares what C can call.
MemRef<T, N> is struct { T *allocated, *aligned; i64 offset, sizes[N], strides[N]; }, in elements.
UnrankedMemRef<T> is struct { i64 rank; MemRef<T, rank> *descriptor; }.";

const VERIFIED: &str = "The module is verified: Rust can load it with no `unsafe`.";

pub fn inspect(options: &ModuleOptions, progress: &Progress) -> Result<()> {
    // Our own code is not loaded, so it may be for another platform, or call host functions.
    let mut verdict = String::new();
    let signatures: Vec<_> = if load::is_source(options) {
        let compiled = load::compile(options, false, progress)?;
        verdict =
            compiled.unverified().map_or(VERIFIED.into(), |reason| format!("{reason}")) + "\n\n";
        compiled
            .function_names()
            .map(|name| (name.to_string(), compiled.signature(name).cloned()))
            .collect()
    } else if options.signature.is_none() && options.compile == CompileOptions::default() {
        Module::signatures_in(&options.path)?
    } else {
        let module = load::module(options, false, progress)?;
        module
            .function_names()
            .map(|name| {
                (
                    name.to_string(),
                    module.function(name).map(|function| function.signature().clone()),
                )
            })
            .collect()
    };
    progress.hide();
    // Only a library that something else built exports it.
    let has_wrapper = !load::is_source(options)
        && options.signature.is_some()
        && matches!(options.convention, None | Some(ConventionName::CInterface));
    let mut text = String::new();
    for (name, signature) in signatures
        .iter()
        .filter(|(name, _)| options.function.as_ref().is_none_or(|wanted| wanted == name))
    {
        match signature {
            Ok(signature) => describe(&mut text, name, signature, has_wrapper)?,
            Err(error) => writeln!(text, "{error}\n")?,
        }
    }
    if text.is_empty() {
        let names: Vec<_> = signatures.iter().map(|(name, _)| name.as_str()).collect();
        return Err(format!(
            "no function to show: the module's public functions are [{}]",
            names.join(", ")
        )
        .into());
    }
    Ok(writeln!(std::io::stdout(), "{text}{verdict}{LEGEND}")?)
}

pub fn plans(options: &ModuleOptions, progress: &Progress) -> Result<()> {
    if !load::is_source(options) {
        let path = options.path.display();
        return Err(format!("{path} is already compiled: --plans needs the module's source").into());
    }
    let compiled = load::compile(options, false, progress)?;
    progress.hide();
    let text = match compiled.plans().collect::<Vec<_>>().join("\n") {
        text if text.is_empty() => "The module has no array operations to plan.".into(),
        text => text,
    };
    Ok(writeln!(std::io::stdout(), "{text}")?)
}

fn describe(text: &mut String, name: &str, signature: &Signature, has_wrapper: bool) -> Result<()> {
    writeln!(text, "@{name}{signature}")?;
    let (mut parameters, mut returns) = (Vec::new(), "void".to_string());
    for (number, slot) in abi::slots(signature).into_iter().enumerate() {
        let (c_type, meaning) = slot_contents(&slot, signature);
        writeln!(text, "  slot {number} -> {c_type}: {meaning}")?;
        if slot == Slot::ResultStruct {
            for (index, (offset, ty)) in
                abi::result_offsets(signature).into_iter().zip(signature.results()).enumerate()
            {
                writeln!(text, "      at byte {offset}: result {index}, {}", value_type(ty))?;
            }
        }
        if slot == Slot::ScalarResult { returns = c_type } else { parameters.push(c_type) }
    }
    if has_wrapper {
        writeln!(text, "  C: {returns} _mlir_ciface_{name}({})", parameters.join(", "))?;
    }
    Ok(writeln!(text)?)
}

/// The C type that a slot points to, and what it means.
fn slot_contents(slot: &Slot, signature: &Signature) -> (String, String) {
    let parameter = |index: usize| &signature.parameters()[index];
    let encoding = |index| {
        if let Type::Sparse(sparse) = parameter(index).ty() {
            sparse.encoding().clone()
        } else {
            Encoding::dense(0)
        }
    };
    match *slot {
        Slot::ResultStruct => ("Results *".into(), "the struct that receives the results".into()),
        Slot::ScalarResult => (
            value_type(&signature.results()[0]),
            "receives the result, which the C function returns".into(),
        ),
        Slot::Scalar(index) => (value_type(parameter(index).ty()), format!("argument {index}")),
        Slot::Descriptor(index) => {
            let is_strided =
                matches!(parameter(index).ty(), Type::Array(array) if array.strides().is_some());
            let (access, layout) = (
                if parameter(index).is_written() { "may be written" } else { "only read" },
                if is_strided { "strided" } else { "row-major" },
            );
            (
                format!("{} *", value_type(parameter(index).ty())),
                format!("argument {index}, {layout}, {access}"),
            )
        }
        Slot::SparseBuffer(index, ref buffer) => (
            format!("{} *", buffer_type(&encoding(index), buffer, parameter(index).ty().element())),
            format!("argument {index}, {buffer}"),
        ),
        Slot::SparseSpecifier(index) => (
            specifier(&encoding(index)),
            format!(
                "argument {index}, specifier, which the C function takes as one i64 after another"
            ),
        ),
        _ => ("?".into(), format!("{slot:?}")),
    }
}

fn value_type(ty: &Type) -> String {
    match (ty, ty.shape()) {
        (Type::Sparse(sparse), _) => {
            let field = |buffer: &StorageBuffer| {
                format!("{} {buffer}; ", buffer_type(sparse.encoding(), buffer, ty.element()))
            };
            format!(
                "{{ {}{} }}",
                sparse.encoding().buffers().iter().map(field).collect::<String>(),
                specifier(sparse.encoding())
            )
        }
        (Type::Array(_), Some(shape)) => format!("MemRef<{}, {}>", ty.element(), shape.len()),
        (Type::Array(_), None) => format!("UnrankedMemRef<{}>", ty.element()),
        _ => ty.to_string(),
    }
}

fn buffer_type(encoding: &Encoding, buffer: &StorageBuffer, values: ElementType) -> String {
    let element = match buffer {
        StorageBuffer::Positions(_) => encoding.position_width().element(),
        StorageBuffer::Coordinates(_) => encoding.coordinate_width().element(),
        _ => values,
    };
    format!("MemRef<{element}, 1>")
}

fn specifier(encoding: &Encoding) -> String {
    format!(
        "{{ i64 level_sizes[{}], used_lengths[{}]; }}",
        encoding.levels().len(),
        encoding.buffers().len()
    )
}
