//! Upstream lowers TOSA as if integers were signed, and as if floats had at least 16 bits. An
//! operation for which that matters gets elements that it can take, and its result is converted back.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Attr, Builder, Ir, Op, Ty, Value};

use crate::input::quantizing::nearest_in_range;

/// What only moves its elements, inverts them, or goes by their order.
const BY_ORDER: &str = "argmax bitwise_not clamp concat greater greater_equal maximum minimum \
    reduce_max reduce_min slice";
/// What TOSA itself defines only for signed integers, and upstream fails on.
const SIGNED_ONLY: &str = "abs avg_pool2d conv2d conv3d depthwise_conv2d matmul negate \
    reduce_product reduce_sum resize table transpose_conv2d";

pub(crate) fn convert(ir: &Ir) -> Result<()> {
    let is_among = |names: &str, name| names.split(' ').any(|own| own == name);
    let is_ranked_and_dense = |ty: Ty| ty.is_dense_tensor() && !ty.is_unranked();
    for op in ir.module().descendants().into_iter().filter(|op| op.dialect() == "tosa") {
        let (operands, results) = (op.operands(), op.results());
        let (Some(source), &[result]) = (operands.first(), &results[..]) else { continue };
        if !is_ranked_and_dense(source.ty()) || !is_ranked_and_dense(result.ty()) {
            continue;
        }
        let (from, to) = (source.ty().element(), result.ty().element());
        match &op.name()["tosa.".len()..] {
            "cast" if from != to => cast(op, from, to),
            "max_pool2d" if is_small_float(from) => {
                widen_float(op);
                convert_result(op, op.operand(0).ty().element(), |b, x| {
                    b.cast("arith.truncf", x, to)
                });
            }
            _ if !from.is_unsigned() => {}
            "mul" if to.integer_bits() > from.integer_bits() => {
                for side in 0..2 {
                    convert_operand(op, side, signless(to), |b, x| {
                        zero_extended(b, x, signless(to))
                    });
                }
            }
            "resize" if from == to => shift_to_signed(op, from),
            name if is_among(BY_ORDER, name) => shift_to_signed(op, from),
            name if is_among(SIGNED_ONLY, name) => {
                return Err(ir.error_at(op, format_args!("`tosa.{name}` cannot work on unsigned integers: make them signed with `tosa.rescale` or `tosa.cast`")));
            }
            _ => {}
        }
    }
    Ok(())
}

fn cast(op: Op, from: Ty, to: Ty) {
    let is_float = from.float_bits().is_some();
    let is_to_unsigned = to.is_unsigned() && to.integer_bits() <= Some(64);
    let is_as_wide = is_float && from.float_bits() == to.float_bits();
    if is_as_wide || is_small_float(from) {
        widen_float(op);
    }
    if is_float && is_to_unsigned {
        convert_operand(op, 0, to, |b, x| {
            let whole = b.apply("math.roundeven", &[x]);
            with_sign_of(b, nearest_in_range(b, "arith.fptoui", whole, signless(to)), to)
        });
    } else if from.is_unsigned() && to.integer_bits() > from.integer_bits() {
        convert_operand(op, 0, to, |b, x| with_sign_of(b, zero_extended(b, x, signless(to)), to));
    }
    if op.operand(0).ty().element() == to {
        op.replace_with(&[Builder::before(op).cast(
            "tensor.cast",
            op.operand(0),
            op.result().ty(),
        )]);
    }
}

/// Inverting the top bit makes signed integers of unsigned ones, in the same order.
fn shift_to_signed(op: Op, unsigned: Ty) {
    let Some(bits) = unsigned.integer_bits().filter(|&bits| bits <= 64) else { return };
    let (signed, top) = (signless(unsigned), -1i64 << (bits - 1));
    let invert = |b: Builder, x| b.apply("arith.xori", &[x, b.integer(top, signed)]);
    for (position, operand) in op.operands().into_iter().enumerate() {
        if operand.ty().element() == unsigned {
            convert_operand(op, position, signed, |b, x| invert(b, with_sign_of(b, x, signed)));
        }
    }
    for name in ["min_val", "max_val"] {
        if let Some(bound) = op.attr(name).and_then(Attr::integer_as_unsigned) {
            op.set_attr(name, signed.integer_attr(top.wrapping_add_unsigned(bound)));
        }
    }
    if op.result().ty().element() == unsigned && !op.is("tosa.argmax") {
        convert_result(op, signed, |b, x| with_sign_of(b, invert(b, x), unsigned));
    }
}

fn widen_float(op: Op) {
    let single = op.context().ty("f32");
    convert_operand(op, 0, single, |b, x| b.cast("arith.extf", x, single));
}

fn convert_operand(op: Op, position: usize, to: Ty, change: impl Fn(Builder, Value) -> Value) {
    op.set_operand(position, mapped(Builder::before(op), op.operand(position), to, change));
}

/// Has `op` give elements of type `own`, which `restore` makes what they were.
fn convert_result(op: Op, own: Ty, restore: impl Fn(Builder, Value) -> Value) {
    let result = op.result();
    result.retype(result.ty().tensor_with(own), |b, ty| mapped(b, result, ty.element(), restore));
}

fn mapped(b: Builder, tensor: Value, to: Ty, change: impl Fn(Builder, Value) -> Value) -> Value {
    let output = b.empty_tensor(tensor.ty().tensor_with(to), &b.dims(tensor));
    b.elementwise(&[tensor], output, |b, elements| change(b, elements[0])).result()
}

fn zero_extended(b: Builder, unsigned: Value, wider: Ty) -> Value {
    b.cast("arith.extui", with_sign_of(b, unsigned, signless(unsigned.ty())), wider)
}

fn with_sign_of(b: Builder, value: Value, ty: Ty) -> Value {
    b.cast("builtin.unrealized_conversion_cast", value, ty)
}

fn signless(integer: Ty) -> Ty {
    integer.context().integer(integer.integer_bits().expect("it is an integer"))
}

fn is_small_float(ty: Ty) -> bool {
    ty.float_bits().is_some_and(|bits| bits <= 8)
}
