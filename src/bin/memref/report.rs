//! Errors, with the source line that they point to.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use mlir_memref::Location;

/// A line can hold megabytes of weights, so only this many bytes are shown each side of the column.
const CONTEXT: usize = 100;

pub fn line(message: impl std::fmt::Display) {
    // If standard error is closed, the exit status is all that can be said.
    let _ = writeln!(std::io::stderr(), "error: {message}");
}

pub fn error(error: &(dyn std::error::Error + 'static)) {
    let location =
        error.downcast_ref::<mlir_memref::Error>().and_then(mlir_memref::Error::location);
    line(format_args!("{error}{}", location.and_then(excerpt).unwrap_or_default()));
}

fn excerpt(location: &Location) -> Option<String> {
    let file = std::fs::metadata(location.file())
        .ok()?
        .is_file()
        .then(|| File::open(location.file()))?
        .ok()?;
    let text =
        BufReader::new(file).split(b'\n').nth(location.line().checked_sub(1)? as usize)?.ok()?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    let (before, after) = text.split_at_checked(location.column().saturating_sub(1) as usize)?;
    let printable = |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(char::is_control, " ");
    let (before, after) = (
        printable(&before[before.len().saturating_sub(CONTEXT)..]),
        printable(&after[..after.len().min(CONTEXT)]),
    );
    let number = location.line().to_string();
    Some(format!(
        "\n {number} | {before}{}\n {} | {}^",
        after.trim_end(),
        " ".repeat(number.len()),
        " ".repeat(before.chars().count())
    ))
}
