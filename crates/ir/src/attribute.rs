//! Attributes.

use std::fmt;

use crate::handle::Span;
use crate::{Context, Map, Ty, bytes, collect_text, handle, mlir, session, string_ref};

handle!(Attr(MlirAttribute), Span::Context);

impl Context {
    /// Parses an attribute that we spelled ourselves.
    pub fn attr(self, text: &str) -> Attr {
        if let Some(known) = session::with(|session| session.attrs.get(text).copied()) {
            return known;
        }
        let terminated = format!("{text}\0");
        let parsed = Attr::wrap(mlir!(mlirAttributeParseGet(
            self.raw(),
            string_ref(&terminated[..text.len()])
        )))
        .unwrap_or_else(|| panic!("bad attribute `{text}`"));
        session::with(|session| session.attrs.insert(text.into(), parsed));
        parsed
    }

    pub fn string(self, text: &(impl AsRef<[u8]> + ?Sized)) -> Attr {
        Attr::from_raw(mlir!(mlirStringAttrGet(self.raw(), string_ref(text))))
    }

    pub fn symbol(self, name: &str) -> Attr {
        Attr::from_raw(mlir!(mlirFlatSymbolRefAttrGet(self.raw(), string_ref(name))))
    }

    pub fn unit(self) -> Attr {
        Attr::from_raw(mlir!(mlirUnitAttrGet(self.raw())))
    }

    pub fn array(self, elements: impl IntoIterator<Item = Attr>) -> Attr {
        let raw: Vec<_> = elements.into_iter().map(|element| element.raw()).collect();
        Attr::from_raw(mlir!(mlirArrayAttrGet(self.raw(), raw.len() as isize, raw.as_ptr())))
    }

    pub fn i32s(self, values: &[i32]) -> Attr {
        Attr::from_raw(mlir!(mlirDenseI32ArrayGet(
            self.raw(),
            values.len() as isize,
            values.as_ptr()
        )))
    }

    pub fn i64s(self, values: &[i64]) -> Attr {
        Attr::from_raw(mlir!(mlirDenseI64ArrayGet(
            self.raw(),
            values.len() as isize,
            values.as_ptr()
        )))
    }

    pub fn dictionary(self, entries: &[(String, Attr)]) -> Attr {
        let raw: Vec<_> = entries.iter().map(|(name, value)| self.named(name, *value)).collect();
        Attr::from_raw(mlir!(mlirDictionaryAttrGet(self.raw(), raw.len() as isize, raw.as_ptr())))
    }

    pub(crate) fn named(self, name: &str, value: Attr) -> mlir_sys::MlirNamedAttribute {
        mlir!(mlirNamedAttributeGet(
            mlir_sys::mlirIdentifierGet(self.raw(), string_ref(name)),
            value.raw()
        ))
    }
}

impl Ty {
    pub fn to_attr(self) -> Attr {
        Attr::from_raw(mlir!(mlirTypeAttrGet(self.raw())))
    }

    /// An integer of this type, or a vector full of them.
    pub fn integer_attr(self, value: i64) -> Attr {
        assert!(self.element().is_signless());
        self.splat(Attr::from_raw(mlir!(mlirIntegerAttrGet(self.element().raw(), value))))
    }

    /// A float of this type, or a vector full of them.
    pub(crate) fn float_attr(self, value: f64) -> Attr {
        assert!(self.element().float_bits().is_some());
        self.splat(Attr::from_raw(mlir!(mlirFloatAttrDoubleGet(
            self.context().raw(),
            self.element().raw(),
            value
        ))))
    }

    /// A dense constant of this static tensor or vector type from its storage, if that has the right length.
    pub fn dense_attr(self, storage: &[u8]) -> Option<Attr> {
        ((self.is_tensor() || self.is_vector())
            && !self.is_unranked()
            && self.element().size().is_some())
        .then_some(())?;
        self.element_count()?;
        Attr::wrap(mlir!(mlirDenseElementsAttrRawBufferGet(
            self.raw(),
            storage.len(),
            storage.as_ptr().cast()
        )))
    }

