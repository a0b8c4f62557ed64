//! Recognises contractions and convolutions, and hands them to one blocked matrix product.
//!
//! Each is a multiply-add over loops that fall into four groups: batches, rows, columns and depth.
//! Every operand is linear in every loop, so an element's address is a sum of one offset from each
//! group. Tables of those offsets describe any layout, transposition, stride or window.

use std::collections::HashMap;

use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Expr, Op, Value};

use super::loops::is_reorderable;
use super::outline::{Freedom, Kernels};
use super::product::{Gemm, Product, Tables, Types};
use crate::analysis::aliases::{Aliases, Root, first_user};
use crate::analysis::structured::{Generic, Operand};
use crate::analysis::types::{MAX_GLOBAL_BYTES, global_bytes};
use crate::marks::PREPARE;
use crate::request::Options;

/// Below this many multiply-adds, plain loops finish before the tables are built.
const LEAST_WORK: i64 = 4096;
/// With fewer columns than this, most lanes of a tile would be padding.
const LEAST_COLUMNS: i64 = 4;

/// An input, and the cast that widens its elements.
type Factor<'a> = (&'a Operand, Option<String>);

/// The two factors, if the body is `output += a * b`.
fn factors(generic: &Generic) -> Option<[Factor<'_>; 2]> {
    let (_, product) = generic.summand().filter(|_| generic.inputs.len() == 2)?;
    let multiply = product.defined_by("arith.mulf").or(product.defined_by("arith.muli"))?;
    let factor = |value: Value| {
        let cast = value
            .definition()
            .filter(|op| matches!(op.name(), "arith.extf" | "arith.extsi" | "arith.extui"));
        let input = generic
            .inputs
            .iter()
            .find(|input| input.element == cast.map_or(value, |cast| cast.operand(0)))?;
        Some((input, cast.map(|cast| cast.name().to_string())))
    };
    let factors = [factor(multiply.operand(0))?, factor(multiply.operand(1))?];
    let is_all =
        generic.body().len() == 2 + factors.iter().filter(|(_, cast)| cast.is_some()).count();
    (is_all && factors[0].0.element != factors[1].0.element && generic.reductions.contains(&true))
        .then_some(factors)
}

pub(crate) fn is_multiply_add(generic: &Generic) -> bool {
    factors(generic).is_some()
}

/// The loops of each group, from the outside in.
#[derive(Default)]
struct Groups {
    batches: Vec<usize>,
    rows: Vec<usize>,
    columns: Vec<usize>,
    depth: Vec<usize>,
}

impl Groups {
    /// `a` is the operand whose elements are broadcast, and `b` the one that is packed in vectors.
    fn of(generic: &Generic, a: &Operand, b: &Operand) -> Self {
        let (mut groups, output) = (Self::default(), &generic.outputs[0].map);
        let matters = |number: &usize| generic.static_size(*number) != Some(1);
        for number in output.results.iter().filter_map(|result| result.as_input()).filter(matters) {
            match (a.map.uses(number), b.map.uses(number)) {
                (true, true) => groups.batches.push(number),
                (false, true) => groups.columns.push(number),
                (_, false) => groups.rows.push(number),
            }
        }
        groups.depth =
            generic.loops().filter(|&number| !output.uses(number)).filter(matters).collect();
        groups
    }
}

fn static_count(generic: &Generic, loops: impl IntoIterator<Item = usize>) -> Option<i64> {
    loops
        .into_iter()
        .try_fold(1i64, |count, number| Some(count.saturating_mul(generic.static_size(number)?)))
}

/// A constant operand that is known well enough to be packed at load.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Weights {
    global: String,
    offset: i64,
    /// The size and stride of each loop.
    columns: Vec<(i64, i64)>,
    depth: Vec<(i64, i64)>,
    types: Types,
}

pub(crate) struct Contractions<'a> {
    module: Op,
    target: &'a Target,
    options: &'a Options,
    constants: HashMap<String, Op>,
    global_bytes: i64,
    gemms: HashMap<Types, Gemm>,
    /// The global that holds each packed constant.
    packed: HashMap<Weights, Op>,
    prepare: Option<Op>,
}

impl<'a> Contractions<'a> {
    pub fn new(module: Op, target: &'a Target, options: &'a Options) -> Self {
        let globals = module.find(&["memref.global"]);
        let constants = globals
            .iter()
            .filter(|global| global.attr("constant").is_some())
            .map(|&global| (global.symbol(), global))
            .collect();
        let global_bytes = globals.into_iter().map(global_bytes).sum();
        Self {
            module,
            target,
            options,
            constants,
            global_bytes,
            gemms: HashMap::new(),
            packed: HashMap::new(),
            prepare: None,
        }
    }

