//! Seeded values of any type.
#![forbid(unsafe_code)]

use std::collections::BTreeSet;

use half::{bf16, f16};
use ndarray::ArrayD;

use crate::abi::shape::element_count;
use crate::call::Value;
use crate::element::{Element, ElementType, with_element};
use crate::error::{Result, bail, error};
use crate::signature::{Encoding, Level, Signature, Type};
use crate::sparse::Sparse;

/// No vector's length divides it, and it is above every wide integer that is drawn.
const DYNAMIC_SIZE: usize = 13;
/// A sparse tensor has an entry in one place of this many, unless that is too many for its size.
const SPARSITY: usize = 4;
const ENTRIES_PER_ROW: usize = 16;

/// A value for each parameter, as from [`random_value`].
///
/// All dynamic sizes are equal: 13, or the next multiple of any sparse blocks' sizes. An unranked
/// array has rank 2. Replace a value to choose otherwise.
///
/// # Errors
///
/// Fails if there is no memory for them.
pub fn random_arguments(signature: &Signature, seed: u64) -> Result<Vec<Value>> {
    let types = || signature.parameters().iter().map(|parameter| parameter.ty());
    let levels = types().flat_map(|ty| match ty {
        Type::Sparse(sparse) => sparse.encoding().levels(),
        _ => &[],
    });
    let blocks = levels.map(Level::step).fold(1, least_common_multiple);
    let size = DYNAMIC_SIZE.next_multiple_of(blocks);
    let shape_of = |ty: &Type| -> Vec<_> {
        ty.shape().unwrap_or(&[None; 2]).iter().map(|own| own.unwrap_or(size)).collect()
    };
    let (shapes, mut seeds): (Vec<_>, _) = (types().map(shape_of).collect(), Random(seed));
    let parameters = signature.parameters().iter().zip(&shapes);
    let values = parameters.map(|(parameter, shape)| match parameter.sizes().first() {
        Some(&(array, axis)) => {
            let size = shapes[array].get(axis).copied().unwrap_or(size);
            Ok(with_element!(parameter.ty().element(), T => from_bits::<T>([size as u64, 0]).into()))
        }
        None => random_value(parameter.ty(), shape, seeds.next()),
    });
    values.collect()
}

fn least_common_multiple(a: usize, b: usize) -> usize {
    let (mut divisor, mut rest) = (a, b);
    while rest != 0 {
        (divisor, rest) = (rest, divisor % rest);
    }
    (a / divisor).saturating_mul(b)
}

/// A scalar, an array or a sparse tensor of this type and shape, which depends only on `seed`.
///
/// Floats lie between -1 and 1. Integers of 8 and 16 bits take any value, and wider ones are from 1
/// to 9, so that they serve as indices, divisors and counts. A sparse tensor has entries in a quarter
/// of its places, but no more than 16 for each step of its longest axis.
///
/// # Errors
///
/// Fails if the type cannot have the shape, or if there is no memory for it.
pub fn random_value(ty: &Type, shape: &[usize], seed: u64) -> Result<Value> {
    use mlir_memref_format::signature::{MAX_RANK, shape_matches};
    if shape.len() > MAX_RANK || !ty.shape().is_none_or(|own| shape_matches(own, shape)) {
        bail!(Mismatch, "{ty} cannot have the shape {shape:?}");
    }
    let (mut random, element) = (Random(seed), ty.element());
    if element == ElementType::Pointer {
        bail!(Mismatch, "a pointer cannot be random");
    } else if element.is_float8() {
        // One of these types has no sign.
        let narrow = |x: f64| element.float8_to_bits(x).or(element.float8_to_bits(-x)).unwrap_or(0);
        let bits = random.array(shape)?.mapv(narrow);
        let value: Value = if let Type::Scalar(_) = ty { bits[[]].into() } else { bits.into() };
        return value.with_element(element);
    }
    with_element!(ty.element(), T => Ok(match ty {
        Type::Scalar(_) => random.element::<T>().into(),
        Type::Sparse(sparse) => random.sparse::<T>(sparse.encoding(), shape)?.into(),
        _ => random.array::<T>(shape)?.into(),
    }))
}

fn from_bits<T: Element>(words: [u64; 2]) -> T {
    T::from_words(words)
}

/// SplitMix64. A crate's generator could change its numbers in a later version.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn part(&mut self, element: ElementType) -> u64 {
        let bits = self.next();
        let fraction = bits as i64 as f64 / i64::MAX as f64;
        match element {
            ElementType::F16 => f16::from_f64(fraction).to_bits().into(),
            ElementType::Bf16 => bf16::from_f64(fraction).to_bits().into(),
            ElementType::F32 | ElementType::ComplexF32 => (fraction as f32).to_bits().into(),
            ElementType::F64 | ElementType::ComplexF64 => fraction.to_bits(),
            _ if element.size() <= 2 => bits,
            _ => 1 + bits % 9,
        }
    }

    fn element<T: Element>(&mut self) -> T {
        let first = self.part(T::TYPE);
        let is_complex = T::TYPE.parts() == 2 && !T::TYPE.is_integer();
        from_bits([first, if is_complex { self.part(T::TYPE) } else { 0 }])
    }

    fn array<T: Element>(&mut self, shape: &[usize]) -> Result<ArrayD<T>> {
        let too_large = || error!(OutOfMemory, "an array of shape {shape:?} is too large");
        let count = element_count(shape, size_of::<T>()).ok_or_else(too_large)?;
        let mut elements = Vec::new();
        elements.try_reserve_exact(count).map_err(|_| too_large())?;
        elements.resize_with(count, || self.element());
        ArrayD::from_shape_vec(shape, elements).map_err(|_| too_large())
    }

    fn sparse<T: Element>(
        &mut self,
        encoding: &Encoding,
        shape: &[usize],
    ) -> Result<Sparse<'static, T>> {
        // Entries stay where narrow coordinates can reach, and as few as narrow positions can count.
        let reach = encoding.coordinate_width().max().saturating_add(1);
        let bounds: Vec<_> = shape.iter().map(|&size| size.min(reach)).collect();
        let places = bounds.iter().fold(1usize, |places, &size| places.saturating_mul(size));
        let most = bounds.iter().max().map_or(1, |size| size.saturating_mul(ENTRIES_PER_ROW));
        let count = places.div_ceil(SPARSITY).min(most).min(encoding.position_width().max());

        let mut coordinates = Vec::new();
        coordinates
            .try_reserve_exact(count.saturating_mul(shape.len()))
            .map_err(|_| error!(OutOfMemory, "a sparse tensor of shape {shape:?} is too large"))?;
        for _ in 0..count {
            coordinates.extend(bounds.iter().map(|&bound| self.next() as usize % bound));
        }
        let distinct: BTreeSet<_> = coordinates.chunks(shape.len().max(1)).collect();
        let entries = distinct.into_iter().map(|index| (index, self.element()));
        Sparse::from_triplets(encoding, shape, entries)
    }
}
