//! NumPy's `.npy`: versions 1 to 3, either order, either byte order.

use mlir_memref::ElementType;
use mlir_memref::ndarray::{ArrayD, ArrayRef, Dimension, IxDyn, ShapeBuilder};

use super::npy_header::Header;
pub use super::npy_header::MAGIC;
use crate::Result;
use crate::number::{Number, with_number};

pub struct File<'a> {
    header: Header,
    pub data: &'a [u8],
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let (header, data) = Header::parse(bytes)?;
        let (shape, size) = (&header.shape, header.size);
        let claimed =
            shape.iter().fold(size as u128, |bytes, &size| bytes.saturating_mul(size as u128));
        if claimed != data.len() as u128 {
            let fault = if claimed > data.len() as u128 {
                "it is cut off"
            } else {
                "it has bytes left over"
            };
            return Err(format!(
                "{fault}: the shape {shape:?} needs {claimed} bytes of data, and there are {}",
                data.len()
            )
            .into());
        }
        Ok(Self { header, data })
    }

    pub fn is_unsigned(&self) -> bool {
        self.header.kind == 'u'
    }

    fn element(&self) -> Result<ElementType> {
        let name = match (self.header.kind, 8 * self.header.size) {
            ('b', 8) => "i1".into(),
            ('V', 16) => "bf16".into(),
            // ml_dtypes saves no other type so.
            ('f', 8) => "f8E5M2".into(),
            ('V', bits) => format!("{bits} opaque bits"),
            ('i', bits) => format!("si{bits}"),
            ('u', bits) => format!("ui{bits}"),
            ('f', bits) => format!("f{bits}"),
            ('c', bits) => format!("complex<f{}>", bits / 2),
            (kind, _) => format!("{kind}{}", self.header.size),
        };
        Ok(name.parse()?)
    }

    /// The array, if its elements are of type `wanted`, for which `T` must stand.
    pub fn to_array<T: Number>(&self, wanted: ElementType) -> Result<ArrayD<T>> {
        // NumPy lacks these types, so they are saved as opaque bytes.
        let is_opaque = match (self.header.kind, self.header.size) {
            ('V', 1) => wanted.is_float8(),
            (kind, size) => (kind, size) == (T::KIND, size_of::<T>()) && kind == 'V',
        };
        let element = if is_opaque { wanted } else { self.element()? };
        if !element.is_compatible_with(wanted) {
            return Err(format!("expected elements of type {wanted}, got {element}").into());
        }
        let mut swapped = Vec::new();
        if self.header.is_big_endian {
            swapped = self.data.to_vec();
            swapped.chunks_mut(T::PART_SIZE).for_each(<[u8]>::reverse);
        }
        let elements = if self.header.is_big_endian { &swapped } else { self.data }
            .chunks(size_of::<T>())
            .map(T::from_bytes);
        Ok(ArrayD::from_shape_vec(
            IxDyn(&self.header.shape).set_f(self.header.is_column_major),
            elements.collect(),
        )?)
    }

    /// Integers of any width, in row-major order.
    pub fn to_integers(&self) -> Result<Vec<i128>> {
        let element = self.element()?;
        if !"iu".contains(self.header.kind) {
            return Err(format!("expected integers, got {element}").into());
        }
        let integer = |bytes: &[u8]| {
            let is_negative = !self.is_unsigned() && bytes[bytes.len() - 1] >= 128;
            bytes.iter().rfold(-i128::from(is_negative), |high, &byte| high << 8 | i128::from(byte))
        };
        let bytes: Result<_> =
            with_number!(element, T => Ok(row_major_bytes(&self.to_array::<T>(element)?)));
        Ok(bytes?.chunks(self.header.size).map(integer).collect())
    }

    /// The same, if none is negative.
    pub fn to_indices(&self) -> Result<Vec<usize>> {
        let index = |(entry, integer)| {
            usize::try_from(integer).map_err(|_| format!("entry {entry} is negative").into())
        };
        self.to_integers()?.into_iter().enumerate().map(index).collect()
    }
}

fn row_major_bytes<T: Number, D: Dimension>(array: &ArrayRef<T, D>) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(array.len() * size_of::<T>());
    array.iter().for_each(|element| element.write_bytes(&mut bytes));
    bytes
}

pub fn encode<T: Number, D: Dimension>(array: &ArrayRef<T, D>) -> Vec<u8> {
    with_header(&format!("<{}{}", T::KIND, size_of::<T>()), array.shape(), &row_major_bytes(array))
}

pub fn with_header(ty: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|size| format!("{size}, ")).collect();
    let header = format!("{{'descr': '{ty}', 'fortran_order': False, 'shape': ({shape}), }}");
    // With the ten bytes before it and its newline, the header ends at a multiple of 64.
    let padded = (header.len() + 11).next_multiple_of(64) - 11;
    [
        MAGIC,
        &[1, 0],
        &(padded as u16 + 1).to_le_bytes(),
        format!("{header:padded$}\n").as_bytes(),
        data,
    ]
    .concat()
}
