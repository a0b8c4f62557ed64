//! The buffers of a CSR or CSC tensor, before the sparsifier has run.

use mlir_memref_format::signature::Encoding;
use mlir_memref_ir::{Builder, Value};

use crate::analysis::sparse::{buffers, sparse_type};
use crate::analysis::structured::Operand;

pub(crate) struct Csr {
    pub positions: Value,
    pub coordinates: Value,
    pub values: Value,
    /// The sizes of the dense level and of the compressed one.
    pub sizes: [Value; 2],
}

/// The loops that run along an operand's dense and compressed levels, if it is CSR or CSC.
pub(crate) fn level_loops(operand: &Operand) -> Option<[usize; 2]> {
    let ty = sparse_type(operand.value.ty())?;
    let levels = ty.encoding().levels();
    [Encoding::csr(), Encoding::csc()]
        .iter()
        .find(|format| ty.encoding().has_structure_of(format))?;
    let [outer, inner] = [0, 1].map(|level| operand.map.results[levels[level].axis()].as_input());
    (outer != inner).then_some([outer?, inner?])
}

impl Csr {
    pub fn read(b: Builder, tensor: Value) -> Self {
        let (buffers, sizes) = buffers(b, tensor);
        Self {
            positions: buffers[0],
            coordinates: buffers[1],
            values: buffers[2],
            sizes: [sizes[0], sizes[1]],
        }
    }

    pub fn position(&self, b: Builder, row: Value) -> Value {
        b.cast("arith.index_castui", b.load(self.positions, &[row]), b.context.index())
    }

    /// Where a row's entries start and end.
    pub fn row(&self, b: Builder, row: Value) -> (Value, Value) {
        (self.position(b, row), self.position(b, b.add(row, b.index(1))))
    }

    pub fn coordinate(&self, b: Builder, entry: Value) -> Value {
        b.cast("arith.index_castui", b.load(self.coordinates, &[entry]), b.context.index())
    }
}
