//! Copies operations into a function of their own.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Builder, Op, Ty, Value};

pub(crate) struct Outlined {
    /// A private function at the end of the module, which returns the last operation's results.
    pub function: Op,
    /// What to call it with, after any leading arguments.
    pub captures: Vec<Value>,
    /// The copy of the last operation.
    pub last: Op,
}

/// The function's parameters are `leading`, and then the values that `ops` use. Constants are copied
/// instead, so that later passes still see them.
pub(crate) fn outline(module: Op, name: &str, leading: &[Ty], ops: &[Op]) -> Outlined {
    let original = *ops.last().expect("there is something to outline");
    let mut seen: HashSet<_> = ops.iter().flat_map(|op| op.results()).collect();
    let used = ops.iter().flat_map(|op| op.captures()).filter(|&value| seen.insert(value));
    let (constants, captures): (Vec<_>, Vec<_>) =
        used.partition(|value| value.constant().is_some());

    let inputs: Vec<_> =
        leading.iter().copied().chain(captures.iter().map(|value| value.ty())).collect();
    let (top, mut last) = (Builder::at_end(module.body()).located(original.location()), original);
    let function = top.function(name, &inputs, |b, parameters| {
        let mut mapping: HashMap<_, _> =
            captures.iter().copied().zip(parameters[leading.len()..].iter().copied()).collect();
        for op in constants.into_iter().filter_map(Value::definition).chain(ops.iter().copied()) {
            last = b.copy(op, &mut mapping);
        }
    });
    let results: Vec<_> = last.results().iter().map(|result| result.ty()).collect();
    function.body().terminator().set_operands(&last.results());
    function.set_function_type(&inputs, &results);
    Outlined { function, captures, last }
}
