//! Shorthands for the operations on tensors and memrefs that we create.
#![forbid(unsafe_code)]

use crate::ty::DYNAMIC;
use crate::{Attr, Builder, Map, Op, Ty, Value};

impl Builder {
    /// The size of a tensor or memref along an axis.
    pub fn dim(self, shaped: Value, axis: usize) -> Value {
        if let Some(&Some(size)) = shaped.ty().shape().get(axis) {
            return self.index(size);
        }
        self.dim_at(shaped, self.index(axis as i64))
    }

    pub fn dims(self, shaped: Value) -> Vec<Value> {
        (0..shaped.ty().rank()).map(|axis| self.dim(shaped, axis)).collect()
    }

    /// The counter of one of the loops of the linalg operation whose body this is.
    pub fn loop_index(self, number: usize) -> Value {
        let number = self.context.integer(64).integer_attr(number as i64);
        self.op("linalg.index", &[]).attr("dim", number).value(self.context.index())
    }

    /// A `tensor.empty`, given a size for every axis.
    pub fn empty_tensor(self, ty: Ty, sizes: &[Value]) -> Value {
        let open = sizes.iter().zip(ty.shape()).filter(|(_, known)| known.is_none());
        self.op("tensor.empty", &open.map(|(&size, _)| size).collect::<Vec<_>>()).value(ty)
    }

    /// Puts `part` into a tensor of the same rank.
    pub fn insert_slice(self, part: Value, whole: Value, offsets: &[Value]) -> Value {
        let (context, rank) = (self.context, offsets.len());
        let sizes: Vec<_> = part.ty().shape().iter().map(|size| size.unwrap_or(DYNAMIC)).collect();
        self.grouped_op(
            "tensor.insert_slice",
            &[&[part], &[whole], offsets, &self.dynamic_dims(part), &[]],
        )
        .attr("static_offsets", context.i64s(&vec![DYNAMIC; rank]))
        .attr("static_sizes", context.i64s(&sizes))
        .attr("static_strides", context.i64s(&vec![1; rank]))
        .value(whole.ty())
    }

    pub fn dim_at(self, shaped: Value, axis: Value) -> Value {
        let name = if shaped.ty().is_tensor() { "tensor.dim" } else { "memref.dim" };
        self.op(name, &[shaped, axis]).value(self.context.index())
    }

    pub fn rank(self, shaped: Value) -> Value {
        match shaped.ty() {
            ty if !ty.is_unranked() => self.index(ty.rank() as i64),
            ty => self
                .op(if ty.is_tensor() { "tensor.rank" } else { "memref.rank" }, &[shaped])
                .value(self.context.index()),
        }
    }

    /// The sizes that the type of a tensor or memref leaves open.
    pub fn dynamic_dims(self, shaped: Value) -> Vec<Value> {
        shaped
            .ty()
            .shape()
            .iter()
            .enumerate()
            .filter(|(_, size)| size.is_none())
            .map(|(axis, _)| self.dim(shaped, axis))
            .collect()
    }

    /// The base buffer, offset and strides of a strided memref.
    pub fn metadata(self, memref: Value) -> (Value, Value, Vec<Value>) {
        let (ty, rank) = (memref.ty(), memref.ty().rank());
        let mut types = vec![ty.element().memref_of(&[])];
        types.resize(2 + 2 * rank, self.context.index());
        let parts =
            self.op("memref.extract_strided_metadata", &[memref]).results(&types).build().results();
        let (strides, offset) = ty.layout().unwrap_or((vec![None; rank], None));
        let prefer_static =
            |known: Option<i64>, value: Value| known.map_or(value, |known| self.index(known));
        (
            parts[0],
            prefer_static(offset, parts[1]),
            strides
                .into_iter()
                .zip(&parts[2 + rank..])
                .map(|(known, &value)| prefer_static(known, value))
                .collect(),
        )
    }

    /// A view of `base` of type `ty`. The values are used where the type is dynamic.
    pub fn view(
        self,
        base: Value,
        offset: Value,
        sizes: &[Value],
        strides: &[Value],
        ty: Ty,
    ) -> Value {
        let (known_strides, known_offset) = ty.layout().unwrap_or_default();
        let split = |known: &[Option<i64>], values: &[Value]| {
            let dynamics: Vec<_> = known
                .iter()
                .zip(values)
                .filter(|(known, _)| known.is_none())
                .map(|(_, &value)| value)
                .collect();
            (
                self.context
                    .i64s(&known.iter().map(|known| known.unwrap_or(DYNAMIC)).collect::<Vec<_>>()),
                dynamics,
            )
        };
        let (offset, sizes, strides) = (
            split(&[known_offset], &[offset]),
            split(&ty.shape(), sizes),
            split(&known_strides, strides),
        );
        self.grouped_op("memref.reinterpret_cast", &[&[base], &offset.1, &sizes.1, &strides.1])
            .attr("static_offsets", offset.0)
            .attr("static_sizes", sizes.0)
            .attr("static_strides", strides.0)
            .value(ty)
    }

