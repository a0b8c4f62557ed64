//! Dense products and convolutions.

use half::f16;
use mlir_memref::args;
use mlir_memref::ndarray::{Array1, Array2, Array3, Array4, ArrayView2, Axis, Zip, linalg, s};
use num_complex::Complex32;

use crate::{compare, dense, product};

pub fn matrices() {
    let matmul = product("matmul", "f32", "tensor<?x?xf32>", 2);
    for (m, k, n) in [(768, 768, 768), (1001, 777, 515), (64, 64, 64)] {
        let (a, b, name) =
            (dense::<f32, _>((m, k), 1), dense::<f32, _>((k, n), 2), format!("matmul {m}x{k}x{n}"));
        compare(&name, &matmul, || args![&a, &b], "ndarray", || a.dot(&b));
        compare(
            &name,
            &matmul,
            || args![&a, &b],
            "faer",
            || {
                let mut c = vec![0.0f32; m * n];
                let [a, b] = [&a, &b].map(|matrix| {
                    faer::MatRef::from_row_major_slice(
                        matrix.as_slice().unwrap(),
                        matrix.nrows(),
                        matrix.ncols(),
                    )
                });
                faer::linalg::matmul::matmul(
                    faer::MatMut::from_row_major_slice_mut(&mut c, m, n),
                    faer::Accum::Replace,
                    a,
                    b,
                    1.0,
                    faer::Par::Seq,
                );
                c
            },
        );
    }
    let (a, x) = (dense::<f32, _>((2000, 2000), 1), dense::<f32, _>(2000, 2));
    compare(
        "matvec 2000x2000",
        &product("matvec", "f32", "tensor<?x?xf32>", 1),
        || args![&a, &x],
        "ndarray",
        || a.dot(&x),
    );
}

/// `@f` runs `body` over two matrices into a third, whose elements are `sum`.
fn multiply_add(element: &str, sum: &str, body: &str) -> String {
    format!(
        "!A = tensor<?x?x{element}> !C = tensor<?x?x{sum}>
         func.func @f(%a: !A, %b: !A, %c: !C) -> !C {{
           %r = linalg.generic {{iterator_types = [\"parallel\", \"parallel\", \"reduction\"], indexing_maps = [
               affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>]}}
               ins(%a, %b : !A, !A) outs(%c : !C) {{
           ^bb0(%x: {element}, %y: {element}, %old: {sum}):
             {body}
             linalg.yield %new : {sum}
           }} -> !C
           return %r : !C
         }}"
    )
}

pub fn other_elements() {
    let [a, b, c]: [Array2<f32>; 3] = [1, 2, 3].map(|seed| dense((512, 512), seed));
    let subtract = "%term = arith.mulf %x, %y : f32 %new = arith.subf %old, %term : f32";
    let source = multiply_add("f32", "f32", subtract);
    compare("c - a b, 512", &source, || args![&a, &b, &c], "ndarray", || &c - a.dot(&b));

    let [half_a, half_b] = [&a, &b].map(|matrix| matrix.mapv(f16::from_f32));
    let widen = "%u = arith.extf %x : f16 to f32 %v = arith.extf %y : f16 to f32
                 %term = arith.mulf %u, %v : f32 %new = arith.addf %old, %term : f32";
    let peer = || &c + half_a.mapv(f16::to_f32).dot(&half_b.mapv(f16::to_f32));
    let source = multiply_add("f16", "f32", widen);
    compare("f16 matmul 512", &source, || args![&half_a, &half_b, &c], "ndarray", peer);

    // No Rust crate at hand has a fast integer product, and f32 is exact at this depth.
    let [byte_a, byte_b] = [&a, &b].map(|matrix| matrix.mapv(|x| (x * 127.0) as i8));
    let shift = "%u = arith.extsi %x : i8 to i32 %v = arith.extsi %y : i8 to i32
                 %zero = arith.constant -3 : i32 %w = arith.subi %u, %zero : i32
                 %term = arith.muli %w, %v : i32 %new = arith.addi %old, %term : i32";
    let zeros = Array2::<i32>::zeros((512, 512));
    let peer =
        || byte_a.mapv(|x| f32::from(x) + 3.0).dot(&byte_b.mapv(f32::from)).mapv(|x| x as i32);
    let source = multiply_add("i8", "i32", shift);
    compare("int8 matmul 512", &source, || args![&byte_a, &byte_b, &zeros], "ndarray", peer);

    let pair = |re: &Array2<f32>, im: &Array2<f32>| {
        Array2::from_shape_fn(re.dim(), |at| Complex32::new(re[at], im[at]))
    };
    let (x, y) = (pair(&a, &b), pair(&b, &c));
    let source = "!M = tensor<?x?xcomplex<f32>>
        func.func @f(%a: !M, %b: !M, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
          %p = linalg.matmul ins(%a, %b : !M, !M) outs(%a : !M) -> !M
          %r = linalg.map { complex.abs } ins(%p : !M) outs(%c : tensor<?x?xf32>)
          return %r : tensor<?x?xf32>
        }";
    let peer = || (&x + x.dot(&y)).mapv(Complex32::norm);
    compare("complex matmul 512", source, || args![&x, &y, &c], "ndarray", peer);
}

