//! Names each generated function after the part of the source that it serves.

use std::collections::{HashMap, HashSet, VecDeque};

use mlir_memref_ir::{Ir, Op};

use super::Names;
use crate::marks::{ENTRY, PREFIX};

/// The attributes through which an operation names a function.
const REFERENCES: [&str; 2] = ["callee", "global_name"];

/// An entry becomes `main.entry`, a nest `main.matmul.line12`, and any other `main.gemm.0.pack`.
/// What several places share is named after the first, and gets its location if it has none.
pub(crate) fn name_after_source(ir: &Ir, names: &Names) {
    let module = ir.module();
    let functions = module.find(&["llvm.func"]);
    let (generated, written): (Vec<_>, Vec<_>) = functions
        .into_iter()
        .filter(|function| !function.is_declaration())
        .partition(|function| function.symbol().starts_with(PREFIX));
    let mut unnamed: HashMap<_, _> = generated.iter().map(|&own| (own.symbol(), own)).collect();
    let mut taken: HashSet<_> = module.body().ops().into_iter().map(Op::symbol).collect();
    let mut renamed = HashMap::new();
    let nowhere = ir.source_location(module);
    let mut rename = |function: Op, wanted: String, user: Op| {
        // LLVM keeps such names for itself.
        let wanted = if wanted.starts_with("llvm.") { format!("_{wanted}") } else { wanted };
        let numbered = (2..).map(|number| format!("{wanted}.{number}"));
        let mut choices = [wanted.clone()].into_iter().chain(numbered);
        let name =
            choices.find(|name| taken.insert(name.clone())).expect("there is no last choice");
        let place = ir.source_location(function);
        if place.is_none() || place == nowhere {
            function.set_location(user.location());
        }
        renamed.insert(function.symbol(), function.context().symbol(&name));
        function.set_attr("sym_name", function.context().string(&name));
    };

    let by_name: HashMap<_, _> = written.iter().map(|&own| (own.symbol(), own)).collect();
    for entry in generated.into_iter().filter(|own| own.symbol().starts_with(ENTRY)) {
        if let Some(&callee) = references(entry).find_map(|(_, _, name)| by_name.get(&name)) {
            rename(entry, format!("{}.entry", callee.symbol()), callee);
        }
    }
    let mut pending: VecDeque<_> = written.into_iter().map(|own| (own, own.symbol())).collect();
    while let Some((function, owner)) = pending.pop_front() {
        for (user, _, name) in references(function) {
            let Some(callee) = unnamed.remove(&name) else { continue };
            let role = &name[PREFIX.len()..];
            let place = ir.source_location(user).filter(|place| Some(place) != nowhere.as_ref());
            let wanted = match role.strip_prefix("nest.").zip(place.or(ir.source_location(callee)))
            {
                Some((number, place)) => {
                    let operation = names.get(&place).and_then(|name| name.rsplit_once('.'));
                    let operation = operation.map_or("loop", |(_, name)| name);
                    let suffix = number.trim_start_matches(|digit: char| digit.is_ascii_digit());
                    format!("{owner}.{operation}.line{}{suffix}", place.line())
                }
                None => format!("{owner}.{role}"),
            };
            let has_place = ir.source_location(user).is_some_and(|own| Some(own) != nowhere);
            rename(callee, wanted, if has_place { user } else { function });
            pending.push_back((callee, owner.clone()));
        }
    }
    for (user, attribute, name) in references(module) {
        renamed.get(&name).into_iter().for_each(|&new| user.set_attr(attribute, new));
    }
}

fn references(parent: Op) -> impl Iterator<Item = (Op, &'static str, String)> {
    parent.find(&["llvm.call", "llvm.mlir.addressof"]).into_iter().map(|user| {
        let attribute = REFERENCES[usize::from(!user.is("llvm.call"))];
        (user, attribute, user.text(attribute))
    })
}
