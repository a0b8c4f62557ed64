//! Reads weights from safetensors files, where they lie.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use memmap2::Mmap;
use miniserde::json::{self, Number, Object, Value};

use super::weights::Found;
use crate::abi::shape::element_count;
use crate::abi::strided::Strided;
use crate::element::ElementType;
use crate::error::{Error, Result, bail, error};
use crate::signature::MAX_RANK;

/// The format's own limit.
const LONGEST_HEADER: usize = 100_000_000;

pub(super) struct WeightFiles<'a>(Vec<WeightFile<'a>>);

struct WeightFile<'a> {
    path: &'a Path,
    bytes: Arc<Mmap>,
    /// Where the tensors' offsets count from.
    start: usize,
    header: Object,
}

impl<'a> WeightFiles<'a> {
    /// # Safety
    ///
    /// Nothing changes the files while their weights are in use.
    pub unsafe fn map(paths: &'a [PathBuf]) -> Result<Self> {
        let map = |path: &'a PathBuf| {
            // SAFETY: passed on to the caller.
            let bytes = File::open(path).and_then(|file| unsafe { Mmap::map(&file) });
            let bytes = Arc::new(bytes.map_err(|cause| Error::io("read", path, &cause))?);
            let (start, header) = read_header(&bytes).ok_or_else(|| {
                error!(InvalidData, "{} is no safetensors file, or is cut off", path.display())
            })?;
            Ok(WeightFile { path, bytes, start, header })
        };
        paths.iter().map(map).collect::<Result<_>>().map(Self)
    }

    pub fn find(&self, name: &str) -> Result<Option<Found>> {
        let mut having = self.0.iter().filter_map(|file| Some((file, file.header.get(name)?)));
        let Some((file, entry)) = having.next() else { return Ok(None) };
        let path = file.path.display();
        if let Some((other, _)) = having.next() {
            bail!(Load, "both {path} and {} have it", other.path.display());
        }
        let damaged = || error!(InvalidData, "its entry in {path} is damaged");
        let (dtype, shape, [first, end]) = read_entry(entry).ok_or_else(damaged)?;
        let Some(element) = element_type(dtype) else {
            bail!(Mismatch, "{path} has it as {dtype}, which is not supported");
        };
        let length = element_count(&shape, element.size()).map(|count| count * element.size());
        if length.is_none() || length != end.checked_sub(first) {
            return Err(damaged());
        }
        let Some(data) = file.bytes[file.start..].get(first..end) else {
            bail!(InvalidData, "{path} is cut off");
        };
        let array = Strided::contiguous(element, data.as_ptr().cast_mut(), &shape);
        Ok(Some((array, file.bytes.clone())))
    }
}

/// Where the header ends, and what it says.
fn read_header(bytes: &[u8]) -> Option<(usize, Object)> {
    let (length, rest) = bytes.split_first_chunk()?;
    let text =
        rest.get(..usize::from_le_bytes(*length)).filter(|text| text.len() <= LONGEST_HEADER)?;
    match json::from_str(str::from_utf8(text).ok()?).ok()? {
        Value::Object(header) => Some((length.len() + text.len(), header)),
        _ => None,
    }
}

/// A tensor's type, shape and offsets.
fn read_entry(entry: &Value) -> Option<(&str, Vec<usize>, [usize; 2])> {
    let Value::Object(entry) = entry else { return None };
    let number = |value: &Value| match value {
        Value::Number(Number::U64(number)) => usize::try_from(*number).ok(),
        _ => None,
    };
    let numbers = |name| match entry.get(name)? {
        Value::Array(list) if list.len() <= MAX_RANK => {
            list.iter().map(number).collect::<Option<Vec<_>>>()
        }
        _ => None,
    };
    let Value::String(dtype) = entry.get("dtype")? else { return None };
    Some((dtype, numbers("shape")?, numbers("data_offsets")?.try_into().ok()?))
}

fn element_type(dtype: &str) -> Option<ElementType> {
    let name = match dtype.split_at_checked(1)? {
        ("B", "OOL") => "i1".into(),
        ("C", "64") => "complex<f32>".into(),
        ("F", "8_E4M3") => "f8E4M3FN".into(),
        ("F", "8_E5M2") => "f8E5M2".into(),
        ("F", "8_E8M0") => "f8E8M0FNU".into(),
        ("I", bits) => format!("si{bits}"),
        ("U", bits) => format!("ui{bits}"),
        _ => dtype.to_ascii_lowercase(),
    };
    name.parse().ok()
}
