//! Types.

use std::fmt;

use crate::handle::Span;
use crate::{Attr, Context, collect_text, handle, mlir, session, string_ref};

handle!(Ty(MlirType), Span::Context);

/// MLIR's mark for a dynamic size, stride or offset.
pub const DYNAMIC: i64 = i64::MIN;

fn known(value: i64) -> Option<i64> {
    (value != DYNAMIC).then_some(value)
}

fn spelled(values: &[Option<i64>]) -> Vec<i64> {
    values.iter().map(|value| value.unwrap_or(DYNAMIC)).collect()
}

pub(crate) fn no_attribute() -> mlir_sys::MlirAttribute {
    mlir_sys::MlirAttribute { ptr: std::ptr::null() }
}

impl Context {
    /// Parses a type that we spelled ourselves.
    pub fn ty(self, text: &str) -> Ty {
        if let Some(known) = session::with(|session| session.types.get(text).copied()) {
            return known;
        }
        let terminated = format!("{text}\0");
        let parsed =
            Ty::wrap(mlir!(mlirTypeParseGet(self.raw(), string_ref(&terminated[..text.len()]))))
                .unwrap_or_else(|| panic!("bad type `{text}`"));
        session::with(|session| session.types.insert(text.into(), parsed));
        parsed
    }

    pub fn index(self) -> Ty {
        Ty::from_raw(mlir!(mlirIndexTypeGet(self.raw())))
    }

    pub fn integer(self, bits: u32) -> Ty {
        Ty::from_raw(mlir!(mlirIntegerTypeGet(self.raw(), bits)))
    }

    pub fn pointer(self) -> Ty {
        Ty::from_raw(mlir!(mlirLLVMPointerTypeGet(self.raw(), 0)))
    }
}

impl Ty {
    pub fn context(self) -> Context {
        Context::from_raw(mlir!(mlirTypeGetContext(self.raw())))
    }

    pub fn is_index(self) -> bool {
        mlir!(mlirTypeIsAIndex(self.raw()))
    }

    pub fn integer_bits(self) -> Option<u32> {
        mlir!(mlirTypeIsAInteger(self.raw())).then(|| mlir!(mlirIntegerTypeGetWidth(self.raw())))
    }

    /// Whether `arith` works on it as an integer.
    pub fn is_signless(self) -> bool {
        self.is_index()
            || (self.integer_bits().is_some() && mlir!(mlirIntegerTypeIsSignless(self.raw())))
    }

    pub fn is_unsigned(self) -> bool {
        self.integer_bits().is_some() && mlir!(mlirIntegerTypeIsUnsigned(self.raw()))
    }

    pub fn float_bits(self) -> Option<u32> {
        mlir!(mlirTypeIsAFloat(self.raw())).then(|| mlir!(mlirFloatTypeGetWidth(self.raw())))
    }

    /// The width of an integer or a float.
    pub fn bits(self) -> Option<u32> {
        self.integer_bits().or(self.float_bits())
    }

    /// The type of each half of a complex number.
    pub fn complex_part(self) -> Option<Self> {
        mlir!(mlirTypeIsAComplex(self.raw()))
            .then(|| Self::from_raw(mlir!(mlirComplexTypeGetElementType(self.raw()))))
    }

    /// The bytes of a scalar or a vector, as near as a limit or a check needs them.
    pub fn size(self) -> Option<i64> {
        if self.is_vector() {
            return (self.element_count()?.checked_mul(self.element().size()?)?.unsigned_abs())
                .checked_next_power_of_two()?
                .try_into()
                .ok();
        }
        if let Some(part) = self.complex_part() {
            return Some(2 * part.size()?);
        }
        let bits = self.bits().or(self.is_index().then_some(64))?;
        Some(bits.div_ceil(8).next_power_of_two().into())
    }

    pub fn is_tensor(self) -> bool {
        mlir!(mlirTypeIsATensor(self.raw()))
    }

