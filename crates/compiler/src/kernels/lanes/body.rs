//! Runs an operation's body on several neighbours along the innermost loop at once.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Builder, Op, Ty, Value};

use super::space::Nest;
use crate::analysis::structured::{Generic, counted_loop};
use crate::kernels::math::is_function;

/// No target has an instruction for these on vectors.
const SCALAR_ONLY: [&str; 10] = [
    "arith.ceildivsi",
    "arith.ceildivui",
    "arith.divsi",
    "arith.divui",
    "arith.floordivsi",
    "arith.remf",
    "arith.remsi",
    "arith.remui",
    "math.fpowi",
    "math.ipowi",
];
/// About the instructions of an elementary function, and of one that also needs many registers.
const FUNCTION_COST: i64 = 20;
const COSTLY_FUNCTION_COST: i64 = 40;

pub(super) struct Body<'a> {
    generic: &'a Generic,
    /// What differs from lane to lane.
    varying: HashSet<Value>,
    /// Whether that includes an elementary function.
    pub is_heavy: bool,
}

fn fits_a_lane(ty: Ty) -> bool {
    ty.is_index()
        || matches!(ty.float_bits(), Some(16 | 32 | 64))
        || matches!(ty.integer_bits(), Some(1 | 8 | 16 | 32 | 64))
}

impl<'a> Body<'a> {
    pub fn of(generic: &'a Generic, inner: usize, is_exact: bool) -> Option<Self> {
        let inputs = generic
            .inputs
            .iter()
            .filter(|input| input.map.uses(inner) && !input.element.is_unused());
        let varying = inputs.chain(&generic.outputs).map(|operand| operand.element).collect();
        let mut body = Self { generic, varying, is_heavy: false };
        for op in generic.body() {
            op.regions().is_empty().then_some(())?;
            if op.operands().iter().any(|operand| body.varying.contains(operand)) {
                let is_on_lanes = match op.dialect() {
                    "arith" | "math" => !SCALAR_ONLY.contains(&op.name()),
                    _ => op.is("builtin.unrealized_conversion_cast"),
                };
                body.is_heavy |= is_function(op);
                let is_scalar = op.operands().iter().all(|operand| fits_a_lane(operand.ty()));
                (is_on_lanes && is_scalar).then(|| body.varying.extend(op.results()))?;
            } else if counted_loop(op) == Some(inner) {
                body.varying.insert(op.result());
            }
        }
        let fits = body.varying.iter().all(|value| fits_a_lane(body.lane_type(value.ty())));
        (fits && !(body.is_heavy && is_exact)).then_some(body)
    }

    /// A copy moves a complex number as an integer.
    pub fn lane_type(&self, element: Ty) -> Ty {
        let only_copies = || {
            self.generic.body().is_empty()
                && self.generic.operands().all(|operand| operand.value.ty().is_memref())
                && self.generic.yielded().iter().all(|value| value.is_inside(self.generic.op))
        };
        match element.size().filter(|_| element.complex_part().is_some() && only_copies()) {
            Some(bytes) => element.context().integer(8 * bytes as u32),
            None => element,
        }
    }

    /// The bytes of the widest lane. An index is mostly on its way to something narrower.
    pub fn lane_bytes(&self) -> i64 {
        let is_stored = |value: &Value| value.definition().is_none();
        let counted = self.varying.iter().filter(|&value| {
            is_stored(value) || value.ty().float_bits().is_some() || value.ty().size() < Some(8)
        });
        // Arithmetic on half floats is done in `f32`.
        let is_computed = |value: &Value| !is_stored(value) && value.ty().float_bits().is_some();
        let bytes = |value: &Value| {
            value.ty().size().unwrap_or(8).max(if is_computed(value) { 4 } else { 1 })
        };
        counted.map(bytes).max().unwrap_or(1)
    }

    /// Roughly the scalar operations for one element.
    pub fn cost(&self) -> i64 {
        let cost = |op: Op| match op.name() {
            _ if !is_function(op) => 1,
            "math.erf" | "math.exp" | "math.exp2" | "math.log" | "math.tanh" => FUNCTION_COST,
            _ => COSTLY_FUNCTION_COST,
        };
        self.generic.body().into_iter().map(cost).sum::<i64>()
            + self.generic.operands().count() as i64
    }
}

/// The body at one place. Each value is a vector, or a scalar if it is the same in every lane.
pub(super) struct Values {
    b: Builder,
    lanes: i64,
    mapping: HashMap<Value, Value>,
}

impl Values {
    fn get(&self, original: Value) -> Value {
        self.mapping.get(&original).copied().unwrap_or(original)
    }

    pub fn in_each_lane(&self, original: Value) -> Value {
        let value = self.get(original);
        match self.lanes == 1 || value.ty().is_vector() {
            true => value,
            false => self.b.broadcast(value, value.ty().vector_of(self.lanes)),
        }
    }
}

impl Nest<'_> {
    /// `given` stands for some of the body's arguments, and the other inputs are loaded. What needs
    /// an output that is not given is left out.
    pub fn compute(
        &self,
        b: Builder,
        point: &[Value],
        lanes: i64,
        given: &[(Value, Value)],
    ) -> Values {
        let mut values = Values { b, lanes, mapping: given.iter().copied().collect() };
        for input in self.generic.inputs.iter().filter(|input| !input.element.is_unused()) {
            values
                .mapping
                .entry(input.element)
                .or_insert_with(|| self.load(b, input, point, lanes));
        }
        for op in self.generic.body() {
            let is_missing = |operand: &Value| {
                self.body.varying.contains(operand) && !values.mapping.contains_key(operand)
            };
            let is_wide =
                lanes > 1 && op.results().iter().any(|own| self.body.varying.contains(own));
            if let Some(number) = counted_loop(op) {
                let axis = self.axes.iter().position(|axis| axis.number == number);
                let mut index = axis.map_or_else(|| b.index(0), |axis| point[axis]);
                if is_wide {
                    let numbers = b.lane_numbers(lanes);
                    index = b.add(b.broadcast(index, numbers.ty()), numbers);
                }
                values.mapping.insert(op.result(), index);
            } else if op.operands().iter().any(is_missing) {
                continue;
            } else if is_wide {
                let widen = |operand| (operand, values.in_each_lane(operand));
                let copy = b.copy(op, &mut op.operands().into_iter().map(widen).collect());
                copy.results()
                    .iter()
                    .for_each(|result| result.set_ty(result.ty().vector_of(lanes)));
                values.mapping.extend(op.results().into_iter().zip(copy.results()));
            } else {
                b.copy(op, &mut values.mapping);
            }
        }
        values
    }

    /// What the body yields for one element, if the outputs hold these.
    pub fn step(&self, b: Builder, point: &[Value], held: &[Value]) -> Vec<Value> {
        let elements = self.generic.outputs.iter().map(|output| output.element);
        let values =
            self.compute(b, point, 1, &elements.zip(held.iter().copied()).collect::<Vec<_>>());
        self.generic.yielded().into_iter().map(|value| values.get(value)).collect()
    }
}
