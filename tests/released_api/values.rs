//! Elements, errors, arguments and results.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::DerefMut;
use std::panic::RefUnwindSafe;
use std::str::FromStr;

use mlir_memref::abi::{DynMemRef, MemRef};
use mlir_memref::half::{bf16, f16};
use mlir_memref::ndarray::{
    Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Data, DataMut, Dimension, Ix2, IxDyn,
};
use mlir_memref::num_complex::Complex;
use mlir_memref::signature::Type;
use mlir_memref::{
    Arg, BoxError, Buffer, Element, ElementType, Error, ErrorKind, Location, Result, Sparse, Value,
};

use crate::auto::*;

numbered!(ElementType:
    Bool I8 I16 I32 I64 Si8 Si16 Si32 Si64 Ui8 Ui16 Ui32 Ui64 Index F16 Bf16 F32 F64 ComplexF32 ComplexF64
);

macro_rules! elements {
    ($($rust:ty: $mlir:ident),+) => {
        $(const _: () = assert!(
            matches!(<$rust as Element>::TYPE, ElementType::$mlir)
                && ElementType::$mlir.size() == size_of::<$rust>()
        );)+
    };
}
elements!(bool: Bool, i8: Si8, i16: Si16, i32: Si32, i64: Si64, isize: Index);
elements!(u8: Ui8, u16: Ui16, u32: Ui32, u64: Ui64, usize: Index);
elements!(f16: F16, bf16: Bf16, f32: F32, f64: F64, Complex<f32>: ComplexF32, Complex<f64>: ComplexF64);

fn element_types<T: Element>() {
    implements!(T: Copy + Default + PartialEq + Debug + Send + Sync + 'static);
    implements!(ElementType: Copy + Debug + Display + Eq + Hash + FromStr<Err = Error> + Threads + Unwinds);
    let _: fn(ElementType) -> usize = ElementType::size;
    let _: fn(ElementType, ElementType) -> bool = ElementType::is_compatible_with;
}

numbered!(ErrorKind:
    Compile Signature Load UnknownFunction Mismatch CopyNeeded InvalidData CheckFailed OutOfMemory
    Host Reentered Io
);

fn errors<T, E>() {
    implements!(Error: std::error::Error + Threads + 'static);
    implements!(ErrorKind: Copy + Debug + Eq + Hash + Threads + Unwinds);
    implements!(Location: Clone + Debug + Display + Eq + Hash + Threads + Unwinds);

    let _: fn(&Error) -> ErrorKind = Error::kind;
    let _: fn(&Error) -> Option<&Location> = Error::location;
    let _: fn(&Location) -> &str = Location::file;
    let _: [fn(&Location) -> u32; 2] = [Location::line, Location::column];

    let _: fn(Result<T>) -> std::result::Result<T, Error> = |same| same;
    let _: fn(Result<T, E>) -> std::result::Result<T, E> = |same| same;
    let _: fn(BoxError) -> Box<dyn std::error::Error + Send + Sync> = |same| same;
}

fn shared_arguments<
    'a,
    's: 'a,
    T: Element,
    S: Data<Elem = T> + 'a,
    D: Dimension + 'a,
    const N: usize,
>() {
    let _: fn(T) -> Arg<'a> = From::from;
    let _: fn(&'a ArrayRef<T, D>) -> Arg<'a> = From::from;
    let _: fn(&'a ArrayBase<S, D>) -> Arg<'a> = From::from;
    let _: fn(&'a Buffer<T, D>) -> Arg<'a> = From::from;
    let _: fn(ArrayView<'a, T, D>) -> Arg<'a> = From::from;
    let _: fn(&'a [T]) -> Arg<'a> = From::from;
    let _: fn(&'a [T; N]) -> Arg<'a> = From::from;
    let _: fn(&'a Vec<T>) -> Arg<'a> = From::from;
    let _: fn(MemRef<&'a T, N>) -> Arg<'a> = From::from;
    let _: fn(DynMemRef<&'a T>) -> Arg<'a> = From::from;
    let _: fn(&'a Value) -> Arg<'a> = From::from;
    let _: fn(&'a Sparse<'s, T>) -> Arg<'a> = From::from;
}

fn mutable_arguments<
    'a,
    T: Element,
    S: DataMut<Elem = T> + 'a,
    D: Dimension + 'a,
    const N: usize,
>() {
    let _: fn(&'a mut ArrayRef<T, D>) -> Arg<'a> = From::from;
    let _: fn(&'a mut ArrayBase<S, D>) -> Arg<'a> = From::from;
    let _: fn(&'a mut Buffer<T, D>) -> Arg<'a> = From::from;
    let _: fn(ArrayViewMut<'a, T, D>) -> Arg<'a> = From::from;
    let _: fn(&'a mut [T]) -> Arg<'a> = From::from;
    let _: fn(&'a mut [T; N]) -> Arg<'a> = From::from;
    let _: fn(&'a mut Vec<T>) -> Arg<'a> = From::from;
    let _: fn(MemRef<&'a mut T, N>) -> Arg<'a> = From::from;
    let _: fn(DynMemRef<&'a mut T>) -> Arg<'a> = From::from;
    let _: fn(&'a mut Value) -> Arg<'a> = From::from;
}

fn argument_lists<'short, 'long: 'short>(argument: Arg<'long>) {
    implements!(Arg: Debug + Threads + RefUnwindSafe);
    let shortened: Arg<'short> = argument;
    let _: [Arg<'_>; 0] = mlir_memref::args![];
    let _: [Arg<'_>; 1] = mlir_memref::args![shortened];
    let _: [Arg<'_>; 3] = mlir_memref::args![1, &[2.0], &mut [true],];
}

fn values<T: Element, D: Dimension>() {
    implements!(Value: Debug + Threads + Unwinds + 'static);
    let _: fn(&Value) -> Type = Value::ty;
    let _: fn(&Value) -> Result<T> = Value::scalar::<T>;
    let _: fn(&Value) -> Result<ArrayView<'_, T, D>> = Value::view::<T, D>;
    let _: fn(Value) -> Result<Buffer<T, D>> = Value::into_buffer::<T, D>;
    let _: fn(&Value) -> Result<Sparse<'static, T>> = Value::sparse::<T>;

    let _: fn(T) -> Value = From::from;
    let _: fn(Buffer<T, D>) -> Value = From::from;
    let _: fn(Array<T, D>) -> Value = From::from;
    let _: fn(Sparse<'static, T>) -> Value = From::from;
}

fn buffers<T: Element, Shown: Element + Display, S: Data<Elem = T>, D: Dimension>() {
    implements!(Buffer<T, D>: Clone + Debug + PartialEq + DerefMut + Send + Sync);
    implements!(Buffer<Shown, D>: Display);
    implements!(Buffer<f32, Ix2>, Buffer<f32, IxDyn>: Unpin + RefUnwindSafe);
    let _: fn(&Buffer<T, D>) -> &ArrayRef<T, D> = std::ops::Deref::deref;
    let _: fn(Array<T, D>) -> Buffer<T, D> = From::from;
    let _: fn(&Buffer<T, D>, &ArrayBase<S, D>) -> bool = PartialEq::eq;
    let _: fn(&ArrayBase<S, D>, &Buffer<T, D>) -> bool = PartialEq::eq;
}