    pub fn is_memref(self) -> bool {
        mlir!(mlirTypeIsAMemRef(self.raw())) || mlir!(mlirTypeIsAUnrankedMemRef(self.raw()))
    }

    pub fn is_vector(self) -> bool {
        mlir!(mlirTypeIsAVector(self.raw()))
    }

    pub fn is_scalable(self) -> bool {
        self.is_vector() && mlir!(mlirVectorTypeIsScalable(self.raw()))
    }

    pub fn is_shaped(self) -> bool {
        mlir!(mlirTypeIsAShaped(self.raw()))
    }

    pub fn sparse_encoding(self) -> Option<Attr> {
        let encoding = mlir!(mlirTypeIsARankedTensor(self.raw()))
            .then(|| Attr::wrap(mlir!(mlirRankedTensorTypeGetEncoding(self.raw()))))??;
        mlir!(mlirAttributeIsASparseTensorEncodingAttr(encoding.raw())).then_some(encoding)
    }

    pub fn is_sparse(self) -> bool {
        self.sparse_encoding().is_some()
    }

    /// The element type of a shaped type, or else the type itself.
    pub fn element(self) -> Self {
        if self.is_shaped() {
            Self::from_raw(mlir!(mlirShapedTypeGetElementType(self.raw())))
        } else {
            self
        }
    }

    pub fn is_unranked(self) -> bool {
        self.is_shaped() && !mlir!(mlirShapedTypeHasRank(self.raw()))
    }

    /// The sizes of a ranked type, or else none.
    pub fn shape(self) -> Vec<Option<i64>> {
        let rank = if self.is_shaped() && !self.is_unranked() {
            mlir!(mlirShapedTypeGetRank(self.raw()))
        } else {
            0
        };
        (0..rank as isize)
            .map(|axis| known(mlir!(mlirShapedTypeGetDimSize(self.raw(), axis))))
            .collect()
    }

    /// The sizes as attributes hold them, with [`DYNAMIC`] for each that is open.
    pub fn spelled_shape(self) -> Vec<i64> {
        spelled(&self.shape())
    }

    /// Given a size for every axis, those that the type leaves open.
    pub fn open_sizes<T: Copy>(self, sizes: &[T]) -> Vec<T> {
        let open = sizes.iter().zip(self.shape()).filter(|(_, known)| known.is_none());
        open.map(|(&size, _)| size).collect()
    }

    pub fn rank(self) -> usize {
        self.shape().len()
    }

    /// The product of the sizes, if they are static. It saturates.
    pub fn element_count(self) -> Option<i64> {
        self.shape().into_iter().try_fold(1i64, |count, size| Some(count.saturating_mul(size?)))
    }

    /// The bytes of all the elements, if the sizes are static. It saturates.
    pub fn total_size(self) -> Option<i64> {
        Some(self.element_count()?.saturating_mul(self.element().size()?))
    }

    /// The strides and offset of a ranked memref, if its layout has them.
    pub fn layout(self) -> Option<(Vec<Option<i64>>, Option<i64>)> {
        let (mut strides, mut offset) = (vec![0; self.rank()], 0);
        let is_strided = mlir!(mlirTypeIsAMemRef(self.raw()))
            && mlir!(mlirMemRefTypeGetStridesAndOffset(
                self.raw(),
                strides.as_mut_ptr(),
                &mut offset
            ))
            .value
                != 0;
        is_strided.then(|| (strides.into_iter().map(known).collect(), known(offset)))
    }

    pub fn has_identity_layout(self) -> bool {
        mlir!(mlirTypeIsAMemRef(self.raw()))
            && mlir!(mlirAffineMapIsIdentity(mlir_sys::mlirMemRefTypeGetAffineMap(self.raw())))
    }

    pub fn has_memory_space(self) -> bool {
        mlir!(mlirTypeIsAMemRef(self.raw()))
            && !mlir!(mlirMemRefTypeGetMemorySpace(self.raw())).ptr.is_null()
    }

