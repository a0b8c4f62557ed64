//! Shorthands for the operations on tensors and memrefs that we create.
#![forbid(unsafe_code)]

use crate::ty::DYNAMIC;
use crate::{Attr, Builder, Op, Ty, Value};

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

    /// A `tensor.empty`, given a size for every axis.
    pub fn empty_tensor(self, ty: Ty, sizes: &[Value]) -> Value {
        self.op("tensor.empty", &ty.open_sizes(sizes)).value(ty)
    }

    /// Puts `part` into a tensor of the same rank.
    pub fn insert_slice(self, part: Value, whole: Value, offsets: &[Value]) -> Value {
        let (context, rank, sizes) = (self.context, offsets.len(), part.ty().spelled_shape());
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
        let ty = shaped.ty();
        let axes = ty.open_sizes(&Vec::from_iter(0..ty.rank()));
        axes.into_iter().map(|axis| self.dim(shaped, axis)).collect()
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

    /// The address of a memref's buffer, to which its offset is still to be added, as an index.
    pub fn base_address(self, memref: Value) -> Value {
        self.op("memref.extract_aligned_pointer_as_index", &[memref]).value(self.context.index())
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

    /// The part of a tensor that starts at `offsets`, and has the type `ty` and these sizes.
    pub fn part(self, tensor: Value, offsets: &[i64], sizes: &[Value], ty: Ty) -> Value {
        let (context, open) = (self.context, ty.open_sizes(sizes));
        self.grouped_op("tensor.extract_slice", &[&[tensor], &[], &open, &[]])
            .attr("static_offsets", context.i64s(offsets))
            .attr("static_sizes", context.i64s(&ty.spelled_shape()))
            .attr("static_strides", context.i64s(&vec![1; ty.rank()]))
            .value(ty)
    }

    /// Puts `changed` back in the place from which `part` was cut.
    pub fn put_back(self, changed: Value, part: Op) -> Value {
        let groups = part.operand_groups();
        let draft = self.grouped_op(
            "tensor.insert_slice",
            &[&[changed], &groups[0], &groups[1], &groups[2], &groups[3]],
        );
        let keep = |draft: crate::Draft<'static>, name| {
            draft.attr(name, part.attr(name).expect("a slice has it"))
        };
        ["static_offsets", "static_sizes", "static_strides"]
            .into_iter()
            .fold(draft, keep)
            .value(groups[0][0].ty())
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

    /// An element of a memref or a tensor.
    pub fn load(self, shaped: Value, indices: &[Value]) -> Value {
        let name = if shaped.ty().is_tensor() { "tensor.extract" } else { "memref.load" };
        self.op(name, &[&[shaped], indices].concat()).value(shaped.ty().element())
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
}
