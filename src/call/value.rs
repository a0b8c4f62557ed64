//! One result of a dynamic call.
#![forbid(unsafe_code)]

use std::fmt;

use ndarray::{Array, ArrayView, Dimension, IxDyn};

use crate::dense::{Buffer, OwnedArray};
use crate::element::{Element, ElementType, Scalar, with_element};
use crate::error::{Error, Result, error};
use crate::signature::Type;
use crate::sparse::{Sparse, Storage};

/// How many entries of a sparse tensor are printed unless all are asked for.
const SHOWN_ENTRIES: usize = 20;

/// An owned scalar, array or sparse tensor whose type is known at run time.
///
/// A borrow of it is an [`Arg`](crate::Arg), so one call's results go into the next with no copy.
/// None of its conversions copy, and each fails with [`Mismatch`](crate::ErrorKind::Mismatch) if
/// the value is of another kind, element type or rank.
///
/// `Display` shows the elements, and `Debug` their type too. Both shorten a large value unless the
/// format is `{:#}` or `{:#?}`, and show signless integers as signed. A clone copies a dense array,
/// and shares a sparse tensor's buffers.
///
/// ```
/// let value = mlir_memref::Value::from(ndarray::array![0.5f32, 2.0]);
/// assert_eq!(format!("{value:.2}"), "[0.50, 2.00]");
/// assert_eq!(format!("{value:?}"), "Value([0.5, 2] : tensor<2xf32>)");
/// ```
#[derive(Clone)]
pub struct Value(pub(super) Contents);

#[derive(Clone)]
pub(super) enum Contents {
    Scalar(Scalar),
    Array(OwnedArray),
    Sparse(Box<Storage<'static>>),
}

impl Value {
    /// The value's type, with every size known. An array's is a `tensor` type.
    pub fn ty(&self) -> Type {
        match &self.0 {
            Contents::Scalar(scalar) => Type::Scalar(scalar.element),
            Contents::Array(array) => {
                Type::of_array(array.strided().element, &array.strided().shape, false)
            }
            Contents::Sparse(storage) => storage.ty(),
        }
    }

    /// The same scalar or dense array as a [compatible](ElementType::is_compatible_with) type: that
    /// makes floats of 8 bits from a `u8` array.
    pub fn with_element(mut self, element: ElementType) -> Result<Self> {
        let fits = self.ty().element().is_compatible_with(element);
        match &mut self.0 {
            Contents::Scalar(scalar) if fits => scalar.element = element,
            Contents::Array(array) if fits => array.rename_element(element),
            _ => return Err(self.is_not(&format!("a scalar or a dense array of {element}"))),
        }
        Ok(self)
    }

    /// The same numbers in `f32`, if they are floats of 8 bits.
    pub(crate) fn widened(&self) -> Option<Self> {
        let element = Some(self.ty().element()).filter(|element| element.is_float8())?;
        let widen = |bits| element.float8_from_bits(bits).unwrap_or(f32::NAN);
        let scalar = self.scalar().map(|bits| widen(bits).into());
        scalar.or_else(|_| self.view::<u8, IxDyn>().map(|bits| bits.mapv(widen).into())).ok()
    }

    fn show<T: Element + fmt::Display>(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use fmt::Display;
        match &self.0 {
            Contents::Scalar(_) => Display::fmt(&self.scalar::<T>().or(Err(fmt::Error))?, f),
            Contents::Array(_) => Display::fmt(&self.view::<T, IxDyn>().or(Err(fmt::Error))?, f),
            Contents::Sparse(_) => {
                let tensor = self.sparse::<T>().or(Err(fmt::Error))?;
                let shown = if f.alternate() { usize::MAX } else { SHOWN_ENTRIES };
                f.write_str("{")?;
                for (number, (index, value)) in tensor.entries().take(shown).enumerate() {
                    write!(f, "{}{:?}: ", if number == 0 { "" } else { ", " }, index.slice())?;
                    Display::fmt(&value, f)?;
                }
                f.write_str(if tensor.values().len() > shown { ", ...}" } else { "}" })
            }
        }
    }

    fn is_not(&self, wanted: &str) -> Error {
        error!(Mismatch, "expected {wanted}, got {}", self.ty())
    }

    /// Reads a scalar.
    pub fn scalar<T: Element>(&self) -> Result<T> {
        match &self.0 {
            Contents::Scalar(scalar) => scalar.get(),
            _ => Err(self.is_not("a scalar")),
        }
    }

    /// Views an array.
    pub fn view<T: Element, D: Dimension>(&self) -> Result<ArrayView<'_, T, D>> {
        match &self.0 {
            Contents::Array(array) => array.view(),
            _ => Err(self.is_not("a dense array")),
        }
    }

    /// Takes an array.
    pub fn into_buffer<T: Element, D: Dimension>(self) -> Result<Buffer<T, D>> {
        match self.0 {
            Contents::Array(array) => array.into_buffer(),
            _ => Err(self.is_not("a dense array")),
        }
    }

    pub(crate) fn dense(&self) -> Option<&OwnedArray> {
        match &self.0 {
            Contents::Array(array) => Some(array),
            _ => None,
        }
    }

    /// Takes an array of any type, or makes one of rank 0 from a scalar.
    pub(crate) fn into_dense(self) -> Result<OwnedArray> {
        match self.0 {
            Contents::Array(array) => Ok(array),
            Contents::Scalar(scalar) => with_element!(scalar.element, T => {
                Ok(Buffer::from(ndarray::arr0(scalar.get::<T>()?)).into())
            }),
            Contents::Sparse(_) => Err(self.is_not("a dense array")),
        }
    }

    /// Gives a sparse tensor that shares this value's buffers, and may outlive it.
    pub fn sparse<T: Element>(&self) -> Result<Sparse<'static, T>> {
        match &self.0 {
            Contents::Sparse(storage) => Sparse::from_storage(Storage::clone(storage)),
            _ => Err(self.is_not("a sparse tensor")),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.widened() {
            Some(wide) => wide.show::<f32>(f),
            None => with_element!(self.ty().element(), T => self.show::<T>(f)),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Value(")?;
        fmt::Display::fmt(self, f)?;
        write!(f, " : {})", self.ty())
    }
}

impl<T: Element> From<T> for Value {
    fn from(scalar: T) -> Self {
        Self(Contents::Scalar(Scalar::new(scalar)))
    }
}

impl<T: Element, D: Dimension> From<Buffer<T, D>> for Value {
    fn from(buffer: Buffer<T, D>) -> Self {
        Self(Contents::Array(buffer.into()))
    }
}

impl<T: Element, D: Dimension> From<Array<T, D>> for Value {
    fn from(array: Array<T, D>) -> Self {
        Buffer::from(array).into()
    }
}

impl<T: Element> From<Sparse<'static, T>> for Value {
    fn from(tensor: Sparse<'static, T>) -> Self {
        Self(Contents::Sparse(Box::new(tensor.into_storage())))
    }
}

impl From<OwnedArray> for Value {
    fn from(array: OwnedArray) -> Self {
        Self(Contents::Array(array))
    }
}
