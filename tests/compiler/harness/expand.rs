//! From a file to its modules: `// -----`, `FOR`, and the names of sparse encodings.

use std::cmp::Reverse;

use mlir_memref::signature::Encoding;

use super::case::directives;
use super::{At, Result, ensure, split_list};

const SEPARATOR: &str = "\n// -----\n";

type Bindings = Vec<(String, String)>;

/// Each module, with words that tell it from the others. Lines keep their numbers.
pub fn modules(file: &str) -> Result<Vec<(String, String)>> {
    let (mut modules, mut lines_before) = (Vec::new(), 0);
    for part in file.split(SEPARATOR) {
        let source = "\n".repeat(lines_before) + part + "\n";
        for bindings in combinations(&source)? {
            let values = bindings.iter().map(|(name, value)| format!(", {name} = {value:.60}"));
            let label =
                format!("the module at line {}{}", lines_before + 1, String::from_iter(values));
            modules.push((label, substitute(&substitute(&source, bindings), encodings())));
        }
        lines_before = source.matches('\n').count() + 1;
    }
    Ok(modules)
}

fn combinations(source: &str) -> Result<Vec<Bindings>> {
    let mut all = vec![Bindings::new()];
    for directive in directives(source)?.iter().filter(|directive| directive.name == "FOR") {
        let choices =
            choices(&directive.text, source).at(format_args!("line {}", directive.line))?;
        all = all
            .iter()
            .flat_map(|before| choices.iter().map(move |choice| [&before[..], choice].concat()))
            .collect();
    }
    Ok(all)
}

/// Reads `A = 1 | 2`, or `A, B = 1, 2 | 3, 4`.
fn choices(text: &str, source: &str) -> Result<Vec<Bindings>> {
    let (names, choices) = text.split_once('=').ok_or("expected `NAME = this | that`")?;
    let names: Vec<_> = split_list(names).iter().map(|name| format!("${name}")).collect();
    for name in &names {
        ensure!(source.contains(name), "nothing uses `{name}`");
    }
    let bind = |choice: &str| {
        let values = if names.len() == 1 { vec![choice.trim()] } else { split_list(choice) };
        ensure!(values.len() == names.len(), "expected {} values in `{choice}`", names.len());
        Ok(names.iter().cloned().zip(values.into_iter().map(String::from)).collect())
    };
    choices.split('|').map(bind).collect()
}

fn substitute(source: &str, mut bindings: Bindings) -> String {
    // One name may start with another.
    bindings.sort_by_key(|(name, _)| Reverse(name.len()));
    bindings.iter().fold(source.into(), |text, (name, value)| text.replace(name, value))
}

fn encodings() -> Bindings {
    let named = [
        ("$csr", Encoding::csr()),
        ("$csc", Encoding::csc()),
        ("$dcsr", Encoding::csf(2)),
        ("$bsr", Encoding::bsr([2, 3])),
        ("$coo", Encoding::coo(2)),
        ("$coo_unordered", Encoding::coo(2).unordered()),
        ("$soa", Encoding::coo_soa(2)),
        ("$soa_unordered", Encoding::coo_soa(2).unordered()),
        ("$all_dense", Encoding::dense(2)),
        ("$sparse_vector", Encoding::csf(1)),
    ];
    named.map(|(name, encoding)| (name.into(), encoding.to_string())).into()
}
