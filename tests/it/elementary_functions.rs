//! The fast pipeline's own `exp`, `log`, `tanh` and `erf`.

use mlir_memref::args;
use ndarray::Array1;

use crate::support::*;

#[test]
fn elementary_functions_keep_their_stated_errors() {
    // Every 4099th float, and the special ones.
    let special = [
        0.0,
        -0.0,
        1.0,
        f32::INFINITY,
        f32::NEG_INFINITY,
        f32::NAN,
        f32::MAX,
        f32::MIN_POSITIVE,
        88.72,
        -103.9,
    ];
    let inputs: Array1<f32> =
        (0..u32::MAX).step_by(4099).map(f32::from_bits).chain(special).collect();
    for (name, most_ulps) in [("exp", 2.0), ("log", 2.0), ("tanh", 7.0), ("erf", 8.0)] {
        let source = |ty| {
            format!(
                "func.func @f(%x: tensor<?x{ty}>) -> tensor<?x{ty}> {{ %y = math.{name} %x : tensor<?x{ty}> return %y : tensor<?x{ty}> }}"
            )
        };
        let exact = elements::<f64>(
            function_with(&plain(), &source("f64")).call(args![&inputs.mapv(f64::from)]),
        );
        for ((x, got), exact) in inputs
            .iter()
            .zip(elements::<f32>(function(&source("f32")).call(args![&inputs])))
            .zip(exact)
        {
            let rounded = exact as f32;
            let ulps =
                (f64::from(got) - exact).abs() / f64::from(rounded.abs().next_up() - rounded.abs());
            let is_right = if rounded.is_finite() && exact != 0.0 {
                ulps <= most_ulps
            } else {
                got.to_bits() == rounded.to_bits() || (got.is_nan() && rounded.is_nan())
            };
            assert!(is_right, "{name}({x:e}) gave {got:e}, not {exact:e}: {ulps} ulps");
        }
    }
}
