//! An operation's loops, joined where every operand runs on, and its operands as flat arrays.

use mlir_memref_ir::{Attr, Builder, Value};

use super::body::Body;
use super::sweep::Widths;
use crate::analysis::structured::{Generic, Operand, counted_loop};

/// One or more of the operation's loops.
pub(super) struct Axis {
    /// The innermost of them.
    pub number: usize,
    loops: Vec<usize>,
    pub known: Option<i64>,
    pub is_reduction: bool,
}

pub(super) struct Space<'a> {
    pub generic: &'a Generic,
    /// From the outside in.
    pub axes: Vec<Axis>,
}

/// The operands that are read or written element by element.
fn arrays(generic: &Generic) -> impl Iterator<Item = &Operand> {
    let inputs = generic.inputs.iter().filter(|input| !input.element.is_unused());
    inputs.chain(&generic.outputs).filter(|operand| operand.value.ty().is_memref())
}

impl<'a> Space<'a> {
    pub fn of(generic: &'a Generic, order: &[usize]) -> Option<Self> {
        let is_linear = |operand: &Operand| {
            let ty = operand.value.ty();
            ty.layout().is_some() && !ty.has_memory_space() && operand.map.is_linear()
        };
        let output = generic.outputs.first().filter(|_| arrays(generic).all(is_linear))?;
        let counted: Vec<_> = generic.indices().into_iter().filter_map(counted_loop).collect();
        let mut axes: Vec<Axis> = Vec::new();
        for &number in order {
            let (known, is_reduction) = (generic.static_size(number), !output.map.uses(number));
            let joins = |outer: &&mut Axis| {
                [outer.number, number].iter().all(|own| !counted.contains(own))
                    && outer.is_reduction == is_reduction
                    && arrays(generic).all(|array| runs_on(array, outer.number, number, known))
            };
            match axes.last_mut().filter(joins) {
                Some(outer) => {
                    outer.loops.push(number);
                    outer.number = number;
                    outer.known = outer.known.zip(known).map(|(a, b)| a.saturating_mul(b));
                }
                None => axes.push(Axis { number, loops: vec![number], known, is_reduction }),
            }
        }
        Some(Self { generic, axes })
    }

    pub fn sizes(&self, b: Builder) -> Vec<Value> {
        let sizes = self.generic.sizes(b);
        self.axes.iter().map(|axis| b.product(axis.loops.iter().map(|&own| sizes[own]))).collect()
    }

    /// Whether neighbouring lanes would be apart in this operand.
    pub fn jumps(&self, operand: &Operand) -> bool {
        let inner = self.axes[self.axes.len() - 1].number;
        operand.map.uses(inner)
            && arrays(self.generic).any(|array| array.element == operand.element)
            && operand.static_stride(inner) != Some(1)
    }
}

/// Whether a step of the outer loop goes as far in this array as all of the inner one.
fn runs_on(array: &Operand, outer: usize, inner: usize, length: Option<i64>) -> bool {
    if let (Some(long), Some(short)) = (array.static_stride(outer), array.static_stride(inner))
        && let Some(length) = length.or((short == 0).then_some(0))
    {
        return short.checked_mul(length) == Some(long);
    }
    let (ty, map) = (array.value.ty(), &array.map);
    let positions = map.position_of(outer).zip(map.position_of(inner));
    ty.has_identity_layout()
        && map.is_projection()
        && positions.is_some_and(|(outer, inner)| {
            outer < inner && ty.shape()[outer + 1..inner].iter().all(|&size| size == Some(1))
        })
}

/// An operand as one long row.
struct Flat {
    /// The body's argument for it.
    element: Value,
    row: Value,
    offset: Value,
    /// For each axis.
    strides: Vec<Value>,
}

/// What code inside the loops works with. A point has an index for each axis.
pub(super) struct Nest<'a> {
    pub generic: &'a Generic,
    pub axes: &'a [Axis],
    pub body: &'a Body<'a>,
    pub sizes: Vec<Value>,
    pub widths: Widths,
    flats: Vec<Flat>,
}

impl<'a> Nest<'a> {
    pub fn new(
        b: Builder,
        space: &'a Space,
        body: &'a Body,
        sizes: Vec<Value>,
        widths: Widths,
    ) -> Self {
        let flatten = |operand: &Operand| {
            let (base, offset, strides) = b.metadata(operand.value);
            let step = |number| operand.stride(b, &strides, number);
            // Nothing looks at the length.
            let (ty, endless) = (operand.element.ty().memref_of(&[None]), b.index(i64::MAX));
            let row = b.view(base, b.index(0), &[endless], &[b.index(1)], ty);
            let lane = body.lane_type(operand.element.ty());
            let stride = |axis: &Axis| match operand.static_stride(axis.number) {
                Some(known) => b.index(known),
                None => step(Some(axis.number)),
            };
            Flat {
                element: operand.element,
                row: if lane == ty.element() {
                    row
                } else {
                    b.reinterpret(row, ty.with_element(lane))
                },
                offset: b.add(offset, step(None)),
                strides: space.axes.iter().map(stride).collect(),
            }
        };
        let flats = arrays(space.generic).map(flatten).collect();
        Self { generic: space.generic, axes: &space.axes, body, sizes, widths, flats }
    }

