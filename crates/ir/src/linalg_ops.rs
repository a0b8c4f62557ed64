//! Shorthands for the `linalg.generic` operations that we create.
#![forbid(unsafe_code)]

use crate::{Builder, Map, Op, Value};

impl Builder {
    /// `reductions` says for each loop whether it is one.
    pub fn generic(
        self,
        inputs: &[(Value, Map)],
        outputs: &[(Value, Map)],
        reductions: &[bool],
        body: impl FnOnce(Self, &[Value]) -> Vec<Value>,
    ) -> Op {
        let (context, operands) = (self.context, inputs.iter().chain(outputs));
        let (values, maps): (Vec<_>, Vec<_>) =
            operands.map(|(value, map)| (*value, map.to_attr(context))).unzip();
        let kinds = reductions.iter().map(|is_reduction| match is_reduction {
            true => context.attr("#linalg.iterator_type<reduction>"),
            false => context.attr("#linalg.iterator_type<parallel>"),
        });
        let results = outputs.iter().map(|(output, _)| output.ty()).filter(|ty| ty.is_tensor());
        let op = self
            .grouped_op("linalg.generic", &[&values[..inputs.len()], &values[inputs.len()..]])
            .attr("indexing_maps", context.array(maps))
            .attr("iterator_types", context.array(kinds))
            .results(&results.collect::<Vec<_>>())
            .regions(1)
            .build();
        // To linalg, a vector is a scalar.
        let element =
            |own: &Value| if own.ty().is_vector() { own.ty() } else { own.ty().element() };
        let (inner, arguments) = self.add_block(op, 0, &Vec::from_iter(values.iter().map(element)));
        inner.op("linalg.yield", &body(inner, &arguments)).build();
        op
    }

    /// It has one output. The loops that its map lacks are reductions.
    pub fn mapped(
        self,
        inputs: &[(Value, Map)],
        output: (Value, Map),
        body: impl FnOnce(Self, &[Value]) -> Value,
    ) -> Op {
        let reductions: Vec<_> = (0..output.1.dimensions).map(|own| !output.1.uses(own)).collect();
        self.generic(inputs, &[output], &reductions, |b, elements| vec![body(b, elements)])
    }

    /// It sets each element of `output` from the same element of each input.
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
        let rank = outputs[0].ty().rank();
        let [inputs, outputs] = [inputs, outputs]
            .map(|values| Vec::from_iter(values.iter().map(|&own| (own, Map::identity(rank)))));
        self.generic(&inputs, &outputs, &vec![false; rank], body)
    }

    /// The counter of one of the loops of the linalg operation whose body this is.
    pub fn loop_index(self, number: usize) -> Value {
        let number = self.context.integer(64).integer_attr(number as i64);
        self.op("linalg.index", &[]).attr("dim", number).value(self.context.index())
    }
}
