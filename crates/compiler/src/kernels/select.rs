//! Chooses each operation's kernel, once, before fusion and while tensors are still values.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Location;
use mlir_memref_format::target::Target;
use mlir_memref_ir::{Ir, Op};

use super::{epilogue, matrix_vector, product, sampled, sparse, sweep};
use crate::analysis::aliases::Aliases;
use crate::analysis::globals::has_elements;
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, touches_sparse};
use crate::marks::BLOCKS;
use crate::request::Options;

/// Each offers a plan, or declines. The first plan is taken.
const KERNELS: [fn(&Generic, &Selection) -> Offer; 5] =
    [sampled::plan, sparse::plan, product::plan, sweep::plan, matrix_vector::plan];

const ELEMENTWISE: &str = "it only computes element by element";
const UNNAMED: &str = "an operation";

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
    pub is_exact: bool,
    pub aliases: Aliases,
    /// The names of the constant globals whose elements are in the module.
    pub constants: HashSet<String>,
}

pub(super) fn require(holds: bool, otherwise: &'static str) -> Result<(), Declined> {
    if holds { Ok(()) } else { Err(Declined::Because(otherwise)) }
}

impl<'a> Selection<'a> {
    pub fn new(module: Op, options: &Options, target: &'a Target) -> Self {
        let constants = module
            .body()
            .ops()
            .into_iter()
            .filter(|&op| has_elements(op))
            .map(Op::symbol)
            .collect();
        Self { target, is_exact: options.exact_arithmetic, aliases: Aliases::of(module), constants }
    }
}

pub(crate) fn select(module: Op, options: &Options, target: &Target) {
    let selection = Selection::new(module, options, target);
    sparse::plan_conversions(module);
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
        if matches!(plan, Some(Plan::Product(_) | Plan::Window)) {
            epilogue::take_initial(&generic, selection.is_exact);
        }
        match plan {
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
        "it is a reduction, but no sum of products"
    } else {
        ELEMENTWISE
    }
}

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
