//! Writes the Rust module that `include_kernels!` declares.
//!
//! The user's text reaches it only through [`names`], or as a string literal. Every path is absolute,
//! because a function may have any name.

use mlir_memref_format::ElementType;
use mlir_memref_format::error::{Result, bail, list};
use mlir_memref_format::levels::level_symbol;
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::signature::{Parameter, Signature, Type, TypeKind};
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL};

use crate::cargo::Cargo;
use crate::job::Job;
use crate::names::{self, markdown};
use crate::outline::{self, Outline};

/// The longest tuple that a typed function takes or returns.
const MOST_VALUES: usize = 32;
/// ndarray's highest fixed rank.
const HIGHEST_RANK: usize = 6;

pub(crate) fn generate(job: &Job, manifests: &str, cargo: &mut Cargo) -> Result<String> {
    let levels = Manifest::parse_levels(manifests.as_bytes())?;
    let (functions, outlines) = (&levels[0].functions, outline::read(&job.source));
    let mut about = vec![format!(
        "The kernels of {}, compiled for {}.",
        code(job.path.file_name().unwrap_or_default().display()),
        list(levels.iter().map(|level| code(&level.cpu)))
    )];
    let (mut calls, mut typed) = (String::new(), String::new());
    let identifiers = names::distinct(functions.iter().map(|(name, _)| name.as_str()));
    for ((name, signature), identifier) in functions.iter().zip(&identifiers) {
        let outline = outlines.get(name.as_str());
        let binding = signature.as_ref().map_err(String::clone).and_then(|signature| {
            let function = Function { name, identifier, signature, outline };
            function.items().map_err(|error| error.to_string())
        });
        match binding {
            Ok([call, getter]) => {
                calls += &call;
                typed += &getter;
            }
            Err(reason) => {
                let note = format!("@{name} has no binding: {reason}");
                cargo.tell("warning", format_args!("{}: {note}", job.path.display()));
                about.extend([String::new(), markdown(&note)]);
            }
        }
    }
    let arrays = list((0..levels.len()).map(|level| {
        let symbol = |symbol| level_symbol(symbol, Some(&job.fingerprint), level);
        format!("({}, {})", symbol(TABLE_SYMBOL), symbol(ENTRIES_SYMBOL))
    }));
    let (about, module, archive) = (doc("", &about), names::item(job.name), job.archive_name());
    Ok(format!(
        "// Written by mlir-memref-build.

{about}#[allow(dead_code, non_snake_case, unreachable_pub, unused_qualifications)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
pub mod {module} {{
{calls}    /// Each function as a `TypedFunction`, for its signature and its other ways of calling.
    pub mod typed {{
{typed}    }}

    /// Loads the code, with options or without.
    pub mod module {{
        ::mlir_memref::__linked_module!({archive:?}, {manifests:?}, {arrays});
    }}
}}
"
    ))
}

struct Function<'a> {
    name: &'a str,
    identifier: &'a str,
    signature: &'a Signature,
    outline: Option<&'a Outline<'a>>,
}

