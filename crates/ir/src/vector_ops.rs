//! Shorthands for the operations on vectors that we create.
#![forbid(unsafe_code)]

use crate::{Builder, Draft, Map, Ty, Value};

impl Builder {
    pub fn broadcast(self, scalar: Value, vector: Ty) -> Value {
        self.cast("vector.broadcast", scalar, vector)
    }

    /// Whether every lane of a condition holds.
    pub fn all(self, condition: Value) -> Value {
        let Some(lanes) = condition.ty().element_count().filter(|_| condition.ty().is_vector())
        else {
            return condition;
        };
        let bit = self.context.integer(1);
        let flat = self.cast("vector.shape_cast", condition, bit.vector_of(lanes));
        self.op("vector.reduction", &[flat])
            .attr("kind", self.context.attr("#vector.kind<and>"))
            .value(bit)
    }

    /// 0, 1, 2 and so on, as indices.
    pub fn lane_numbers(self, lanes: i64) -> Value {
        self.op("vector.step", &[]).value(self.context.index().vector_of(lanes))
    }

    /// Picks lanes by their numbers, which run on from the first vector into the second.
    pub fn pick_lanes(self, vectors: [Value; 2], lanes: impl IntoIterator<Item = i64>) -> Value {
        let lanes: Vec<_> = lanes.into_iter().collect();
        self.op("vector.shuffle", &vectors)
            .attr("mask", self.context.i64s(&lanes))
            .value(vectors[0].ty().element().vector_of(lanes.len() as i64))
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

    /// Reads a vector that runs along the last axes of a memref, and lies within it.
    pub fn read_vector(self, memref: Value, start: &[Value], ty: Ty) -> Value {
        let padding = self.zero(ty.element());
        let groups: [&[Value]; 4] = [&[memref], start, padding.as_slice(), &[]];
        self.transfer("vector.transfer_read", &groups, start.len(), ty.rank()).value(ty)
    }

    pub fn write_vector(self, vector: Value, memref: Value, start: &[Value]) {
        let groups: [&[Value]; 4] = [&[vector], &[memref], start, &[]];
        self.transfer("vector.transfer_write", &groups, start.len(), vector.ty().rank()).build();
    }

    fn transfer<'a>(
        self,
        name: &'a str,
        groups: &[&[Value]],
        axes: usize,
        rank: usize,
    ) -> Draft<'a> {
        let mut map = Map::identity(axes);
        map.results.drain(..axes - rank);
        self.grouped_op(name, groups)
            .attr("permutation_map", map.to_attr(self.context))
            .attr("in_bounds", self.context.array(vec![self.context.attr("true"); rank]))
    }
}
