//! Decides whether a module keeps the contract of loading by construction.
//!
//! Everything is refused that is not on a list here. Adding to one is a claim that no argument can
//! make the operation touch memory that is not its own: it must have its check in `checks`, and its
//! row in the table of effects. docs/contract.md gives the rules to users.

mod attributes;
mod memory;
mod operations;
pub(crate) mod poison;
mod stack;
mod symbols;
mod types;

use mlir_memref_format::error::{Error, Result, error};
use mlir_memref_format::options::Pipeline;
use mlir_memref_ir::{Ir, Op};

use crate::analysis::interface::Interface;
use crate::marks::UNRANKED_CAST;
use crate::request::Options;
use memory::Memory;
use stack::Stack;
use types::Types;

/// The error says why an operation is in the way.
type Verdict = Result<(), String>;

fn require(holds: bool, fault: &str) -> Verdict {
    if holds { Ok(()) } else { Err(fault.into()) }
}

/// What the rest of the compile must know of a verified module.
#[derive(Clone, Copy, Default)]
pub(crate) struct Verified {
    /// Whether a view may have a negative stride.
    pub may_step_back: bool,
}

/// Judges the source, before any pass has added to it.
pub(crate) fn verify(ir: &Ir, interface: &Interface, options: &Options) -> Result<Verified> {
    check_options(options).map_err(refusal)?;
    let module = ir.module();
    let ops = [vec![module], module.descendants()].concat();
    let (mut types, memory, mut stack) = (Types::default(), Memory::of(module), Stack::of(module));
    for &op in &ops {
        let mut judge = || {
            operations::check(op)?;
            attributes::check(op)?;
            types.check(op)?;
            symbols::check(op, interface)?;
            memory.check(op)?;
            stack.check(op)
        };
        judge().map_err(|fault| {
            refusal(format!("{} {fault}", title(op))).at(ir.source_location(op))
        })?;
    }
    ops.iter().copied().for_each(attributes::drop_stray);
    let has_backward_slice = ops.iter().copied().any(operations::may_step_back);
    Ok(Verified { may_step_back: has_backward_slice || types.may_step_back() })
}

fn check_options(options: &Options) -> Verdict {
    require(options.checks, "it was compiled with checks off")?;
    require(
        matches!(options.pipeline, Pipeline::Fast | Pipeline::Plain),
        "a custom pipeline may do anything to it",
    )?;
    require(options.schedule.is_none(), "a schedule may do anything to it")
}

fn refusal(reason: String) -> Error {
    error!(Unverified, "the module is not verified: {reason}")
}

fn title(op: Op) -> String {
    match op.symbol() {
        _ if op.has(UNRANKED_CAST) => format!("`{}` of an unranked tensor", op.text(UNRANKED_CAST)),
        symbol if symbol.is_empty() => format!("`{}`", op.name()),
        symbol => format!("`{}` @{symbol}", op.name()),
    }
}
