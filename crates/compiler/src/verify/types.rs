//! The types that are allowed: numbers, and vectors and arrays of them.

use std::collections::HashSet;

use mlir_memref_ir::{Attr, Block, Op, Ty};

use super::Verdict;
use crate::analysis::sparse::sparse_type;

const WIDEST_INTEGER: u32 = 128;

/// Judges each type once.
#[derive(Default)]
pub(super) struct Types(HashSet<Ty>);

impl Types {
    pub fn check(&mut self, op: Op) -> Verdict {
        if op.is("tosa.const_shape") {
            return Ok(());
        }
        let values =
            op.results().into_iter().chain(op.blocks().into_iter().flat_map(Block::arguments));
        let stored = op.attr("type").and_then(Attr::as_ty);
        let mut types = values.map(|value| value.ty()).chain(stored);
        match types.find(|&ty| self.0.insert(ty) && !is_allowed(ty)) {
            Some(ty) => Err(format!("has the type {ty}, which the compiler cannot vouch for")),
            None => Ok(()),
        }
    }

    pub fn may_step_back(&self) -> bool {
        let strides = self.0.iter().filter_map(|ty| ty.layout()).flat_map(|(strides, _)| strides);
        strides.flatten().any(|stride| stride < 0)
    }
}

/// A memref of memrefs would let a view escape.
fn is_allowed(ty: Ty) -> bool {
    let is_plain = if ty.is_unranked() {
        ty.is_tensor() || ty == ty.buffer()
    } else if ty.is_memref() {
        ty.layout().is_some()
    } else if ty.is_tensor() {
        ty == ty.tensor_with(ty.element()) || sparse_type(ty).is_some()
    } else {
        true
    };
    is_plain && is_number(ty.element())
}

fn is_number(ty: Ty) -> bool {
    let is_float =
        |ty: Ty| ["f32", "f64", "f16", "bf16"].iter().any(|name| ty == ty.context().ty(name));
    ty.is_index()
        || ty.integer_bits().is_some_and(|bits| (1..=WIDEST_INTEGER).contains(&bits))
        || is_float(ty.complex_part().unwrap_or(ty))
}
