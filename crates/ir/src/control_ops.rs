//! Shorthands for the loops, branches and functions that we create.
#![forbid(unsafe_code)]

use crate::{Builder, Op, Ty, Value, hints};

/// LLVM may unroll a loop of ours that is this short, and can then vectorise the loop around it.
pub const LONGEST_UNROLLED: i64 = 9;

impl Builder {
    /// An `scf.for` over `[start, end, step]` that carries values from each iteration to the next.
    pub fn fold_loop(
        self,
        bounds: [Value; 3],
        initial: &[Value],
        body: impl FnOnce(Self, Value, &[Value]) -> Vec<Value>,
    ) -> Op {
        let types: Vec<_> = initial.iter().map(|value| value.ty()).collect();
        let op =
            self.op("scf.for", &[&bounds, initial].concat()).results(&types).regions(1).build();
        // LLVM would unroll these up to hundreds of times, for no gain and at great cost.
        if bounds[1].integer().is_none_or(|end| end > LONGEST_UNROLLED) {
            op.hint(hints::ROLLED);
        }
        let (inner, arguments) =
            self.add_block(op, 0, &[&[self.context.index()], &types[..]].concat());
        inner.op("scf.yield", &body(inner, arguments[0], &arguments[1..])).build();
        op
    }

    pub fn step_loop(self, bounds: [Value; 3], body: impl FnOnce(Self, Value)) -> Op {
        self.fold_loop(bounds, &[], |inner, index, _| {
            body(inner, index);
            Vec::new()
        })
    }

    pub fn range_loop(self, start: Value, end: Value, body: impl FnOnce(Self, Value)) -> Op {
        self.step_loop([start, end, self.index(1)], body)
    }

    pub fn count_loop(self, count: Value, body: impl FnOnce(Self, Value)) -> Op {
        self.range_loop(self.index(0), count, body)
    }

    pub fn while_loop(
        self,
        initial: &[Value],
        goes_on: impl FnOnce(Self, &[Value]) -> Value,
        body: impl FnOnce(Self, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let types: Vec<_> = initial.iter().map(|value| value.ty()).collect();
        let op = self.op("scf.while", initial).results(&types).regions(2).build();
        let (test, arguments) = self.add_block(op, 0, &types);
        test.op("scf.condition", &[&[goes_on(test, &arguments)], &arguments[..]].concat()).build();
        let (inner, arguments) = self.add_block(op, 1, &types);
        inner.op("scf.yield", &body(inner, &arguments)).build();
        op.results()
    }

    /// An `scf.if` whose results have these types.
    pub fn choose(
        self,
        condition: Value,
        types: &[Ty],
        then: impl FnOnce(Self) -> Vec<Value>,
        otherwise: impl FnOnce(Self) -> Vec<Value>,
    ) -> Op {
        let op = self.op("scf.if", &[condition]).results(types).regions(2).build();
        let (if_true, if_false) = (self.add_block(op, 0, &[]).0, self.add_block(op, 1, &[]).0);
        if_true.op("scf.yield", &then(if_true)).build();
        if_false.op("scf.yield", &otherwise(if_false)).build();
        op
    }

    pub fn if_else(
        self,
        condition: Value,
        then: impl FnOnce(Self),
        otherwise: impl FnOnce(Self),
    ) -> Op {
        let op = self.choose(condition, &[], |_| Vec::new(), |_| Vec::new());
        then(Self::at_start(op.blocks()[0]).located(self.location));
        otherwise(Self::at_start(op.blocks()[1]).located(self.location));
        op
    }

    /// A private function with no body yet.
    pub fn declare(self, name: &str, inputs: &[Ty]) -> Op {
        self.op("func.func", &[])
            .attr("sym_name", self.context.string(name))
            .attr("sym_visibility", self.context.string("private"))
            .attr("function_type", self.context.function_type(inputs, &[]).to_attr())
            .regions(1)
            .build()
    }

    /// A private function that returns nothing.
    pub fn function(self, name: &str, inputs: &[Ty], body: impl FnOnce(Self, &[Value])) -> Op {
        let function = self.declare(name, inputs);
        let (inner, arguments) = self.add_block(function, 0, inputs);
        body(inner, &arguments);
        inner.op("func.return", &[]).build();
        function
    }

    /// Calls a function that returns nothing.
    pub fn call(self, name: &str, arguments: &[Value]) -> Op {
        self.call_returning(name, arguments, &[])
    }

    pub fn call_returning(self, name: &str, arguments: &[Value], results: &[Ty]) -> Op {
        let callee = self.context.symbol(name);
        self.op("func.call", arguments).attr("callee", callee).results(results).build()
    }
}
