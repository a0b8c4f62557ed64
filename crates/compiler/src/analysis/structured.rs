//! A `linalg.generic`, taken apart.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Attr, Builder, Expr, Map, Op, Value};

use crate::analysis::epilogue::Epilogue;

#[derive(Clone)]
pub(crate) struct Generic {
    pub op: Op,
    pub inputs: Vec<Operand>,
    pub outputs: Vec<Operand>,
    /// For each loop, whether it is a reduction.
    pub reductions: Vec<bool>,
}

#[derive(Clone)]
pub(crate) struct Operand {
    pub value: Value,
    pub map: Map,
    /// The body's argument that stands for one element.
    pub element: Value,
}

pub(crate) fn touches_sparse(op: Op) -> bool {
    op.operands().iter().chain(&op.results()).any(|value| value.ty().is_sparse())
}

/// The earliest tensor that is known to have this one's shape.
pub(crate) fn shape_source(mut tensor: Value) -> Value {
    while let Some(producer) = tensor.defined_by("linalg.generic") {
        tensor = producer.operand_groups()[1][tensor.position()];
    }
    tensor
}

/// The dynamic size that a fresh tensor was given along an axis.
pub(crate) fn given_size(tensor: Value, axis: usize) -> Option<Value> {
    let (empty, shape) = (tensor.definition().filter(|_| is_fresh(tensor))?, tensor.ty().shape());
    let position = shape.iter().take(axis).filter(|size| size.is_none()).count();
    shape.get(axis)?.is_none().then(|| empty.operand(position))
}

/// Whether a tensor has just been made, with nothing in it.
pub(crate) fn is_fresh(tensor: Value) -> bool {
    tensor.definition().is_some_and(|op| {
        op.is("tensor.empty")
            || (op.is("bufferization.alloc_tensor") && op.operand_groups()[1].is_empty())
    })
}

/// The loop whose counter this gives, if it is a `linalg.index`.
pub(crate) fn counted_loop(op: Op) -> Option<usize> {
    Some(op.attr("dim").filter(|_| op.is("linalg.index"))?.integer()? as usize)
}

impl Generic {
    pub fn of(op: Op) -> Option<Self> {
        let maps = op.is("linalg.generic").then(|| op.indexing_maps())??;
        let parts = op.operands().into_iter().zip(maps).zip(op.body().arguments());
        let mut inputs: Vec<_> =
            parts.map(|((value, map), element)| Operand { value, map, element }).collect();
        let outputs = inputs.split_off(op.integers("operandSegmentSizes")[0] as usize);
        let is_reduction =
            |&kind: &Attr| kind == op.context().attr("#linalg.iterator_type<reduction>");
        Some(Self {
            op,
            inputs,
            outputs,
            reductions: op.attr("iterator_types")?.elements().iter().map(is_reduction).collect(),
        })
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> + Clone {
        self.inputs.iter().chain(&self.outputs)
    }

    pub fn sparse_inputs(&self) -> Vec<&Operand> {
        self.inputs.iter().filter(|input| input.value.ty().is_sparse()).collect()
    }

    pub fn loops(&self) -> std::ops::Range<usize> {
        0..self.reductions.len()
    }

    /// The loops of the first output, in its order. Those of size 1 are left out.
    pub fn parallel_loops(&self) -> Vec<usize> {
        let numbers = self.outputs[0].map.results.iter().filter_map(Expr::as_input);
        numbers.filter(|&number| self.static_size(number) != Some(1)).collect()
    }

    /// The loops that the first output lacks. Those of size 1 are left out.
    pub fn depth_loops(&self) -> Vec<usize> {
        let numbers = self.loops().filter(|&number| !self.outputs[0].map.uses(number));
        numbers.filter(|&number| self.static_size(number) != Some(1)).collect()
    }

    /// Whether operands with these maps would give every loop a size.
    pub fn is_sized_by<'a>(&self, maps: impl Iterator<Item = &'a Map> + Clone) -> bool {
        self.loops().all(|number| maps.clone().any(|map| map.position_of(number).is_some()))
    }

