//! Writes the Rust module that `include_kernels!` declares.
//!
//! The user's text reaches it only through [`names`], or as a string literal. Every path is absolute,
//! because a function may have any name.

use mlir_memref_format::error::{Result, bail, list};
use mlir_memref_format::levels::level_symbol;
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::signature::{Parameter, Signature};
use mlir_memref_format::table::{ENTRIES_SYMBOL, TABLE_SYMBOL, is_helper};

use crate::cargo::Cargo;
use crate::job::Job;
use crate::names::{self, markdown};
use crate::outline::{self, Outline};
use crate::types;

/// The longest tuple that a typed function takes or returns.
const MOST_VALUES: usize = 32;

pub(crate) fn generate(job: &Job, manifests: &str, cargo: &mut Cargo) -> Result<String> {
    let levels = Manifest::parse_levels(manifests.as_bytes())?;
    let (functions, outlines) = (&levels[0].functions, outline::read(&job.source));
    let mut about = vec![format!(
        "The kernels of {}, compiled for {}.",
        code(job.path.file_name().unwrap_or_default().display()),
        list(levels.iter().map(|level| code(&level.cpu)))
    )];
    let mut items = [const { String::new() }; 3];
    let identifiers = names::distinct(functions.iter().map(|(name, _)| name.as_str()));
    for ((name, signature), identifier) in functions.iter().zip(&identifiers) {
        let outline = outlines.get(name.as_str());
        let binding = signature.as_ref().map_err(String::clone).and_then(|signature| {
            let function = Function { name, identifier, signature, outline };
            function.items().map_err(|error| error.to_string())
        });
        match binding {
            Ok(own) => items.iter_mut().zip(own).for_each(|(all, own)| *all += &own),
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
    let mut imports = levels.iter().flat_map(|level| &level.imports);
    let uses_helpers = imports.any(|import| is_helper(&import.symbol));
    let [calls, typed, mut donating] = items;
    if !donating.is_empty() {
        donating = format!(
            "    /// Each function that has donors, as a `TypedFunction` to which they are all given up.
    pub mod donating {{
{donating}    }}

"
        );
    }
    let (about, module, archive) = (doc("", &about), names::item(job.name), job.archive_name());
    Ok(format!(
        "// Written by mlir-memref-build.

{about}#[allow(dead_code, non_snake_case, unreachable_pub, unused_qualifications)]
#[allow(clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
pub mod {module} {{
{calls}    /// Each function as a `TypedFunction`, for its signature and its other ways of calling.
    pub mod typed {{
{typed}    }}

{donating}    /// Loads the code, with options or without.
    pub mod module {{
        ::mlir_memref::__linked_module!({archive:?}, {manifests:?}, {uses_helpers}, {arrays});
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
    /// The function that calls it, the one in `typed`, and any in `donating`.
    fn items(&self) -> Result<[String; 3]> {
        let Self { identifier, signature, .. } = self;
        let (parameters, results) = (signature.parameters(), signature.results());
        if parameters.len().max(results.len()) > MOST_VALUES {
            bail!(
                Signature,
                "it has more than {MOST_VALUES} parameters or results, so call it through `module::load`"
            );
        }
        let arguments = self.parameter_names();
        let (markers, types): (Vec<_>, Vec<_>) =
            parameters.iter().map(types::parameter).collect::<Result<_>>()?;
        let results: Vec<_> = results.iter().map(types::result).collect::<Result<_>>()?;
        let declared = list(arguments.iter().zip(types).map(|(name, ty)| format!("{name}: {ty}")));
        let about = doc("    ", &self.about(&arguments));
        let (passed, returned) = (tuple(&arguments), tuple(&results));
        let call = format!(
            "{about}    #[inline]
    pub fn {identifier}({declared}) -> ::mlir_memref::Result<{returned}> {{
        self::typed::{identifier}()?.call({passed})
    }}

"
        );
        Ok([call, self.getter(&markers, &results), self.donating(markers, results)?])
    }

    fn getter(&self, markers: &[String], results: &[String]) -> String {
        let Self { name, identifier, .. } = self;
        let about = doc("        ", &[format!("{}, loaded if need be.", code(format!("@{name}")))]);
        let generics = format!("<{}, {}>", tuple(markers), tuple(results));
        format!(
            "{about}        #[inline]
        pub fn {identifier}() -> ::mlir_memref::Result<&'static ::mlir_memref::TypedFunction{generics}> {{
            static FUNCTION: ::mlir_memref::__bindings::Bound{generics} = ::mlir_memref::__bindings::Bound::new();
            FUNCTION.get({name:?}, super::module::load)
        }}
"
        )
    }

    /// It leaves out the results that its donors receive.
    fn donating(&self, mut markers: Vec<String>, mut results: Vec<String>) -> Result<String> {
        let parameters = self.signature.parameters();
        if !parameters.iter().any(Parameter::is_donor) {
            return Ok(String::new());
        }
        for (marker, donor) in markers.iter_mut().zip(parameters).filter(|(_, own)| own.is_donor())
        {
            *marker = types::donated(donor.ty())?;
            donor.donated_to().into_iter().for_each(|received| results[received].clear());
        }
        results.retain(|result| !result.is_empty());
        Ok(self.getter(&markers, &results))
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
            let note = match (parameter.is_written(), parameter.is_donor()) {
                (true, _) => ", which it may write",
                (_, true) => ", which is copied, unless it is given up through `donating`",
                _ => "",
            };
            lines.push(format!("- {}: {}{note}", code(name), code(parameter.ty())));
        }
        lines.extend(self.signature.results().iter().map(|ty| format!("- returns {}", code(ty))));
        let errors = "Fails if a size or an encoding is not as above, if a check in the kernel fails, or if the code cannot be loaded.";
        lines.extend(["", "# Errors", "", errors].map(String::from));
        lines
    }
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