/// `@f` pads an image of 56 x 56 x 64, applies `operation` with 3 x 3 windows, and adds a bias and a ReLU.
fn layer(operation: &str, weights: &str) -> String {
    format!(
        "!X = tensor<1x56x56x64xf32> !P = tensor<1x58x58x64xf32> !W = tensor<{weights}xf32>
         func.func @f(%x: !X, %w: !W, %bias: tensor<64xf32>) -> !X {{
           %zero = arith.constant 0.0 : f32
           %zeros = arith.constant dense<0.0> : !X
           %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {{
           ^bb0(%n: index, %i: index, %j: index, %k: index):
             tensor.yield %zero : f32
           }} : !X to !P
           %empty = tensor.empty() : !X
           %start = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%empty : !X) dimensions = [0, 1, 2]
           %sums = linalg.{operation} ins(%padded, %w : !P, !W) outs(%start : !X) -> !X
           %r = arith.maximumf %sums, %zeros : !X
           return %r : !X
         }}"
    )
}

pub fn convolutions() {
    let (image, bias): (Array4<f32>, Array1<f32>) = (dense((1, 56, 56, 64), 1), dense(64, 2));
    // `add` gets a row of the result, the pixels under one place of its windows, and that place.
    type AddTap<'a> = &'a dyn Fn(&mut Array2<f32>, ArrayView2<f32>, usize, usize);
    let peer = |add: AddTap| {
        let mut padded = Array3::zeros((58, 58, 64));
        padded.slice_mut(s![1..57, 1..57, ..]).assign(&image.index_axis(Axis(0), 0));
        let mut result = Vec::with_capacity(image.len());
        for row in 0..56 {
            let mut sums = bias.broadcast((56, 64)).unwrap().to_owned();
            for (i, j) in (0..9).map(|place| (place / 3, place % 3)) {
                add(&mut sums, padded.slice(s![row + i, j..j + 56, ..]), i, j);
            }
            result.extend(sums.iter().map(|sum| sum.max(0.0)));
        }
        result
    };
    let filters: Array4<f32> = dense((3, 3, 64, 64), 3);
    compare(
        "convolution 56x56x64",
        &layer("conv_2d_nhwc_hwcf", "3x3x64x64"),
        || args![&image, &filters, &bias],
        "ndarray",
        || {
            peer(&|sums, pixels, i, j| {
                let filter: ArrayView2<f32> = filters.slice(s![i, j, .., ..]);
                linalg::general_mat_mul(1.0, &pixels, &filter, 1.0, sums)
            })
        },
    );
    let weights: Array3<f32> = dense((3, 3, 64), 4);
    compare(
        "depthwise 56x56x64",
        &layer("depthwise_conv_2d_nhwc_hwc", "3x3x64"),
        || args![&image, &weights, &bias],
        "ndarray",
        || {
            peer(&|sums, pixels, i, j| {
                let zip = Zip::from(sums).and(pixels);
                zip.and_broadcast(weights.slice(s![i, j, ..])).for_each(|sum, x, w| *sum += x * w)
            })
        },
    );
}