    /// Allocates with `memref.alloc` or `memref.alloca`.
    pub fn allocate(self, name: &str, ty: Ty, sizes: &[Value]) -> Value {
        self.grouped_op(name, &[sizes, &[]])
            .attr("alignment", self.context.integer(64).integer_attr(64))
            .value(ty)
    }

    /// A new `tensor.empty` with this tensor's type and sizes.
    pub fn empty_like(self, tensor: Value) -> Value {
        let given = tensor.defined_by("tensor.empty").map(Op::operands);
        self.op("tensor.empty", &given.unwrap_or_else(|| self.dynamic_dims(tensor)))
            .value(tensor.ty())
    }

    pub fn copy_tensor(self, tensor: Value) -> Value {
        self.grouped_op("bufferization.alloc_tensor", &[&[], &[tensor], &[]]).value(tensor.ty())
    }

    /// A part of a dense tensor, with every size dynamic.
    pub fn slice(self, tensor: Value, offsets: &[Value], sizes: &[Value]) -> Value {
        let (context, rank) = (self.context, sizes.len());
        self.grouped_op("tensor.extract_slice", &[&[tensor], offsets, sizes, &[]])
            .attr("static_offsets", context.i64s(&vec![DYNAMIC; rank]))
            .attr("static_sizes", context.i64s(&vec![DYNAMIC; rank]))
            .attr("static_strides", context.i64s(&vec![1; rank]))
            .value(context.ty(&format!("tensor<{}{}>", "?x".repeat(rank), tensor.ty().element())))
    }

    /// The buffer of a dense tensor.
    pub fn read_only_buffer(self, tensor: Value) -> Value {
        self.op("bufferization.to_buffer", &[tensor])
            .attr("read_only", self.context.unit())
            .value(tensor.ty().buffer())
    }

    /// A memref's present contents, as a tensor that nothing may write into.
    pub fn tensor_of(self, memref: Value) -> Value {
        self.op("bufferization.to_tensor", &[memref])
            .attr("restrict", self.context.unit())
            .value(memref.ty().tensor_with(memref.ty().element()))
    }

    /// A private, mutable global, which starts as zeros unless it has a value.
    pub fn global(self, name: &str, ty: Ty, value: Option<Attr>) -> Op {
        self.op("memref.global", &[])
            .attr("sym_name", self.context.string(name))
            .attr("sym_visibility", self.context.string("private"))
            .attr("type", ty.to_attr())
            .attr("initial_value", value.unwrap_or(self.context.unit()))
            .attr("alignment", self.context.integer(64).integer_attr(64))
            .build()
    }

    pub fn get_global(self, global: Op) -> Value {
        let ty = global.attr("type").and_then(Attr::as_ty).expect("a global has a type");
        self.op("memref.get_global", &[])
            .attr("name", self.context.symbol(&global.symbol()))
            .value(ty)
    }

    pub fn deallocate(self, memref: Value) {
        self.op("memref.dealloc", &[memref]).build();
    }

    pub fn load(self, memref: Value, indices: &[Value]) -> Value {
        self.op("memref.load", &[&[memref], indices].concat()).value(memref.ty().element())
    }

    /// Asks for an element that will be read soon. It need not exist.
    pub fn prefetch(self, memref: Value, indices: &[Value], is_reused: bool) {
        self.op("memref.prefetch", &[&[memref], indices].concat())
            .attr("isWrite", self.context.attr("false"))
            .attr("isDataCache", self.context.attr("true"))
            .attr(
                "localityHint",
                self.context.integer(32).integer_attr(if is_reused { 3 } else { 0 }),
            )
            .build();
    }

    pub fn store(self, value: Value, memref: Value, indices: &[Value]) {
        self.op("memref.store", &[&[value, memref], indices].concat()).build();
    }

    /// A `linalg.generic` that sets each element of `output` from the same element of each input.
    pub fn elementwise(
        self,
        inputs: &[Value],
        output: Value,
        body: impl FnOnce(Self, &[Value]) -> Value,
    ) -> Op {
        self.elementwise_into(inputs, &[output], |b, elements| vec![body(b, elements)])
    }

    /// The same, with any number of outputs.
    pub fn elementwise_into(
        self,
        inputs: &[Value],
        outputs: &[Value],
        body: impl FnOnce(Self, &[Value]) -> Vec<Value>,
    ) -> Op {
        let (context, rank) = (self.context, outputs[0].ty().rank());
        let results: Vec<_> =
            outputs.iter().map(|output| output.ty()).filter(|ty| ty.is_tensor()).collect();
        let op = self
            .grouped_op("linalg.generic", &[inputs, outputs])
            .attr(
                "indexing_maps",
                context.array(vec![
                    Map::identity(rank).to_attr(context);
                    inputs.len() + outputs.len()
                ]),
            )
            .attr(
                "iterator_types",
                context.array(vec![context.attr("#linalg.iterator_type<parallel>"); rank]),
            )
            .results(&results)
            .regions(1)
            .build();
        let (inner, arguments) = self.add_block(
            op,
            0,
            &op.operands().iter().map(|operand| operand.ty().element()).collect::<Vec<_>>(),
        );
        inner.op("linalg.yield", &body(inner, &arguments)).build();
        op
    }
}
