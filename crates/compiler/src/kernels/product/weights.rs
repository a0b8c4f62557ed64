//! The constants that are packed ahead, each once.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Expr, Op};

use super::Gemm;
use super::packing::Packing;
use crate::analysis::aliases::{Aliases, Root};
use crate::analysis::contraction::Groups;
use crate::analysis::globals::has_elements;
use crate::analysis::structured::{Generic, Operand};
use crate::analysis::types::{MAX_GLOBAL_BYTES, global_bytes};
use crate::marks::PACKINGS;

pub(super) struct Weights {
    module: Op,
    constants: HashMap<String, Op>,
    global_bytes: i64,
    /// The global that holds each packed constant.
    packed: HashMap<Packing, Op>,
}

impl Weights {
    pub fn of(module: Op) -> Self {
        let globals = module.find(&["memref.global"]);
        let constants = globals
            .iter()
            .filter(|&&global| has_elements(global))
            .map(|&global| (global.symbol(), global))
            .collect();
        let global_bytes = globals.into_iter().map(global_bytes).sum();
        Self { module, constants, global_bytes, packed: HashMap::new() }
    }

    /// The global that will hold a constant operand's panels, if its layout is known well enough.
    pub fn pack(
        &mut self,
        generic: &Generic,
        operand: &Operand,
        groups: &Groups,
        gemm: &Gemm,
        aliases: &Aliases,
    ) -> Option<Op> {
        let Root::Global(source) = aliases.root(operand.value) else { return None };
        let (strides, offset) = operand.value.ty().layout()?;
        let shift =
            |(result, stride): (&Expr, Option<i64>)| result.coefficient(None)?.checked_mul(stride?);
        let offset =
            offset? + operand.map.results.iter().zip(strides).map(shift).sum::<Option<i64>>()?;
        let describe = |loops: &[usize]| {
            let describe =
                |&number: &usize| generic.static_size(number).zip(operand.static_stride(number));
            loops.iter().map(describe).collect::<Option<Vec<_>>>()
        };
        let (whole, from) = (self.constants.get(&source)?.attr("type")?.as_ty()?, gemm.source.0);
        let packing = Packing {
            source,
            offset,
            batches: describe(&groups.batches)?,
            columns: describe(&groups.columns)?,
            depth: describe(&groups.depth)?,
            width: gemm.width(),
            group: gemm.group(),
            from,
            to: gemm.factor,
            is_signed: gemm.source.1 == Some("arith.extsi"),
        };
        let bytes = packing.length().saturating_mul(gemm.factor.size()?);
        let fits = whole.element() == from
            && from.float_bits() != Some(8)
            && packing.stays_within(whole.element_count()?)
            && (self.packed.contains_key(&packing)
                || bytes <= MAX_GLOBAL_BYTES - self.global_bytes);
        fits.then(|| self.global(packing))
    }

    fn global(&mut self, packing: Packing) -> Op {
        let (top, number) = (Builder::at_end(self.module.body()), self.packed.len());
        *self.packed.entry(packing).or_insert_with_key(|packing| {
            let ty = packing.to.memref_of(&[Some(packing.length())]);
            let global = top.global(&format!("mlir_memref.packed.{number}"), ty, None);
            self.global_bytes += global_bytes(global);
            global
        })
    }

    /// Says how to make each packed constant.
    pub fn finish(self) {
        let context = self.module.context();
        let entry =
            |(packing, global): (&Packing, &Op)| (global.symbol(), packing.to_attr(context));
        if !self.packed.is_empty() {
            let entries: Vec<_> = self.packed.iter().map(entry).collect();
            self.module.set_attr(PACKINGS, context.dictionary(&entries));
        }
    }
}
