//! Makes what front ends write fit for bufferization.

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Op, Ty, Value};

/// A splat constant with more elements than this is filled in at run time, not stored.
const LARGEST_STORED_SPLAT: i64 = 1024;

/// Tensors are values, but upstream's bufferization writes into arguments unless it is told not to.
pub(crate) fn protect_arguments(module: Op) {
    let context = module.context();
    for function in module.find(&["func.func"]) {
        if !function.function_type().0.iter().any(|ty| ty.is_tensor()) {
            continue;
        }
        if function.is_declaration() {
            function.set_argument_attrs(
                Ty::is_tensor,
                "bufferization.access",
                context.string("read"),
            );
        } else if function.is_public() {
            function.set_argument_attrs(
                Ty::is_tensor,
                "bufferization.writable",
                context.attr("false"),
            );
        }
    }
}

/// Takes apart the operations that can be neither bufferized nor turned into loops.
pub(crate) fn decompose(ir: &mut Ir) -> Result<()> {
    let module = ir.module();
    erase_schedules(module);
    super::packs::lower_dynamic(module);
    module.find(&["linalg.softmax"]).into_iter().for_each(softmax_on_tensors);
    if module.find(&["linalg.softmax", "linalg.pack", "linalg.unpack", "vector.scan"]).is_empty() {
        return Ok(());
    }
    ir.apply_schedule(include_bytes!("decompose.mlir"))
}

pub(crate) fn cast_by_element(module: Op) {
    module
        .find(&["builtin.unrealized_conversion_cast", "tensor.bitcast"])
        .into_iter()
        .for_each(cast_elements);
}

pub(crate) fn fill_large_splats(module: Op) {
    module.find(&["arith.constant"]).into_iter().for_each(fill_large_splat);
}

/// Upstream decomposes a softmax only between two tensors of one type.
fn softmax_on_tensors(softmax: Op) {
    let (b, mut input, output) = (Builder::before(softmax), softmax.operand(0), softmax.operand(1));
    if input.ty().is_tensor() && input.ty() == output.ty() {
        return;
    }
    if input.ty().is_memref() {
        input = b.tensor_of(input);
    }
    let empty = b.empty_like(input);
    let dimension = softmax.attr("dimension").expect("the verifier requires it");
    let result =
        b.op("linalg.softmax", &[input, empty]).attr("dimension", dimension).value(empty.ty());
    if output.ty().is_memref() {
        b.op("bufferization.materialize_in_destination", &[result, output])
            .attr("writable", b.context.unit())
            .build();
    }
    let cast = |old: Value| b.cast("tensor.cast", result, old.ty());
    softmax.replace_with(&softmax.results().into_iter().map(cast).collect::<Vec<_>>());
}

/// Schedules that were left in the module are not code.
fn erase_schedules(module: Op) {
    let is_schedule = |op: &Op| {
        op.dialect() == "transform"
            || (op.is("builtin.module") && op.attr("transform.with_named_sequence").is_some())
    };
    module.body().ops().into_iter().filter(is_schedule).for_each(Op::erase);
}

/// A cast between tensors of signed, unsigned and signless integers does not bufferize, but the
/// same cast of each element lowers to nothing.
fn cast_elements(cast: Op) {
    let (&[source], &[result]) = (&cast.operands()[..], &cast.results()[..]) else { return };
    let (from, to) = (source.ty(), result.ty());
    let is_dense_tensor = |ty: Ty| ty.is_tensor() && !ty.is_unranked() && !ty.is_sparse();
    let bits = |ty: Ty| ty.element().bits();
    let keeps_bits = cast.is("tensor.bitcast")
        || from.element().integer_bits().zip(to.element().integer_bits()).is_some();
    let (true, Some(width)) = (
        is_dense_tensor(from)
            && is_dense_tensor(to)
            && from.shape() == to.shape()
            && keeps_bits
            && bits(from) == bits(to),
        bits(from),
    ) else {
        return;
    };
    let b = Builder::before(cast);
    let output = b.op("tensor.empty", &b.dynamic_dims(source)).value(to);
    let generic = b.elementwise(&[source], output, |b, elements| {
        let name = |ty: Ty| {
            if ty.float_bits().is_some() {
                "arith.bitcast"
            } else {
                "builtin.unrealized_conversion_cast"
            }
        };
        let signless = b.cast(name(from.element()), elements[0], b.context.integer(width));
        b.cast(name(to.element()), signless, to.element())
    });
    cast.replace_with(&generic.results());
}

fn fill_large_splat(constant: Op) {
    let ty = constant.result().ty();
    let is_large =
        ty.is_tensor() && !ty.is_sparse() && ty.element_count() > Some(LARGEST_STORED_SPLAT);
    let Some(element) =
        constant.attr("value").filter(|_| is_large).and_then(|value| value.splat_value())
    else {
        return;
    };
    let b = Builder::before(constant);
    let value = b.constant(element, ty.element());
    let fill = b.elementwise(&[], b.op("tensor.empty", &[]).value(ty), |_, _| value);
    constant.replace_with(&fill.results());
}
