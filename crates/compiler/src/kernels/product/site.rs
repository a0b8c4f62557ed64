//! Puts a call of the generated product in the place of an operation, and packs constants at load.

use std::collections::HashMap;

use mlir_memref_format::target::Caches;
use mlir_memref_ir::{Builder, Expr, Op, Value};

use super::tables::Tables;
use super::{Gemm, Product, Variant};
use crate::analysis::aliases::{Aliases, Root};
use crate::analysis::contraction::{Contraction, Factor, Groups};
use crate::analysis::plan::ProductPlan;
use crate::analysis::structured::{Generic, Operand};
use crate::analysis::types::MAX_GLOBAL_BYTES;
use crate::analysis::types::global_bytes;
use crate::marks::PREPARE;
use crate::request::Options;

/// A constant operand whose layout is known well enough for it to be packed at load.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Weights {
    global: String,
    offset: i64,
    /// The size and stride of each loop.
    columns: Vec<(i64, i64)>,
    depth: Vec<(i64, i64)>,
    variant: Variant,
}

pub(in crate::kernels) struct Products<'a> {
    module: Op,
    caches: Caches,
    options: &'a Options,
    constants: HashMap<String, Op>,
    global_bytes: i64,
    gemms: HashMap<Variant, Gemm>,
    /// The global that holds each packed constant.
    packed: HashMap<Weights, Op>,
    prepare: Option<Op>,
}

impl<'a> Products<'a> {
    pub fn new(module: Op, caches: Caches, options: &'a Options) -> Self {
        let globals = module.find(&["memref.global"]);
        let constants = globals
            .iter()
            .filter(|global| global.has("constant"))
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
            prepare: None,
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
        // Weights that cannot be packed at load are packed in each call, like any other operand.
        let weights =
            plan.at_load.then(|| self.weights(&contraction, b.operand, &groups, variant, aliases));
        let packed = weights.flatten().map(|weights| self.pack_at_load(weights, &gemm));

        let before = Builder::before(generic.op);
        let site = before.count_loop(before.index(1), |site, _| {
            let sizes = generic.sizes(site);
            let [(a, a_strides), (b, b_strides), (c, c_strides)] =
                [a.operand, b.operand, contraction.output].map(|operand| addressing(site, operand));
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
                packed: packed.map(|global| site.pointer_to(site.get_global(global))),
                initial: plan.has_initial.then(|| generic.inputs[2].value),
            };
            gemm.multiply(site, product);
        });
        generic.op.erase();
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

    fn weights(
        &self,
        contraction: &Contraction,
        operand: &Operand,
        groups: &Groups,
        variant: Variant,
        aliases: &Aliases,
    ) -> Option<Weights> {
        let Root::Global(global) = aliases.root(operand.value) else { return None };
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
        let [columns, depth] = [&groups.columns, &groups.depth]
            .map(|loops| contraction.static_count(loops.iter().copied()));
        let bytes = columns?
            .saturating_add(variant.tile.columns)
            .saturating_mul(depth?)
            .saturating_mul(variant.c.size()?);
        let is_plain_view =
            self.constants.get(&global)?.attr("type")?.as_ty()?.element() == operand.element.ty();
        (is_plain_view && bytes <= MAX_GLOBAL_BYTES - self.global_bytes).then_some(Weights {
            global,
            offset,
            columns: describe(&groups.columns)?,
            depth: describe(&groups.depth)?,
            variant,
        })
    }

    fn pack_at_load(&mut self, weights: Weights, gemm: &Gemm) -> Op {
        if let Some(&global) = self.packed.get(&weights) {
            return global;
        }
        let top = Builder::at_end(self.module.body());
        let count = |loops: &[(i64, i64)]| loops.iter().map(|(size, _)| size).product::<i64>();
        let ty = top.context.ty(&format!(
            "memref<{}x{}>",
            gemm.packed_length(count(&weights.columns), count(&weights.depth)),
            weights.variant.c
        ));
        let global = top.global(&format!("mlir_memref.packed.{}", self.packed.len()), ty, None);
        self.global_bytes += global_bytes(global);

        let b = Builder::before(
            self.prepare
                .get_or_insert_with(|| top.function(PREPARE, &[], |_, _| {}))
                .body()
                .terminator(),
        );
        let tables = |loops: &[(i64, i64)]| {
            let (sizes, strides): (Vec<_>, Vec<_>) =
                loops.iter().map(|&(size, stride)| (b.index(size), b.index(stride))).unzip();
            Tables::build(b, gemm, &sizes, &[strides])
        };
        let source = b.offset(
            b.pointer_to(b.get_global(self.constants[&weights.global])),
            b.index(weights.offset),
            weights.variant.b.0,
        );
        gemm.pack_whole(
            b,
            b.pointer_to(b.get_global(global)),
            source,
            tables(&weights.columns),
            tables(&weights.depth),
        );
        self.packed.insert(weights, global);
        global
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