    /// The same memref or vector with other elements, or else just `element`.
    pub fn with_element(self, element: Self) -> Self {
        let shape = self.spelled_shape();
        if mlir!(mlirTypeIsAMemRef(self.raw())) {
            let (layout, space) = (
                mlir!(mlirMemRefTypeGetLayout(self.raw())),
                mlir!(mlirMemRefTypeGetMemorySpace(self.raw())),
            );
            Self::from_raw(mlir!(mlirMemRefTypeGet(
                element.raw(),
                shape.len() as isize,
                shape.as_ptr(),
                layout,
                space
            )))
        } else if self.is_vector() {
            Self::from_raw(mlir!(mlirVectorTypeGet(
                shape.len() as isize,
                shape.as_ptr(),
                element.raw()
            )))
        } else {
            element
        }
    }

    /// The row-major memref with this shape and these elements.
    pub fn buffer(self) -> Self {
        match self.is_unranked() {
            true => Self::from_raw(mlir!(mlirUnrankedMemRefTypeGet(
                self.element().raw(),
                no_attribute()
            ))),
            false => self.element().memref_of(&self.shape()),
        }
    }

    /// The row-major memref of these elements.
    pub fn memref_of(self, shape: &[Option<i64>]) -> Self {
        let shape = spelled(shape);
        Self::from_raw(mlir!(mlirMemRefTypeContiguousGet(
            self.raw(),
            shape.len() as isize,
            shape.as_ptr(),
            no_attribute()
        )))
    }

    /// The memref of these elements with a `strided` layout.
    pub fn strided_memref_of(
        self,
        shape: &[Option<i64>],
        strides: &[Option<i64>],
        offset: Option<i64>,
    ) -> Self {
        assert_eq!(shape.len(), strides.len());
        let (shape, strides, rank) = (spelled(shape), spelled(strides), shape.len() as isize);
        let layout = mlir!(mlirStridedLayoutAttrGet(
            self.context().raw(),
            offset.unwrap_or(DYNAMIC),
            rank,
            strides.as_ptr()
        ));
        Self::from_raw(mlir!(mlirMemRefTypeGet(
            self.raw(),
            rank,
            shape.as_ptr(),
            layout,
            no_attribute()
        )))
    }

    /// The same ranked memref, in the memory space of another.
    pub fn in_memory_space_of(self, other: Self) -> Self {
        assert!(mlir!(mlirTypeIsAMemRef(self.raw())) && mlir!(mlirTypeIsAMemRef(other.raw())));
        let shape = self.spelled_shape();
        let layout = mlir!(mlirMemRefTypeGetLayout(self.raw()));
        let space = mlir!(mlirMemRefTypeGetMemorySpace(other.raw()));
        Self::from_raw(mlir!(mlirMemRefTypeGet(
            self.element().raw(),
            shape.len() as isize,
            shape.as_ptr(),
            layout,
            space
        )))
    }

    /// The dense tensor with this shape.
    pub fn tensor_with(self, element: Self) -> Self {
        match self.is_unranked() {
            true => Self::from_raw(mlir!(mlirUnrankedTensorTypeGet(element.raw()))),
            false => element.tensor_of(&self.shape()),
        }
    }

    /// The dense tensor of these elements.
    pub fn tensor_of(self, shape: &[Option<i64>]) -> Self {
        let shape = spelled(shape);
        Self::from_raw(mlir!(mlirRankedTensorTypeGet(
            shape.len() as isize,
            shape.as_ptr(),
            self.raw(),
            no_attribute()
        )))
    }

    pub fn is_dense_tensor(self) -> bool {
        self.is_tensor() && !self.is_sparse()
    }

    pub fn vector_of(self, length: i64) -> Self {
        Self::from_raw(mlir!(mlirVectorTypeGet(1, &length, self.raw())))
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&collect_text(|callback, data| {
            mlir!(mlirTypePrint(self.raw(), callback, data))
        }))
    }
}
