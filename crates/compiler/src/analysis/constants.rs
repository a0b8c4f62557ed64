//! Computes tensors that depend only on constants, to the same bits as the compiled code would.

use std::collections::HashMap;

use half::{bf16, f16};
use mlir_memref_ir::{Attr, Builder, Map, Op, Ty, Value};

use crate::analysis::structured::Generic;

/// These bound the compiler's time and memory.
const MOST_ELEMENTS: i64 = 1 << 26;
const MOST_PRODUCERS: usize = 16;
/// The elements for which each operation of a body runs at once.
const BATCH: usize = 4096;

/// An integer, sign-extended, or the bits of an `f64`.
pub(crate) type Number = i64;

pub(crate) fn float(number: Number) -> f64 {
    f64::from_bits(number as u64)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Integer(u32),
    Brain,
    Float(u32),
}

impl Format {
    pub fn of(ty: Ty) -> Option<Self> {
        match (ty.integer_bits().filter(|_| ty.is_signless()), ty.float_bits()) {
            (Some(bits @ (8 | 16 | 32 | 64)), _) => Some(Self::Integer(bits)),
            _ if ty == ty.context().ty("bf16") => Some(Self::Brain),
            (_, Some(bits @ (16 | 32 | 64))) => Some(Self::Float(bits)),
            _ => None,
        }
    }

    fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => bits,
            Self::Brain => 16,
        }
    }

    fn decode(self, stored: u64) -> Number {
        let value = match self {
            Self::Integer(bits) => return (stored as i64) << (64 - bits) >> (64 - bits),
            Self::Brain => bf16::from_bits(stored as u16).to_f64(),
            Self::Float(16) => f16::from_bits(stored as u16).to_f64(),
            Self::Float(32) => f32::from_bits(stored as u32).into(),
            Self::Float(_) => f64::from_bits(stored),
        };
        value.to_bits() as Number
    }

    fn encode(self, number: Number) -> u64 {
        match self {
            Self::Brain => bf16::from_f32(float(number) as f32).to_bits().into(),
            Self::Float(16) => f16::from_f32(float(number) as f32).to_bits().into(),
            Self::Float(32) => (float(number) as f32).to_bits().into(),
            Self::Float(_) | Self::Integer(_) => number as u64,
        }
    }

    /// Wraps or rounds.
    pub fn fit(self, number: Number) -> Number {
        self.decode(self.encode(number))
    }
}

/// A tensor of this static type, with these elements in row-major order.
pub(crate) fn materialize(b: Builder, numbers: &[Number], ty: Ty) -> Value {
    let format = Format::of(ty.element()).expect("it was computed");
    let (size, mut bytes) = (format.bits() as usize / 8, Vec::new());
    for &number in numbers {
        bytes.extend_from_slice(&format.encode(number).to_le_bytes()[..size]);
    }
    b.constant(ty.dense_attr(&bytes).expect("the length is right"), ty)
}

/// Whether [`evaluate`] can compute it.
pub(crate) fn is_known(value: Value) -> bool {
    let mut pending = vec![value];
    for _ in 0..MOST_PRODUCERS {
        let Some(next) = pending.pop() else { break };
        match sources(next) {
            Some(sources) => pending.extend(sources),
            None => return false,
        }
    }
    pending.is_empty()
}

/// What it is computed from, other than constants.
fn sources(value: Value) -> Option<Vec<Value>> {
    let (ty, op) = (value.ty(), value.definition()?);
    let count = if ty.is_dense_tensor() { ty.element_count()? } else { (!ty.is_shaped()).into() };
    Format::of(ty.element()).filter(|_| (1..=MOST_ELEMENTS).contains(&count))?;
    match op.name() {
        "arith.constant" => op.attr("value").filter(|own| !own.is_resource()).map(|_| Vec::new()),
        "tensor.collapse_shape" | "tensor.expand_shape" => Some(vec![op.operand(0)]),
        _ => {
            let generic = Generic::of(op)?;
            let [output] = &generic.outputs[..] else { return None };
            let inputs = generic.inputs.iter().map(|input| input.value);
            let largest = inputs
                .clone()
                .filter_map(|own| own.ty().is_tensor().then(|| own.ty().element_count())?)
                .max();
            let is_step = |step: Op| {
                step.results().len() == 1
                    && (step.is("arith.constant") || arithmetic(step).is_some())
                    && step
                        .operands()
                        .iter()
                        .all(|own| own.is_inside(op) || own.constant().is_some())
            };
            // A broadcast would only make the constant larger.
            let holds = generic.overwrites(output)
                && Some(count) <= largest
                && generic.inputs.iter().all(|input| input.map.is_projection())
                && generic.yielded()[0].is_inside(op)
                && generic.body().into_iter().all(is_step);
            holds.then(|| inputs.collect())
        }
    }
}

/// The elements of a tensor or a scalar, in row-major order.
pub(crate) fn evaluate(value: Value) -> Option<Vec<Number>> {
    is_known(value).then(|| compute(value))?
}

