//! Scalar, array and sparse types.

use std::fmt;

use super::{Encoding, StorageBuffer};
use crate::element::ElementType;
use crate::error::list;

/// The highest rank that a type or a value may have. NumPy has the same limit.
pub const MAX_RANK: usize = 64;

/// The type of a parameter, a result or a value. It parses from and prints as MLIR syntax.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Type {
    /// A single element.
    Scalar(ElementType),
    /// A memref or a dense tensor.
    Array(ArrayType),
    /// A tensor with a sparse encoding.
    Sparse(SparseType),
}

/// A [`Type`] for the crates of this workspace, whose matches should be exhaustive.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "as for `Type`")]
pub enum TypeKind<'a> {
    Scalar(&'a ElementType),
    Array(&'a ArrayType),
    Sparse(&'a SparseType),
}

impl Type {
    #[doc(hidden)]
    #[inline]
    pub fn kind(&self) -> TypeKind<'_> {
        match self {
            Self::Scalar(element) => TypeKind::Scalar(element),
            Self::Array(array) => TypeKind::Array(array),
            Self::Sparse(sparse) => TypeKind::Sparse(sparse),
        }
    }

    /// The type of the scalar, or of each element.
    pub fn element(&self) -> ElementType {
        match self {
            Self::Scalar(element) => *element,
            Self::Array(array) => array.element,
            Self::Sparse(sparse) => sparse.element,
        }
    }

    /// The size of each axis, with `None` for `?`. It is empty for a scalar, and absent for an
    /// unranked array.
    pub fn shape(&self) -> Option<&[Option<usize>]> {
        match self {
            Self::Scalar(_) => Some(&[]),
            Self::Array(array) => array.shape.as_deref(),
            Self::Sparse(sparse) => Some(&sparse.shape),
        }
    }

    #[doc(hidden)]
    pub fn is_memref(&self) -> bool {
        matches!(self, Self::Array(array) if array.is_memref)
    }

    #[doc(hidden)]
    pub fn can_be_donated(&self) -> bool {
        matches!(self, Self::Array(array) if !array.is_memref && array.shape.is_some())
    }

    /// Whether an array of this type may have the shape and the elements of a `result`.
    #[doc(hidden)]
    pub fn can_receive(&self, result: &Self) -> bool {
        let may_agree = |(a, b): (&Option<_>, &Option<_>)| a.is_none() || b.is_none() || a == b;
        result.can_be_donated()
            && self.element().is_compatible_with(result.element())
            && self.shape().zip(result.shape()).is_some_and(|(own, other)| {
                own.len() == other.len() && own.iter().zip(other).all(may_agree)
            })
    }

    /// The type of an array value.
    #[doc(hidden)]
    pub fn of_array(element: ElementType, shape: &[usize], is_memref: bool) -> Self {
        let shape = Some(shape.iter().copied().map(Some).collect());
        Self::Array(ArrayType { element, shape, layout: None, is_memref })
    }
}

/// A memref or dense tensor type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ArrayType {
    pub(crate) element: ElementType,
    pub(crate) shape: Option<Vec<Option<usize>>>,
    /// Absent for the identity layout.
    pub(crate) layout: Option<Layout>,
    pub(crate) is_memref: bool,
}

impl ArrayType {
    #[doc(hidden)]
    #[inline]
    pub fn element(&self) -> ElementType {
        self.element
    }

    #[doc(hidden)]
    #[inline]
    pub fn shape(&self) -> Option<&[Option<usize>]> {
        self.shape.as_deref()
    }

    #[doc(hidden)]
    #[inline]
    pub fn layout(&self) -> Option<&Layout> {
        self.layout.as_ref()
    }

    #[doc(hidden)]
    #[inline]
    pub fn with_layout(self, layout: Layout) -> Self {
        assert_eq!(self.shape().map(<[_]>::len), Some(layout.strides.len()));
        Self { layout: Some(layout), ..self }
    }

    /// Whether this is a `memref`, and not a `tensor`.
    pub fn is_memref(&self) -> bool {
        self.is_memref
    }

    /// The strides of a `strided<...>` layout, with `None` for `?`. A type without them is
    /// row-major and contiguous.
    pub fn strides(&self) -> Option<&[Option<isize>]> {
        self.layout.as_ref().map(|layout| layout.strides.as_slice())
    }
}

/// A `strided<...>` layout.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    /// In elements, with `None` for `?`.
    pub strides: Vec<Option<isize>>,
    /// Likewise.
    pub offset: Option<isize>,
}

/// A sparse tensor type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SparseType {
    pub(crate) element: ElementType,
    pub(crate) shape: Vec<Option<usize>>,
    pub(crate) encoding: Encoding,
}

impl SparseType {
    #[doc(hidden)]
    #[inline]
    pub fn new(element: ElementType, shape: Vec<Option<usize>>, encoding: Encoding) -> Self {
        assert_eq!(shape.len(), encoding.rank);
        Self { element, shape, encoding }
    }

    #[doc(hidden)]
    #[inline]
    pub fn element(&self) -> ElementType {
        self.element
    }

    #[doc(hidden)]
    #[inline]
    pub fn shape(&self) -> &[Option<usize>] {
        &self.shape
    }

    /// How the tensor is stored.
    #[inline]
    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    #[doc(hidden)]
    #[inline]
    pub fn element_of(&self, buffer: &StorageBuffer) -> ElementType {
        self.encoding.width_of(buffer).map_or(self.element, |width| width.element())
    }
}

/// Whether `shape` has the rank and the static sizes of `declared`.
#[inline]
pub fn shape_matches(declared: &[Option<usize>], shape: &[usize]) -> bool {
    declared.len() == shape.len()
        && declared.iter().zip(shape).all(|(declared, &size)| declared.is_none_or(|d| d == size))
}

fn or_dynamic(value: &Option<impl ToString>) -> String {
    value.as_ref().map_or_else(|| "?".into(), ToString::to_string)
}

fn write_shape(f: &mut fmt::Formatter<'_>, shape: Option<&[Option<usize>]>) -> fmt::Result {
    match shape {
        Some(sizes) => sizes.iter().try_for_each(|size| write!(f, "{}x", or_dynamic(size))),
        None => f.write_str("*x"),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(element) => element.fmt(f),
            Self::Array(array) => array.fmt(f),
            Self::Sparse(sparse) => sparse.fmt(f),
        }
    }
}

impl fmt::Display for ArrayType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_memref { "memref<" } else { "tensor<" })?;
        write_shape(f, self.shape.as_deref())?;
        write!(f, "{}", self.element)?;
        if let Some(Layout { strides, offset }) = &self.layout {
            write!(f, ", strided<[{}]", list(strides.iter().map(or_dynamic)))?;
            if *offset != Some(0) {
                write!(f, ", offset: {}", or_dynamic(offset))?;
            }
            f.write_str(">")?;
        }
        f.write_str(">")
    }
}

impl fmt::Display for SparseType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("tensor<")?;
        write_shape(f, Some(&self.shape))?;
        write!(f, "{}, {}>", self.element, self.encoding)
    }
}