    fn splat(self, element: Attr) -> Attr {
        if self.is_vector() {
            Attr::from_raw(mlir!(mlirDenseElementsAttrSplatGet(self.raw(), element.raw())))
        } else {
            element
        }
    }
}

impl Attr {
    /// A string, or the name of a symbol.
    pub fn text(self) -> String {
        let text = if mlir!(mlirAttributeIsAString(self.raw())) {
            mlir!(mlirStringAttrGetValue(self.raw()))
        } else if mlir!(mlirAttributeIsAFlatSymbolRef(self.raw())) {
            mlir!(mlirFlatSymbolRefAttrGetValue(self.raw()))
        } else {
            return String::new();
        };
        String::from_utf8_lossy(bytes(text)).into()
    }

    /// The bytes of a string, or of a dense constant of `i8`.
    pub fn bytes(self) -> Vec<u8> {
        if !mlir!(mlirAttributeIsADenseIntElements(self.raw()))
            || Ty::from_raw(mlir!(mlirAttributeGetType(self.raw()))).element().integer_bits()
                != Some(8)
        {
            return self.text().into_bytes();
        }
        (0..mlir!(mlirElementsAttrGetNumElements(self.raw())))
            .map(|index| mlir!(mlirDenseElementsAttrGetInt8Value(self.raw(), index as isize)) as u8)
            .collect()
    }

    pub fn is_dense(self) -> bool {
        mlir!(mlirAttributeIsADenseElements(self.raw()))
    }

    pub fn is_resource(self) -> bool {
        mlir!(mlirAttributeIsADenseResourceElements(self.raw()))
    }

    /// Whether it is a `#gpu.object` that the device's driver has yet to compile.
    pub fn is_device_assembly(self) -> bool {
        const ASSEMBLY: u32 = 2;
        mlir!(mlirAttributeIsAGPUObjectAttr(self.raw()))
            && mlir!(mlirGPUObjectAttrGetFormat(self.raw())) == ASSEMBLY
    }

    /// The type of a dense constant or resource, if that is a tensor.
    pub fn tensor_ty(self) -> Option<Ty> {
        let is_dense = mlir!(mlirAttributeIsADenseElements(self.raw())) || self.is_resource();
        is_dense
            .then(|| Ty::from_raw(mlir!(mlirAttributeGetType(self.raw()))))
            .filter(|ty| ty.is_tensor())
    }

    /// The storage of a dense constant of 8- to 64-bit numbers, unless they are all the same.
    pub fn raw_elements(self) -> Option<Vec<u8>> {
        let ty = self.tensor_ty().filter(|_| mlir!(mlirAttributeIsADenseElements(self.raw())))?;
        let bits = ty.element().bits()?;
        if !matches!(bits, 8 | 16 | 32 | 64) || mlir!(mlirDenseElementsAttrIsSplat(self.raw())) {
            return None;
        }
        let data = mlir!(mlirDenseElementsAttrGetRawData(self.raw())).cast();
        let length = ty.element_count()? as usize * (bits as usize / 8);
        Some(bytes(mlir_sys::MlirStringRef { data, length }).to_vec())
    }

    /// An integer of up to 64 bits, sign-extended.
    pub fn integer(self) -> Option<i64> {
        let ty = mlir!(mlirAttributeIsAInteger(self.raw()))
            .then(|| Ty::from_raw(mlir!(mlirAttributeGetType(self.raw()))))?;
        (ty.is_signless() && ty.size()? <= 8).then(|| mlir!(mlirIntegerAttrGetValueInt(self.raw())))
    }

    /// The bits of an integer of any signedness, extended with zeros.
    pub fn integer_as_unsigned(self) -> Option<u64> {
        let ty = mlir!(mlirAttributeIsAInteger(self.raw()))
            .then(|| Ty::from_raw(mlir!(mlirAttributeGetType(self.raw()))))?;
        (ty.size()? <= 8).then(|| mlir!(mlirIntegerAttrGetValueUInt(self.raw())))
    }

    pub fn float(self) -> Option<f64> {
        mlir!(mlirAttributeIsAFloat(self.raw()))
            .then(|| mlir!(mlirFloatAttrGetValueDouble(self.raw())))
    }

