//! What C calls each function. A module's names may be any text, and none of that becomes code.

use std::collections::HashSet;

use mlir_memref_format::manifest::{Manifest, State};
use mlir_memref_format::signature::{Signature, Type};
use mlir_memref_format::table::FIRST_FUNCTION_ENTRY;

use super::STATUSES;

/// What follows the prefix in the names that every library has. Those of structs go on with `array_`
/// or `sparse_array_`.
const RESERVED: [&str; 7] = ["bind", "error", "free", "H", "table", "entries", "manifest"];

pub(super) struct Names<'a> {
    pub prefix: String,
    pub functions: Vec<Function<'a>>,
    /// Each function that C cannot call, with the reason.
    pub left_out: Vec<(&'a str, &'a str)>,
}

pub(super) struct Function<'a> {
    pub name: &'a str,
    pub symbol: String,
    pub signature: &'a Signature,
    pub entry: usize,
}

impl<'a> Names<'a> {
    pub fn new(prefix: &str, manifest: &'a Manifest) -> Self {
        let prefix = match identifier(prefix) {
            prefix if prefix.starts_with(|first: char| first.is_ascii_alphabetic()) => prefix,
            rest => format!("k{rest}"),
        };
        let mut taken: HashSet<_> =
            RESERVED.into_iter().chain(STATUSES).map(String::from).collect();
        let is_free =
            |name: &str| !name.starts_with("array_") && !name.starts_with("sparse_array_");
        // A name that is already fit for C is never given to another function.
        let plain = manifest.functions.iter().map(|(name, _)| name);
        let plain: HashSet<_> = plain
            .filter(|&name| {
                identifier(name) == *name && is_free(name) && taken.insert(name.clone())
            })
            .collect();

        let (mut functions, mut left_out) = (Vec::new(), Vec::new());
        for (entry, (name, signature)) in (FIRST_FUNCTION_ENTRY..).zip(&manifest.functions) {
            let signature = signature.as_ref().map_err(String::as_str);
            match signature.and_then(|signature| callable(signature, manifest)) {
                Err(reason) => left_out.push((name.as_str(), reason)),
                Ok(signature) => {
                    let mut own = identifier(name);
                    if !is_free(&own) {
                        own.insert_str(0, "call_");
                    }
                    while !plain.contains(name) && !taken.insert(own.clone()) {
                        own.push('_');
                    }
                    functions.push(Function {
                        name,
                        symbol: format!("{prefix}_{own}"),
                        signature,
                        entry,
                    });
                }
            }
        }
        Self { prefix, functions, left_out }
    }
}

fn identifier(name: &str) -> String {
    name.chars().map(|letter| if letter.is_ascii_alphanumeric() { letter } else { '_' }).collect()
}

fn callable<'a>(signature: &'a Signature, manifest: &Manifest) -> Result<&'a Signature, &'a str> {
    let mut types = signature.parameters().iter().map(|own| own.ty()).chain(signature.results());
    if manifest.state == State::Memory {
        Err("the module keeps allocations between calls, or starts threads of its own")
    } else if types.clone().any(|ty| ty.element().is_wide_integer()) {
        Err("it has an integer of 128 bits")
    } else if types.any(|ty| matches!(ty, Type::Array(_)) && ty.shape().is_none()) {
        Err("it has an unranked array")
    } else {
        Ok(signature)
    }
}
