//! Types, with the sizes that their values really have.

use std::fmt;

const MAX_RANK: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    Int(u32),
    Index,
    F16,
    Bf16,
    F32,
    F64,
    ComplexF32,
    ComplexF64,
}

impl Element {
    pub const BOOL: Self = Self::Int(1);

    /// The bits of a number, or of each part of a complex one.
    pub fn width(self) -> u32 {
        match self {
            Self::Int(width) => width,
            Self::F16 | Self::Bf16 => 16,
            Self::F32 | Self::ComplexF32 => 32,
            Self::Index | Self::F64 | Self::ComplexF64 => 64,
        }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int(_) | Self::Index)
    }

    pub fn is_complex(self) -> bool {
        self.part() != self
    }

    /// Such an integer cannot be in a signature.
    pub fn has_odd_width(self) -> bool {
        ![1, 8, 16, 32, 64].contains(&self.width())
    }

    /// Whether named linalg operations and the sparsifier do ordinary arithmetic on it.
    pub fn is_number(self) -> bool {
        self != Self::BOOL && self != Self::Index
    }

    pub fn part(self) -> Self {
        match self {
            Self::ComplexF32 => Self::F32,
            Self::ComplexF64 => Self::F64,
            real => real,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(width) => write!(f, "i{width}"),
            Self::Index => f.write_str("index"),
            Self::Bf16 => f.write_str("bf16"),
            Self::F16 | Self::F32 | Self::F64 => write!(f, "f{}", self.width()),
            Self::ComplexF32 | Self::ComplexF64 => write!(f, "complex<{}>", self.part()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Csr,
    Csc,
    Coo,
    Dcsr,
    /// With blocks of 2 by 2.
    Bsr,
}

impl Format {
    pub const ALL: [Self; 5] = [Self::Csr, Self::Csc, Self::Coo, Self::Dcsr, Self::Bsr];

    /// The line that gives the format its name in a module.
    pub fn definition(self) -> String {
        let levels = match self {
            Self::Csr => "i : dense, j : compressed",
            Self::Csc => "j : dense, i : compressed",
            Self::Coo => "i : compressed(nonunique), j : singleton",
            Self::Dcsr => "i : compressed, j : compressed",
            Self::Bsr => {
                "i floordiv 2 : dense, j floordiv 2 : compressed, i mod 2 : dense, j mod 2 : dense"
            }
        };
        format!("#{self:?} = #sparse_tensor.encoding<{{ map = (i, j) -> ({levels}) }}>\n")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Scalar,
    Vector,
    Tensor,
    Sparse(Format),
    /// A memref with the identity layout.
    MemRef,
    /// A memref whose strides and offset are all dynamic.
    Strided,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub element: Element,
    rank: usize,
    sizes: [usize; MAX_RANK],
    /// The axes that are written as `?`.
    hidden: [bool; MAX_RANK],
}

impl Type {
    pub const INDEX: Self = Self::scalar(Element::Index);

    pub const fn scalar(element: Element) -> Self {
        let (sizes, hidden) = ([0; MAX_RANK], [false; MAX_RANK]);
        Self { kind: Kind::Scalar, element, rank: 0, sizes, hidden }
    }

    pub fn tensor(element: Element, shape: &[usize]) -> Self {
        Self::scalar(element).with_kind(Kind::Tensor).with_shape(shape)
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn with_element(self, element: Element) -> Self {
        Self { element, ..self }
    }

    /// Every size of the new type is static.
    pub fn with_shape(self, shape: &[usize]) -> Self {
        let mut ty = Self { kind: self.kind, rank: shape.len(), ..Self::scalar(self.element) };
        ty.sizes[..shape.len()].copy_from_slice(shape);
        ty
    }

    pub fn with_dynamic(mut self, mut is_dynamic: impl FnMut(usize) -> bool) -> Self {
        (0..self.rank).for_each(|axis| self.hidden[axis] = is_dynamic(axis));
        self
    }

    pub fn to_static(self) -> Self {
        self.with_dynamic(|_| false)
    }

    /// The type that has these axes of this one, in this order.
    pub fn select(self, axes: &[usize]) -> Self {
        let shape = Vec::from_iter(axes.iter().map(|&axis| self.sizes[axis]));
        self.with_shape(&shape).with_dynamic(|axis| self.hidden[axes[axis]])
    }

    pub fn resized(mut self, axis: usize, size: usize) -> Self {
        self.sizes[axis] = size;
        self
    }

    pub fn shape(&self) -> &[usize] {
        &self.sizes[..self.rank]
    }

    pub fn rank(&self) -> usize {
        self.rank
    }

    pub fn count(&self) -> usize {
        self.shape().iter().product()
    }

    pub fn is_dynamic(&self, axis: usize) -> bool {
        self.hidden[axis]
    }

    pub fn is_scalar(&self) -> bool {
        self.kind == Kind::Scalar
    }

    pub fn is_tensor(&self) -> bool {
        self.kind == Kind::Tensor
    }

    pub fn is_memref(&self) -> bool {
        matches!(self.kind, Kind::MemRef | Kind::Strided)
    }

    pub fn is_sparse(&self) -> bool {
        matches!(self.kind, Kind::Sparse(_))
    }

    /// The dialect that has `dim` and `cast` for this type.
    pub fn dialect(&self) -> &'static str {
        if self.is_memref() { "memref" } else { "tensor" }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Scalar => return self.element.fmt(f),
            Kind::Vector => f.write_str("vector<")?,
            _ => write!(f, "{}<", self.dialect())?,
        }
        for (axis, size) in self.shape().iter().enumerate() {
            if self.hidden[axis] { f.write_str("?x") } else { write!(f, "{size}x") }?;
        }
        self.element.fmt(f)?;
        match self.kind {
            Kind::Sparse(format) => write!(f, ", #{format:?}>"),
            Kind::Strided => {
                write!(f, ", strided<[{}], offset: ?>>", super::list(vec!["?"; self.rank]))
            }
            _ => f.write_str(">"),
        }
    }
}
