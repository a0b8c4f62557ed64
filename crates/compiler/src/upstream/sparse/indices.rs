//! The sparsifier reorders and splits an operation's loops, but does not renumber its
//! `linalg.index`. It does keep the maps right, so each index is read from an operand instead: a
//! list `0, 1, 2…` that is never built, because each load from it is then replaced by its index.

use mlir_memref_ir::{Builder, Expr, Map, Op};

use crate::analysis::structured::{Generic, Operand, counted_loop};
use crate::marks::INDEX_LIST;

pub(super) fn read_from_lists(mut generic: Generic) {
    let (b, op) = (Builder::before(generic.op), generic.op);
    for index in generic.indices() {
        let number = counted_loop(index).expect("it is a `linalg.index`");
        let list = b
            .op("builtin.unrealized_conversion_cast", &[generic.sizes(b)[number]])
            .attr(INDEX_LIST, b.context.unit())
            .value(b.context.ty("memref<?xindex>"));
        let element = op.body().insert_argument(generic.inputs.len(), b.context.index());
        index.replace_with(&[element]);
        let map = Map { dimensions: generic.loops().len(), results: vec![Expr::Input(number)] };
        generic.inputs.push(Operand { value: b.tensor_of(list), map, element });
        generic.write_operands();
    }
}

/// Builds the lists after all, for an operation that the sparsifier has declined.
pub(super) fn build_lists(generic: &Generic) {
    let b = Builder::before(generic.op);
    for (position, input) in generic.inputs.iter().enumerate() {
        let source = input.value.defined_by("bufferization.to_tensor");
        let list = source.and_then(|source| source.operand(0).definition());
        if let Some(list) = list.filter(|list| list.attr(INDEX_LIST).is_some()) {
            let empty = b.op("tensor.empty", &[list.operand(0)]).value(input.value.ty());
            generic
                .op
                .set_operand(position, b.elementwise(&[], empty, |b, _| b.loop_index(0)).result());
        }
    }
}

/// Any use that is left keeps its list, which no pass can lower, so it cannot go unnoticed.
pub(super) fn remove_lists(module: Op) {
    let casts = module.find(&["builtin.unrealized_conversion_cast"]);
    for list in casts.into_iter().filter(|cast| cast.attr(INDEX_LIST).is_some()) {
        for (user, _) in list.result().uses() {
            match user.name() {
                "memref.load" => user.replace_with(&[user.operand(1)]),
                "memref.dim" => user.replace_with(&[list.operand(0)]),
                _ => {}
            }
        }
        if list.is_unused() {
            list.erase();
        }
    }
}
