//! Attributes.

use std::fmt;

use super::{Context, Map, Ty, bytes, collect_text, handle, mlir, string_ref};

handle!(Attr(MlirAttribute));

impl Context {
    /// Parses an attribute that we spelled ourselves.
    pub fn attr(self, text: &str) -> Attr {
        let terminated = format!("{text}\0");
        Attr::wrap(mlir!(mlirAttributeParseGet(self.0, string_ref(&terminated[..text.len()]))))
            .unwrap_or_else(|| panic!("bad attribute `{text}`"))
    }

    pub fn string(self, text: &(impl AsRef<[u8]> + ?Sized)) -> Attr {
        Attr(mlir!(mlirStringAttrGet(self.0, string_ref(text))))
    }

    pub fn symbol(self, name: &str) -> Attr {
        Attr(mlir!(mlirFlatSymbolRefAttrGet(self.0, string_ref(name))))
    }

    pub fn unit(self) -> Attr {
        Attr(mlir!(mlirUnitAttrGet(self.0)))
    }

    pub fn array(self, elements: impl IntoIterator<Item = Attr>) -> Attr {
        let raw: Vec<_> = elements.into_iter().map(|element| element.0).collect();
        Attr(mlir!(mlirArrayAttrGet(self.0, raw.len() as isize, raw.as_ptr())))
    }

    pub fn i32s(self, values: &[i32]) -> Attr {
        Attr(mlir!(mlirDenseI32ArrayGet(self.0, values.len() as isize, values.as_ptr())))
    }

    pub fn i64s(self, values: &[i64]) -> Attr {
        Attr(mlir!(mlirDenseI64ArrayGet(self.0, values.len() as isize, values.as_ptr())))
    }

    pub fn dictionary(self, entries: &[(String, Attr)]) -> Attr {
        let raw: Vec<_> = entries.iter().map(|(name, value)| self.named(name, *value)).collect();
        Attr(mlir!(mlirDictionaryAttrGet(self.0, raw.len() as isize, raw.as_ptr())))
    }

    pub(super) fn named(self, name: &str, value: Attr) -> mlir_sys::MlirNamedAttribute {
        mlir!(mlirNamedAttributeGet(mlir_sys::mlirIdentifierGet(self.0, string_ref(name)), value.0))
    }
}

impl Ty {
    pub fn to_attr(self) -> Attr {
        Attr(mlir!(mlirTypeAttrGet(self.0)))
    }

    /// An integer of this type, or a vector full of them.
    pub fn integer_attr(self, value: i64) -> Attr {
        assert!(self.element().is_signless());
        self.splat(Attr(mlir!(mlirIntegerAttrGet(self.element().0, value))))
    }

    /// A float of this type, or a vector full of them.
    pub fn float_attr(self, value: f64) -> Attr {
        assert!(self.element().float_bits().is_some());
        self.splat(Attr(mlir!(mlirFloatAttrDoubleGet(self.context().0, self.element().0, value))))
    }

    fn splat(self, element: Attr) -> Attr {
        if self.is_vector() {
            Attr(mlir!(mlirDenseElementsAttrSplatGet(self.0, element.0)))
        } else {
            element
        }
    }
}

impl Attr {
    /// A string, or the name of a symbol.
    pub fn text(self) -> String {
        let text = if mlir!(mlirAttributeIsAString(self.0)) {
            mlir!(mlirStringAttrGetValue(self.0))
        } else if mlir!(mlirAttributeIsAFlatSymbolRef(self.0)) {
            mlir!(mlirFlatSymbolRefAttrGetValue(self.0))
        } else {
            return String::new();
        };
        String::from_utf8_lossy(bytes(text)).into()
    }

    /// The bytes of a string, or of a dense constant of `i8`.
    pub fn bytes(self) -> Vec<u8> {
        if !mlir!(mlirAttributeIsADenseIntElements(self.0))
            || Ty(mlir!(mlirAttributeGetType(self.0))).element().integer_bits() != Some(8)
        {
            return self.text().into_bytes();
        }
        (0..mlir!(mlirElementsAttrGetNumElements(self.0)))
            .map(|index| mlir!(mlirDenseElementsAttrGetInt8Value(self.0, index as isize)) as u8)
            .collect()
    }

    pub fn is_resource(self) -> bool {
        mlir!(mlirAttributeIsADenseResourceElements(self.0))
    }

