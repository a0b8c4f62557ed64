//! Looks over a module's bytes before MLIR's parser does.

use std::borrow::Cow;

use memchr::memchr3;
use mlir_memref_format::error::{Location, Result, bail, error};

use crate::input::advice::QUOTED_MODE;
use crate::input::limits::MAX_NESTING;

const BYTECODE_MAGIC: &[u8] = b"ML\xefR";

/// The bytes to parse: bytecode as it is, and text as UTF-8 without a byte-order mark.
pub(crate) fn prepare<'a>(source: &'a [u8], name: &str) -> Result<Cow<'a, [u8]>> {
    if source.starts_with(BYTECODE_MAGIC) {
        return Ok(source.into());
    }
    let text = match encoding_rs::UTF_8.decode(source).0 {
        Cow::Borrowed(text) => Cow::Borrowed(text.as_bytes()),
        Cow::Owned(text) => text.into_bytes().into(),
    };
    if text.trim_ascii().is_empty() {
        bail!(Compile, "{name} is empty");
    }
    match first_fault(&text) {
        Some((offset, fault)) => {
            Err(error!(Compile, "{fault}").at(Some(locate(&text[..offset], name))))
        }
        None => Ok(text),
    }
}

/// Finds binary data, brackets nested so deeply that the parser would overflow its stack, or a mode
/// that it would silently drop.
fn first_fault(text: &[u8]) -> Option<(usize, String)> {
    // `<` is also a comparison in affine sets, so a closing bracket ends any that are left open.
    let mut open = Vec::new();
    let mut offset = 0;
    while let Some(&byte) = text.get(offset) {
        let rest = &text[offset + 1..];
        match byte {
            b'/' if rest.starts_with(b"/") => {
                offset += rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(rest.len())
            }
            b'"' if rest.starts_with(b"IGNORE\"")
                && ends_with_key(&text[..offset], b"nan_mode") =>
            {
                return Some((offset, QUOTED_MODE.into()));
            }
            b'"' => offset += string_length(rest),
            b'-' if rest.starts_with(b">") => offset += 1,
            b'(' | b'[' | b'{' | b'<' => open.push(byte),
            b'>' => drop(open.pop_if(|last| *last == b'<')),
            b')' | b']' | b'}' => while open.pop() == Some(b'<') {},
            0..9 | 14..32 | 127 => {
                return Some((
                    offset,
                    format!(
                        "the byte {byte:#04x} is not MLIR text, and the input is not MLIR bytecode"
                    ),
                ));
            }
            _ => {}
        }
        if open.len() > MAX_NESTING {
            return Some((
                offset,
                format!("brackets are nested deeper than the limit of {MAX_NESTING}"),
            ));
        }
        offset += 1;
    }
    None
}

fn ends_with_key(text: &[u8], key: &[u8]) -> bool {
    text.trim_ascii_end()
        .strip_suffix(b"=")
        .is_some_and(|rest| rest.trim_ascii_end().ends_with(key))
}

/// The length of a string's contents and its closing quote.
fn string_length(rest: &[u8]) -> usize {
    let mut length = 0;
    while let Some(found) = rest.get(length..).and_then(|rest| memchr3(b'"', b'\\', b'\n', rest)) {
        length += found + 1;
        if rest[length - 1] != b'\\' {
            return length;
        }
        length += 1;
    }
    rest.len()
}

fn locate(before: &[u8], name: &str) -> Location {
    let mut lines = before.split(|&byte| byte == b'\n');
    let line = lines.clone().count() as u32;
    Location::new(name.into(), line, lines.next_back().map_or(0, <[u8]>::len) as u32 + 1)
}
