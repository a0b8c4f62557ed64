//! A literal that parses, as any element type, prints as text that parses to the same.
#![no_main]

mod command;
#[path = "../../src/bin/memref/literal.rs"]
mod literal;
#[allow(dead_code, reason = "the rest is for files")]
#[path = "../../src/bin/memref/number.rs"]
mod number;

use mlir_memref::ndarray::ArrayViewD;
use mlir_memref::{BoxError, ElementType};

use command::{ELEMENTS, is_same};
use number::{Number, with_number};

type Result<T> = std::result::Result<T, BoxError>;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for element in ELEMENTS {
        with_number!(element, T => round_trip::<T>(text, element)).unwrap();
    }
});

fn round_trip<T: Number>(text: &str, element: ElementType) -> Result<()> {
    let Ok(array) = literal::parse::<T>(text, element) else { return Ok(()) };
    assert_eq!(text.matches('[').count(), text.matches(']').count());
    let again = literal::parse::<T>(&print(array.view()), element)?;
    assert!(
        again.shape() == array.shape() && again.iter().zip(&array).all(|(&a, &b)| is_same(a, b)),
        "{again:?} is not {array:?}"
    );
    Ok(())
}

fn print<T: Number>(array: ArrayViewD<'_, T>) -> String {
    match array.ndim() {
        0 => array[[]].to_string(),
        _ => format!("[{}]", array.outer_iter().map(print).collect::<Vec<_>>().join(", ")),
    }
}
