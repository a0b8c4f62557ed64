//! Finds the values of the globals that a module declares without one.

use std::sync::Arc;

use super::manifest::{Global, Origin};
#[cfg(feature = "safetensors")]
use super::weight_files::WeightFiles;
use crate::abi::shape::{is_row_major, row_major_strides};
use crate::abi::strided::Strided;
use crate::call::LoadOptions;
use crate::dense::OwnedArray;
use crate::element::ElementType;
use crate::error::{Result, bail, error, list};
use crate::runtime::Constant;
use crate::signature::{Type, shape_matches};

/// An error names no more weights than this.
const MOST_NAMED: usize = 8;

pub(super) enum Weight {
    Shared(Arc<Constant>),
    /// The module's own, since it may write to it.
    Private(OwnedArray),
    /// A native library's.
    Symbol(usize),
}

/// An array, and what keeps its elements alive.
pub(super) type Found = (Strided, Arc<dyn Send + Sync>);

impl Weight {
    pub fn address(&self) -> *const () {
        match self {
            Self::Shared(constant) => constant.start(),
            Self::Private(array) => array.strided().data.cast_const().cast(),
            Self::Symbol(address) => std::ptr::with_exposed_provenance(*address),
        }
    }
}

/// # Safety
///
/// Nothing changes the files in `options` while the weights are in use.
pub(super) unsafe fn bind(
    globals: &[Global],
    options: &LoadOptions,
    symbol: impl Fn(&str) -> Option<*const ()>,
) -> Result<Vec<Option<Weight>>> {
    #[cfg(feature = "safetensors")]
    // SAFETY: passed on to the caller.
    let files = unsafe { WeightFiles::map(&options.weight_files)? };
    let find = |name: &str| -> Result<Option<Found>> {
        let Some(value) = options.weights.get(name) else {
            #[cfg(feature = "safetensors")]
            return files.find(name);
            #[cfg(not(feature = "safetensors"))]
            return Ok(None);
        };
        let value = match value.dense() {
            Some(_) => value.clone(),
            None => Arc::new((**value).clone().into_dense()?.into()),
        };
        Ok(value.dense().map(|array| (array.strided().clone(), value.clone() as _)))
    };
    let (mut weights, mut missing) = (Vec::new(), Vec::new());
    for global in globals {
        let name = &global.name;
        let bound = || match find(name)? {
            Some(found) => take(global, found).map(Some),
            None if global.origin == Origin::Blank => Ok(None),
            None => Ok(symbol(name).map(|address| Weight::Symbol(address.expose_provenance()))),
        };
        let weight = match global.origin != Origin::Defined {
            true => bound(),
            false if options.weights.contains_key(name) => {
                Err(error!(Load, "the module gives it a value of its own"))
            }
            false => Ok(None),
        };
        let weight = weight.map_err(|error| error.context(format_args!("weight @{name}")))?;
        missing.extend((global.origin == Origin::Extern && weight.is_none()).then_some(global));
        weights.push(weight);
    }
    if missing.is_empty() {
        return Ok(weights);
    }
    let named = missing.iter().take(MOST_NAMED).map(|own| format!("@{} ({})", own.name, own.ty));
    let more = (missing.len() > MOST_NAMED).then(|| format!("{} more", missing.len() - MOST_NAMED));
    Err(error!(
        Load,
        "no weight was given for {}: bind an array, or a safetensors file",
        list(named.chain(more))
    ))
}

fn take(
    Global { ty, is_mutable, alignment, .. }: &Global,
    (array, owner): Found,
) -> Result<Weight> {
    let Strided { element, shape, strides, .. } = &array;
    if !ty.element().is_compatible_with(*element)
        || !ty.shape().is_some_and(|own| shape_matches(own, shape))
    {
        bail!(Mismatch, "expected {ty}, got {}", Type::of_array(*element, shape, ty.is_memref()));
    }
    let lend = |array: &Strided, owner| {
        array.data.expose_provenance();
        Weight::Shared(Constant::lent(array.bytes().unwrap_or(0..0), owner))
    };
    // A file's booleans may be any byte, and copying tidies them.
    let is_usable = is_row_major(shape, strides)
        && array.is_aligned()
        && array.data.addr().is_multiple_of(*alignment)
        && *element != ElementType::Bool;
    if is_usable && !is_mutable {
        return Ok(lend(&array, owner));
    }
    // SAFETY: `owner` keeps the elements alive.
    let copy =
        unsafe { OwnedArray::aligned_copy_of(&array, row_major_strides(shape), *alignment)? };
    Ok(if *is_mutable {
        Weight::Private(copy)
    } else {
        lend(&copy.strided().clone(), Arc::new(copy))
    })
}
