//! The header of a `.npy` file, in each of the spellings that NumPy reads.
//!
//! The readers on crates.io take only what a recent NumPy writes, which Python 2 and other
//! languages' libraries do not.

use py_literal::Value;

use crate::Result;

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses a longer header.
const LONGEST_HEADER: usize = 10_000;
const NOT_PLAIN: &str = "its header does not describe a plain array of numbers";

/// A kind and a size in bytes, with NumPy's other names for them.
const ALIASES: [(&str, &str); 14] = [
    ("b1", "? bool bool_"),
    ("i1", "b byte int8"),
    ("i2", "h short int16"),
    ("i4", "i intc int32"),
    ("i8", "l q n p int int_ intp long longlong int64"),
    ("u1", "B ubyte uint8"),
    ("u2", "H ushort uint16"),
    ("u4", "I uintc uint32"),
    ("u8", "L Q N P uint uintp ulong ulonglong uint64"),
    ("f2", "e half float16"),
    ("f4", "f single float32"),
    ("f8", "d double float float64"),
    ("c8", "F csingle complex64"),
    ("c16", "D cdouble complex complex128"),
];

pub struct Header {
    pub shape: Vec<usize>,
    /// NumPy's letter.
    pub kind: char,
    /// The bytes of one element.
    pub size: usize,
    pub is_big_endian: bool,
    pub is_column_major: bool,
}

impl Header {
    /// Also gives the bytes that follow it.
    pub fn parse(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let (text, data) = split(bytes)?;
        if text.len() > LONGEST_HEADER {
            return Err(format!("its header is above the limit of {LONGEST_HEADER} bytes").into());
        }
        // The parser recurses.
        if text.matches(['(', '[', '{']).count() > 2 {
            return Err(NOT_PLAIN.into());
        }
        let fields = modernised(&text).parse::<Value>().map_err(|_| "its header is damaged")?;
        let field = |name: &str| {
            let mut entries = fields.as_dict().into_iter().flatten();
            let found = entries.rfind(|(key, _)| key.as_string().is_some_and(|key| key == name));
            found.map(|(_, value)| value).ok_or_else(|| format!("its header has no `{name}`"))
        };
        let shape = shape(field("shape")?).ok_or("its shape is damaged, or its size overflows")?;
        let is_column_major = field("fortran_order")?.as_boolean().ok_or(NOT_PLAIN)?;
        let ty = field("descr")?.as_string().ok_or(NOT_PLAIN)?;
        let name = ty.strip_prefix(['<', '>', '=', '|']).unwrap_or(ty);
        let (kind, size) = element(name).ok_or_else(|| match name {
            "O" | "O8" | "object" => "arrays of Python objects are not supported".into(),
            _ => format!("its type `{ty:.40}` is not supported"),
        })?;
        Ok((Self { shape, kind, size, is_big_endian: ty.starts_with('>'), is_column_major }, data))
    }
}

fn split(bytes: &[u8]) -> Result<(String, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(MAGIC).ok_or("it is not a .npy file")? {
        [1, _, low, high, rest @ ..] => (usize::from(u16::from_le_bytes([*low, *high])), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        [version @ (0 | 4..), ..] => {
            return Err(format!("version {version} of the .npy format is not supported").into());
        }
        _ => (1, &[][..]),
    };
    let (text, data) = rest.split_at_checked(length).ok_or("it is cut off in its header")?;
    Ok((String::from_utf8_lossy(text).into(), data))
}

/// The text with no spaces, and without the marks of Python 2 in `3L` and `u'shape'`.
fn modernised(text: &str) -> String {
    let mut kept = String::new();
    for letter in text.chars().filter(|letter| !letter.is_whitespace()) {
        if matches!(letter, '\'' | '"') && ["{u", ",u", ":u"].iter().any(|end| kept.ends_with(end))
        {
            kept.pop();
        }
        if letter != 'L' || !kept.ends_with(|last: char| last.is_ascii_digit()) {
            kept.push(letter);
        }
    }
    kept
}

fn shape(sizes: &Value) -> Option<Vec<usize>> {
    let size = |size: &Value| usize::try_from(size.as_integer()?).ok();
    let shape = sizes.as_tuple()?.iter().map(size).collect::<Option<Vec<_>>>()?;
    let times = |bytes: isize, &size: &usize| bytes.checked_mul(size.max(1).try_into().ok()?);
    shape.iter().try_fold(16, times).map(|_| shape)
}

fn element(name: &str) -> Option<(char, usize)> {
    let alias = ALIASES.iter().find(|(_, names)| names.split(' ').any(|own| own == name));
    let mut letters = alias.map_or(name, |(usual, _)| usual).chars();
    let (kind, count) = (letters.next()?, letters.as_str().parse::<u16>().ok()?);
    let unit = if kind == 'U' { 4 } else { 1 };
    (kind != 'O' && count > 0).then_some((kind, unit * usize::from(count)))
}
