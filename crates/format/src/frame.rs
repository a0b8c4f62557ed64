//! The frame that a generated entry takes: every argument and then every result, flattened into
//! the machine scalars that MLIR lowers it to, each in the low end of one 64-bit word.
//!
//! The words of a memref are therefore its C descriptor, in place.
#![allow(missing_docs, reason = "the manual describes the format")]

use crate::element::ElementType;
use crate::signature::{Signature, Type};

/// What one word of a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Pointer,
    /// An integer of this many bits.
    Integer(usize),
    Float(ElementType),
}

impl Word {
    const INDEX: Self = Self::Integer(64);

    /// The bytes that it takes in a C struct.
    pub fn size(self) -> usize {
        match self {
            Self::Pointer => 8,
            Self::Integer(bits) => bits.div_ceil(8),
            Self::Float(element) => element.size(),
        }
    }
}

/// The number of words in a ranked descriptor.
pub const fn descriptor_length(rank: usize) -> usize {
    3 + 2 * rank
}

/// The number of words in the descriptor of each buffer of a sparse tensor.
pub const BUFFER_LENGTH: usize = descriptor_length(1);

fn descriptor(rank: usize) -> Vec<Word> {
    let mut words = vec![Word::Pointer; 2];
    words.resize(descriptor_length(rank), Word::INDEX);
    words
}

/// The words that hold a value of this type.
pub fn words(ty: &Type) -> Vec<Word> {
    match ty {
        Type::Scalar(ElementType::Bool) => vec![Word::Integer(1)],
        Type::Scalar(ElementType::ComplexF32) => vec![Word::Float(ElementType::F32); 2],
        Type::Scalar(ElementType::ComplexF64) => vec![Word::Float(ElementType::F64); 2],
        Type::Scalar(ElementType::Pointer) => vec![Word::Pointer],
        Type::Scalar(integer) if integer.is_integer() || integer.is_float8() => {
            vec![Word::Integer(8 * integer.part_size()); integer.parts()]
        }
        Type::Scalar(float) => vec![Word::Float(*float)],
        Type::Array(array) => match &array.shape {
            Some(shape) => descriptor(shape.len()),
            None => vec![Word::INDEX, Word::Pointer],
        },
        // The buffers, and then the specifier: each level's size, and each buffer's used length.
        Type::Sparse(sparse) => {
            let buffers = sparse.encoding.buffers().len();
            let mut words = descriptor(1).repeat(buffers);
            words.resize(words.len() + sparse.encoding.levels.len() + buffers, Word::INDEX);
            words
        }
    }
}

/// Where each argument and result of one function lies in its frame.
#[derive(Clone, Debug)]
pub struct FrameLayout {
    /// The first word of each argument, then of each result, and then the frame's length.
    starts: Vec<usize>,
    arguments: usize,
}

impl FrameLayout {
    pub fn new(signature: &Signature) -> Self {
        let mut starts = vec![0];
        for ty in
            signature.parameters.iter().map(|parameter| &parameter.ty).chain(&signature.results)
        {
            starts.push(starts[starts.len() - 1] + words(ty).len());
        }
        Self { starts, arguments: signature.parameters.len() }
    }

    #[inline]
    pub fn argument(&self, index: usize) -> std::ops::Range<usize> {
        self.starts[index]..self.starts[index + 1]
    }

    #[inline]
    pub fn result(&self, index: usize) -> std::ops::Range<usize> {
        self.argument(self.arguments + index)
    }

    /// The words of all the results.
    #[inline]
    pub fn results(&self) -> std::ops::Range<usize> {
        self.starts[self.arguments]..self.len()
    }

    #[inline]
    #[expect(clippy::len_without_is_empty, reason = "an empty frame is not special")]
    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }
}