    /// Whether one of an operand's axes follows both a loop of the output and a reduction.
    pub fn has_window(&self, operand: &Operand) -> bool {
        let follows = |axis: &Expr, is_reduction: bool| {
            self.loops().any(|own| axis.uses(own) && self.reductions[own] == is_reduction)
        };
        operand.map.results.iter().any(|axis| follows(axis, true) && follows(axis, false))
    }

    /// Each of its loops in terms of another operation's, given how each indexes one tensor.
    pub fn loops_in_terms_of(&self, own: &Map, other: &Map) -> Option<Vec<Expr>> {
        let translate = |number| match own.position_of(number) {
            Some(axis) => Some(other.results[axis].clone()),
            None => (self.static_size(number) == Some(1)).then_some(Expr::Constant(0)),
        };
        self.loops().map(translate).collect()
    }

    /// The body's operations, without its `linalg.yield`.
    pub fn body(&self) -> Vec<Op> {
        self.op.body().steps()
    }

    /// Its `linalg.index` operations. One in a nested linalg operation belongs to that.
    pub fn indices(&self) -> Vec<Op> {
        let is_own = |op: &Op| {
            op.ancestors().skip(1).find(|outer| outer.dialect() == "linalg") == Some(self.op)
        };
        self.op.find(&["linalg.index"]).into_iter().filter(is_own).collect()
    }

    pub fn yielded(&self) -> Vec<Value> {
        self.op.body().terminator().operands()
    }

    /// These values, and all in the body that are computed from them.
    pub fn derived(&self, sources: impl IntoIterator<Item = Value>) -> HashSet<Value> {
        let mut values: HashSet<_> = sources.into_iter().collect();
        for op in self.body() {
            if op.captures().iter().any(|operand| values.contains(operand)) {
                values.extend(op.results());
            }
        }
        values
    }

    /// Each operand and axis whose size is that of the loop.
    fn sources(&self, number: usize) -> impl Iterator<Item = (Value, usize)> {
        self.operands()
            .filter_map(move |operand| Some((operand.value, operand.map.position_of(number)?)))
    }

    pub fn static_size(&self, number: usize) -> Option<i64> {
        self.sources(number).find_map(|(value, axis)| value.ty().shape()[axis])
    }

    /// The product of the sizes of some loops, if they are static. It saturates.
    pub fn static_count(&self, loops: impl IntoIterator<Item = usize>) -> Option<i64> {
        loops
            .into_iter()
            .try_fold(1i64, |count, own| Some(count.saturating_mul(self.static_size(own)?)))
    }

    /// The size of each loop.
    pub fn sizes(&self, b: Builder) -> Vec<Value> {
        let size = |number| match self.static_size(number) {
            Some(size) => Some(b.index(size)),
            None => self.sources(number).last().map(|(value, axis)| b.dim(value, axis)),
        };
        self.loops()
            .map(|number| size(number).expect("linalg verifies that each loop has a size"))
            .collect()
    }

    /// Whether it sets every element of `output` without reading any.
    pub fn overwrites(&self, output: &Operand) -> bool {
        output.map.is_permutation() && output.element.is_unused()
    }

    /// Whether the result is the same whatever `output` holds.
    pub fn ignores_old_contents(&self, output: &Operand) -> bool {
        self.overwrites(output) || Epilogue::of(self).is_some()
    }

    /// The value with which it fills its only output, if that is all that it does.
    pub fn fill_value(&self) -> Option<Value> {
        let ([output], &[yielded]) = (&self.outputs[..], &self.yielded()[..]) else { return None };
        let value = self
            .inputs
            .iter()
            .find(|input| input.element == yielded && input.value.ty() == yielded.ty())
            .map_or(yielded, |input| input.value);
        (self.overwrites(output) && self.body().is_empty() && !value.is_inside(self.op))
            .then_some(value)
    }