    /// The integers in a dense array or in a list.
    pub fn integers(self) -> Vec<i64> {
        let indices = || 0..mlir!(mlirDenseArrayGetNumElements(self.raw()));
        if mlir!(mlirAttributeIsADenseI64Array(self.raw())) {
            indices().map(|index| mlir!(mlirDenseI64ArrayGetElement(self.raw(), index))).collect()
        } else if mlir!(mlirAttributeIsADenseI32Array(self.raw())) {
            indices()
                .map(|index| mlir!(mlirDenseI32ArrayGetElement(self.raw(), index)).into())
                .collect()
        } else {
            self.elements().into_iter().filter_map(Self::integer).collect()
        }
    }

    /// The elements of a dense constant of `index`.
    pub fn indices(self) -> Option<Vec<i64>> {
        let ty = self.tensor_ty().filter(|ty| ty.element().is_index() && !self.is_resource())?;
        let element = |index| mlir!(mlirDenseElementsAttrGetIndexValue(self.raw(), index)) as i64;
        Some((0..ty.element_count()? as isize).map(element).collect())
    }

    /// The elements of a list, or else none.
    pub fn elements(self) -> Vec<Self> {
        let count = if mlir!(mlirAttributeIsAArray(self.raw())) {
            mlir!(mlirArrayAttrGetNumElements(self.raw()))
        } else {
            0
        };
        (0..count)
            .map(|index| Self::from_raw(mlir!(mlirArrayAttrGetElement(self.raw(), index))))
            .collect()
    }

    /// The entries of a dictionary, or else none.
    pub fn entries(self) -> Vec<(String, Self)> {
        let count = if mlir!(mlirAttributeIsADictionary(self.raw())) {
            mlir!(mlirDictionaryAttrGetNumElements(self.raw()))
        } else {
            0
        };
        (0..count)
            .map(|index| Self::read_named(mlir!(mlirDictionaryAttrGetElement(self.raw(), index))))
            .collect()
    }

    pub(crate) fn read_named(named: mlir_sys::MlirNamedAttribute) -> (String, Self) {
        let name = String::from_utf8_lossy(bytes(mlir!(mlirIdentifierStr(named.name))));
        (name.into(), Self::from_raw(named.attribute))
    }

    /// The names along a reference to a symbol, from the outermost table in.
    pub fn symbol_path(self) -> Option<Vec<String>> {
        mlir!(mlirAttributeIsASymbolRef(self.raw())).then_some(())?;
        let root =
            String::from_utf8_lossy(bytes(mlir!(mlirSymbolRefAttrGetRootReference(self.raw()))));
        let nested = (0..mlir!(mlirSymbolRefAttrGetNumNestedReferences(self.raw()))).map(|index| {
            Self::from_raw(mlir!(mlirSymbolRefAttrGetNestedReference(self.raw(), index))).text()
        });
        Some([root.into()].into_iter().chain(nested).collect())
    }

    /// The one integer or float that fills a dense constant.
    pub fn splat_value(self) -> Option<Self> {
        let element = mlir!(mlirAttributeIsADenseElements(self.raw()))
            .then(|| Ty::from_raw(mlir!(mlirAttributeGetType(self.raw()))).element())?;
        let is_splat = (element.is_signless() || element.float_bits().is_some())
            && mlir!(mlirDenseElementsAttrIsSplat(self.raw()));
        is_splat.then(|| Self::from_raw(mlir!(mlirDenseElementsAttrGetSplatValue(self.raw()))))
    }

    /// The type that a type attribute holds.
    pub fn as_ty(self) -> Option<Ty> {
        mlir!(mlirAttributeIsAType(self.raw()))
            .then(|| Ty::from_raw(mlir!(mlirTypeAttrGetValue(self.raw()))))
    }

    /// The map that an affine map attribute holds.
    pub fn map(self) -> Map {
        assert!(mlir!(mlirAttributeIsAAffineMap(self.raw())));
        Map::read(mlir!(mlirAffineMapAttrGetValue(self.raw())))
    }
}

impl fmt::Display for Attr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&collect_text(|callback, data| {
            mlir!(mlirAttributePrint(self.raw(), callback, data))
        }))
    }
}
