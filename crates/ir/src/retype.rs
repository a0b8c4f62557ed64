//! Changing one part of a type, and every type in a module.

use std::collections::HashMap;

use crate::ty::no_attribute;
use crate::{Map, Op, Ty, mlir};

impl Ty {
    /// The same shaped type, with its layout or encoding, and other elements. Any other type becomes
    /// `element`. A memref loses its memory space.
    pub fn holding(self, element: Self) -> Self {
        if self.is_unranked() {
            let tensor = self.tensor_with(element);
            return if self.is_tensor() { tensor } else { tensor.buffer() };
        }
        let shape = self.spelled_shape();
        let (rank, shape) = (shape.len() as isize, shape.as_ptr());
        if self.is_tensor() {
            let encoding = mlir!(mlirRankedTensorTypeGetEncoding(self.raw()));
            Self::from_raw(mlir!(mlirRankedTensorTypeGet(rank, shape, element.raw(), encoding)))
        } else if self.is_memref() {
            let layout = mlir!(mlirMemRefTypeGetLayout(self.raw()));
            Self::from_raw(mlir!(mlirMemRefTypeGet(
                element.raw(),
                rank,
                shape,
                layout,
                no_attribute()
            )))
        } else {
            self.with_element(element)
        }
    }

    /// The integer in which a quantised type is stored, which is signless unless it is unsigned.
    /// A calibrated type has none.
    pub fn quantized_storage(self) -> Option<Self> {
        mlir!(mlirTypeIsAQuantizedType(self.raw())).then_some(())?;
        (!mlir!(mlirTypeIsACalibratedQuantizedType(self.raw()))).then_some(())?;
        let storage = Self::from_raw(mlir!(mlirQuantizedTypeGetStorageType(self.raw())));
        let is_signed = mlir!(mlirQuantizedTypeIsSigned(self.raw()));
        Some(storage.integer_bits().map_or(storage, |bits| {
            self.context().ty(&format!("{}i{bits}", if is_signed { "" } else { "u" }))
        }))
    }

    /// From the indices of a ranked memref, and then its symbols, to an element's position.
    pub fn layout_map(self) -> Map {
        assert!(self.is_memref() && !self.is_unranked());
        Map::read(mlir!(mlirMemRefTypeGetAffineMap(self.raw())))
    }

    fn changed(self, change: &impl Fn(Self) -> Self) -> Self {
        if !self.is_function() {
            return change(self);
        }
        let [inputs, results] = <[_; 2]>::from(self.function_parts())
            .map(|types| types.into_iter().map(|ty| ty.changed(change)).collect::<Vec<_>>());
        self.context().function_type(&inputs, &results)
    }
}

impl Op {
    /// Changes the type of every value, function and global inside this operation.
    pub fn change_types(self, change: impl Fn(Ty) -> Ty) {
        let mut known = HashMap::new();
        let mut other = |old: Ty| {
            Some(*known.entry(old).or_insert_with(|| old.changed(&change)))
                .filter(|&new| new != old)
        };
        for op in self.descendants() {
            for value in op.defined_values() {
                other(value.ty()).into_iter().for_each(|ty| value.set_ty(ty));
            }
            for name in ["function_type", "type"].into_iter().filter(|_| op.has("sym_name")) {
                let ty = op.attr(name).and_then(|ty| other(ty.as_ty()?));
                ty.into_iter().for_each(|ty| op.set_attr(name, ty.to_attr()));
            }
        }
    }
}
