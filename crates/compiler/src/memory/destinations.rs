//! Gives each user of a `tensor.empty`, and each operation that writes into a fill of one, a copy of
//! its own just before it. A shared one would have to be copied, and would live for longer.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op};

use crate::analysis::structured::{Generic, given_size, is_fresh};

pub(crate) fn unshare(module: Op) {
    let is_fill = |fill: &Generic| {
        fill.fill_value().is_some() && fill.outputs[0].value.defined_by("tensor.empty").is_some()
    };
    for fill in module.walk().filter_map(Generic::of).filter(is_fill) {
        let is_destination = |&(user, position): &(Op, usize)| {
            user.is("linalg.generic")
                && position >= user.integers("operandSegmentSizes")[0] as usize
                && user.block() == fill.op.block()
        };
        copy_to_users(fill.op, fill.op.result().uses().into_iter().filter(is_destination));
    }

    let is_empty = |op: &Op| op.results().first().is_some_and(|&result| is_fresh(result));
    let mut empties: Vec<_> = module.walk().rev().filter(is_empty).collect();
    while let Some(empty) = empties.pop() {
        let mut uses = Vec::new();
        for (user, position) in empty.result().uses() {
            let b = Builder::before(user);
            match user.name() {
                "tensor.dim" => {
                    let size = user.operand(1).integer().and_then(|axis| {
                        let known = *empty.result().ty().shape().get(axis as usize)?;
                        known
                            .map(|size| b.index(size))
                            .or_else(|| given_size(empty.result(), axis as usize))
                    });
                    size.into_iter().for_each(|size| user.replace_with(&[size]));
                }
                "tensor.extract_slice" if user.result().ty().is_dense_tensor() => {
                    let part =
                        b.op("tensor.empty", &user.operand_groups()[2]).value(user.result().ty());
                    user.replace_with(&[part]);
                    empties.extend(part.definition());
                }
                // What these insert into is being filled by their loop.
                "tensor.parallel_insert_slice" => {}
                _ => uses.push((user, position)),
            }
        }
        copy_to_users(empty, uses.into_iter());
    }
}

fn copy_to_users(source: Op, uses: impl Iterator<Item = (Op, usize)>) {
    for (user, position) in uses {
        // A mask's region holds one operation only.
        let place = user.parent().filter(|parent| parent.is("vector.mask")).unwrap_or(user);
        user.set_operand(
            position,
            Builder::before(place).copy(source, &mut HashMap::new()).result(),
        );
    }
    if source.is_unused() {
        source.erase();
    }
}