fn compute(value: Value) -> Option<Vec<Number>> {
    let (ty, op) = (value.ty(), value.definition()?);
    let count = if ty.is_tensor() { ty.element_count()? as usize } else { 1 };
    let Some(generic) = Generic::of(op) else {
        let Some(constant) = value.constant() else { return compute(op.operand(0)) };
        let Some(bytes) = constant.raw_elements() else {
            return Some(vec![scalar(constant.splat_value().unwrap_or(constant))?; count]);
        };
        let format = Format::of(ty.element())?;
        let word =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        return Some(
            bytes.chunks(format.bits() as usize / 8).map(|own| format.decode(word(own))).collect(),
        );
    };

    let mut inputs = Vec::new();
    for input in &generic.inputs {
        let places = Places::of(input.value.ty(), &input.map, ty, &generic.outputs[0].map)?;
        inputs.push((input.element, compute(input.value)?, places));
    }
    let (steps, yielded, mut all) =
        (generic.body(), generic.yielded()[0], Vec::with_capacity(count));
    for start in (0..count).step_by(BATCH) {
        let length = BATCH.min(count - start);
        let mut values = HashMap::<_, Vec<_>>::new();
        for (element, numbers, places) in &mut inputs {
            let read = places.take(length).map(|place| numbers.get(place).copied());
            values.insert(*element, read.collect::<Option<_>>()?);
        }
        let look_up = |values: &HashMap<_, Vec<_>>, value: Value| match value.constant() {
            Some(constant) => Some(vec![scalar(constant)?; length]),
            None => values.get(&value).cloned(),
        };
        for &step in steps.iter().filter(|step| !step.is("arith.constant")) {
            let (apply, from, to) = arithmetic(step)?;
            let mut first = look_up(&values, step.operand(0))?;
            let second = look_up(&values, *step.operands().last()?)?;
            for (x, y) in first.iter_mut().zip(second) {
                *x = to.fit(apply(*x, y, from));
            }
            values.insert(step.result(), first);
        }
        all.extend(look_up(&values, yielded)?);
    }
    Some(all)
}

fn scalar(constant: Attr) -> Option<Number> {
    constant.integer().or(constant.float().map(|value| value.to_bits() as Number))
}

type Arithmetic = fn(Number, Number, Format) -> Number;

/// What an operation computes before rounding, and the formats of its operands and its result.
fn arithmetic(op: Op) -> Option<(Arithmetic, Format, Format)> {
    fn number(value: f64) -> Number {
        value.to_bits() as Number
    }
    fn unsigned(value: Number, format: Format) -> Number {
        value & (u64::MAX >> (64 - format.bits())) as Number
    }
    let (from, to) = (Format::of(op.operands().first()?.ty())?, Format::of(op.result().ty())?);
    // Rounding twice is harmless for these operations, but not for a conversion.
    let is_rounded_once = !op.has("roundingmode")
        && (to.bits() >= 32 || from == Format::Float(32) || from.bits() <= 16);
    let apply: Arithmetic = match op.name() {
        "arith.extsi" | "arith.trunci" | "arith.extf" => |x, _, _| x,
        "arith.truncf" if is_rounded_once => |x, _, _| x,
        "arith.extui" => |x, _, from| unsigned(x, from),
        "arith.sitofp" if is_rounded_once && from.bits() <= 32 => |x, _, _| number(x as f64),
        "arith.uitofp" if is_rounded_once && from.bits() <= 32 => {
            |x, _, from| number(unsigned(x, from) as f64)
        }
        "arith.addi" => |x, y, _| x.wrapping_add(y),
        "arith.subi" => |x, y, _| x.wrapping_sub(y),
        "arith.muli" => |x, y, _| x.wrapping_mul(y),
        "arith.addf" => |x, y, _| number(float(x) + float(y)),
        "arith.subf" => |x, y, _| number(float(x) - float(y)),
        "arith.mulf" => |x, y, _| number(float(x) * float(y)),
        "arith.divf" => |x, y, _| number(float(x) / float(y)),
        "arith.negf" => |x, _, _| number(-float(x)),
        "math.sqrt" => |x, _, _| number(float(x).sqrt()),
        "math.rsqrt" if from.bits() >= 32 => {
            |x, _, from| number(1.0 / float(from.fit(number(float(x).sqrt()))))
        }
        _ => return None,
    };
    Some((apply, from, to))
}

/// For each element of one static tensor in row-major order, the position of the element of another
/// that lies at the same point of some loops.
pub(crate) struct Places {
    /// The size of each axis of the first, the stride that it has in the second, and its index.
    axes: Vec<(i64, i64, i64)>,
    next: i64,
}

impl Places {
    pub fn of(other: Ty, other_map: &Map, walked: Ty, walked_map: &Map) -> Option<Self> {
        let shape = other.shape().into_iter().collect::<Option<Vec<_>>>()?;
        let stride = |number: Option<usize>| {
            let mut axes = other_map.results.iter().zip(&shape);
            axes.try_fold(0, |outer, (axis, size)| Some(outer * size + axis.coefficient(number)?))
        };
        let axes = walked_map.results.iter().zip(walked.shape()).map(|(axis, size)| {
            Some((size?, axis.as_input().map_or(Some(0), |number| stride(Some(number)))?, 0))
        });
        Some(Self { axes: axes.collect::<Option<_>>()?, next: stride(None)? })
    }
}

impl Iterator for Places {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        let place = self.next as usize;
        for (size, stride, index) in self.axes.iter_mut().rev() {
            (*index, self.next) = (*index + 1, self.next + *stride);
            if index < size {
                break;
            }
            (*index, self.next) = (0, self.next - *size * *stride);
        }
        Some(place)
    }
}