    /// If the only output is a running sum: the addition, and the term that it adds.
    pub fn summand(&self) -> Option<(Op, Value)> {
        let ([output], &[sum]) = (&self.outputs[..], &self.yielded()[..]) else { return None };
        let add = sum.defined_by("arith.addf").or(sum.defined_by("arith.addi"))?;
        let position = add.operands().iter().position(|&term| term == output.element)?;
        (output.element.uses().len() == 1).then(|| (add, add.operand(1 - position)))
    }

    /// Brings the operation into line with changed operands, whose arguments its body already has.
    pub fn write_operands(&self) {
        let (op, context) = (self.op, self.op.context());
        op.set_operands(&self.operands().map(|operand| operand.value).collect::<Vec<_>>());
        op.set_attr(
            "operandSegmentSizes",
            context.i32s(&[self.inputs.len() as i32, self.outputs.len() as i32]),
        );
        op.set_attr(
            "indexing_maps",
            context.array(self.operands().map(|operand| operand.map.to_attr(context))),
        );
    }

    /// Writes a result into a new tensor, where the operation names one of its inputs for that.
    pub fn release_destinations(&self, accept: impl Fn(Value) -> bool) {
        for (number, output) in self.outputs.iter().enumerate() {
            if accept(output.value)
                && self.overwrites(output)
                && self.inputs.iter().any(|input| input.value == output.value)
            {
                let empty = Builder::before(self.op).empty_like(shape_source(output.value));
                self.op.set_operand(self.inputs.len() + number, empty);
            }
        }
    }

    /// Copies the body to `b`, with `mapping` for its arguments, and returns what it yields.
    pub fn inline_body(
        &self,
        b: Builder,
        mut mapping: HashMap<Value, Value>,
        mut index: impl FnMut(Builder, usize) -> Value,
    ) -> Vec<Value> {
        let own = self.indices();
        for &op in &own {
            mapping.extend(counted_loop(op).map(|number| (op.result(), index(b, number))));
        }
        for op in self.body().into_iter().filter(|op| !op.is("linalg.index")) {
            let nested = b.copy(op, &mut mapping).descendants();
            for (original, copy) in op
                .descendants()
                .into_iter()
                .zip(nested)
                .filter(|(original, _)| own.contains(original))
            {
                copy.replace_with(&[mapping[&original.result()]]);
            }
        }
        self.yielded()
            .into_iter()
            .map(|value| mapping.get(&value).copied().unwrap_or(value))
            .collect()
    }
}

impl Operand {
    /// The element of a memref at this point of the loops, or the operand itself if it is a scalar.
    pub fn read(&self, b: Builder, indices: &[Value]) -> Value {
        if self.value.ty().is_memref() {
            b.load(self.value, &b.evaluate_map(&self.map, indices))
        } else {
            self.value
        }
    }

    /// How many elements a step along a loop moves in an array with these strides. For `None`, it is
    /// where all the loops start.
    pub fn stride(&self, b: Builder, strides: &[Value], number: Option<usize>) -> Value {
        let terms = self.map.results.iter().zip(strides).map(|(result, &stride)| {
            b.mul(b.index(result.coefficient(number).unwrap_or(0)), stride)
        });
        terms.fold(b.index(0), |sum, term| b.add(sum, term))
    }

    /// How many elements apart two neighbours along a loop lie, if that is static. A tensor counts
    /// as row-major.
    pub fn static_stride(&self, number: usize) -> Option<i64> {
        let ty = self.value.ty();
        let strides = if ty.is_tensor() { ty.buffer() } else { ty }
            .layout()
            .map(|(strides, _)| strides)
            .unwrap_or_default();
        let step = |(result, stride): (&Expr, Option<i64>)| {
            if result.uses(number) {
                result.coefficient(Some(number))?.checked_mul(stride?)
            } else {
                Some(0)
            }
        };
        self.map
            .results
            .iter()
            .zip(strides)
            .try_fold(0i64, |total, axis| total.checked_add(step(axis)?))
    }
}
