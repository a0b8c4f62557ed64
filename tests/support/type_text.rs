//! Random MLIR types, as text.

use mlir_memref::signature::{Encoding, IndexWidth};
use proptest::prelude::*;
use proptest::sample::select;

pub fn types() -> impl Strategy<Value = String> {
    let element = select(vec![
        "i1",
        "i8",
        "si16",
        "ui32",
        "i64",
        "index",
        "f16",
        "bf16",
        "f32",
        "f64",
        "complex<f32>",
        "complex<f64>",
    ]);
    let number =
        || prop_oneof![Just("?".to_string()), (1..99u8).prop_map(|number| number.to_string())];
    let width = || {
        select(vec![
            IndexWidth::U8,
            IndexWidth::U16,
            IndexWidth::U32,
            IndexWidth::U64,
            IndexWidth::Index,
        ])
    };
    let format = select(vec![
        Encoding::csr(),
        Encoding::csc(),
        Encoding::coo(2),
        Encoding::coo_soa(2).unordered(),
        Encoding::csf(2),
        Encoding::bsr([2, 3]),
    ]);
    (
        element,
        prop::collection::vec((number(), number()), 0..8),
        number(),
        (format, width(), width()),
        0..6,
    )
        .prop_map(|(element, axes, offset, sparse, kind)| {
            let shape: String = axes.iter().map(|(size, _)| format!("{size}x")).collect();
            let strides: Vec<_> = axes.iter().map(|(_, stride)| stride.as_str()).collect();
            match kind {
                0 => element.to_string(),
                1 => format!("tensor<{shape}{element}>"),
                2 => format!("memref<{shape}{element}>"),
                3 => format!("memref<*x{element}>"),
                4 => format!(
                    "memref<{shape}{element}, strided<[{}], offset: {offset}>>",
                    strides.join(", ")
                ),
                _ => format!("tensor<?x6x{element}, {}>", sparse.0.with_widths(sparse.1, sparse.2)),
            }
        })
}
