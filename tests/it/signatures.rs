//! The parser of type text.

use mlir_memref::ErrorKind;
use mlir_memref::signature::{Encoding, IndexWidth, Signature, Type};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;

use crate::support::*;

fn types() -> impl Strategy<Value = String> {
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

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_signature_prints_as_it_was_written(parameters in prop::collection::vec(types(), 0..4), results in prop::collection::vec(types(), 2..4)) {
        let text = format!("({}) -> ({})", parameters.join(", "), results.join(", "));
        prop_assert_eq!(text.parse::<Signature>().unwrap().to_string(), text);
    }

    #[test]
    fn damaged_text_is_refused_or_means_what_it_prints(ty in types(), at in 0.0..1.0, cut in 0..3usize, inserted in "[-<>(){}?*x,#!0-9é\0 ]{0,2}") {
        let at = (ty.len() as f64 * at) as usize;
        let text = format!("{}{inserted}{}", &ty[..at], &ty[ty.len().min(at + cut)..]);
        match text.parse::<Type>() {
            Ok(parsed) => prop_assert_eq!(parsed.to_string().parse::<Type>().unwrap(), parsed),
            Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Signature),
        }
    }
}

#[test]
fn mlir_accepts_what_is_printed() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let declare = |number| {
        let ty: Type = types().new_tree(&mut runner).unwrap().current().parse().unwrap();
        format!("func.func private @f{number}({ty})\n")
    };
    assert_eq!(
        lower(&(0..100).map(declare).collect::<String>(), "canonicalize")
            .matches("func.func")
            .count(),
        100
    );
}

#[test]
fn aliases_names_and_attributes_are_read() {
    let text = format!(
        "#S = {}\n!T = tensor<4x4xf32, #S> // a comment\n(%a: !T, memref<?xf32> {{llvm.readonly}}, i32 {{sizes = [[1, 0]]}})",
        encoding("i : dense, j : compressed")
    );
    let expected = format!(
        "(tensor<4x4xf32, {}>, memref<?xf32> {{readonly}}, i32 {{sizes = [[1, 0]]}}) -> ()",
        Encoding::csr()
    );
    assert_eq!(text.parse::<Signature>().unwrap().to_string(), expected);
}

#[test]
fn what_cannot_be_served_is_refused_by_name() {
    let sparse = |levels| format!("(tensor<4x4xf32, {}>)", encoding(levels));
    for (text, word) in [
        ("(memref<2xf8E5M2>)".into(), "f8E5M2"),
        ("(i128)".into(), "i128"),
        ("(complex<i32>)".into(), "complex<i32>"),
        ("(!llvm.ptr)".into(), "!llvm.ptr"),
        ("(memref<4294967296x4294967296xi8>)".into(), "overflows"),
        ("(memref<99999999999999999999xi8>)".into(), "out of range"),
        (format!("(memref<{}i8>)", "1x".repeat(65)), "limit of 64"),
        ("(i32 {sizes = [[0, 0]]})".into(), "does not exist"),
        ("(".repeat(100_000), "a type"),
        (sparse("i : dense, j : loose_compressed"), "loose_compressed"),
        (sparse("i : batch, j : compressed"), "batch"),
        (sparse("i : dense, j floordiv 4 : dense, j mod 4 : structured[2, 4]"), "structured"),
        (sparse("i : dense, j : singleton"), "singleton"),
    ] {
        assert_fails(text.parse::<Signature>(), ErrorKind::Signature, &[word]);
    }
}
