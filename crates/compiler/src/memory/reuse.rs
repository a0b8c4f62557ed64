//! Lets an elementwise operation write over an input that dies with it.

use std::iter::successors;

use mlir_memref_ir::Op;

use crate::analysis::aliases::{Aliases, Root};
use crate::analysis::structured::{Generic, Operand};

pub(crate) fn write_in_place(module: Op) {
    let aliases = &Aliases::of(module);
    for op in module.find(&["linalg.generic"]) {
        Generic::of(op).and_then(|generic| reuse_input(&generic, aliases));
    }
}

fn reuse_input(generic: &Generic, aliases: &Aliases) -> Option<()> {
    let ([output], op) = (&generic.outputs[..], generic.op) else { return None };
    let fresh = output
        .value
        .defined_by("memref.alloc")
        .filter(|fresh| fresh.block() == op.block() && generic.overwrites(output))?;
    let is_later = |&(user, position): &(Op, usize)| {
        if user == op {
            position == generic.inputs.len()
        } else {
            user.ancestor_in(op.block()).is_some_and(|user| op.is_before(user))
        }
    };
    if !output.value.uses().iter().all(is_later) {
        return None;
    }

    let can_take_over = |input: &Operand| {
        let root = aliases.root(input.value);
        let mut others = op
            .captures()
            .into_iter()
            .filter(|&other| other != input.value && other.ty().is_memref());
        input
            .value
            .defined_by("memref.alloc")
            .is_some_and(|allocation| allocation.block() == op.block())
            && (input.value.ty(), &input.map) == (output.value.ty(), &output.map)
            && input
                .value
                .uses()
                .iter()
                .filter(|(user, _)| user.ancestor_in(op.block()) == Some(op))
                .count()
                == 1
            && others.all(|other| ![&root, &Root::Unknown].contains(&&aliases.root(other)))
    };
    let mut releases =
        successors(op.next(), |next| next.next()).take_while(|next| next.is("memref.dealloc"));
    let release = releases.find(|release| {
        generic.inputs.iter().any(|input| input.value == release.operand(0) && can_take_over(input))
    })?;
    fresh.replace_with(&[release.operand(0)]);
    release.erase();
    Some(())
}
