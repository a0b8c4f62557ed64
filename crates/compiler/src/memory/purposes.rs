//! Tells the runtime which result each allocation may become, or that it is a temporary.
//!
//! A wrong guess costs a copy and no more.

use std::collections::HashMap;

use mlir_memref_format::signature::Type;
use mlir_memref_format::table::{Purpose, Wish};
use mlir_memref_ir::{Attr, Block, Op, Value};

use crate::analysis::calls::{CallGraph, returns};
use crate::analysis::effects::{Effect, effect_of};
use crate::analysis::interface::Interface;
use crate::analysis::types::read_type;
use crate::marks::{OWNED, PURPOSE};

pub(crate) fn mark(module: Op, interface: &Interface) {
    let calls = CallGraph::of(module);
    let mut results = HashMap::new();
    for export in &interface.exports {
        let (Ok(signature), Some(position)) = (&export.signature, calls.position(&export.symbol))
        else {
            continue;
        };
        // A sparse result has become its buffers and a specifier.
        let parts = |ty: &Type| match ty {
            Type::Sparse(sparse) => sparse.encoding().buffers().len() + 1,
            _ => 1,
        };
        let types = signature.results().iter().enumerate();
        let owners: Vec<_> = types.flat_map(|(index, ty)| vec![index; parts(ty)]).collect();
        for exit in returns(calls.functions[position]) {
            for (value, &result) in exit.operands().into_iter().zip(&owners) {
                let mut pending = vec![value];
                while let Some(name) = pending.pop() {
                    if name.ty().is_memref() && !results.contains_key(&name) {
                        results.insert(name, result);
                        pending.extend(sources(name, &calls));
                    }
                }
            }
        }
    }

    for allocation in module.find(&["memref.alloc"]) {
        let (buffer, location) = (allocation.result(), allocation.location());
        let (mut purpose, mut alignment) = (Purpose::Temporary, 1);
        if let Some(&result) = results.get(&buffer) {
            let Ok(Type::Scalar(element)) = read_type(buffer.ty().element()) else { continue };
            purpose = Purpose::Result(result, element);
            // The runtime aligns it, since spare bytes would not fit in the caller's buffer. Our own
            // code needs no more than the element does.
            let asked = allocation.attr("alignment").and_then(Attr::integer);
            alignment = asked.filter(|_| !location.has_mark(OWNED)).unwrap_or(1);
            allocation.remove_attr("alignment");
        }
        let wish = Wish { is_zeroed: false, purpose }.to_word();
        allocation.set_location(location.marked(&format!("{PURPOSE}{wish} {alignment}")));
    }
}

/// The values that a memref may be another name for.
fn sources(name: Value, calls: &CallGraph) -> Vec<Value> {
    let (op, siblings) = match name.definition() {
        Some(op) => (op, op.results()),
        None => (name.block().parent(), name.block().arguments()),
    };
    // What is handed on comes last among the operands, as it does among the receivers.
    let from_end = siblings.len() - name.position();
    let handed = |giver: Op| {
        let operands = giver.operands();
        operands.len().checked_sub(from_end).map(|position| operands[position])
    };
    let ends = || op.blocks().into_iter().map(Block::terminator);
    match (op.name(), effect_of(op)) {
        ("func.func", _) if name.block() == op.body() => {
            calls.calls_of(op).iter().copied().filter_map(handed).collect()
        }
        ("func.func", _) => {
            let jumps = ends().filter(|end| end.successors().contains(&name.block()));
            jumps.flat_map(Op::operands).filter(|value| value.ty() == name.ty()).collect()
        }
        ("func.call", _) => match calls.callee(op).filter(|callee| !callee.is_declaration()) {
            Some(callee) => returns(callee).filter_map(handed).collect(),
            None => op.operands(),
        },
        ("arith.select", _) => op.operands(),
        (_, Effect::View) => vec![op.operand(0)],
        (_, Effect::Control) => ends().chain([op]).filter_map(handed).collect(),
        _ => Vec::new(),
    }
}