    pub fn last(&self) -> usize {
        self.axes.len() - 1
    }

    /// The point with another index along the innermost axis.
    pub fn along(&self, point: &[Value], index: Value) -> Vec<Value> {
        [&point[..self.last()], &[index]].concat()
    }

    /// The reductions outside the innermost axis, with their sizes.
    pub fn outer_reductions(&self) -> Vec<(usize, Value)> {
        let axes = (0..self.last()).filter(|&axis| self.axes[axis].is_reduction);
        axes.map(|axis| (axis, self.sizes[axis])).collect()
    }

    fn flat(&self, operand: &Operand) -> Option<&Flat> {
        self.flats.iter().find(|flat| flat.element == operand.element)
    }

    fn place(&self, b: Builder, operand: &Operand, point: &[Value]) -> (&Flat, Value) {
        let flat = self.flat(operand).expect("it is an array");
        let terms = point.iter().zip(&flat.strides).map(|(&index, &stride)| b.mul(index, stride));
        (flat, terms.fold(flat.offset, |sum, term| b.add(sum, term)))
    }

    /// `count` elements that lie side by side, from this point on.
    pub fn load_run(&self, b: Builder, operand: &Operand, point: &[Value], count: i64) -> Value {
        let (flat, at) = self.place(b, operand, point);
        let load = b.op("vector.load", &[flat.row, at]).attr("alignment", alignment(operand));
        load.value(flat.row.ty().element().vector_of(count))
    }

    /// The elements along the innermost axis from this point on: a scalar if they are all the same,
    /// or if there is one lane.
    pub fn load(&self, b: Builder, operand: &Operand, point: &[Value], lanes: i64) -> Value {
        let Some(stride) = self.flat(operand).map(|flat| flat.strides[self.last()]) else {
            return operand.value;
        };
        if lanes > 1 && stride.integer() == Some(1) {
            return self.load_run(b, operand, point, lanes);
        }
        let (flat, at) = self.place(b, operand, point);
        let lane = |lane| {
            let at = b.add(at, b.mul(b.index(lane), stride));
            let load = b.op("memref.load", &[flat.row, at]).attr("alignment", alignment(operand));
            load.value(flat.row.ty().element())
        };
        if lanes == 1 || !operand.map.uses(self.axes[self.last()].number) {
            return lane(0);
        }
        let elements: Vec<_> = (0..lanes).map(lane).collect();
        b.op("vector.from_elements", &elements).value(elements[0].ty().vector_of(lanes))
    }

    /// The element need not exist.
    pub fn prefetch(&self, b: Builder, operand: &Operand, point: &[Value]) {
        let (flat, at) = self.place(b, operand, point);
        b.prefetch(flat.row, &[at], true);
    }

    pub fn store(&self, b: Builder, value: Value, output: &Operand, point: &[Value]) {
        let (flat, at) = self.place(b, output, point);
        let name = if value.ty().is_vector() { "vector.store" } else { "memref.store" };
        b.op(name, &[value, flat.row, at]).attr("alignment", alignment(output)).build();
    }
}

/// A complex number may be less aligned than the integer that stands for it.
fn alignment(operand: &Operand) -> Attr {
    let ty = operand.element.ty();
    let bytes = ty.complex_part().unwrap_or(ty.element()).size().unwrap_or(1);
    ty.context().integer(64).integer_attr(bytes)
}

/// What is done at a point, to the values that go from each to the next.
pub(super) type Visit<'a> = &'a dyn Fn(Builder, &[Value], &[Value]) -> Vec<Value>;

/// Loops over these axes, each with its number of iterations.
pub(super) fn each_point(
    b: Builder,
    axes: &[(usize, Value)],
    point: &[Value],
    held: &[Value],
    visit: Visit,
) -> Vec<Value> {
    let Some((&(axis, count), inner)) = axes.split_first() else { return visit(b, point, held) };
    let iteration = |b, index, held: &[Value]| {
        let mut point = point.to_vec();
        point[axis] = index;
        each_point(b, inner, &point, held, visit)
    };
    b.fold_loop([b.index(0), count, b.index(1)], held, iteration).results()
}
