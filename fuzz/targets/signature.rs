//! A signature, type or encoding that parses prints as text that parses to the same.
#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;

use mlir_memref::abi::{result_offsets, slots};
use mlir_memref::signature::{Encoding, Signature, StorageBuffer, Type};
use mlir_memref::{Error, ErrorKind};

libfuzzer_sys::fuzz_target!(|text: &str| {
    round_trip::<Type>(text);
    if let Some(encoding) = round_trip::<Encoding>(text) {
        assert_eq!(encoding.buffers().last(), Some(&StorageBuffer::Values));
    }
    if let Some(signature) = round_trip::<Signature>(text) {
        assert!(slots(&signature).len() >= signature.parameters().len());
        assert!(result_offsets(&signature).is_sorted());
    }
});

fn round_trip<T: FromStr<Err = Error> + Debug + Display + PartialEq>(text: &str) -> Option<T> {
    let parsed = text.parse::<T>();
    let parsed = parsed.inspect_err(|error| assert_eq!(error.kind(), ErrorKind::Signature)).ok()?;
    assert_eq!(parsed.to_string().parse::<T>().unwrap(), parsed);
    Some(parsed)
}
