//! Types.

use std::fmt;

use super::{Attr, Context, collect_text, handle, mlir, string_ref};

handle!(Ty(MlirType));

/// MLIR's mark for a dynamic size, stride or offset.
pub(super) const DYNAMIC: i64 = i64::MIN;

fn known(value: i64) -> Option<i64> {
    (value != DYNAMIC).then_some(value)
}

impl Context {
    /// Parses a type that we spelled ourselves.
    pub fn ty(self, text: &str) -> Ty {
        let terminated = format!("{text}\0");
        Ty::wrap(mlir!(mlirTypeParseGet(self.0, string_ref(&terminated[..text.len()]))))
            .unwrap_or_else(|| panic!("bad type `{text}`"))
    }

    pub fn index(self) -> Ty {
        Ty(mlir!(mlirIndexTypeGet(self.0)))
    }

    pub fn integer(self, bits: u32) -> Ty {
        Ty(mlir!(mlirIntegerTypeGet(self.0, bits)))
    }

    pub fn pointer(self) -> Ty {
        Ty(mlir!(mlirLLVMPointerTypeGet(self.0, 0)))
    }

    pub fn function_type(self, inputs: &[Ty], results: &[Ty]) -> Ty {
        let raw = |types: &[Ty]| types.iter().map(|ty| ty.0).collect::<Vec<_>>();
        let (inputs, results) = (raw(inputs), raw(results));
        Ty(mlir!(mlirFunctionTypeGet(
            self.0,
            inputs.len() as isize,
            inputs.as_ptr(),
            results.len() as isize,
            results.as_ptr()
        )))
    }

    pub fn llvm_function_type(self, inputs: &[Ty], result: Option<Ty>) -> Ty {
        let inputs: Vec<_> = inputs.iter().map(|ty| ty.0).collect();
        let result = result.map_or_else(|| mlir!(mlirLLVMVoidTypeGet(self.0)), |ty| ty.0);
        Ty(mlir!(mlirLLVMFunctionTypeGet(result, inputs.len() as isize, inputs.as_ptr(), false)))
    }
}

impl Ty {
    pub fn context(self) -> Context {
        Context(mlir!(mlirTypeGetContext(self.0)))
    }

    pub fn is_index(self) -> bool {
        mlir!(mlirTypeIsAIndex(self.0))
    }

    pub fn integer_bits(self) -> Option<u32> {
        mlir!(mlirTypeIsAInteger(self.0)).then(|| mlir!(mlirIntegerTypeGetWidth(self.0)))
    }

    /// Whether `arith` works on it as an integer.
    pub fn is_signless(self) -> bool {
        self.is_index()
            || (self.integer_bits().is_some() && mlir!(mlirIntegerTypeIsSignless(self.0)))
    }

    pub fn float_bits(self) -> Option<u32> {
        mlir!(mlirTypeIsAFloat(self.0)).then(|| mlir!(mlirFloatTypeGetWidth(self.0)))
    }

    /// The type of each half of a complex number.
    pub fn complex_part(self) -> Option<Self> {
        mlir!(mlirTypeIsAComplex(self.0))
            .then(|| Self(mlir!(mlirComplexTypeGetElementType(self.0))))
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
        let bits = self.integer_bits().or(self.float_bits()).or(self.is_index().then_some(64))?;
        Some(bits.div_ceil(8).next_power_of_two().into())
    }

    pub fn is_tensor(self) -> bool {
        mlir!(mlirTypeIsATensor(self.0))
    }

    pub fn is_memref(self) -> bool {
        mlir!(mlirTypeIsAMemRef(self.0)) || mlir!(mlirTypeIsAUnrankedMemRef(self.0))
    }

    pub fn is_vector(self) -> bool {
        mlir!(mlirTypeIsAVector(self.0))
    }

    pub fn is_scalable(self) -> bool {
        self.is_vector() && mlir!(mlirVectorTypeIsScalable(self.0))
    }

    pub fn is_shaped(self) -> bool {
        mlir!(mlirTypeIsAShaped(self.0))
    }

    pub fn sparse_encoding(self) -> Option<Attr> {
        let encoding = mlir!(mlirTypeIsARankedTensor(self.0))
            .then(|| Attr::wrap(mlir!(mlirRankedTensorTypeGetEncoding(self.0))))??;
        mlir!(mlirAttributeIsASparseTensorEncodingAttr(encoding.0)).then_some(encoding)
    }

    pub fn is_sparse(self) -> bool {
        self.sparse_encoding().is_some()
    }

    /// The element type of a shaped type, or else the type itself.
    pub fn element(self) -> Self {
        if self.is_shaped() { Self(mlir!(mlirShapedTypeGetElementType(self.0))) } else { self }
    }

    pub fn is_unranked(self) -> bool {
        self.is_shaped() && !mlir!(mlirShapedTypeHasRank(self.0))
    }

