//! Has upstream lower `quant.qcast` and `dcast`, and keeps the rounding and clamping that it loses.

use std::collections::HashMap;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Op, Order, Ty, Value};

use crate::marks::UNRANKED_CAST;

const CASTS: [&str; 2] = ["quant.qcast", "quant.dcast"];

/// Upstream's pass folds whatever it meets, even a `dcast` of a `qcast` to the number as it was. So
/// it is shown only copies of the casts, each alone in a function of a module of their own.
pub(super) fn lower(ir: &mut Ir) -> Result<()> {
    let casts = ir.module().find(&CASTS);
    if casts.is_empty() {
        return Ok(());
    }
    let top = Builder::at_start(ir.module().body());
    let (apart, _) = top.add_block(top.op("builtin.module", &[]).regions(1).build(), 0, &[]);
    for (number, cast) in casts.into_iter().enumerate() {
        copy_into_function(apart, cast, &format!("cast{number}"));
    }
    ir.run("builtin.module(builtin.module(func.func(lower-quant-ops)))")?;

    let apart = ir.module().body().first().expect("it was put first");
    apart.find(&["arith.fptosi", "arith.fptoui"]).into_iter().for_each(saturate);
    for (cast, function) in ir.module().find(&CASTS).into_iter().zip(apart.body().ops()) {
        for op in function.walk().filter(|op| op.dialect() == "shape") {
            op.set_attr(UNRANKED_CAST, op.context().string(cast.name()));
        }
        function.body().argument(0).replace_uses(cast.operand(0));
        cast.replace_with(&Builder::before(cast).splice(function.body()));
    }
    apart.erase();
    Ok(())
}

fn copy_into_function(b: Builder, cast: Op, name: &str) {
    let (inputs, results) = ([cast.operand(0).ty()], [cast.result().ty()]);
    let function = b.declare(name, &inputs);
    function.set_attr("function_type", b.context.function_type(&inputs, &results).to_attr());
    let (b, arguments) = b.add_block(function, 0, &inputs);
    let copy = b.copy(cast, &mut HashMap::from([(cast.operand(0), arguments[0])]));
    b.op("func.return", &copy.results()).build();
}

/// Upstream clamps only after it converts, by when a number that the storage cannot hold is poison.
fn saturate(conversion: Op) {
    let (b, source) = (Builder::before(conversion), conversion.operand(0));
    let ty = conversion.result().ty();
    let convert = |b, number| nearest_in_range(b, conversion.name(), number, ty.element());
    let stored = if ty.is_tensor() {
        let output = b.empty_tensor(ty, &b.dims(source));
        b.elementwise(&[source], output, |b, elements| convert(b, elements[0])).result()
    } else {
        convert(b, source)
    };
    conversion.replace_with(&[stored]);
}

/// NaN becomes the least integer.
pub(crate) fn nearest_in_range(b: Builder, conversion: &str, number: Value, ty: Ty) -> Value {
    let count = 1i128 << ty.integer_bits().expect("it is an integer of at most 64 bits");
    let least = if conversion == "arith.fptosi" { -count / 2 } else { 0 };
    let is =
        |order, bound: i128| b.compare_floats(number, order, b.float(bound as f64, number.ty()));
    let [lowest, highest] = [least, !least].map(|bound| b.integer(bound as i64, ty));
    let raised = b.select(is(Order::Greater, least), b.cast(conversion, number, ty), lowest);
    b.select(is(Order::AtLeast, least + count), highest, raised)
}
