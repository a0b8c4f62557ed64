//! Lists the plans for people, by the places and names that the source has.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Location;
use mlir_memref_ir::{Ir, Op};

use super::select::ELEMENTWISE;
use crate::analysis::plan::Plan;
use crate::marks::BLOCKS;

const UNNAMED: &str = "an operation";

/// What the module calls the operation that makes or writes an array at each place.
pub(crate) fn source_names(ir: &Ir) -> HashMap<Location, &'static str> {
    let is_on_arrays = |op: &Op| {
        op.results().iter().any(|result| result.ty().is_shaped())
            || (op.dialect() == "linalg" && !op.regions().is_empty())
    };
    let mut names = HashMap::new();
    for op in ir.module().descendants().into_iter().filter(is_on_arrays) {
        let Some(place) = ir.source_location(op) else { continue };
        // Front ends give one place to all that they make of one of their own operations.
        let name = names.entry(place).or_insert(op.name());
        if *name != op.name() {
            *name = UNNAMED;
        }
    }
    names
}

/// One line for each operation that is left after fusion. Where one of the module's has become
/// several, the fills and copies round its main part are left out.
pub(crate) fn describe(ir: &Ir, names: &HashMap<Location, &'static str>) -> Vec<String> {
    let text = |op: Op| {
        let is_blocked = op.block().parent().has(BLOCKS);
        Some(
            Plan::of(op)?.to_string() + if is_blocked { "; a block of rows at a time" } else { "" },
        )
    };
    let plans: Vec<_> = ir
        .module()
        .walk()
        .filter_map(|op| text(op).map(|text| (ir.source_location(op), text)))
        .collect();
    let is_main = |plan: &String| !plan.contains(ELEMENTWISE);
    let with_main: HashSet<_> = plans
        .iter()
        .filter(|(_, plan)| is_main(plan))
        .filter_map(|(place, _)| place.as_ref())
        .collect();
    let line = |(place, plan): &(Option<Location>, String)| match place {
        Some(place) if with_main.contains(place) && !is_main(plan) => None,
        Some(place) => Some(format!("{place}: {}: {plan}", names.get(place).unwrap_or(&UNNAMED))),
        None => Some(format!("{UNNAMED}: {plan}")),
    };
    let mut lines: Vec<_> = plans.iter().filter_map(line).collect();
    lines.dedup();
    lines
}
