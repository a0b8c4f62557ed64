//! Each part of the compiler imports only from itself, and from those above it.

use std::path::Path;

use libtest_mimic::Failed;

use crate::files_under;
use crate::harness::split_list;

const LAYERS: [&[&str]; 13] = [
    &["marks", "request"],
    &["analysis"],
    &["input"],
    &["verify"],
    &["checks"],
    &["lower"],
    &["upstream"],
    &["kernels"],
    &["memory"],
    &["entry"],
    &["backend"],
    &["tooling"],
    &["pipeline"],
];

fn layer(part: &str) -> Option<usize> {
    LAYERS.iter().position(|parts| parts.contains(&part))
}

pub fn test() -> Result<(), Failed> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/compiler/src");
    let (mut faults, mut imports) = (Vec::new(), 0);
    for path in files_under(&root, "rs").iter().filter(|path| **path != root.join("lib.rs")) {
        let file = path.strip_prefix(&root)?.display().to_string();
        let module: Vec<_> =
            file.trim_end_matches(".rs").trim_end_matches("/mod").split('/').collect();
        let own = layer(module[0]).ok_or(format!("`{}` is in no layer", module[0]))?;
        let text = std::fs::read_to_string(path)?;
        let code: String =
            text.lines().map(|line| line.split("//").next().unwrap_or_default()).collect();
        // In an inline module, as many `super`s stop short of the root.
        let relative = names_after(&"super::".repeat(module.len()), &code)
            .filter(|name| layer(name).is_some());
        for name in names_after("crate::", &code).chain(relative) {
            imports += 1;
            if name != module[0] && layer(name).is_none_or(|other| other >= own) {
                faults.push(format!("{file} imports from `{name}`"));
            }
        }
    }
    assert!(imports > 0, "no import was found under {}", root.display());
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n").into()) }
}

/// The name that follows each `prefix`, or the first name of each path in the braces that do.
fn names_after<'a>(prefix: &str, code: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let paths = |rest: &'a str| match rest.strip_prefix('{') {
        Some(group) => split_list(group.split_once("};").map_or(group, |(inside, _)| inside)),
        None => vec![rest],
    };
    let paths: Vec<_> = code.split(prefix).skip(1).flat_map(paths).collect();
    let is_outside_name = |letter: char| !letter.is_alphanumeric() && !"_*".contains(letter);
    paths
        .into_iter()
        .filter_map(move |path| path.split(is_outside_name).next())
        .filter(|name| !name.is_empty())
}
