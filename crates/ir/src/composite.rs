//! Function types, and the LLVM dialect's structs and arrays.

use crate::{Context, Ty, mlir};

/// Longer arrays are not taken apart. No descriptor or vector has one.
const LONGEST_ARRAY: u32 = 1 << 16;

fn raw(types: &[Ty]) -> Vec<mlir_sys::MlirType> {
    types.iter().map(|ty| ty.raw()).collect()
}

impl Context {
    pub fn function_type(self, inputs: &[Ty], results: &[Ty]) -> Ty {
        let (inputs, results) = (raw(inputs), raw(results));
        Ty::from_raw(mlir!(mlirFunctionTypeGet(
            self.raw(),
            inputs.len() as isize,
            inputs.as_ptr(),
            results.len() as isize,
            results.as_ptr()
        )))
    }

    pub fn llvm_function_type(self, inputs: &[Ty], result: Option<Ty>) -> Ty {
        let (inputs, result) = (raw(inputs), result.unwrap_or_else(|| self.void()).raw());
        Ty::from_raw(mlir!(mlirLLVMFunctionTypeGet(
            result,
            inputs.len() as isize,
            inputs.as_ptr(),
            false
        )))
    }

    fn void(self) -> Ty {
        Ty::from_raw(mlir!(mlirLLVMVoidTypeGet(self.raw())))
    }
}

impl Ty {
    fn is_of_the_kind_of(self, other: Self) -> bool {
        mlir!(mlirTypeGetTypeID(self.raw())).ptr == mlir!(mlirTypeGetTypeID(other.raw())).ptr
    }

    /// Whether it is a `!llvm.ptr`, into any address space.
    pub fn is_pointer(self) -> bool {
        self.is_of_the_kind_of(self.context().pointer())
    }

    pub fn is_function(self) -> bool {
        mlir!(mlirTypeIsAFunction(self.raw()))
    }

    /// The inputs and results of a builtin or an LLVM function type.
    pub fn function_parts(self) -> (Vec<Self>, Vec<Self>) {
        if self.is_function() {
            let inputs = (0..mlir!(mlirFunctionTypeGetNumInputs(self.raw())))
                .map(|index| Self::from_raw(mlir!(mlirFunctionTypeGetInput(self.raw(), index))));
            let results = (0..mlir!(mlirFunctionTypeGetNumResults(self.raw())))
                .map(|index| Self::from_raw(mlir!(mlirFunctionTypeGetResult(self.raw(), index))));
            return (inputs.collect(), results.collect());
        }
        assert!(self.is_of_the_kind_of(self.context().llvm_function_type(&[], None)));
        let inputs = (0..mlir!(mlirLLVMFunctionTypeGetNumInputs(self.raw())))
            .map(|index| Self::from_raw(mlir!(mlirLLVMFunctionTypeGetInput(self.raw(), index))));
        let result = Self::from_raw(mlir!(mlirLLVMFunctionTypeGetReturnType(self.raw())));
        (inputs.collect(), [result].into_iter().filter(|&ty| ty != self.context().void()).collect())
    }

    pub fn llvm_array_of(self, length: u32) -> Self {
        Self::from_raw(mlir!(mlirLLVMArrayTypeGet(self.raw(), length)))
    }

    /// What an LLVM array, or an array of them, is made of. Any other type is itself.
    pub fn innermost_of_arrays(self) -> Self {
        if self.is_shaped() || !self.is_of_the_kind_of(self.context().pointer().llvm_array_of(0)) {
            return self;
        }
        Self::from_raw(mlir!(mlirLLVMArrayTypeGetElementType(self.raw()))).innermost_of_arrays()
    }

    /// The fields of an LLVM struct or array.
    pub fn fields(self) -> Option<Vec<Self>> {
        if mlir!(mlirTypeIsALLVMStructType(self.raw())) {
            let count = mlir!(mlirLLVMStructTypeGetNumElementTypes(self.raw()));
            let field =
                |index| Self::from_raw(mlir!(mlirLLVMStructTypeGetElementType(self.raw(), index)));
            return Some((0..count).map(field).collect());
        }
        self.is_of_the_kind_of(self.context().pointer().llvm_array_of(0)).then_some(())?;
        let element = Self::from_raw(mlir!(mlirLLVMArrayTypeGetElementType(self.raw())));
        // The C API does not give an array's length.
        let length = (0..=LONGEST_ARRAY).find(|&length| element.llvm_array_of(length) == self)?;
        Some(vec![element; length as usize])
    }
}