impl Function<'_> {
    /// The function that calls it, and the one in `typed`.
    fn items(&self) -> Result<[String; 2]> {
        let Self { name, identifier, signature, .. } = self;
        let (parameters, results) = (signature.parameters(), signature.results());
        if parameters.len().max(results.len()) > MOST_VALUES {
            bail!(
                Signature,
                "it has more than {MOST_VALUES} parameters or results, so call it through `module::load`"
            );
        }
        let arguments = self.parameter_names();
        let (markers, types): (Vec<_>, Vec<_>) =
            parameters.iter().map(parameter).collect::<Result<_>>()?;
        let declared = list(arguments.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")));
        let results = tuple(&results.iter().map(result).collect::<Result<Vec<_>>>()?);
        let (about, markers) = (doc("    ", &self.about(&arguments)), tuple(&markers));
        let summary =
            doc("        ", &[format!("{}, loaded if need be.", code(format!("@{name}")))]);
        let arguments = tuple(&arguments);
        Ok([
            format!(
                "{about}    #[inline]
    pub fn {identifier}({declared}) -> ::mlir_memref::Result<{results}> {{
        self::typed::{identifier}()?.call({arguments})
    }}

"
            ),
            format!(
                "{summary}        #[inline]
        pub fn {identifier}() -> ::mlir_memref::Result<&'static ::mlir_memref::TypedFunction<{markers}, {results}>> {{
            static FUNCTION: ::mlir_memref::__bindings::Bound<{markers}, {results}> = ::mlir_memref::__bindings::Bound::new();
            FUNCTION.get({name:?}, super::module::load)
        }}
"
            ),
        ])
    }

    /// In lower case, because `None` or `Ok` would be a pattern.
    fn parameter_names(&self) -> Vec<String> {
        let count = self.signature.parameters().len();
        let written = self.outline.map(|outline| &outline.parameters);
        let written = written.filter(|names| names.len() == count);
        let name = |index: usize| match written {
            Some(names) if !names[index].starts_with(|c: char| c.is_ascii_digit()) => {
                names[index].to_lowercase()
            }
            _ => format!("arg{index}"),
        };
        names::distinct((0..count).map(name).collect::<Vec<_>>().iter().map(String::as_str))
    }

    fn about(&self, arguments: &[String]) -> Vec<String> {
        let comment = self.outline.iter().flat_map(|outline| &outline.comment);
        let mut lines: Vec<_> = comment.map(|line| markdown(line)).collect();
        if !lines.is_empty() {
            lines.push(String::new());
        }
        lines.extend([format!("Calls {}.", code(format!("@{}", self.name))), String::new()]);
        for (name, parameter) in arguments.iter().zip(self.signature.parameters()) {
            let note = if parameter.is_written() { ", which it may write" } else { "" };
            lines.push(format!("- {}: {}{note}", code(name), code(parameter.ty())));
        }
        lines.extend(self.signature.results().iter().map(|ty| format!("- returns {}", code(ty))));
        let errors = "Fails if a size or an encoding is not as above, if a check in the kernel fails, or if the code cannot be loaded.";
        lines.extend(["", "# Errors", "", errors].map(String::from));
        lines
    }
}

/// Its marker, and the type of its argument.
fn parameter(parameter: &Parameter) -> Result<(String, String)> {
    let (ty, element) = (parameter.ty(), element(parameter.ty().element())?);
    Ok(match ty.kind() {
        TypeKind::Scalar(_) => (element.clone(), element),
        TypeKind::Sparse(_) => (
            format!("::mlir_memref::SparseIn<{element}>"),
            format!("&::mlir_memref::Sparse<'_, {element}>"),
        ),
        TypeKind::Array(_) => {
            let (marker, borrow) =
                if parameter.is_written() { ("InOut", "&mut ") } else { ("In", "&") };
            let generics = format!("<{element}, {}>", dimension(ty));
            (
                format!("::mlir_memref::{marker}{generics}"),
                format!("{borrow}::mlir_memref::ndarray::ArrayRef{generics}"),
            )
        }
    })
}

fn result(ty: &Type) -> Result<String> {
    let element = element(ty.element())?;
    Ok(match ty.kind() {
        TypeKind::Scalar(_) => element,
        TypeKind::Sparse(_) => format!("::mlir_memref::Sparse<'static, {element}>"),
        TypeKind::Array(_) => format!("::mlir_memref::Buffer<{element}, {}>", dimension(ty)),
    })
}

/// Signless integers count as signed.
fn element(element: ElementType) -> Result<String> {
    let bits = 8 * element.part_size();
    Ok(match element {
        ElementType::Bool => "bool".into(),
        ElementType::Index => "usize".into(),
        ElementType::F16 | ElementType::Bf16 => format!("::mlir_memref::half::{element}"),
        ElementType::F32 | ElementType::F64 => element.to_string(),
        ElementType::ComplexF32 | ElementType::ComplexF64 => {
            format!("::mlir_memref::num_complex::Complex<f{bits}>")
        }
        _ if element.is_signless() || element.is_signed() => format!("i{bits}"),
        _ if element.is_integer() => format!("u{bits}"),
        _ => bail!(Signature, "Rust has no type for {element}"),
    })
}

fn dimension(ty: &Type) -> String {
    let rank = ty.shape().map(<[_]>::len).filter(|&rank| rank <= HIGHEST_RANK);
    format!("::mlir_memref::ndarray::Ix{}", rank.map_or("Dyn".into(), |rank| rank.to_string()))
}

/// One item stands for itself.
fn tuple(items: &[String]) -> String {
    if let [only] = items { only.clone() } else { format!("({})", list(items)) }
}

fn code(text: impl ToString) -> String {
    format!("<code>{}</code>", markdown(&text.to_string()))
}

fn doc(indent: &str, lines: &[String]) -> String {
    lines.iter().map(|line| format!("{indent}#[doc = {line:?}]\n")).collect()
}
