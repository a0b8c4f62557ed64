//! Moves loop nests into functions of their own.
//!
//! That lets LLVM know which buffers are disjoint, lets threads share a nest, compiles identical
//! nests once, and keeps LLVM's time linear in their number.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Value};

use crate::marks::{DISJOINT, MESSAGE, OUT_OF_LINE, PARALLEL};

/// LLVM may inline the kernels of a module that has only this many, which suits tiny ones.
const MOST_INLINED: usize = 4;
/// The passes assumed for a loop whose length depends on the data.
const GUESSED_PASSES: i64 = 16;

pub(crate) struct Kernels {
    module: Op,
    pub threads: usize,
    /// Each kernel's name, by its text.
    names: HashMap<String, String>,
    calls: usize,
}

/// What is known about a nest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Freedom {
    None,
    /// No memref that it writes overlaps another.
    Disjoint,
    /// That, and it is an `scf.for` with step 1 whose passes write to different elements.
    Parallel,
}

impl Kernels {
    pub fn new(module: Op, threads: usize) -> Self {
        Self { module, threads, names: HashMap::new(), calls: 0 }
    }

    /// Replaces `nest`, which has no results, with a call.
    pub fn outline(&mut self, nest: Op, freedom: Freedom) {
        let (b, is_parallel) =
            (Builder::before(nest), freedom == Freedom::Parallel && self.threads > 1);
        let mut arguments = Vec::new();
        if is_parallel {
            arguments =
                vec![b.index(0), b.sub(nest.operand(1), nest.operand(0)), work(b, nest, nest)];
        }
        let range = arguments.len();
        let (constants, captured): (Vec<_>, Vec<_>) =
            nest.captures().into_iter().partition(|value| value.constant().is_some());
        arguments.extend(&captured);

        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let function = Builder::at_end(self.module.body()).located(b.location).function(
            "kernel",
            &types,
            |b, parameters| {
                let mut mapping: HashMap<_, _> =
                    captured.iter().copied().zip(parameters[range..].iter().copied()).collect();
                for constant in constants.into_iter().filter_map(Value::definition) {
                    b.copy(constant, &mut mapping);
                }
                let bounds = is_parallel
                    .then(|| [0, 1].map(|end| b.add(mapping[&nest.operand(0)], parameters[end])));
                let copy = b.copy(nest, &mut mapping);
                bounds
                    .into_iter()
                    .flatten()
                    .enumerate()
                    .for_each(|(position, bound)| copy.set_operand(position, bound));
            },
        );
        if freedom != Freedom::None {
            function.set_attr(DISJOINT, b.context.unit());
        }
        if nest.attr(OUT_OF_LINE).is_some() {
            function.set_attr(OUT_OF_LINE, b.context.unit());
        }
        let call = b.call(&self.name(function), &arguments);
        if is_parallel {
            call.set_attr(PARALLEL, b.context.unit());
        }
        nest.erase();
    }

    /// Names a new kernel, or erases it in favour of an identical one.
    fn name(&mut self, function: Op) -> String {
        let context = function.context();
        self.calls += 1;
        if self.calls > MOST_INLINED {
            function.set_attr(OUT_OF_LINE, context.unit());
        }
        let name = format!("mlir_memref.kernel.{}", self.calls);
        // The text leaves out locations, which checks report, and large constants.
        let is_told_by_text = function.descendants().iter().all(|op| op.attr(MESSAGE).is_none());
        let text =
            Some(function.print()).filter(|text| is_told_by_text && !text.contains("__elided__"));
        if let Some(known) = text.as_ref().and_then(|text| self.names.get(text)) {
            function.erase();
            return known.clone();
        }
        function.set_attr("sym_name", context.string(&name));
        self.names.extend(text.map(|text| (text, name.clone())));
        name
    }
}

/// Roughly how many scalar operations `op` runs, computed at `b`, before `nest`.
fn work(b: Builder, op: Op, nest: Op) -> Value {
    let (nested, simple): (Vec<_>, Vec<_>) = op
        .blocks()
        .into_iter()
        .flat_map(|block| block.ops())
        .partition(|inner| !inner.regions().is_empty());
    let once = nested
        .into_iter()
        .fold(b.index(simple.len() as i64), |total, inner| b.add(total, work(b, inner, nest)));
    let outside = |value: Value| match value.integer() {
        Some(known) => Some(b.index(known)),
        None => (!value.is_inside(nest) && value.ty().is_index()).then_some(value),
    };
    let passes = match op.name() {
        "scf.for" => outside(op.operand(0))
            .zip(outside(op.operand(1)))
            .map(|(start, end)| b.max(b.sub(end, start), b.index(0))),
        "scf.while" => None,
        _ => return once,
    };
    b.mul(once, passes.unwrap_or_else(|| b.index(GUESSED_PASSES)))
}
