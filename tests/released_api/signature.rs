//! `mlir_memref::signature`.

use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::Range;
use std::str::FromStr;

use mlir_memref::signature::{
    ArrayType, Encoding, IndexWidth, Level, LevelFormat, Parameter, Signature, SparseType,
    StorageBuffer, Type,
};
use mlir_memref::{ElementType, Error};

use crate::auto::*;

fn traits() {
    implements!(
        Signature, Parameter, Type, ArrayType, SparseType, Encoding, Level, StorageBuffer:
        Clone + Debug + Display + Eq + Hash + Threads + Unwinds
    );
    implements!(Level, LevelFormat, IndexWidth: Copy + Debug + Eq + Hash + Threads + Unwinds);
    implements!(Signature, Type, Encoding: FromStr<Err = Error>);
}

fn types() {
    let _: fn(&Signature) -> &[Parameter] = Signature::parameters;
    let _: fn(&Signature) -> &[Type] = Signature::results;
    let _: fn(&Parameter) -> &Type = Parameter::ty;
    let _: fn(&Parameter) -> bool = Parameter::is_written;

    let _: fn(ElementType) -> Type = Type::Scalar;
    let _: fn(ArrayType) -> Type = Type::Array;
    let _: fn(SparseType) -> Type = Type::Sparse;
    let _: fn(&Type) -> ElementType = Type::element;
    let _: fn(&Type) -> Option<&[Option<usize>]> = Type::shape;
    let _: fn(&ArrayType) -> bool = ArrayType::is_memref;
    let _: fn(&ArrayType) -> Option<&[Option<isize>]> = ArrayType::strides;
    let _: fn(&SparseType) -> &Encoding = SparseType::encoding;
}

numbered!(IndexWidth: U8 U16 U32 U64 Index);
numbered!(LevelFormat: Dense Compressed Singleton);

fn encodings() {
    let _: [fn() -> Encoding; 2] = [Encoding::csr, Encoding::csc];
    let _: [fn(usize) -> Encoding; 4] =
        [Encoding::csf, Encoding::dense, Encoding::coo, Encoding::coo_soa];
    let _: fn([usize; 2]) -> Encoding = Encoding::bsr;
    let _: fn(Encoding, IndexWidth, IndexWidth) -> Encoding = Encoding::with_widths;
    let _: fn(Encoding) -> Encoding = Encoding::unordered;
    let _: fn(&Encoding) -> &[Level] = Encoding::levels;
    let _: fn(&Encoding) -> IndexWidth = Encoding::position_width;
    let _: fn(&Encoding) -> IndexWidth = Encoding::coordinate_width;
    let _: fn(&Encoding) -> Vec<StorageBuffer> = Encoding::buffers;

    let _: fn(IndexWidth) -> ElementType = IndexWidth::element;
    let _: fn(&Level) -> usize = Level::axis;
    let _: fn(&Level) -> LevelFormat = Level::format;

    let _: fn(usize) -> StorageBuffer = StorageBuffer::Positions;
    let _: fn(Range<usize>) -> StorageBuffer = StorageBuffer::Coordinates;
    let _: StorageBuffer = StorageBuffer::Values;
}
