//! The parser of type text.

use mlir_memref::ErrorKind;
use mlir_memref::signature::{Encoding, Signature, Type};
use proptest::prelude::*;

use crate::common::*;
use crate::type_text::types;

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
fn memory_spaces_and_quantisation_are_left_out() {
    let text = "(memref<2xf32, 1>, memref<2xi8, strided<[2]>, 3 : i32>, tensor<2x!quant.uniform<u8:f32, 0.5:3>>) -> !quant.uniform<i16<-8:7>:f32, 1.0>";
    let expected = "(memref<2xf32>, memref<2xi8, strided<[2]>>, tensor<2xui8>) -> i16";
    assert_eq!(text.parse::<Signature>().unwrap().to_string(), expected);
}

#[test]
fn what_cannot_be_served_is_refused_by_name() {
    let sparse = |levels| format!("(tensor<4x4xf32, {}>)", encoding(levels));
    for (text, word) in [
        ("(memref<2xf4E2M1FN>)".into(), "f4E2M1FN"),
        ("(i256)".into(), "i256"),
        ("(vector<4xf32>)".into(), "vector<4xf32>"),
        ("(memref<2xf32, #gpu.address_space<global>>)".into(), "memory space"),
        (format!("(tensor<4x4xf8E5M2, {}>)", encoding("i : dense, j : compressed")), "f8E5M2"),
        ("(complex<i32>)".into(), "complex<i32>"),
        ("(memref<2x!llvm.ptr>)".into(), "!llvm.ptr"),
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
