//! Has a softmax multiply by the reciprocal of its sum, which LLVM then computes once for each row.

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::structured::{Generic, touches_sparse};

/// Sums below the first are scaled by the second, since their reciprocals could overflow.
const TINY: f64 = 1e-30;
const SCALE: f64 = (1u64 << 60) as f64;
/// `olt`, as `arith.cmpf` numbers it.
const LESS: i64 = 4;

pub(crate) fn multiply_by_reciprocals(module: Op) {
    for generic in module.walk().filter_map(Generic::of).filter(|own| !touches_sparse(own.op)) {
        for division in generic.body().into_iter().filter(|op| op.is("arith.divf")) {
            if divides_row_by_exponentials(&generic, division).is_some() {
                let (b, sum) = (Builder::before(division), division.operand(1));
                let number = |value| b.float(value, sum.ty());
                let is_tiny = b
                    .op("arith.cmpf", &[sum, number(TINY)])
                    .attr("predicate", b.context.integer(64).integer_attr(LESS))
                    .value(b.context.integer(1));
                let scale = b.select(is_tiny, number(SCALE), number(1.0));
                let [x, sum] =
                    [division.operand(0), sum].map(|own| b.apply("arith.mulf", &[own, scale]));
                let reciprocal = b.apply("arith.divf", &[number(1.0), sum]);
                division.replace_with(&[b.apply("arith.mulf", &[x, reciprocal])]);
            }
        }
    }
}

fn divides_row_by_exponentials(generic: &Generic, division: Op) -> Option<()> {
    let ty = division.result().ty();
    let last = generic.outputs.first()?.map.results.last()?.as_input()?;
    let sums = generic.inputs.iter().find(|input| input.element == division.operand(1))?;
    (ty == ty.context().ty("f32") && !sums.map.uses(last)).then_some(())?;
    let reduction = producer(sums.value)?;
    let term = reduction.summand()?.1;
    let term = match reduction.inputs.iter().find(|input| input.element == term) {
        Some(input) => producer(input.value)?.yielded()[0],
        None => term,
    };
    term.defined_by("math.exp").map(drop)
}

fn producer(mut tensor: Value) -> Option<Generic> {
    let is_reshape = |op: &Op| matches!(op.name(), "tensor.collapse_shape" | "tensor.expand_shape");
    while let Some(reshape) = tensor.definition().filter(is_reshape) {
        tensor = reshape.operand(0);
    }
    Generic::of(tensor.definition()?).filter(|own| own.outputs.len() == 1)
}