    /// Replaces `op` if it is a contraction that is worth the packing.
    pub fn rewrite(&mut self, op: Op, aliases: &Aliases, kernels: &mut Kernels) -> Option<()> {
        let generic = &Generic::of(op)?;
        let ([first, second], output) = (factors(generic)?, &generic.outputs[0]);
        let is_linear = |operand: &Operand| {
            let ty = operand.value.ty();
            ty.layout().is_some()
                && !ty.has_memory_space()
                && ty.element().size() >= Some(1)
                && ty.element().integer_bits() != Some(1)
                && !ty.element().is_vector()
                && operand.map.results.iter().all(|result| result.coefficient(None).is_some())
        };
        let is_small = static_count(generic, generic.loops()).is_some_and(|work| work < LEAST_WORK);
        let is_native = matches!(
            output.element.ty().to_string().as_str(),
            "f32" | "f64" | "i16" | "i32" | "i64"
        );
        if is_small
            || !is_native
            || !generic.operands().all(is_linear)
            || !is_reorderable(generic, aliases)
        {
            return None;
        }

        // Pack a constant if there is one, and otherwise the operand that runs along the output.
        let plan = |(a, b): (&Factor<'_>, &Factor<'_>)| {
            let (groups, cast) = (Groups::of(generic, a.0, b.0), |factor: &Factor<'_>| {
                (factor.0.element.ty(), factor.1.clone())
            });
            let types = Types { a: cast(a), b: cast(b), c: output.element.ty() };
            let weights = self.weights(generic, b.0, &groups, &types, aliases);
            let is_wide = static_count(generic, groups.columns.iter().copied())
                .is_none_or(|count| count >= LEAST_COLUMNS);
            let is_along = groups
                .columns
                .last()
                .is_some_and(|&number| output.static_stride(number) == Some(1));
            (is_wide && (weights.is_some() || !groups.rows.is_empty())).then(|| {
                ((weights.is_some(), is_along), a.0.clone(), b.0.clone(), groups, types, weights)
            })
        };
        let (_, a, b, groups, types, weights) = [(&second, &first), (&first, &second)]
            .into_iter()
            .filter_map(plan)
            .max_by_key(|plan| plan.0)?;

        let (module, target, options, count) =
            (self.module, self.target, self.options, self.gemms.len());
        let gemm = self
            .gemms
            .entry(types)
            .or_insert_with_key(|types| {
                Gemm::generate(module, count, types.clone(), target, options)
            })
            .clone();
        let packed = weights.map(|weights| self.pack_at_load(weights, &gemm));
        let initial = take_fill(generic);
        let site = Builder::before(op).count_loop(Builder::before(op).index(1), |site, _| {
            let sizes = generic.sizes(site);
            let [(a, a_strides), (b, b_strides), (c, c_strides)] =
                [&a, &b, output].map(|operand| addressing(site, operand));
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
                initial,
            };
            gemm.multiply(site, product);
        });
        op.erase();
        kernels.outline(site, Freedom::None);
        Some(())
    }

    fn weights(
        &self,
        generic: &Generic,
        operand: &Operand,
        groups: &Groups,
        types: &Types,
        aliases: &Aliases,
    ) -> Option<Weights> {
        let Root::Global(global) = aliases.root(operand.value) else { return None };
        let (strides, offset) = operand.value.ty().layout()?;
        let shift =
            |(result, stride): (&Expr, Option<i64>)| result.coefficient(None)?.checked_mul(stride?);
        let offset =
            offset? + operand.map.results.iter().zip(strides).map(shift).sum::<Option<i64>>()?;
        let describe = |loops: &[usize]| {
            loops
                .iter()
                .map(|&number| generic.static_size(number).zip(operand.static_stride(number)))
                .collect::<Option<Vec<_>>>()
        };
        let (columns, depth) = (
            static_count(generic, groups.columns.iter().copied())?,
            static_count(generic, groups.depth.iter().copied())?,
        );
        let bytes =
            columns.saturating_add(64).saturating_mul(depth).saturating_mul(types.c.size()?);
        let is_plain_view = self
            .constants
            .get(&global)
            .and_then(|global| global.attr("type")?.as_ty())
            .is_some_and(|ty| ty.element() == operand.element.ty());
        (is_plain_view
            && groups.batches.is_empty()
            && bytes <= MAX_GLOBAL_BYTES - self.global_bytes)
            .then_some(Weights {
                global,
                offset,
                columns: describe(&groups.columns)?,
                depth: describe(&groups.depth)?,
                types: types.clone(),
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
            weights.types.c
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
            weights.types.b.0,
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

/// Erases the fill that gives a new output its first value, and returns that value.
fn take_fill(generic: &Generic) -> Option<Value> {
    let output = &generic.outputs[0];
    let is_whole = output.value.defined_by("memref.alloc").is_some()
        && output.map.results.iter().all(|result| result.as_input().is_some());
    let fill = first_user(output.value, None)
        .filter(|&fill| is_whole && first_user(output.value, Some(fill)) == Some(generic.op))?;
    let value =
        Generic::of(fill).filter(|fill| fill.outputs[0].value == output.value)?.fill_value()?;
    fill.erase();
    Some(value)
}
