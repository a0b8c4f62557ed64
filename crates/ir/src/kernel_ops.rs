//! Shorthands for the structured and vector operations that kernels are made of.
#![forbid(unsafe_code)]

use crate::ty::DYNAMIC;
use crate::{Builder, Map, Op, Ty, Value};

impl Builder {
    /// A `linalg.generic` with one output. The loops that its map lacks are reductions.
    pub fn mapped(
        self,
        inputs: &[(Value, Map)],
        output: (Value, Map),
        body: impl FnOnce(Self, &[Value]) -> Value,
    ) -> Op {
        let context = self.context;
        let values: Vec<_> = inputs.iter().map(|&(value, _)| value).collect();
        let op = self.elementwise(&values, output.0, body);
        let maps = inputs.iter().chain([&output]).map(|(_, map)| map.to_attr(context));
        let kinds = (0..output.1.dimensions).map(|number| match output.1.uses(number) {
            true => context.attr("#linalg.iterator_type<parallel>"),
            false => context.attr("#linalg.iterator_type<reduction>"),
        });
        op.set_attr("indexing_maps", context.array(maps));
        op.set_attr("iterator_types", context.array(kinds));
        op
    }

    /// The part of a tensor that starts at `offsets`, and has the type `ty` and these sizes.
    pub fn part(self, tensor: Value, offsets: &[i64], sizes: &[Value], ty: Ty) -> Value {
        let (context, shape) = (self.context, ty.shape());
        let open = sizes.iter().zip(&shape).filter(|(_, known)| known.is_none());
        let open: Vec<_> = open.map(|(&size, _)| size).collect();
        let known: Vec<_> = shape.iter().map(|size| size.unwrap_or(DYNAMIC)).collect();
        self.grouped_op("tensor.extract_slice", &[&[tensor], &[], &open, &[]])
            .attr("static_offsets", context.i64s(offsets))
            .attr("static_sizes", context.i64s(&known))
            .attr("static_strides", context.i64s(&vec![1; shape.len()]))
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

    /// The first lane of each vector, then the second of each, and so on. Their number is a power of two.
    pub fn interleave(self, vectors: &[Value]) -> Value {
        if let [only] = vectors {
            return *only;
        }
        let half = |first: usize| {
            self.interleave(&vectors.iter().copied().skip(first).step_by(2).collect::<Vec<_>>())
        };
        let (even, odd) = (half(0), half(1));
        let lanes = even.ty().element_count().expect("a vector's size is static");
        self.pick_lanes([even, odd], (0..2 * lanes).map(|lane| lane / 2 + lane % 2 * lanes))
    }

    /// Picks lanes by their numbers, which run on from the first vector into the second.
    pub fn pick_lanes(self, vectors: [Value; 2], lanes: impl IntoIterator<Item = i64>) -> Value {
        let lanes: Vec<_> = lanes.into_iter().collect();
        self.op("vector.shuffle", &vectors)
            .attr("mask", self.context.i64s(&lanes))
            .value(vectors[0].ty().element().vector_of(lanes.len() as i64))
    }

    /// Calls one of LLVM's intrinsics.
    pub fn intrinsic(self, name: &str, operands: &[Value], ty: Ty) -> Value {
        self.grouped_op("llvm.call_intrinsic", &[operands, &[]])
            .attr("intrin", self.context.string(name))
            .attr("op_bundle_sizes", self.context.i32s(&[]))
            .value(ty)
    }
}
