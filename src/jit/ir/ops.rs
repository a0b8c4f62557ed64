//! Shorthands for the operations of `arith`, `scf`, `memref` and `func` that we create.
//!
//! Index arithmetic on constants is folded at once, so static shapes cost no code.
#![forbid(unsafe_code)]

use super::ty::DYNAMIC;
use super::{Attr, Builder, Expr, Map, Op, Operator, Ty, Value};

/// LLVM may unroll a loop of ours that is this short, and can then vectorise the loop around it.
pub(in crate::jit) const LONGEST_UNROLLED: i64 = 9;

/// The predicates of `arith.cmpi`, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::jit) enum Predicate {
    Eq = 0,
    Ne = 1,
    Slt = 2,
    Sle = 3,
    Ult = 6,
    Ule = 7,
}

impl Builder {
    pub fn constant(self, value: Attr, ty: Ty) -> Value {
        self.op("arith.constant", &[]).attr("value", value).value(ty)
    }

    pub fn integer(self, value: i64, ty: Ty) -> Value {
        self.constant(ty.integer_attr(value), ty)
    }

    pub fn index(self, value: i64) -> Value {
        self.integer(value, self.context.index())
    }

    pub fn boolean(self, value: bool) -> Value {
        self.integer(-i64::from(value), self.context.integer(1))
    }

    pub fn float(self, value: f64, ty: Ty) -> Value {
        self.constant(ty.float_attr(value), ty)
    }

    /// The zero of any number type, or of a vector of them.
    pub fn zero(self, ty: Ty) -> Option<Value> {
        let element = ty.element();
        Some(if element.is_signless() {
            self.integer(0, ty)
        } else if element.float_bits().is_some() {
            self.float(0.0, ty)
        } else if let Some(bits) = element.integer_bits() {
            self.reinterpret(self.integer(0, ty.with_element(self.context.integer(bits))), ty)
        } else {
            let part =
                self.context.ty(ty.to_string().strip_prefix("complex<")?.strip_suffix('>')?);
            self.op("complex.create", &[self.zero(part)?; 2]).value(ty)
        })
    }

    /// Gives a value another type that lowers to the same LLVM type.
    pub fn reinterpret(self, value: Value, ty: Ty) -> Value {
        self.op("builtin.unrealized_conversion_cast", &[value]).value(ty)
    }

    /// An operation whose result has the type of its first operand.
    pub fn apply(self, name: &str, operands: &[Value]) -> Value {
        self.op(name, operands).value(operands[0].ty())
    }

    pub fn cast(self, name: &str, value: Value, ty: Ty) -> Value {
        if value.ty() == ty { value } else { self.op(name, &[value]).value(ty) }
    }

    pub fn to_index(self, value: Value) -> Value {
        value.integer().map_or_else(
            || self.cast("arith.index_cast", value, self.context.index()),
            |known| self.index(known),
        )
    }

    fn arithmetic(
        self,
        name: &str,
        a: Value,
        b: Value,
        fold: fn(i64, i64) -> Option<i64>,
    ) -> Value {
        match a
            .integer()
            .zip(b.integer())
            .and_then(|(a, b)| fold(a, b))
            .filter(|_| a.ty().is_index())
        {
            Some(folded) => self.index(folded),
            None => self.apply(name, &[a, b]),
        }
    }

