//! Takes a sparse tensor apart into its buffers, and puts one together, before the sparsifier runs.

use mlir_memref_format::signature::{Encoding, Part, SparseType, StorageBuffer, Type};
use mlir_memref_ir::{Builder, Ty, Value};

use crate::analysis::types::read_type;

/// The type as plain data, if it is sparse and its storage is known.
pub(crate) fn sparse_type(ty: Ty) -> Option<SparseType> {
    if let Ok(Type::Sparse(sparse)) = ty.is_sparse().then(|| read_type(ty))? {
        Some(sparse)
    } else {
        None
    }
}

/// Whether the levels are simply the axes, in order and without blocks.
pub(crate) fn is_by_axes(ty: &SparseType) -> bool {
    ty.encoding().levels().iter().map(|level| level.axis()).eq(0..ty.shape().len())
}

/// What a level stores of an index along its axis.
pub(crate) fn coordinate(b: Builder, part: Part, index: Value) -> Value {
    match part {
        Part::Whole => index,
        Part::Block(size) => b.div(index, b.index(size as i64)),
        Part::WithinBlock(size) => b.rem(index, b.index(size as i64)),
    }
}

fn encoding(ty: Ty) -> Encoding {
    sparse_type(ty).expect("the caller has seen that the storage is known").encoding().clone()
}

pub(crate) fn buffer_types(ty: Ty) -> Vec<Ty> {
    let encoding = encoding(ty);
    let element = |buffer| {
        encoding
            .width_of(buffer)
            .map_or_else(|| ty.element().to_string(), |width| width.element().to_string())
    };
    encoding
        .buffers()
        .iter()
        .map(|buffer| ty.context().ty(&format!("memref<?x{}>", element(buffer))))
        .collect()
}

/// The used part of each buffer, and the size of each level.
pub(crate) fn buffers(b: Builder, tensor: Value) -> (Vec<Value>, Vec<Value>) {
    let (encoding, index) = (encoding(tensor.ty()), b.context.index());
    let of_level =
        |name, level: usize| b.op(name, &[tensor]).attr("level", index.integer_attr(level as i64));
    let read = |(buffer, ty)| match buffer {
        StorageBuffer::Positions(level) => of_level("sparse_tensor.positions", level).value(ty),
        StorageBuffer::Coordinates(levels) if levels.len() == 1 => {
            of_level("sparse_tensor.coordinates", levels.start).value(ty)
        }
        StorageBuffer::Coordinates(_) => {
            b.op("sparse_tensor.coordinates_buffer", &[tensor]).value(ty)
        }
        _ => b.op("sparse_tensor.values", &[tensor]).value(ty),
    };
    let sizes = (0..encoding.levels().len())
        .map(|level| b.op("sparse_tensor.lvl", &[tensor, b.index(level as i64)]).value(index));
    (
        encoding.buffers().into_iter().zip(buffer_types(tensor.ty())).map(read).collect(),
        sizes.collect(),
    )
}

/// Makes a tensor the way the sparsifier holds one. `sparse_tensor.assemble` needs a static shape.
pub(crate) fn assemble(
    b: Builder,
    ty: Ty,
    buffers: &[Value],
    lengths: &[Value],
    level_sizes: &[Value],
) -> Value {
    let (context, encoding) = (b.context, encoding(ty));
    let empty = b
        .op("sparse_tensor.storage_specifier.init", &[])
        .value(context.ty(&format!("!sparse_tensor.storage_specifier<{encoding}>")));
    let used = encoding.buffers().into_iter().map(|buffer| match buffer {
        StorageBuffer::Positions(level) => ("pos_mem_sz", Some(level)),
        StorageBuffer::Coordinates(levels) => ("crd_mem_sz", Some(levels.start)),
        _ => ("val_mem_sz", None),
    });
    let fields = (0..level_sizes.len())
        .map(|level| ("lvl_sz", Some(level)))
        .chain(used)
        .zip(level_sizes.iter().chain(lengths));
    let specifier = fields.fold(empty, |specifier, ((kind, level), &value)| {
        let kind = context.attr(&format!("#sparse_tensor<kind {kind}>"));
        let set = b
            .op("sparse_tensor.storage_specifier.set", &[specifier, value])
            .attr("specifierKind", kind)
            .results(&[specifier.ty()])
            .build();
        level
            .into_iter()
            .for_each(|level| set.set_attr("level", context.index().integer_attr(level as i64)));
        set.result()
    });
    b.op("builtin.unrealized_conversion_cast", &[buffers, &[specifier]].concat()).value(ty)
}

/// Puts together what [`buffers`] took apart.
pub(crate) fn reassemble(b: Builder, ty: Ty, buffers: &[Value], level_sizes: &[Value]) -> Value {
    let lengths: Vec<_> = buffers.iter().map(|&buffer| b.dim(buffer, 0)).collect();
    assemble(b, ty, buffers, &lengths, level_sizes)
}
