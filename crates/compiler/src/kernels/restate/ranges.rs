//! Bounds the integers that are multiplied, through the operations that widen and shift them.

use mlir_memref_ir::{Op, Ty, Value};

use crate::analysis::structured::Generic;

/// How many operations back a bound is looked for.
const MOST_STEPS: u32 = 12;

/// The least and the greatest value, as signed numbers.
pub(super) type Bounds = [i128; 2];

/// A value plus `zero` lies within `bounds`, up to wrapping.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub bounds: Bounds,
    pub zero: Option<ZeroPoint>,
    ty: Ty,
}

/// A number that is the same for all elements, but known only at run time.
#[derive(Clone, Copy)]
pub(super) struct ZeroPoint {
    /// A scalar, or a tensor of rank 0.
    pub source: Value,
    pub is_unsigned: bool,
    bounds: Bounds,
}

pub(super) fn all_of(bits: u32, is_unsigned: bool) -> Bounds {
    let count = 1i128 << bits.min(64);
    if is_unsigned { [0, count - 1] } else { [-count / 2, count / 2 - 1] }
}

pub(super) fn is_within(inner: Bounds, outer: Bounds) -> bool {
    outer[0] <= inner[0] && inner[1] <= outer[1]
}

fn bits(ty: Ty) -> u32 {
    ty.element().integer_bits().unwrap_or(64)
}

impl Span {
    pub fn new(bounds: Bounds, ty: Ty) -> Self {
        let all = all_of(bits(ty), false);
        Self { bounds: if is_within(bounds, all) { bounds } else { all }, zero: None, ty }
    }

    pub fn unknown(ty: Ty) -> Self {
        Self::new(all_of(bits(ty), false), ty)
    }

    fn unwrapped(self) -> Bounds {
        let [low, high] = self.zero.map_or([0, 0], |zero| zero.bounds);
        [self.bounds[0] - high, self.bounds[1] - low]
    }

    /// The bounds of the value itself.
    pub fn own(self) -> Bounds {
        Self::new(self.unwrapped(), self.ty).bounds
    }

    /// Of a value in the body of an operation.
    pub fn of(generic: &Generic, value: Value) -> Self {
        Self::of_element(generic, value, MOST_STEPS)
    }

    fn of_element(generic: &Generic, value: Value, steps: u32) -> Self {
        let ty = value.ty();
        if let Some(input) = generic.inputs.iter().find(|input| input.element == value) {
            return Self::of_array(input.value, steps);
        }
        if let Some(known) = value.integer().filter(|_| bits(ty) <= 64) {
            return Self::new([known.into(); 2], ty);
        }
        let Some(op) = value.definition().filter(|_| steps > 0) else { return Self::unknown(ty) };
        let operand = |position| Self::of_element(generic, op.operand(position), steps - 1);
        match op.name() {
            "arith.extsi" | "arith.extui" if bits(op.operand(0).ty()) < 64 => {
                let (narrow, all) =
                    (operand(0), all_of(bits(op.operand(0).ty()), op.is("arith.extui")));
                match is_within(narrow.unwrapped(), all) {
                    true => Self { ty, ..narrow },
                    false => Self::new(all, ty),
                }
            }
            "arith.addi" | "arith.subi" => {
                let (first, [low, high]) = (operand(0), operand(1).own());
                let [low, high] = if op.is("arith.addi") { [low, high] } else { [-high, -low] };
                let zero = (op.is("arith.subi") && low != high)
                    .then(|| zero_point(generic, op.operand(1)));
                match zero.flatten() {
                    Some((source, is_unsigned)) => {
                        let zero = Some(ZeroPoint { source, is_unsigned, bounds: [-high, -low] });
                        Self { bounds: first.own(), zero, ty }
                    }
                    None => Self::new([first.own()[0] + low, first.own()[1] + high], ty),
                }
            }
            _ => Self::unknown(ty),
        }
    }

    /// Of every element of a tensor, or of a scalar.
    fn of_array(array: Value, steps: u32) -> Self {
        let ty = array.ty().element();
        let constant = array.constant().and_then(|own| own.splat_value().unwrap_or(own).integer());
        if let Some(known) = constant.filter(|_| bits(ty) <= 64) {
            return Self::new([known.into(); 2], ty);
        }
        let Some(op) = array.definition().filter(|_| steps > 0) else { return Self::unknown(ty) };
        match op.name() {
            "tensor.collapse_shape" | "tensor.expand_shape" | "tensor.extract_slice" => {
                Self::of_array(op.operand(0), steps - 1)
            }
            "tensor.pad" => {
                let inner = Self::of_array(op.operand(0), steps - 1);
                let padding = Self::of_array(op.body().terminator().operand(0), 0).own();
                let zero = inner.zero.map_or([0, 0], |zero| zero.bounds);
                let [low, high] = [0, 1].map(|end| padding[end] + zero[end]);
                Self { bounds: [inner.bounds[0].min(low), inner.bounds[1].max(high)], ..inner }
            }
            "arith.extsi" | "arith.extui" if bits(op.operand(0).ty()) < 64 => {
                Self::new(all_of(bits(op.operand(0).ty()), op.is("arith.extui")), ty)
            }
            _ => match Generic::of(op)
                .filter(|own| own.outputs.len() == 1 && own.overwrites(&own.outputs[0]))
            {
                Some(producer) => Self::of_element(&producer, producer.yielded()[0], steps - 1),
                None => Self::unknown(ty),
            },
        }
    }
}

/// The source of a value that is the same in every step, and whether it is extended with zeros.
fn zero_point(generic: &Generic, value: Value) -> Option<(Value, bool)> {
    let cast = value.definition().filter(|op| matches!(op.name(), "arith.extsi" | "arith.extui"));
    let value = cast.map_or(value, |cast: Op| cast.operand(0));
    let source = match generic.inputs.iter().find(|input| input.element == value) {
        Some(input) => {
            (input.map.results.is_empty() && !input.value.ty().is_memref()).then_some(input.value)
        }
        None => (!value.is_inside(generic.op)).then_some(value),
    };
    source.zip(Some(cast.is_some_and(|cast| cast.is("arith.extui"))))
}