    /// The type of a dense constant or resource, if that is a tensor.
    pub fn tensor_ty(self) -> Option<Ty> {
        let is_dense = mlir!(mlirAttributeIsADenseElements(self.0)) || self.is_resource();
        is_dense.then(|| Ty(mlir!(mlirAttributeGetType(self.0)))).filter(|ty| ty.is_tensor())
    }

    /// The storage of a dense constant of 8- to 64-bit numbers, unless they are all the same.
    pub fn raw_elements(self) -> Option<Vec<u8>> {
        let ty = self.tensor_ty().filter(|_| mlir!(mlirAttributeIsADenseElements(self.0)))?;
        let bits = ty.element().float_bits().or(ty.element().integer_bits())?;
        if !matches!(bits, 8 | 16 | 32 | 64) || mlir!(mlirDenseElementsAttrIsSplat(self.0)) {
            return None;
        }
        let data = mlir!(mlirDenseElementsAttrGetRawData(self.0)).cast();
        let length = ty.element_count()? as usize * (bits as usize / 8);
        Some(bytes(mlir_sys::MlirStringRef { data, length }).to_vec())
    }

    /// An integer of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let ty = mlir!(mlirAttributeIsAInteger(self.0))
            .then(|| Ty(mlir!(mlirAttributeGetType(self.0))))?;
        (ty.is_signless() && ty.size()? <= 8).then(|| mlir!(mlirIntegerAttrGetValueInt(self.0)))
    }

    pub fn float(self) -> Option<f64> {
        mlir!(mlirAttributeIsAFloat(self.0)).then(|| mlir!(mlirFloatAttrGetValueDouble(self.0)))
    }

    /// The integers in a dense array or in a list.
    pub fn integers(self) -> Vec<i64> {
        let indices = || 0..mlir!(mlirDenseArrayGetNumElements(self.0));
        if mlir!(mlirAttributeIsADenseI64Array(self.0)) {
            indices().map(|index| mlir!(mlirDenseI64ArrayGetElement(self.0, index))).collect()
        } else if mlir!(mlirAttributeIsADenseI32Array(self.0)) {
            indices()
                .map(|index| mlir!(mlirDenseI32ArrayGetElement(self.0, index)).into())
                .collect()
        } else {
            self.elements().into_iter().filter_map(Self::integer).collect()
        }
    }

    /// The elements of a list, or else none.
    pub fn elements(self) -> Vec<Self> {
        let count = if mlir!(mlirAttributeIsAArray(self.0)) {
            mlir!(mlirArrayAttrGetNumElements(self.0))
        } else {
            0
        };
        (0..count).map(|index| Self(mlir!(mlirArrayAttrGetElement(self.0, index)))).collect()
    }

    /// The entries of a dictionary, or else none.
    pub fn entries(self) -> Vec<(String, Self)> {
        let count = if mlir!(mlirAttributeIsADictionary(self.0)) {
            mlir!(mlirDictionaryAttrGetNumElements(self.0))
        } else {
            0
        };
        let entries = (0..count).map(|index| mlir!(mlirDictionaryAttrGetElement(self.0, index)));
        entries
            .map(|entry| {
                (
                    String::from_utf8_lossy(bytes(mlir!(mlirIdentifierStr(entry.name)))).into(),
                    Self(entry.attribute),
                )
            })
            .collect()
    }

    /// The one integer or float that fills a dense constant.
    pub fn splat_value(self) -> Option<Self> {
        let element = mlir!(mlirAttributeIsADenseElements(self.0))
            .then(|| Ty(mlir!(mlirAttributeGetType(self.0))).element())?;
        let is_splat = (element.is_signless() || element.float_bits().is_some())
            && mlir!(mlirDenseElementsAttrIsSplat(self.0));
        is_splat.then(|| Self(mlir!(mlirDenseElementsAttrGetSplatValue(self.0))))
    }

    /// The type that a type attribute holds.
    pub fn as_ty(self) -> Option<Ty> {
        mlir!(mlirAttributeIsAType(self.0)).then(|| Ty(mlir!(mlirTypeAttrGetValue(self.0))))
    }

    /// The map that an affine map attribute holds.
    pub fn map(self) -> Map {
        assert!(mlir!(mlirAttributeIsAAffineMap(self.0)));
        Map::read(mlir!(mlirAffineMapAttrGetValue(self.0)))
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&collect_text(|callback, data| {
            mlir!(mlirAttributePrint(self.0, callback, data))
        }))
    }
}