    /// The sizes of a ranked type, or else none.
    pub fn shape(self) -> Vec<Option<i64>> {
        let rank = if self.is_shaped() && !self.is_unranked() {
            mlir!(mlirShapedTypeGetRank(self.0))
        } else {
            0
        };
        (0..rank as isize)
            .map(|axis| known(mlir!(mlirShapedTypeGetDimSize(self.0, axis))))
            .collect()
    }

    pub fn rank(self) -> usize {
        self.shape().len()
    }

    /// The product of the sizes, if they are static. It saturates.
    pub fn element_count(self) -> Option<i64> {
        self.shape().into_iter().try_fold(1i64, |count, size| Some(count.saturating_mul(size?)))
    }

    /// The strides and offset of a ranked memref, if its layout has them.
    pub fn layout(self) -> Option<(Vec<Option<i64>>, Option<i64>)> {
        let (mut strides, mut offset) = (vec![0; self.rank()], 0);
        let is_strided = mlir!(mlirTypeIsAMemRef(self.0))
            && mlir!(mlirMemRefTypeGetStridesAndOffset(self.0, strides.as_mut_ptr(), &mut offset))
                .value
                != 0;
        is_strided.then(|| (strides.into_iter().map(known).collect(), known(offset)))
    }

    pub fn has_identity_layout(self) -> bool {
        mlir!(mlirTypeIsAMemRef(self.0))
            && mlir!(mlirAffineMapIsIdentity(mlir_sys::mlirMemRefTypeGetAffineMap(self.0)))
    }

    pub fn has_memory_space(self) -> bool {
        mlir!(mlirTypeIsAMemRef(self.0))
            && !mlir!(mlirMemRefTypeGetMemorySpace(self.0)).ptr.is_null()
    }

    /// The same memref or vector with other elements, or else just `element`.
    pub fn with_element(self, element: Self) -> Self {
        let shape: Vec<_> = self.shape().iter().map(|size| size.unwrap_or(DYNAMIC)).collect();
        if mlir!(mlirTypeIsAMemRef(self.0)) {
            let (layout, space) = (
                mlir!(mlirMemRefTypeGetLayout(self.0)),
                mlir!(mlirMemRefTypeGetMemorySpace(self.0)),
            );
            Self(mlir!(mlirMemRefTypeGet(
                element.0,
                shape.len() as isize,
                shape.as_ptr(),
                layout,
                space
            )))
        } else if self.is_vector() {
            Self(mlir!(mlirVectorTypeGet(shape.len() as isize, shape.as_ptr(), element.0)))
        } else {
            element
        }
    }

    /// The row-major memref with this shape and these elements.
    pub fn buffer(self) -> Self {
        self.respelled("memref", self.element())
    }

    /// The dense tensor with this shape.
    pub fn tensor_with(self, element: Self) -> Self {
        self.respelled("tensor", element)
    }

    fn respelled(self, kind: &str, element: Self) -> Self {
        let shape: String = self
            .shape()
            .iter()
            .map(|size| size.map_or("?x".into(), |size| format!("{size}x")))
            .collect();
        self.context().ty(&format!("{kind}<{shape}{element}>"))
    }

    pub fn vector_of(self, length: i64) -> Self {
        Self(mlir!(mlirVectorTypeGet(1, &length, self.0)))
    }

    /// The inputs and results of a builtin or an LLVM function type.
    pub fn function_parts(self) -> (Vec<Self>, Vec<Self>) {
        if mlir!(mlirTypeIsAFunction(self.0)) {
            let inputs = (0..mlir!(mlirFunctionTypeGetNumInputs(self.0)))
                .map(|index| Self(mlir!(mlirFunctionTypeGetInput(self.0, index))));
            let results = (0..mlir!(mlirFunctionTypeGetNumResults(self.0)))
                .map(|index| Self(mlir!(mlirFunctionTypeGetResult(self.0, index))));
            return (inputs.collect(), results.collect());
        }
        let inputs = (0..mlir!(mlirLLVMFunctionTypeGetNumInputs(self.0)))
            .map(|index| Self(mlir!(mlirLLVMFunctionTypeGetInput(self.0, index))));
        let result = Self(mlir!(mlirLLVMFunctionTypeGetReturnType(self.0)));
        (
            inputs.collect(),
            if result.0.ptr == mlir!(mlirLLVMVoidTypeGet(self.context().0)).ptr {
                vec![]
            } else {
                vec![result]
            },
        )
    }

    /// The fields of an LLVM struct or array.
    pub fn fields(self) -> Option<Vec<Self>> {
        if mlir!(mlirTypeIsALLVMStructType(self.0)) {
            let count = mlir!(mlirLLVMStructTypeGetNumElementTypes(self.0));
            return Some(
                (0..count)
                    .map(|index| Self(mlir!(mlirLLVMStructTypeGetElementType(self.0, index))))
                    .collect(),
            );
        }
        // The C API does not give an array's length.
        let length =
            self.to_string().strip_prefix("!llvm.array<")?.split(' ').next()?.parse().ok()?;
        Some(vec![Self(mlir!(mlirLLVMArrayTypeGetElementType(self.0))); length])
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&collect_text(|callback, data| mlir!(mlirTypePrint(self.0, callback, data))))
    }
}
