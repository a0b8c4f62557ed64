//! Puts a call of the generated product in the place of an operation, with constants packed ahead.

use std::collections::HashMap;

use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Builder, Expr, Op, Value};

use super::packing::Packing;
use super::tables::Tables;
use super::{Gemm, Product, Variant};
use crate::analysis::aliases::{Aliases, Root};
use crate::analysis::contraction::{Contraction, Factor, Groups};
use crate::analysis::effects::{Effect, effect_of};
use crate::analysis::globals::has_elements;
use crate::analysis::plan::ProductPlan;
use crate::analysis::structured::{Generic, Operand};
use crate::analysis::types::MAX_GLOBAL_BYTES;
use crate::analysis::types::global_bytes;
use crate::marks::PACKINGS;
use crate::request::Options;

pub(in crate::kernels) struct Products<'a> {
    module: Op,
    caches: Caches,
    options: &'a Options,
    constants: HashMap<String, Op>,
    global_bytes: i64,
    gemms: HashMap<Variant, Gemm>,
    /// The global that holds each packed constant.
    packed: HashMap<Packing, Op>,
}

impl<'a> Products<'a> {
    pub fn new(module: Op, caches: Caches, options: &'a Options) -> Self {
        let globals = module.find(&["memref.global"]);
        let constants = globals
            .iter()
            .filter(|&&global| has_elements(global))
            .map(|&global| (global.symbol(), global))
            .collect();
        let global_bytes = globals.into_iter().map(global_bytes).sum();
        Self {
            module,
            caches,
            options,
            constants,
            global_bytes,
            gemms: HashMap::new(),
            packed: HashMap::new(),
        }
    }

    /// Replaces the operation with one that holds all of the new code, and returns that.
    pub fn emit(&mut self, generic: &Generic, plan: ProductPlan, aliases: &Aliases) -> Op {
        let contraction = Contraction::of(generic).expect("a planned operation keeps its body");
        let ([a, b], groups) = (
            [1 - plan.packed, plan.packed].map(|input| contraction.factors[input]),
            contraction.groups(plan.packed),
        );
        let widened = |factor: Factor| (factor.operand.element.ty(), factor.cast);
        let variant = Variant {
            a: widened(a),
            b: widened(b),
            c: contraction.output.element.ty(),
            tile: plan.tile,
        };
        let gemm = self.gemm(variant);
        // Weights that cannot be packed ahead are packed in each call, like any other operand.
        let packing =
            plan.ahead.then(|| self.packing(&contraction, b.operand, &groups, variant, aliases));
        let packed = packing.flatten().map(|packing| self.packed(packing));

        let before = Builder::before(generic.op);
        let site = before.count_loop(before.index(1), |site, _| {
            let sizes = generic.sizes(site);
            let [(a, a_strides), (c, c_strides)] =
                [a.operand, contraction.output].map(|operand| addressing(site, operand));
            let packed = packed.map(|global| site.pointer_to(site.get_global(global)));
            let (b, b_strides) = match packed {
                Some(panels) => (panels, vec![site.index(0); sizes.len()]),
                None => addressing(site, b.operand),
            };
            let tables = |loops: &[usize], strides: &[&Vec<Value>]| {
                let pick = |values: &Vec<Value>| {
                    loops.iter().map(|&number| values[number]).collect::<Vec<_>>()
                };
                Tables::build(
                    site,
                    &gemm,
                    &pick(&sizes),
                    &strides.iter().copied().map(pick).collect::<Vec<_>>(),
                )
            };
            let product = Product {
                pointers: [a, b, c],
                batches: tables(&groups.batches, &[&a_strides, &b_strides, &c_strides]),
                rows: tables(&groups.rows, &[&a_strides, &c_strides]),
                columns: tables(&groups.columns, &[&b_strides, &c_strides]),
                depth: tables(&groups.depth, &[&a_strides, &b_strides]),
                packed,
                initial: plan.has_initial.then(|| generic.inputs[2].value),
            };
            gemm.multiply(site, product);
        });
        generic.op.set_operands(&[]);
        generic.op.erase();
        erase_if_unused(b.operand.value);
        site
    }

    fn gemm(&mut self, variant: Variant) -> Gemm {
        let (number, threads) = (self.gemms.len(), self.options.threads as i64);
        *self.gemms.entry(variant).or_insert_with(|| {
            let gemm = Gemm {
                number,
                variant,
                caches: self.caches,
                threads,
                is_exact: self.options.exact_arithmetic,
            };
            gemm.generate(self.module);
            gemm
        })
    }

    /// How to pack a constant operand, if its layout is known well enough.
    fn packing(
        &self,
        contraction: &Contraction,
        operand: &Operand,
        groups: &Groups,
        variant: Variant,
        aliases: &Aliases,
    ) -> Option<Packing> {
        let Root::Global(source) = aliases.root(operand.value) else { return None };
        let (strides, offset) = operand.value.ty().layout()?;
        let shift =
            |(result, stride): (&Expr, Option<i64>)| result.coefficient(None)?.checked_mul(stride?);
        let offset =
            offset? + operand.map.results.iter().zip(strides).map(shift).sum::<Option<i64>>()?;
        let describe = |loops: &[usize]| {
            let describe = |&number: &usize| {
                contraction.generic.static_size(number).zip(operand.static_stride(number))
            };
            loops.iter().map(describe).collect::<Option<Vec<_>>>()
        };
        let (whole, from) = (self.constants.get(&source)?.attr("type")?.as_ty()?, variant.b.0);
        let packing = Packing {
            source,
            offset,
            columns: describe(&groups.columns)?,
            depth: describe(&groups.depth)?,
            width: variant.tile.columns,
            from,
            to: variant.c,
            is_signed: variant.b.1 == Some("arith.extsi"),
        };
        let bytes = packing.length().saturating_mul(variant.c.size()?);
        (whole.element() == from
            && from.float_bits() != Some(8)
            && packing.stays_within(whole.element_count()?)
            && bytes <= MAX_GLOBAL_BYTES - self.global_bytes)
            .then_some(packing)
    }

    /// The global that will hold a packed constant.
    fn packed(&mut self, packing: Packing) -> Op {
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

/// Erases the views that led to an operand, so that a constant is not also kept unpacked.
fn erase_if_unused(memref: Value) {
    if let Some(op) = memref.definition().filter(|op| op.is_unused() && !op.is_erased()) {
        let operands = op.operands();
        if matches!(effect_of(op), Effect::View | Effect::None) {
            op.erase();
            operands.into_iter().for_each(erase_if_unused);
        }
    }
}

/// The address of an operand's element when every loop is at zero, and its stride along each loop.
fn addressing(b: Builder, operand: &Operand) -> (Value, Vec<Value>) {
    let strides = b.metadata(operand.value).2;
    let step = |input: Option<usize>| {
        let terms = operand.map.results.iter().zip(&strides).map(|(result, &stride)| {
            b.mul(b.index(result.coefficient(input).unwrap_or(0)), stride)
        });
        terms.fold(b.index(0), |sum, term| b.add(sum, term))
    };
    (
        b.offset(b.pointer_to(operand.value), step(None), operand.element.ty()),
        (0..operand.map.dimensions).map(|number| step(Some(number))).collect(),
    )
}
