//! A Matrix Market file that is read has distinct entries in range, reads the same when it is written
//! out again, and gives the same numbers in a narrow integer type as in a wide one.
#![no_main]

mod command;
#[allow(dead_code, reason = "the rest is for parameters")]
#[path = "../../src/bin/memref/files/entries.rs"]
mod entries;
#[path = "../../src/bin/memref/files/matrix_market.rs"]
mod matrix_market;
#[allow(dead_code, reason = "the rest is for binary files")]
#[path = "../../src/bin/memref/number.rs"]
mod number;

use std::collections::HashSet;

use mlir_memref::{BoxError, ElementType};

use command::{ELEMENTS, is_same};
use entries::{Conventions, Entries};
use matrix_market::read;
use number::{Number, with_number};

type Result<T> = std::result::Result<T, BoxError>;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for element in ELEMENTS {
        with_number!(element, T => round_trip::<T>(bytes, element)).unwrap();
    }
    agrees_with_wide::<i8>(bytes, ElementType::Si8);
    agrees_with_wide::<u8>(bytes, ElementType::Ui8);
});

fn round_trip<T: Number>(bytes: &[u8], element: ElementType) -> Result<()> {
    let Ok(entries) = read::<T>(bytes, element) else { return Ok(()) };
    let mut seen = HashSet::new();
    for (index, _) in entries.iter() {
        assert!(seen.insert(index) && index[0] < entries.shape[0] && index[1] < entries.shape[1]);
    }
    let again = read::<T>(print(&entries).as_bytes(), element)?;
    assert_eq!((&again.shape, again.iter().count()), (&entries.shape, seen.len()));
    for (a, b) in entries.iter().zip(again.iter()) {
        assert!(a.0 == b.0 && is_same(a.1, b.1), "{b:?} is not {a:?}");
    }
    Ok(())
}

fn print<T: Number>(entries: &Entries<T>) -> String {
    let field = if T::KIND == 'c' { "complex" } else { "real" };
    let mut text = format!("%%MatrixMarket matrix coordinate {field} general\n");
    text += &format!("{} {} {}\n", entries.shape[0], entries.shape[1], entries.iter().count());
    for (index, value) in entries.iter() {
        text += &format!("{} {} {}\n", index[0] + 1, index[1] + 1, parts(value));
    }
    text
}

/// A real number, or the two parts of a complex one.
fn parts<T: Number>(value: T) -> String {
    let mut bytes = Vec::new();
    value.write_bytes(&mut bytes);
    let part = |bytes: &[u8]| match T::PART_SIZE {
        4 => format!("{:e} ", f32::from_bytes(bytes)),
        _ => format!("{:e} ", f64::from_bytes(bytes)),
    };
    if T::KIND == 'c' { bytes.chunks(T::PART_SIZE).map(part).collect() } else { value.to_string() }
}

fn agrees_with_wide<T: Number + Into<i64>>(bytes: &[u8], element: ElementType) {
    let Ok(narrow) = read::<T>(bytes, element) else { return };
    let wide = read::<i64>(bytes, ElementType::Si64).unwrap();
    assert!(narrow.iter().map(|(index, value)| (index, value.into())).eq(wide.iter()));
}
