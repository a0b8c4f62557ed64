//! Refuses the modules that are known to crash or stall MLIR or LLVM.

use std::collections::{HashMap, HashSet};

use mlir_memref_format::error::Result;
use mlir_memref_format::signature::MAX_RANK;
use mlir_memref_ir::{Ir, Op, Ty};

use crate::analysis::types::{MAX_GLOBAL_BYTES, global_bytes};

pub(crate) const MAX_NESTING: usize = 1000;
const MAX_VECTOR_LANES: i64 = 1 << 16;

pub(crate) fn check_source(ir: &Ir, may_drop: bool) -> Result<()> {
    let (mut depths, mut seen) = (HashMap::<Op, usize>::new(), HashSet::new());
    // The interface refuses these by name, and they are dropped unless the module calls them.
    let is_uncallable = |op: &Op| {
        let (inputs, results) = op.function_type();
        let is_scalable = |ty: &Ty| ty.is_scalable() || ty.element().is_scalable();
        op.is("func.func") && op.is_public() && inputs.iter().chain(&results).any(is_scalable)
    };
    let tops = ir.module().body().ops().into_iter().filter(|op| !may_drop || !is_uncallable(op));
    for op in tops.flat_map(Op::with_descendants) {
        let depth = op.parent().and_then(|parent| depths.get(&parent)).map_or(1, |depth| depth + 1);
        if depth > MAX_NESTING {
            return Err(ir.error_at(
                op,
                format_args!("operations are nested deeper than the limit of {MAX_NESTING}"),
            ));
        }
        depths.insert(op, depth);
        if op.name().is_empty() {
            return Err(ir.error_at(
                op,
                format_args!("`{}` is of a dialect that upstream MLIR lacks", op.spelled_name()),
            ));
        }
        // Names are compared as text, in which all such bytes look alike.
        if op.symbol().contains(char::REPLACEMENT_CHARACTER) {
            return Err(ir.error_at(op, format_args!("the name @{} is not UTF-8", op.symbol())));
        }
        if op.is("vector.vscale") || op.is("llvm.intr.vscale") {
            return Err(ir.error_at(
                op,
                format_args!("`{}` is for scalable vectors, which are not supported", op.name()),
            ));
        }
        if op.is("vector.type_cast") && !is_laid_out_alike(op.operand(0).ty(), op.result().ty()) {
            let (from, to) = (op.operand(0).ty(), op.result().ty().element());
            return Err(ir.error_at(op, format_args!("`vector.type_cast`: {to} is padded or packed, so it does not lie in memory as {from} does: use `vector.transfer_read` or `transfer_write`")));
        }
        if let Some(fault) = op
            .defined_values()
            .map(|value| value.ty())
            .filter(|&ty| seen.insert(ty))
            .find_map(type_fault)
        {
            return Err(ir.error_at(op, fault));
        }
    }
    Ok(())
}

/// LLVM pads each row of a vector to a power of two, and packs odd elements into bits.
fn is_laid_out_alike(from: Ty, to: Ty) -> bool {
    if from.element().is_vector() || !to.element().is_vector() {
        return from.element().is_vector() == to.element().is_vector();
    }
    let (vector, element) = (to.element(), from.element());
    let bits = element.bits().unwrap_or(64);
    let is_one_row =
        from.element_count() == Some(vector.shape().last().copied().flatten().unwrap_or(1));
    let is_unpadded =
        vector.shape().last().copied().flatten().is_none_or(|row| row.count_ones() == 1);
    bits >= 8 && bits.is_power_of_two() && (is_one_row || is_unpadded)
}

fn type_fault(ty: Ty) -> Option<String> {
    let bytes = ty
        .shape()
        .into_iter()
        .flatten()
        .try_fold(ty.element().size().unwrap_or(1), |bytes, size| bytes.checked_mul(size.max(1)));
    if ty.rank() > MAX_RANK {
        Some(format!("the rank {} is above the limit of {MAX_RANK}", ty.rank()))
    } else if bytes.is_none() && !ty.is_sparse() {
        Some(format!("the size of {ty} overflows"))
    } else if ty.is_scalable() || ty.element().is_scalable() {
        Some(format!("scalable vectors such as {ty} are not supported"))
    } else if ty.is_vector() && ty.element_count() > Some(MAX_VECTOR_LANES) {
        Some(format!("{ty} has more than the limit of {MAX_VECTOR_LANES} lanes"))
    } else {
        None
    }
}

pub(crate) fn check_globals(ir: &Ir) -> Result<()> {
    let mut total = 0i64;
    for global in ir.module().body().ops().into_iter().filter(|op| op.is("memref.global")) {
        total = total.saturating_add(global_bytes(global));
        if total > MAX_GLOBAL_BYTES {
            return Err(ir.error_at(
                global,
                format_args!(
                    "constants and globals exceed the limit of {} MiB: leave their values out and bind them at load, or pass them as arguments",
                    MAX_GLOBAL_BYTES >> 20
                ),
            ));
        }
    }
    Ok(())
}

/// TOSA's lowerings need every rank.
pub(crate) fn check_tosa_ranks(ir: &Ir) -> Result<()> {
    let is_unranked = |op: &Op| {
        op.dialect() == "tosa" && op.operands().iter().any(|operand| operand.ty().is_unranked())
    };
    match ir.module().descendants().into_iter().find(is_unranked) {
        Some(op) => Err(ir.error_at(
            op,
            format_args!("`{}` has an operand whose rank cannot be inferred", op.name()),
        )),
        None => Ok(()),
    }
}
