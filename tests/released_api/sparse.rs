//! Sparse tensors.

use std::borrow::Cow;
use std::fmt::Debug;

use mlir_memref::ndarray::{ArrayD, ArrayRef, Dimension, IntoDimension, IxDyn};
use mlir_memref::signature::{Encoding, IndexWidth};
use mlir_memref::{Element, IndexElement, Indices, Result, Sparse};

use crate::auto::*;

fn constructors<'a, T, P, C, V, Buffers, Levels, Columns>()
where
    T: Element,
    P: Into<Indices<'a>>,
    C: Into<Indices<'a>>,
    V: Into<Cow<'a, [T]>>,
    Buffers: IntoIterator<Item = Indices<'a>>,
    Levels: IntoIterator<Item = (P, C)>,
    Columns: IntoIterator<Item = C>,
{
    let _: fn([usize; 2], P, C, V) -> Result<Sparse<'a, T>> = Sparse::csr;
    let _: fn([usize; 2], P, C, V) -> Result<Sparse<'a, T>> = Sparse::csc;
    let _: fn([usize; 2], [usize; 2], P, C, V) -> Result<Sparse<'a, T>> = Sparse::bsr;
    let _: fn(&[usize], Levels, V) -> Result<Sparse<'a, T>> = Sparse::csf::<P, C>;
    let _: fn(&[usize], C, V) -> Result<Sparse<'a, T>> = Sparse::coo;
    let _: fn(&[usize], Columns, V) -> Result<Sparse<'a, T>> = Sparse::coo_soa::<C>;
    let _: fn(usize, C, V) -> Result<Sparse<'a, T>> = Sparse::vector;
    let _: fn(&Encoding, &[usize], Buffers, V) -> Result<Sparse<'a, T>> = Sparse::from_buffers;
}

fn conversions<
    'a,
    T: Element,
    D: Dimension,
    I: IntoDimension,
    Triplets: IntoIterator<Item = (I, T)>,
>() {
    let _: fn(&Encoding, &[usize], Triplets) -> Result<Sparse<'a, T>> = Sparse::from_triplets::<I>;
    let _: fn(&Encoding, &ArrayRef<T, D>) -> Result<Sparse<'a, T>> = Sparse::from_dense::<D>;
    let _: fn(&Sparse<'a, T>, &Encoding) -> Result<Sparse<'static, T>> = Sparse::convert;
    let _: fn(&Sparse<'a, T>) -> Result<ArrayD<T>> = Sparse::to_dense;
    let _: fn(Sparse<'a, T>) -> Sparse<'static, T> = Sparse::into_owned;
}

fn tensors<'a, T: Element>(tensor: &Sparse<'a, T>) {
    implements!(Sparse<T>: Clone + Debug + PartialEq + Send + Sync);
    implements!(Sparse<f32>: Unpin + Unwinds);
    let _: for<'s> fn(&'s Sparse<'a, T>) -> &'s Encoding = Sparse::encoding;
    let _: for<'s> fn(&'s Sparse<'a, T>) -> &'s [usize] = Sparse::shape;
    let _: for<'s> fn(&'s Sparse<'a, T>, usize) -> Option<&'s Indices<'a>> = Sparse::positions;
    let _: for<'s> fn(&'s Sparse<'a, T>, usize) -> Option<&'s Indices<'s>> = Sparse::coordinates;
    let _: for<'s> fn(&'s Sparse<'a, T>) -> &'s [T] = Sparse::values;
    crate::yields::<(IxDyn, T)>(tensor.entries());
}

fn indices<'a, I: IndexElement, const N: usize>(indices: &Indices<'a>) {
    implements!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize: IndexElement);
    implements!(I: Element);
    implements!(Indices: Clone + Debug + Eq + Threads + Unwinds);
    let _: fn(&Indices<'a>) -> usize = Indices::len;
    let _: fn(&Indices<'a>) -> bool = Indices::is_empty;
    let _: fn(&Indices<'a>) -> IndexWidth = Indices::width;
    let _: for<'s> fn(&'s Indices<'a>) -> Option<&'s [I]> = Indices::as_slice::<I>;
    crate::yields::<usize>(indices.iter());

    let _: fn(&'a [I]) -> Indices<'a> = From::from;
    let _: fn(&'a [I; N]) -> Indices<'a> = From::from;
    let _: fn(&'a Vec<I>) -> Indices<'a> = From::from;
    let _: fn(Vec<I>) -> Indices<'static> = From::from;
}

fn borrows_shorten<'a, T: Element>(
    owned: (Sparse<'static, T>, Indices<'static>),
) -> (Sparse<'a, T>, Indices<'a>) {
    owned
}

#[cfg(feature = "sprs")]
fn with_sprs<'s, 'a: 's, T, I, P>()
where
    T: Element,
    I: IndexElement + mlir_memref::sprs::SpIndex,
    P: IndexElement + mlir_memref::sprs::SpIndex,
{
    use mlir_memref::sprs::{CsMatI, CsMatViewI, CsVecViewI};

    let _: fn(CsMatViewI<'a, T, I, P>) -> Result<Sparse<'a, T>> = TryFrom::try_from;
    let _: fn(CsMatI<T, I, P>) -> Result<Sparse<'static, T>> = TryFrom::try_from;
    let _: fn(CsVecViewI<'a, T, I>) -> Result<Sparse<'a, T>> = TryFrom::try_from;
    let _: fn(&'s Sparse<'a, T>) -> Result<CsMatViewI<'s, T, I, P>> = TryFrom::try_from;
    let _: fn(&'s Sparse<'a, T>) -> Result<CsVecViewI<'s, T, I>> = TryFrom::try_from;
}
