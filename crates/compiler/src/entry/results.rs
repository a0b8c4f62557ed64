//! Has a function with many results write them to its frame itself.
//!
//! Returning them would hold them all in registers at once, for which LLVM needs quadratic time.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Value};

use super::frames::{self, Cursor};

const MOST_RETURNED_WORDS: usize = 64;

/// Returns whether the function now takes the frame as its last argument, and returns nothing.
pub(super) fn write_in_place(module: Op, function: Op) -> bool {
    let (mut inputs, results) = function.function_type();
    let Some(fields) = results.first().and_then(|packed| packed.fields()) else { return false };
    let is_named = || {
        let (name, ops) = (function.symbol(), module.descendants());
        ops.iter().any(|op| op.callee() == name || op.text("global_name") == name)
    };
    if frames::length(&fields) <= MOST_RETURNED_WORDS || function.is_declaration() || is_named() {
        return false;
    }

    let context = function.context();
    let frame = function.body().append_argument(context.pointer());
    let exits = function.blocks().into_iter().map(|block| block.terminator());
    for exit in exits.filter(|op| op.is("llvm.return")) {
        let (packed, end) = (exit.operand(0), Builder::before(exit));
        let (inserted, mut word) = (inserted_fields(packed), frames::length(&inputs));
        for (position, &ty) in (0..).zip(&fields) {
            let value = inserted
                .get(&position)
                .copied()
                .unwrap_or_else(|| end.field(packed, position as usize, ty));
            let b = if value.block() == exit.block() { Builder::after_value(value) } else { end };
            Cursor { b, frame, word }.store(value);
            word += frames::length(&[ty]);
        }
        exit.set_operands(&[]);
    }
    // LLVM's scheduler compares each pair of stores that it may swap.
    for (address, _) in frame.uses() {
        address.result().uses().into_iter().for_each(|(store, _)| store.flag("volatile_"));
    }

    inputs.push(context.pointer());
    function.set_attr("function_type", context.llvm_function_type(&inputs, None).to_attr());
    if let Some(attrs) = function.attr("arg_attrs") {
        let extended = attrs.elements().into_iter().chain([context.attr("{}")]);
        function.set_attr("arg_attrs", context.array(extended));
    }
    if function.has("res_attrs") {
        function.set_attr("res_attrs", context.array([]));
    }
    true
}

/// The fields of a structure that were put in whole, by position.
fn inserted_fields(mut packed: Value) -> HashMap<i64, Value> {
    let mut fields = HashMap::new();
    while let Some(op) = packed.defined_by("llvm.insertvalue") {
        let [position] = op.integers("position")[..] else { break };
        fields.entry(position).or_insert(op.operand(1));
        packed = op.operand(0);
    }
    fields
}
