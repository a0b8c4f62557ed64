//! The buffers of a CSR or CSC tensor, before the sparsifier has run.

use crate::jit::interface::read_type;
use crate::jit::ir::{Builder, Ty, Value};
use crate::jit::structured::Operand;
use crate::signature::{Encoding, IndexWidth, Type};

pub(super) struct Csr {
    pub positions: Value,
    pub coordinates: Value,
    pub values: Value,
    /// The sizes of the dense level and of the compressed one.
    pub sizes: [Value; 2],
}

fn encoding(ty: Ty) -> Option<Encoding> {
    let Ok(Type::Sparse(ty)) = ty.is_sparse().then(|| read_type(ty))? else { return None };
    [Encoding::csr(), Encoding::csc()]
        .iter()
        .any(|format| ty.encoding.has_structure_of(format))
        .then_some(ty.encoding)
}

/// The loops that run along an operand's dense and compressed levels, if it is CSR or CSC.
pub(super) fn level_loops(operand: &Operand) -> Option<[usize; 2]> {
    let levels = encoding(operand.value.ty())?.levels;
    let [outer, inner] = [0, 1].map(|level| operand.map.results[levels[level].axis].as_input());
    (outer != inner).then_some([outer?, inner?])
}

/// Whether an output starts with no entries.
pub(super) fn is_empty(output: &Operand) -> bool {
    output.value.definition().is_some_and(|op| {
        op.is("tensor.empty")
            || (op.is("bufferization.alloc_tensor") && op.operand_groups()[1].is_empty())
    })
}

impl Csr {
    /// The types of the positions, coordinates and values of a tensor that has [`level_loops`].
    pub fn buffer_types(ty: Ty) -> [Ty; 3] {
        let encoding = encoding(ty).expect("the tensor is CSR or CSC");
        let name = |width: IndexWidth| width.element().to_string();
        [name(encoding.position_width), name(encoding.coordinate_width), ty.element().to_string()]
            .map(|element| ty.context().ty(&format!("memref<?x{element}>")))
    }

    pub fn read(b: Builder, tensor: Value) -> Self {
        let ([positions, coordinates, values], index) =
            (Self::buffer_types(tensor.ty()), b.context.index());
        let of_level =
            |name, ty| b.op(name, &[tensor]).attr("level", index.integer_attr(1)).value(ty);
        Self {
            positions: of_level("sparse_tensor.positions", positions),
            coordinates: of_level("sparse_tensor.coordinates", coordinates),
            values: b.op("sparse_tensor.values", &[tensor]).value(values),
            sizes: [0, 1]
                .map(|level| b.op("sparse_tensor.lvl", &[tensor, b.index(level)]).value(index)),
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

    /// Makes a tensor of the buffers, the way the sparsifier holds one. `sparse_tensor.assemble`
    /// would need a static shape.
    pub fn assemble(&self, b: Builder, entries: Value, ty: Ty) -> Value {
        let encoding = ty.sparse_encoding().expect("the tensor is sparse");
        let empty = b
            .op("sparse_tensor.storage_specifier.init", &[])
            .value(b.context.ty(&format!("!sparse_tensor.storage_specifier<{encoding}>")));
        let fields = [
            ("lvl_sz", Some(0), self.sizes[0]),
            ("lvl_sz", Some(1), self.sizes[1]),
            ("pos_mem_sz", Some(1), b.add(self.sizes[0], b.index(1))),
            ("crd_mem_sz", Some(1), entries),
            ("val_mem_sz", None, entries),
        ];
        let specifier = fields.into_iter().fold(empty, |specifier, (kind, level, value)| {
            let kind = b.context.attr(&format!("#sparse_tensor<kind {kind}>"));
            let set = b
                .op("sparse_tensor.storage_specifier.set", &[specifier, value])
                .attr("specifierKind", kind)
                .results(&[specifier.ty()])
                .build();
            level
                .into_iter()
                .for_each(|level| set.set_attr("level", b.context.index().integer_attr(level)));
            set.result()
        });
        b.op(
            "builtin.unrealized_conversion_cast",
            &[self.positions, self.coordinates, self.values, specifier],
        )
        .value(ty)
    }
}
