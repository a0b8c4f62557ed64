//! Elementwise chains, functions, and what works a row at a time.

use mlir_memref::args;
use mlir_memref::ndarray::{Array2, ArrayD, Axis};

use crate::{compare, dense};

pub fn chains() {
    let x: ArrayD<f32> = dense(&[4_000_000][..], 1);
    let chain = "!T = tensor<?xf32> func.func @f(%x: !T) -> !T { %e = math.exp %x : !T %t = math.tanh %e : !T %r = arith.mulf %x, %t : !T return %r : !T }";
    compare("x tanh(exp x), 4M", chain, || args![&x], "ndarray", || x.mapv(|x| x * x.exp().tanh()));

    let [q, k, v]: [Array2<f32>; 3] = [1, 2, 3].map(|seed| dense((1024, 64), seed));
    compare(
        "attention 1024x64",
        include_str!("../../examples/kernels/attention.mlir"),
        || args![&q, &k, &v],
        "ndarray",
        || {
            let mut weights = q.dot(&k.t());
            for mut row in weights.axis_iter_mut(Axis(0)) {
                let largest = row.fold(f32::MIN, |largest, &score| largest.max(score));
                row.mapv_inplace(|score| ((score - largest) / 8.0).exp());
                row /= row.sum();
            }
            weights.dot(&v)
        },
    );
}

/// `@f` takes `%x` of one type, and returns `%r` of another.
fn unary(from: &str, to: &str, body: &str) -> String {
    format!(
        "!X = tensor<{from}> !R = tensor<{to}> func.func @f(%x: !X) -> !R {{ {body} return %r : !R }}"
    )
}

pub fn row_kernels() {
    let x: Array2<f32> = dense((2048, 1000), 1);
    let softmax = "%r = linalg.softmax dimension(1) ins(%x : !X) outs(%x : !X) -> !X";
    compare(
        "softmax 2048x1000",
        &unary("?x?xf32", "?x?xf32", softmax),
        || args![&x],
        "ndarray",
        || {
            let mut weights = x.clone();
            for mut row in weights.rows_mut() {
                let largest = row.fold(f32::MIN, |largest, &score| largest.max(score));
                row.mapv_inplace(|score| (score - largest).exp());
                row /= row.sum();
            }
            weights
        },
    );

    let normalise = r#"%shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
        %squares = tosa.mul %x, %x, %shift : (!X, !X, tensor<1xi8>) -> !X
        %sums = tosa.reduce_sum %squares {axis = 1 : i32} : (!X) -> tensor<2048x1xf32>
        %scales = tosa.rsqrt %sums : (tensor<2048x1xf32>) -> tensor<2048x1xf32>
        %r = tosa.mul %x, %scales, %shift : (!X, tensor<2048x1xf32>, tensor<1xi8>) -> !X"#;
    let whole = "2048x1000xf32";
    compare(
        "normalise 2048x1000",
        &unary(whole, whole, normalise),
        || args![&x],
        "ndarray",
        || {
            let mut unit = x.clone();
            unit.rows_mut().into_iter().for_each(|mut row| row *= row.dot(&row).sqrt().recip());
            unit
        },
    );

    let argmax = "%r = tosa.argmax %x {axis = 1 : i32} : (!X) -> !R";
    compare(
        "argmax 2048x1000",
        &unary(whole, "2048xi32", argmax),
        || args![&x],
        "ndarray",
        || {
            let better =
                |best: (i32, f32), (place, &own)| if own > best.1 { (place, own) } else { best };
            x.map_axis(Axis(1), |row| (0..).zip(row).fold((0, f32::MIN), better).0)
        },
    );

    let image: ArrayD<f32> = dense(&[64, 56, 56][..], 1);
    let turn = "%r = tosa.transpose %x {perms = array<i32: 1, 2, 0>} : (!X) -> !R";
    compare(
        "transpose 64x56x56",
        &unary("64x56x56xf32", "56x56x64xf32", turn),
        || args![&image],
        "ndarray",
        || image.view().permuted_axes(&[1, 2, 0][..]).as_standard_layout().into_owned(),
    );

    let (narrow, wide) = (dense::<f32, _>(1_000_000, 1) * 30.0, dense::<f64, _>(1_000_000, 1));
    let apply = |name: &str, ty: &str| unary(ty, ty, &format!("%r = math.{name} %x : !X"));
    compare("sin f32, 1M", &apply("sin", "?xf32"), || args![&narrow], "ndarray", || narrow.sin());
    compare("exp f64, 1M", &apply("exp", "?xf64"), || args![&wide], "ndarray", || wide.exp());
}
