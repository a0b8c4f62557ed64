//! Chooses each operation's kernel, once, before fusion and while tensors are still values.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Result;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, Loc, Op, Value};

use super::{merge, product, sampled};
use crate::analysis::aliases::Aliases;
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, touches_sparse};

/// Each offers a plan, or declines. The first plan is taken.
const KERNELS: [fn(&Generic, &Selection) -> Offer; 3] = [sampled::plan, merge::plan, product::plan];

pub(super) type Offer = Result<Plan, Declined>;

pub(super) enum Declined {
    /// The operation is not what this kernel is for.
    OtherKind,
    /// It is, but this stands in the way.
    Because(&'static str),
}

/// What a kernel may go by, besides the operation.
pub(super) struct Selection<'a> {
    pub target: &'a Target,
    pub aliases: Aliases,
    /// The names of the constant globals.
    pub constants: HashSet<String>,
}

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), Declined> {
    if holds { Ok(()) } else { Err(Declined::Because(otherwise)) }
}

pub(crate) fn select(module: Op, target: &Target) {
    let constants =
        module.body().ops().into_iter().filter(|op| op.has("constant")).map(Op::symbol).collect();
    let selection = Selection { target, aliases: Aliases::of(module), constants };
    for generic in module.walk().filter_map(Generic::of) {
        let mut reasons = Vec::new();
        let plan = KERNELS.iter().find_map(|plan| match plan(&generic, &selection) {
            Ok(plan) => Some(plan),
            Err(Declined::OtherKind) => None,
            Err(Declined::Because(reason)) => {
                reasons.push(reason);
                None
            }
        });
        match plan {
            Some(Plan::Product(plan)) => Plan::Product(product::take_initial(&generic, plan)),
            Some(plan) => plan,
            None => {
                Plan::Loops(reasons.first().copied().unwrap_or_else(|| kind_of(&generic)).into())
            }
        }
        .attach(generic.op);
    }
}

fn kind_of(generic: &Generic) -> &'static str {
    if touches_sparse(generic.op) {
        "no kernel is for this sparse operation, which MLIR's sparsifier lowers"
    } else if generic.reductions.contains(&true) {
        "its body is not `output += a * b`"
    } else {
        "it has no reduction"
    }
}

/// What the module calls the operation at each location: the outermost one that makes or writes an array.
pub(crate) fn source_names(module: Op) -> HashMap<Loc, &'static str> {
    let is_array = |value: &Value| value.ty().is_tensor() || value.ty().is_memref();
    let ops = module
        .descendants()
        .into_iter()
        .rev()
        .filter(|op| op.dialect() == "linalg" || op.results().iter().any(is_array));
    let mut names = HashMap::new();
    for op in ops.filter(|op| !op.is("linalg.yield") && !op.is("linalg.index")) {
        // Front ends give one location to all that they make of one of their own operations.
        names
            .entry(op.location())
            .and_modify(|name| {
                if *name != op.name() {
                    *name = "operation"
                }
            })
            .or_insert(op.name());
    }
    names
}

/// One line for each operation that is left after fusion.
pub(crate) fn describe(ir: &Ir, names: &HashMap<Loc, &'static str>) -> Vec<String> {
    let line = |op: Op| {
        let plan = Plan::of(op)?;
        let place =
            ir.source_location(op).map_or("unknown place".into(), |place| place.to_string());
        Some(format!("{place}: {}: {plan}", names.get(&op.location()).unwrap_or(&"operation")))
    };
    ir.module().walk().filter_map(line).collect()
}