    pub fn add(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(0), _) => b,
            (_, Some(0)) => a,
            _ => self.arithmetic("arith.addi", a, b, i64::checked_add),
        }
    }

    pub fn sub(self, a: Value, b: Value) -> Value {
        if b.integer() == Some(0) {
            a
        } else {
            self.arithmetic("arith.subi", a, b, i64::checked_sub)
        }
    }

    pub fn mul(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(1), _) | (_, Some(0)) => b,
            (_, Some(1)) | (Some(0), _) => a,
            _ => self.arithmetic("arith.muli", a, b, i64::checked_mul),
        }
    }

    pub fn product(self, factors: impl IntoIterator<Item = Value>) -> Value {
        factors.into_iter().fold(self.index(1), |product, factor| self.mul(product, factor))
    }

    /// Divides numbers that are not negative.
    pub fn div(self, a: Value, b: Value) -> Value {
        self.arithmetic("arith.divui", a, b, |a, b| a.checked_div(b).filter(|_| a >= 0 && b > 0))
    }

    pub fn rem(self, a: Value, b: Value) -> Value {
        self.arithmetic("arith.remui", a, b, |a, b| a.checked_rem(b).filter(|_| a >= 0 && b > 0))
    }

    pub fn div_ceil(self, a: Value, b: Value) -> Value {
        self.div(self.add(a, self.sub(b, self.index(1))), b)
    }

    pub fn min(self, a: Value, b: Value) -> Value {
        self.arithmetic("arith.minsi", a, b, |a, b| Some(a.min(b)))
    }

    pub fn max(self, a: Value, b: Value) -> Value {
        self.arithmetic("arith.maxsi", a, b, |a, b| Some(a.max(b)))
    }

    pub fn compare(self, a: Value, predicate: Predicate, b: Value) -> Value {
        let known =
            a.integer().zip(b.integer()).or((a == b && !a.ty().is_vector()).then_some((0, 0)));
        if let Some((a, b)) = known {
            return self.boolean(match predicate {
                Predicate::Eq => a == b,
                Predicate::Ne => a != b,
                Predicate::Slt => a < b,
                Predicate::Sle => a <= b,
                Predicate::Ult => (a as u64) < b as u64,
                Predicate::Ule => a as u64 <= b as u64,
            });
        }
        let predicate = self.context.integer(64).integer_attr(predicate as i64);
        self.op("arith.cmpi", &[a, b])
            .attr("predicate", predicate)
            .value(a.ty().with_element(self.context.integer(1)))
    }

    pub fn and(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(-1), _) | (_, Some(0)) => b,
            (_, Some(-1)) | (Some(0), _) => a,
            _ => self.apply("arith.andi", &[a, b]),
        }
    }

    pub fn or(self, a: Value, b: Value) -> Value {
        match (a.integer(), b.integer()) {
            (Some(0), _) | (_, Some(-1)) => b,
            (_, Some(0)) | (Some(-1), _) => a,
            _ => self.apply("arith.ori", &[a, b]),
        }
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

    pub fn select(self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match condition.integer() {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.op("arith.select", &[condition, if_true, if_false]).value(if_true.ty()),
        }
    }

    pub fn broadcast(self, scalar: Value, vector: Ty) -> Value {
        self.cast("vector.broadcast", scalar, vector)
    }

    pub fn evaluate(self, expr: &Expr, inputs: &[Value]) -> Value {
        match expr {
            Expr::Input(input) => inputs[*input],
            Expr::Constant(value) => self.index(*value),
            Expr::Binary(operator, left, right) => {
                self.affine(*operator, self.evaluate(left, inputs), self.evaluate(right, inputs))
            }
        }
    }

    pub fn evaluate_map(self, map: &Map, inputs: &[Value]) -> Vec<Value> {
        map.results.iter().map(|result| self.evaluate(result, inputs)).collect()
    }

    pub fn affine(self, operator: Operator, a: Value, b: Value) -> Value {
        match operator {
            Operator::Add => self.add(a, b),
            Operator::Mul => self.mul(a, b),
            Operator::FloorDiv => {
                self.arithmetic("arith.floordivsi", a, b, |a, b| (b > 0).then(|| a.div_euclid(b)))
            }
            Operator::CeilDiv => self.arithmetic("arith.ceildivsi", a, b, |a, b| {
                (b > 0).then(|| a.div_euclid(b) + i64::from(a % b != 0))
            }),
            Operator::Mod => self.sub(a, self.mul(self.affine(Operator::FloorDiv, a, b), b)),
        }
    }

    /// The values of a list that is part attribute and part operands, such as a slice's sizes.
    pub fn mixed(self, statics: &[i64], dynamics: &[Value]) -> Vec<Value> {
        let mut dynamics = dynamics.iter().copied();
        statics
            .iter()
            .filter_map(
                |&value| if value == DYNAMIC { dynamics.next() } else { Some(self.index(value)) },
            )
            .collect()
    }

    /// The size of a tensor or memref along an axis.
    pub fn dim(self, shaped: Value, axis: usize) -> Value {
        if let Some(&Some(size)) = shaped.ty().shape().get(axis) {
            return self.index(size);
        }
        self.dim_at(shaped, self.index(axis as i64))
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
        let mut types = vec![self.context.ty(&format!("memref<{}>", ty.element()))];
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

    pub fn copy_tensor(self, tensor: Value) -> Value {
        self.grouped_op("bufferization.alloc_tensor", &[&[], &[tensor], &[]]).value(tensor.ty())
    }

    /// The buffer of a dense tensor.
    pub fn read_only_buffer(self, tensor: Value) -> Value {
        self.op("bufferization.to_buffer", &[tensor])
            .attr("read_only", self.context.unit())
            .value(tensor.ty().buffer())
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

    pub fn store(self, value: Value, memref: Value, indices: &[Value]) {
        self.op("memref.store", &[&[value, memref], indices].concat()).build();
    }

    /// An `scf.for` over `[start, end, step]` that carries values from each pass to the next.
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
            op.hint("unroll = <disable = true>");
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
        let no_results = |()| Vec::new();
        self.choose(
            condition,
            &[],
            |inner| no_results(then(inner)),
            |inner| no_results(otherwise(inner)),
        )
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
        self.op("func.call", arguments).attr("callee", self.context.symbol(name)).build()
    }

    /// A `linalg.generic` that sets each element of `output` from the same element of each input.
    pub fn elementwise(
        self,
        inputs: &[Value],
        output: Value,
        body: impl FnOnce(Self, &[Value]) -> Value,
    ) -> Op {
        let (context, rank) = (self.context, output.ty().rank());
        let results: Vec<_> = output.ty().is_tensor().then(|| output.ty()).into_iter().collect();
        let op = self
            .grouped_op("linalg.generic", &[inputs, &[output]])
            .attr(
                "indexing_maps",
                context.array(vec![Map::identity(rank).to_attr(context); inputs.len() + 1]),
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
        inner.op("linalg.yield", &[body(inner, &arguments)]).build();
        op
    }
}
