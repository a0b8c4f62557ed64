//! From each INPUT to a value of its parameter's kind.

use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;

use flate2::read::MultiGzDecoder;
use mlir_memref::ndarray::{ArrayD, IxDyn};
use mlir_memref::signature::{Encoding, Type};
use mlir_memref::{Function, Sparse, Value, testing};

use crate::files::{Entries, matrix_market, npy, npz};
use crate::number::{Number, with_number};
use crate::{Result, literal, load};

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

pub fn read_all(function: &Function, inputs: &[String]) -> Result<Vec<Value>> {
    let (name, signature) = (function.name(), function.signature());
    let expected = signature.parameters().len();
    if inputs.len() != expected {
        return Err(format!(
            "@{name} takes {expected} argument(s), got {}: the signature is {signature}",
            inputs.len()
        )
        .into());
    }
    let read_one =
        |(index, (input, parameter)): (usize, (&String, &mlir_memref::signature::Parameter))| {
            read(input, parameter.ty(), index as u64)
                .map_err(|error| format!("@{name}: argument {index}: {input:.200}: {error}").into())
        };
    inputs.iter().zip(signature.parameters()).enumerate().map(read_one).collect()
}

/// `sizes` is what follows `random:`.
fn random(sizes: Option<&str>, ty: &Type, seed: u64) -> Result<Value> {
    let shape: Option<Vec<_>> = match sizes {
        Some("") => Some(Vec::new()),
        Some(sizes) => sizes.split('x').map(|size| size.parse().ok()).collect(),
        None => ty.shape().and_then(|shape| shape.iter().copied().collect()),
    };
    let shape = shape.ok_or_else(|| {
        let sizes = ty.shape().unwrap_or(&[None; 2]).iter();
        let sizes: Vec<_> = sizes.map(|size| size.unwrap_or(64).to_string()).collect();
        format!("give the whole shape of {ty}, as in random:{}", sizes.join("x"))
    })?;
    Ok(testing::random_value(ty, &shape, seed)?)
}

pub fn read(input: &str, ty: &Type, seed: u64) -> Result<Value> {
    if input == "random" || input.starts_with("random:") {
        return random(input.strip_prefix("random:"), ty, seed);
    }
    let extension = Path::new(input).extension().unwrap_or_default().to_ascii_lowercase();
    let literal = || with_number!(ty.element(), T => from_array(literal::parse::<T>(input, ty.element())?, ty));
    if !["npy", "npz", "mtx", "gz"].iter().any(|known| extension == *known) {
        match literal() {
            Err(_) if input == load::STANDARD_INPUT || Path::new(input).exists() => {}
            value => return value,
        }
    }
    let mut bytes =
        if input == load::STANDARD_INPUT { load::standard_input()? } else { std::fs::read(input)? };
    if bytes.starts_with(GZIP_MAGIC) {
        let packed = std::mem::take(&mut bytes);
        let unpacked = MultiGzDecoder::new(&packed[..]).read_to_end(&mut bytes);
        unpacked.map_err(|cause| format!("its gzip stream is cut off or damaged: {cause}"))?;
    }
    with_number!(ty.element(), T => from_file::<T>(&bytes, &extension, ty))
}

fn from_file<T: Number>(bytes: &[u8], extension: &OsStr, ty: &Type) -> Result<Value> {
    let (element, is_archive) = (ty.element(), bytes.starts_with(b"PK"));
    let dense = if is_archive {
        npz::read_dense::<T>(bytes, element)?
    } else if bytes.starts_with(npy::MAGIC) || extension == "npy" {
        Some(npy::File::parse(bytes)?.to_array(element)?)
    } else if extension == "npz" {
        return Err("it is not a .npz archive".into());
    } else {
        None
    };
    match dense {
        Some(array) => from_array(array, ty),
        None if element.is_float8() => {
            Err(format!("give {element} as a literal or a .npy file").into())
        }
        None if is_archive => from_entries(npz::read::<T>(bytes, element)?, ty),
        None => from_entries(matrix_market::read::<T>(bytes, element)?, ty),
    }
}

fn from_array<T: Number>(array: ArrayD<T>, ty: &Type) -> Result<Value> {
    let value: Value = match ty {
        Type::Scalar(_) if array.ndim() == 0 => array[IxDyn(&[])].into(),
        Type::Sparse(sparse) => Sparse::from_dense(sparse.encoding(), &array)?.into(),
        _ => array.into(),
    };
    Ok(if ty.element().is_float8() { value.with_element(ty.element())? } else { value })
}

fn from_entries<T: Number>(mut entries: Entries<T>, ty: &Type) -> Result<Value> {
    if ty.shape().is_some_and(|shape| shape.len() == 1) {
        entries.flatten_vector();
    }
    // Checked first, so that a wrong file is refused without building what its header claims.
    let fits = |shape: &[Option<usize>]| {
        shape.len() == entries.shape.len()
            && shape
                .iter()
                .zip(&entries.shape)
                .all(|(known, size)| known.is_none_or(|known| known == *size))
    };
    if !ty.shape().is_none_or(fits) {
        return Err(format!("expected {ty}, got a tensor of shape {:?}", entries.shape).into());
    }
    let build =
        |encoding: &Encoding| Sparse::from_triplets(encoding, &entries.shape, entries.iter());
    Ok(match ty {
        Type::Sparse(sparse) => build(sparse.encoding())?.into(),
        _ => build(&Encoding::coo(entries.shape.len()))?.to_dense()?.into(),
    })
}
