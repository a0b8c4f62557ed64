//! Puts a call of the generated product in the place of an operation.

use std::cell::RefCell;
use std::cmp::Reverse;

use mlir_memref_format::target::Target;
use mlir_memref_ir::{Builder, Op, Value};

use super::finish::{Array, Finish};
use super::plan::grouped_loop;
use super::tables::{Loop, Tables};
use super::tasks::{A, B, C, Product};
use super::weights::Weights;
use super::{Gemm, Shared, round_up, staging};
use crate::analysis::aliases::Aliases;
use crate::analysis::contraction::{Contraction, Groups};
use crate::analysis::effects::erase_if_unused;
use crate::analysis::epilogue::Epilogue;
use crate::analysis::plan::ProductPlan;
use crate::analysis::structured::{Generic, Operand};
use crate::kernels::outliner::{Freedom, Outliner};
use crate::request::Options;

/// With fewer rows or columns, a transposed copy of A would cost more than it saves.
const MANY: i64 = 128;

pub(in crate::kernels) struct Products<'a> {
    shared: Shared<'a>,
    weights: Weights,
}

/// One operation, with its operands as the product will read them.
struct Site<'a> {
    generic: &'a Generic,
    gemm: Gemm<'a>,
    groups: Groups,
    /// A, B, C, and the arrays that the epilogue reads.
    operands: Vec<Operand>,
    /// B's panels, if they were packed ahead.
    packed: Option<Value>,
    is_complex: bool,
}

impl<'a> Products<'a> {
    pub fn new(module: Op, target: &'a Target, options: &'a Options) -> Self {
        let shared = Shared { module, target, options, defined: RefCell::default() };
        Self { shared, weights: Weights::of(module) }
    }

    pub fn emit(
        &mut self,
        generic: &Generic,
        plan: ProductPlan,
        aliases: &Aliases,
        outliner: &mut Outliner,
    ) {
        let contraction = Contraction::of(generic).expect("a planned operation keeps its body");
        let [a, b] = [1 - plan.packed, plan.packed].map(|input| contraction.factors[input]);
        let (before, mut groups) = (Builder::before(generic.op), contraction.groups(plan.packed));
        let is_complex = contraction.sum.complex_part().is_some();
        let sum = contraction.sum.complex_part().unwrap_or(contraction.sum);
        let dot = self.shared.target.dot_products().find(|dot| dot.group == plan.group);
        // The loop may since have turned out to have only one step.
        let (dot, grouped) = dot.zip(grouped_loop(&contraction, plan.packed)).unzip();
        if plan.ahead && (sum.is_signless() || !self.shared.options.exact_arithmetic) {
            // Panels can be packed in any order, so the depth follows A's memory.
            let stride =
                |number| a.operand.static_stride(number).map_or(i64::MAX, i64::saturating_abs);
            groups.depth.sort_by_key(|&number| Reverse(stride(number)));
        }
        groups.depth.sort_by_key(|&number| Some(number) == grouped);
        let is_along = |loops: &[usize]| {
            loops.last().is_some_and(|&number| b.operand.static_stride(number) == Some(1))
        };
        let mut gemm = Gemm {
            shared: &self.shared,
            source: if is_complex { (sum, None) } else { (b.operand.element.ty(), b.cast) },
            factor: dot.map_or(sum, |dot| sum.context().integer(32 / dot.group as u32)),
            sum,
            tile: plan.tile,
            panel_width: plan.tile.columns,
            // Static columns have a tile that suits them, and one of two registers wastes little.
            has_narrow_end: generic.static_count(groups.columns.iter().copied()).is_none()
                && self.shared.target.vector_unit().tile_vectors > 2,
            dot,
            subtracts: contraction.subtracts,
            is_transposed: is_along(&groups.depth) && !is_along(&groups.columns) && !is_complex,
            rows: generic.static_count(groups.rows.iter().copied()),
            is_packed: false,
        };
        // Weights that cannot be packed ahead are packed in each call, like any other operand.
        let pack = || self.weights.pack(generic, b.operand, &groups, &gemm, aliases);
        // The global is named outside the nest, so that layers which differ only in weights share it.
        let packed = plan.ahead.then(pack).flatten().map(|global| before.get_global(global));
        gemm.is_packed = packed.is_some();

        let mut operands = vec![a.operand.clone(), b.operand.clone(), contraction.output.clone()];
        let read_last = Epilogue::of(generic).into_iter().flat_map(Epilogue::inputs);
        operands.extend(read_last.filter(|input| input.value.ty().is_memref()).cloned());
        let (position, staged) = match is_complex {
            true => (B, Some(staging::with_rotation(before, b.operand))),
            false => {
                let last = grouped.or_else(|| crossing_loop(generic, a.operand, &groups));
                (A, staging::widened(before, a, gemm.factor, last.zip(Some(gemm.group()))))
            }
        };
        if let Some(staged) = &staged {
            (operands[position].value, operands[position].map) =
                (staged.memref, staged.map.clone());
        }
        let site = Site { generic, gemm, groups, operands, packed, is_complex };
        let nest = before.count_loop(before.index(1), |b, _| site.emit(b, outliner));
        staged.into_iter().for_each(|staged| before.deallocate(staged.memref));
        generic.op.set_operands(&[]);
        generic.op.erase();
        // So that a constant is not also kept unpacked.
        erase_if_unused(b.operand.value);
        outliner.outline(nest, Freedom::None);
    }

