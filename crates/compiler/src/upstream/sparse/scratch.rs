//! To reduce into a sparse tensor, the sparsifier allocates scratch rows beside it, but frees them
//! after the outermost loop or branch, where they may not exist. A function's edge stops that.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Value};

use crate::analysis::structured::{Generic, is_fresh};

/// Moves such a reduction, with its empty output, into a function of its own.
pub(super) fn outline_reduction(module: Op, generic: &Generic, number: usize) {
    let (op, [output]) = (generic.op, &generic.outputs[..]) else { return };
    let is_nested = op.parent().is_some_and(|parent| parent.dialect() == "scf");
    let Some(empty) = output.value.definition().filter(|_| is_fresh(output.value)) else { return };
    if !(is_nested && output.value.ty().is_sparse() && generic.reductions.contains(&true)) {
        return;
    }

    let mut used = op.captures();
    used.retain(|&value| value != output.value && !empty.operands().contains(&value));
    used.extend(empty.captures());
    // The sparsifier has to see constants, to know which operations keep zeros zero.
    let (constants, arguments): (Vec<_>, Vec<_>) =
        used.into_iter().partition(|value| value.constant().is_some());
    let (name, results) = (format!("mlir_memref.reduction.{number}"), [output.value.ty()]);
    let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    let top = Builder::at_end(module.body()).located(op.location());
    let mut result = Vec::new();
    let function = top.function(&name, &types, |b, parameters| {
        let mut mapping: HashMap<_, _> =
            arguments.iter().copied().zip(parameters.iter().copied()).collect();
        for original in constants.into_iter().filter_map(Value::definition).chain([empty, op]) {
            result = b.copy(original, &mut mapping).results();
        }
    });
    function.body().terminator().set_operands(&result);
    function.set_attr("function_type", top.context.function_type(&types, &results).to_attr());
    let call = Builder::before(op).op("func.call", &arguments);
    op.replace_with(&[call.attr("callee", top.context.symbol(&name)).value(results[0])]);
}
