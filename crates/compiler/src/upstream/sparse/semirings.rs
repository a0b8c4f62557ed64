//! Mends or refuses the uses of `unary`, `binary`, `reduce` and `select` that the sparsifier gets wrong.

use mlir_memref_format::error::Result;
use mlir_memref_format::signature::Part;
use mlir_memref_ir::{Builder, Ir, Op};

use super::hazards::has_level;
use super::sparse_type;
use crate::analysis::structured::{Generic, Operand};

pub(super) fn settle(ir: &Ir, generic: &Generic) -> Result<()> {
    for op in generic.body() {
        match op.name() {
            "sparse_tensor.unary" | "sparse_tensor.binary" => fill_first_case(op),
            "sparse_tensor.reduce"
                if generic.inputs.iter().any(|input| restarts(generic, input)) =>
            {
                return Err(ir.error_at(
                    op,
                    "MLIR's sparsifier would restart this reduction midway, because a level that \
                     it keeps lies between two that it reduces: `sparse_tensor.convert` the operand \
                     to a format without blocks whose reduced levels come last",
                ));
            }
            "sparse_tensor.select" if !is_stored(generic, op) => {
                return Err(ir.error_at(
                    op,
                    "MLIR's sparsifier can only yield a `sparse_tensor.select` straight into a \
                     sparse output",
                ));
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_stored(generic: &Generic, op: Op) -> bool {
    generic.outputs.iter().all(|output| output.value.ty().is_sparse())
        && op.result().uses().iter().all(|(user, _)| user.is("linalg.yield"))
}

/// Arithmetic on the result of an empty `present` or `overlap` case crashes. To it, that is a zero.
fn fill_first_case(op: Op) {
    let is_arithmetic =
        |(user, _): &(Op, usize)| !matches!(user.dialect(), "linalg" | "sparse_tensor");
    if op.regions()[0].blocks().is_empty() && op.result().uses().iter().any(is_arithmetic) {
        let Some(zero) = Builder::before(op).zero(op.result().ty()) else { return };
        let types: Vec<_> = op.operands().iter().map(|operand| operand.ty()).collect();
        Builder::before(op).add_block(op, 0, &types).0.op("sparse_tensor.yield", &[zero]).build();
    }
}

/// Whether the levels of `input` go from reduced to kept, and a reduction may come after that too.
fn restarts(generic: &Generic, input: &Operand) -> bool {
    let Some(ty) = sparse_type(input.value.ty()) else { return false };
    let reduced: Vec<_> = generic.loops().filter(|&number| generic.reductions[number]).collect();
    let is_reduced =
        |axis: usize| reduced.iter().any(|&number| input.map.results[axis].uses(number));
    let mut from_first_reduced =
        ty.encoding().levels().iter().skip_while(|level| !is_reduced(level.axis()));
    let is_split = |&number: &usize| has_level(input, number, |level| level.part() != Part::Whole);
    from_first_reduced.any(|level| !is_reduced(level.axis()))
        && (reduced.len() > 1 || reduced.iter().any(is_split))
}
