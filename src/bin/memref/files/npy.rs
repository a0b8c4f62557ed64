//! NumPy's `.npy`: versions 1 to 3, either order, either byte order.

use mlir_memref::ElementType;
use mlir_memref::ndarray::{ArrayD, ArrayRef, Dimension, IxDyn, ShapeBuilder};
use npyz::{DType, Endianness, NpyHeader, Order};

use crate::Result;
use crate::number::{Number, with_number};

pub const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses a longer header.
const LONGEST_HEADER: usize = 10_000;

pub struct File<'a> {
    pub shape: Vec<usize>,
    kind: char,
    size: usize,
    is_big_endian: bool,
    is_column_major: bool,
    pub data: &'a [u8],
}

impl<'a> File<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        check_header(bytes)?;
        let mut data = bytes;
        let header = NpyHeader::from_reader(&mut data)
            .map_err(|cause| format!("its header is damaged: {cause}"))?;
        let DType::Plain(ty) = header.dtype() else {
            return Err("structured arrays are not supported".into());
        };
        let size = ty
            .num_bytes()
            .filter(|_| !ty.uses_pickled_array())
            .ok_or("arrays of Python objects are not supported")?;
        let shape: Vec<_> = header.shape().iter().map(|&size| size as usize).collect();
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
        let kind = ty.type_char().to_str().chars().next().unwrap_or('?');
        Ok(Self {
            shape,
            kind,
            size,
            is_big_endian: ty.endianness() == Endianness::Big,
            is_column_major: header.order() == Order::Fortran,
            data,
        })
    }

    pub fn is_unsigned(&self) -> bool {
        self.kind == 'u'
    }

    fn element(&self) -> Result<ElementType> {
        let name = match (self.kind, 8 * self.size) {
            ('b', 8) => "i1".into(),
            ('V', 16) => "bf16".into(),
            ('i', bits) => format!("si{bits}"),
            ('u', bits) => format!("ui{bits}"),
            ('f', bits) => format!("f{bits}"),
            ('c', bits) => format!("complex<f{}>", bits / 2),
            (kind, _) => format!("{kind}{}", self.size),
        };
        Ok(name.parse()?)
    }

    /// The array, if its elements are of type `wanted`, for which `T` must stand.
    pub fn to_array<T: Number>(&self, wanted: ElementType) -> Result<ArrayD<T>> {
        let element = self.element()?;
        if !element.is_compatible_with(wanted) {
            return Err(format!("expected elements of type {wanted}, got {element}").into());
        }
        let mut swapped = Vec::new();
        if self.is_big_endian {
            swapped = self.data.to_vec();
            swapped.chunks_mut(T::PART_SIZE).for_each(<[u8]>::reverse);
        }
        let elements = if self.is_big_endian { &swapped } else { self.data }
            .chunks(size_of::<T>())
            .map(T::from_bytes);
        Ok(ArrayD::from_shape_vec(
            IxDyn(&self.shape).set_f(self.is_column_major),
            elements.collect(),
        )?)
    }

    /// Integers of any width that are not negative, in row-major order.
    pub fn to_indices(&self) -> Result<Vec<usize>> {
        let element = self.element()?;
        if !"iu".contains(self.kind) {
            return Err(format!("expected integers, got {element}").into());
        }
        let unsigned = |(entry, bytes): (usize, &[u8])| match bytes[bytes.len() - 1] {
            128.. if self.kind == 'i' => Err(format!("entry {entry} is negative").into()),
            _ => Ok(bytes.iter().rfold(0, |index, &byte| index << 8 | usize::from(byte))),
        };
        let bytes: Result<_> =
            with_number!(element, T => Ok(row_major_bytes(&self.to_array::<T>(element)?)));
        bytes?.chunks(self.size).enumerate().map(unsigned).collect()
    }
}

/// Refuses what would make npyz allocate what a header claims, recurse deeply, or overflow.
fn check_header(bytes: &[u8]) -> Result<()> {
    let (length, rest) = match bytes.strip_prefix(MAGIC).ok_or("it is not a .npy file")? {
        [1, _, low, high, rest @ ..] => (usize::from(u16::from_le_bytes([*low, *high])), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]) as usize, rest),
        [version @ (0 | 4..), ..] => {
            return Err(format!("version {version} of the .npy format is not supported").into());
        }
        _ => (1, &[][..]),
    };
    let header = String::from_utf8_lossy(rest.get(..length).ok_or("it is cut off in its header")?);
    if length > LONGEST_HEADER || header.matches(['(', '[', '{']).count() > 2 {
        return Err("its header does not describe a plain array of numbers".into());
    }
    let sizes = header
        .split(['(', ')'])
        .nth(1)
        .unwrap_or_default()
        .split(',')
        .map(str::trim)
        .filter(|size| !size.is_empty());
    match sizes.into_iter().try_fold(16isize, |bytes, size| {
        bytes.checked_mul(size.parse::<isize>().ok().filter(|&size| size >= 0)?.max(1))
    }) {
        Some(_) => Ok(()),
        None => Err("its shape is damaged, or its size overflows".into()),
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
