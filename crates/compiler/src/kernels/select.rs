//! Chooses each operation's kernel, once, before fusion and while tensors are still values.

use std::collections::HashSet;

use mlir_memref_format::target::Target;
use mlir_memref_ir::Op;

use super::loops::is_reorderable;
use super::{epilogue, matrix_vector, product, sampled, sparse, sweep};
use crate::analysis::aliases::Aliases;
use crate::analysis::globals::has_elements;
use crate::analysis::plan::Plan;
use crate::analysis::structured::{Generic, touches_sparse};
use crate::request::Options;

/// Each offers a plan, or declines. The first plan is taken.
const KERNELS: [fn(&Generic, &Selection) -> Offer; 5] =
    [sampled::plan, sparse::plan, product::plan, sweep::plan, matrix_vector::plan];

pub(super) const ELEMENTWISE: &str = "it only computes element by element";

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

    pub fn require_reorderable(&self, generic: &Generic) -> Result<(), Declined> {
        require(is_reorderable(generic, &self.aliases), "its output may overlap itself or an input")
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
        let reason = || reasons.first().copied().unwrap_or_else(|| kind_of(&generic));
        plan.unwrap_or_else(|| Plan::Loops(reason().into())).attach(generic.op);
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
