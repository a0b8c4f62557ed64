//! Makes one module of nested ones, as a linker would.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::{Error, Result};
use mlir_memref_ir::{Builder, Ir, Op};

use super::names::redirect;

const MODULE: &str = "builtin.module";

pub(crate) fn flatten(ir: &Ir) -> Result<()> {
    let top = ir.module();
    let mut modules = vec![top];
    let mut members = Vec::new();
    let mut pending: Vec<_> = top.body().ops().into_iter().rev().collect();
    while let Some(op) = pending.pop() {
        if op.is(MODULE) {
            modules.push(op);
            pending.extend(op.body().ops().into_iter().rev());
        } else if !is_schedule(op) {
            members.push(op);
        }
    }
    if members.iter().all(|member| member.parent() == Some(top))
        && modules[1..].iter().all(|&module| holds_schedule(module))
    {
        return Ok(());
    }

    let symbols: Vec<_> = members.iter().copied().filter(|op| op.has("sym_name")).collect();
    let repeated = link(ir, &symbols)?;
    rename(&modules, &members, &symbols);
    let b = Builder::at_end(top.body());
    members.into_iter().for_each(|member| b.move_here(member));
    repeated.into_iter().for_each(Op::erase);
    for &module in modules[1..].iter().rev() {
        if holds_schedule(module) { b.move_here(module) } else { module.erase() }
    }
    Ok(())
}

/// A schedule stays in its own module, where a custom pipeline may look for it.
fn is_schedule(op: Op) -> bool {
    op.dialect() == "transform"
        && op.parent().is_some_and(|module| module.has("transform.with_named_sequence"))
}

fn holds_schedule(module: Op) -> bool {
    module.body().ops().into_iter().any(is_schedule)
}

fn is_declaration(symbol: Op) -> bool {
    match symbol.name() {
        "func.func" | "llvm.func" => symbol.is_declaration(),
        "memref.global" => !symbol.has("initial_value"),
        _ => false,
    }
}

/// Whether only its own module knows it by its name.
fn is_local(symbol: Op) -> bool {
    let has_linkage = |kind| {
        symbol.dialect() == "llvm"
            && symbol.attr("linkage")
                == Some(symbol.context().attr(&format!("#llvm.linkage<{kind}>")))
    };
    !is_declaration(symbol)
        && (!symbol.is_public() || has_linkage("internal") || has_linkage("private"))
}

/// Returns the declarations for which another symbol of the same name stands.
fn link(ir: &Ir, symbols: &[Op]) -> Result<Vec<Op>> {
    let (mut kept, mut repeated) = (HashMap::new(), Vec::new());
    for &symbol in symbols.iter().filter(|&&symbol| !is_local(symbol)) {
        let first = *kept.entry(symbol.symbol()).or_insert(symbol);
        let ty = |op: Op| op.attr("function_type").or(op.attr("type"));
        if first == symbol {
            continue;
        } else if !is_declaration(first) && !is_declaration(symbol) {
            return Err(clash(ir, first, symbol, "is public in two modules"));
        } else if ty(first) != ty(symbol) {
            return Err(clash(ir, first, symbol, "has different types in two modules"));
        } else if is_declaration(symbol) {
            repeated.push(symbol);
        } else {
            repeated.extend(kept.insert(symbol.symbol(), symbol));
        }
    }
    Ok(repeated)
}

fn clash(ir: &Ir, first: Op, second: Op, fault: &str) -> Error {
    let place =
        ir.source_location(first).map_or("an unknown place".into(), |place| place.to_string());
    ir.error_at(second, format_args!("@{} {fault}: here and at {place}", second.symbol()))
}

/// Gives each local symbol a name of its own, and makes every reference a plain name.
fn rename(modules: &[Op], members: &[Op], symbols: &[Op]) {
    let tables: HashMap<_, _> = (modules[1..].iter().chain(symbols))
        .map(|&symbol| ((symbol.parent(), symbol.symbol()), symbol))
        .collect();
    let spelled: HashSet<_> = symbols.iter().map(|symbol| symbol.symbol()).collect();
    let mut taken: HashSet<_> =
        symbols.iter().filter(|&&symbol| !is_local(symbol)).map(|symbol| symbol.symbol()).collect();
    let mut numbers = 0..;
    for &symbol in symbols.iter().filter(|&&symbol| is_local(symbol)) {
        let name = symbol.symbol();
        if !taken.insert(name.clone()) {
            let mut names = numbers.by_ref().map(|number: u64| format!("{name}.{number}"));
            let fresh = names.find(|name| !spelled.contains(name)).unwrap_or_default();
            symbol.set_attr("sym_name", symbol.context().string(&fresh));
        }
    }
    for &member in members {
        let find = |table: Op, path: &[String]| {
            path.iter()
                .try_fold(table, |table, name| tables.get(&(Some(table), name.clone())).copied())
        };
        // Some operations also look in the modules around their own.
        let target =
            |path: &[String]| member.ancestors().skip(1).find_map(|table| find(table, path));
        redirect(member.with_descendants(), &|path| target(path).map(Op::symbol));
    }
}