    pub fn finish(self) {
        self.weights.finish();
    }
}

impl Site<'_> {
    fn emit(&self, b: Builder, outliner: &mut Outliner) {
        let (groups, sizes) = (&self.groups, self.generic.sizes(b));
        let address = |(number, operand): (usize, &Operand)| match self.packed {
            Some(panels) if number == B => (b.pointer_to(panels), vec![b.index(0); sizes.len()]),
            _ => addressing(b, operand),
        };
        let (pointers, strides): (Vec<_>, Vec<_>) =
            self.operands.iter().enumerate().map(address).unzip();
        let parts = b.index(1 + i64::from(self.is_complex));
        let describe = |&number: &usize| {
            Loop::new(sizes[number], strides.iter().map(|own| b.mul(own[number], parts)).collect())
        };
        let [batches, rows, mut columns, mut depth] =
            [&groups.batches, &groups.rows, &groups.columns, &groups.depth]
                .map(|numbers| numbers.iter().map(describe).collect::<Vec<_>>());
        if self.is_complex {
            let (zero, one) = (b.index(0), b.index(1));
            let rotated = b.mul(b.metadata(self.operands[B].value).2[0], parts);
            columns.push(Loop::new(parts, vec![zero, one, one]));
            depth.push(Loop::new(parts, vec![one, rotated, zero]));
        }
        if let Some(last) = depth.last_mut().filter(|_| self.gemm.group() > 1) {
            last.padded = round_up(b, last.size, b.index(self.gemm.group()));
        }

        let epilogue = Epilogue::of(self.generic);
        let finishing = epilogue.filter(|own| !own.is_empty());
        let tables = |loops: &[Loop], numbers: &[usize], factors: &[usize], is_columns: bool| {
            let is_needed = |&operand: &usize| {
                let own = &self.operands[operand];
                finishing.is_none()
                    || (numbers.iter().any(|&number| own.map.uses(number))
                        && !(is_columns && self.is_contiguous(own)))
            };
            let factors = factors.iter().copied().filter(|&own| own == A || self.packed.is_none());
            let operands: Vec<_> =
                factors.chain((C..self.operands.len()).filter(is_needed)).collect();
            Tables::build(b, &self.gemm, loops, &operands)
        };
        let batches = tables(&batches, &groups.batches, &[A, B], false);
        let rows = tables(&rows, &groups.rows, &[A], false);
        let columns = tables(&columns, &groups.columns, &[B], true);
        let depth =
            Tables::build(b, &self.gemm, &depth, &[A, B][..2 - usize::from(self.packed.is_some())]);
        let array = |operand: usize| Array {
            element: self.operands[operand].element,
            start: pointers[operand],
            tables: [&batches, &rows, &columns].map(|tables| tables.find(operand)),
            is_contiguous: self.is_contiguous(&self.operands[operand]),
        };
        let finish = finishing.map(|epilogue| {
            let scalars = epilogue.inputs().into_iter().filter(|own| !own.value.ty().is_memref());
            let captures = epilogue.captures().into_iter().map(|value| (value, value));
            Finish {
                epilogue,
                inputs: (C + 1..self.operands.len()).map(array).collect(),
                output: array(C),
                scalars: scalars.map(|own| (own.element, own.value)).chain(captures).collect(),
            }
        });
        let (pointers, initial) =
            ([A, B, C].map(|own| pointers[own]), epilogue.map(Epilogue::initial));
        let product = Product { pointers, batches, rows, columns, depth, initial, finish };
        self.gemm.multiply(b, product, outliner);
    }

    /// Whether an operand's elements lie side by side along all of the columns.
    fn is_contiguous(&self, operand: &Operand) -> bool {
        let mut expected = Some(1i64);
        !self.groups.columns.is_empty()
            && self.groups.columns.iter().rev().all(|&number| {
                let holds = expected.is_some() && operand.static_stride(number) == expected;
                let size = self.generic.static_size(number);
                expected = expected.zip(size).and_then(|(stride, size)| stride.checked_mul(size));
                holds
            })
    }
}

/// The loop of the depth, if A lies across it. A tile would then take one cache line for each step, and
/// often all from the same set.
fn crossing_loop(generic: &Generic, a: &Operand, groups: &Groups) -> Option<usize> {
    let [depth] = groups.depth[..] else { return None };
    let is_many =
        |loops: &[usize]| generic.static_count(loops.iter().copied()).is_none_or(|own| own >= MANY);
    let is_across = groups.rows.iter().any(|&row| a.static_stride(row) == Some(1));
    (is_across
        && a.map.is_projection()
        && a.map.uses(depth)
        && is_many(&groups.rows)
        && is_many(&groups.columns))
    .then_some(depth)
}

/// The address of a memref's element when every loop is at zero, and its stride along each loop.
fn addressing(b: Builder, operand: &Operand) -> (Value, Vec<Value>) {
    let (memref, strides) = (operand.value, b.metadata(operand.value).2);
    let step = |number| operand.stride(b, &strides, number);
    (
        b.offset(b.pointer_to(memref), step(None), memref.ty().element()),
        (0..operand.map.dimensions).map(|number| step(Some(number))).collect(),
    )
}
