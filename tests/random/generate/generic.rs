//! `linalg.generic`, on tensors and on memrefs.

use super::{Builder, Memory};
use crate::oracle::{Access, Axis, Nest, Number, Value};
use crate::program::{Block, Element, Kind, Type, Var, arrow, list, typed};

/// `ins(...) outs(...)`
pub fn operands_text(nest: &Nest) -> String {
    let side =
        |accesses: &[Access]| typed(&Vec::from_iter(accesses.iter().map(|access| access.var)));
    let ins = if nest.inputs.is_empty() {
        String::new()
    } else {
        format!("ins({}) ", side(&nest.inputs))
    };
    format!("{ins}outs({})", side(&nest.outputs))
}

pub fn result_types(nest: &Nest) -> Vec<Type> {
    nest.outputs.iter().map(|output| output.var.ty).filter(|ty| !ty.is_memref()).collect()
}

/// A `linalg.generic` whose body has these arguments, and these lines.
pub fn generic_text(nest: &Nest, arguments: &[Var], lines: &str) -> String {
    let kind = |counter| if nest.is_parallel(counter) { "\"parallel\"" } else { "\"reduction\"" };
    format!(
        "linalg.generic {{{}, iterator_types = [{}]}} {} {{\n^bb0({}):\n{lines}\n}} {}",
        nest.maps(),
        list((0..nest.bounds.len()).map(kind)),
        operands_text(nest),
        crate::program::declarations(arguments),
        arrow(&result_types(nest)),
    )
}

/// The end of a body: joins each value to its output if this is a reduction, and yields.
pub fn yield_text(nest: &Nest, body: &Block) -> String {
    let Some(combine) = nest.combine else {
        return format!("linalg.yield {}", typed(&body.yields));
    };
    let (mut text, mut totals) = (String::new(), Vec::new());
    for (value, old) in body.yields.iter().zip(&body.arguments[nest.inputs.len()..]) {
        let (total, name) = (format!("%total{}", old.id), combine.name(old.ty.element));
        text += &format!("{total} = {name} {old}, {value} : {}\n", old.ty);
        totals.push(total);
    }
    format!("{text}linalg.yield {} : {}", list(totals), list(body.yields.iter().map(|var| var.ty)))
}

pub fn scalar_types(nest: &Nest) -> Vec<Type> {
    nest.operands().map(|access| Type::scalar(access.var.ty.element)).collect()
}

impl Builder<'_> {
    /// Emits an operation that runs this body, whose arguments are an element of each operand and
    /// then some of the loops' counters.
    pub fn structured(
        &mut self,
        nest: Nest,
        body: Block,
        counters: Vec<usize>,
        text: String,
    ) -> Vec<Var> {
        self.ops(&result_types(&nest), text, move |machine| {
            nest.run(machine, |machine, point, elements, values| {
                let counters = counters.iter().map(|&counter| Number::index(point[counter]));
                let arguments = elements.iter().copied().chain(counters).map(Value::from);
                let yielded = machine.run(&body, arguments.collect())?;
                values.iter_mut().zip(yielded).for_each(|(value, new)| *value = new.number());
                Ok(())
            })
        })
    }

    /// A tensor, or a memref if `like` is one.
    pub fn operand_like(&mut self, like: Type, element: Element, shape: &[usize]) -> Var {
        if like.is_memref() {
            let element = if element.has_odd_width() { like.element } else { element };
            let ty = self.tensor_type(element, shape).with_kind(Kind::Strided);
            return self.value_like(ty);
        }
        self.tensor_like(element, shape)
    }

    /// A value from the pool whose axes each have the size of a different loop.
    fn matching_input(&mut self, like: Type, bounds: &[usize]) -> Option<Access> {
        let mut order = self.rng.permutation(bounds.len());
        if self.rng.percent(55) {
            order.sort();
        }
        let counters = |ty: Type| {
            let mut free = order.clone();
            let take =
                |&size: &usize| Some(free.remove(free.iter().position(|&c| bounds[c] == size)?));
            ty.shape().iter().map(take).collect::<Option<Vec<usize>>>()
        };
        let is_alike = |ty: Type| if like.is_memref() { ty.is_memref() } else { ty.is_tensor() };
        let var = self.reuse(|ty| is_alike(ty) && counters(ty).is_some())?;
        Some(Access::new(var, &counters(var.ty)?))
    }

    fn skewed_axis(&mut self, counter: usize, bounds: &[usize]) -> Axis {
        let (terms, constant) = match self.rng.below(6) {
            0 => (vec![(counter, 2)], self.rng.below(2)),
            1 => (vec![(counter, 1)], 1),
            2 => (vec![(counter, -1)], bounds[counter] - 1),
            3 if counter > 0 => (vec![(counter - 1, 1), (counter, 1)], 0),
            4 => (Vec::new(), 0),
            _ => (vec![(counter, 1)], 0),
        };
        Axis { terms, constant }
    }

    fn any_input(&mut self, like: Type, bounds: &[usize]) -> Access {
        let is_skewed = self.rng.percent(20) && !bounds.contains(&0);
        if !is_skewed && let Some(access) = self.matching_input(like, bounds) {
            return access;
        }
        let mut counters = Vec::from_iter(0..bounds.len());
        if self.rng.percent(35) {
            counters = self.rng.permutation(bounds.len());
            counters.truncate(self.rng.between(bounds.len().min(1), bounds.len()));
        }
        let axes = Vec::from_iter(counters.into_iter().map(|counter| match is_skewed {
            true => self.skewed_axis(counter, bounds),
            false => Axis::of_loop(counter),
        }));
        let shape = Vec::from_iter(axes.iter().map(|axis| axis.extent(bounds)));
        let element = if self.rng.percent(85) { like.element } else { self.element() };
        Access { var: self.operand_like(like, element, &shape), axes }
    }

    /// Adds inputs, perhaps a second output, and a body. The first output is read only if it may be.
    fn complete_generic(&mut self, mut nest: Nest, may_read: bool) -> Vec<Var> {
        let (first, bounds) = (nest.outputs[0].clone(), nest.bounds.clone());
        let like = first.var.ty;
        let count = self.rng.weighted(&[(1 + 4 * nest.inputs.len(), 0), (6, 1), (3, 2)]);
        nest.inputs.extend(self.some(count, |builder| builder.any_input(like, &bounds)));
        let mut is_read = vec![may_read && self.rng.percent(70)];
        let count = self.rng.percent(18).into();
        let is_reduction = nest.combine.is_some();
        nest.outputs.extend(self.some(count, |builder| {
            let order = builder.rng.permutation(like.rank());
            let (ty, axes) =
                (like.select(&order), order.iter().map(|&axis| first.axes[axis].clone()));
            is_read.push(builder.rng.percent(40));
            let var = match is_read[1] || is_reduction || like.is_memref() {
                true => builder.operand_like(like, like.element, ty.shape()),
                false => builder.destination(like.element, ty.shape()),
            };
            Access { var, axes: axes.collect() }
        }));

        let mut counters = Vec::from_iter(0..bounds.len());
        counters.retain(|_| self.rng.percent(12));
        let (mut types, mut place) = (scalar_types(&nest), self.inner_parallel());
        let (inputs, operands) = (nest.inputs.len(), types.len());
        types.extend(counters.iter().map(|_| Type::INDEX));
        if like.is_memref() {
            place.memory = Memory::Nothing;
        }
        let is_small = bounds.iter().product::<usize>() <= 200;
        let body = self.block(place, &types, |builder, arguments| {
            let is_given = |at: usize| {
                !(inputs..operands).contains(&at) || (!is_reduction && is_read[at - inputs])
            };
            let given = Vec::from_iter(
                (0..arguments.len()).filter(|&at| is_given(at)).map(|at| arguments[at]),
            );
            let mut scalars = if is_small { builder.body_scalars(&given, 1) } else { given };
            Vec::from_iter((inputs..operands).map(|_| {
                let value = builder.mix(&scalars, like.element);
                scalars.truncate(builder.rng.between(1, 2));
                value
            }))
        });
        let mut lines = String::new();
        for (var, counter) in body.arguments[operands..].iter().zip(&counters) {
            lines += &format!("{var} = linalg.index {counter} : index\n");
        }
        lines += &format!("{body}{}", yield_text(&nest, &body));
        let text = generic_text(&nest, &body.arguments[..operands], &lines);
        let results = self.structured(nest, body, counters, text);
        self.offer_all(results.get(1..).unwrap_or_default());
        results
    }

    /// Writes every element of the destination. Results after the first are offered.
    pub fn generic_into(&mut self, destination: Var, may_read: bool) -> Vec<Var> {
        let mut order = self.rng.permutation(destination.ty.rank());
        if self.rng.percent(80) {
            order.sort();
        }
        let mut bounds = vec![0; order.len()];
        order
            .iter()
            .zip(destination.ty.shape())
            .for_each(|(&counter, &size)| bounds[counter] = size);
        let outputs = vec![Access::new(destination, &order)];
        self.complete_generic(Nest { bounds, inputs: Vec::new(), outputs, combine: None }, may_read)
    }

    pub fn generic(&mut self) -> Option<()> {
        let source = self.tensor_where(|_| true)?;
        let results = if self.rng.percent(50) {
            self.generic_into(source, true)
        } else {
            let mut bounds = source.ty.shape().to_vec();
            if bounds.len() < 3 && source.ty.count() < 50 && self.rng.percent(20) {
                bounds.push(self.size());
            }
            let mut order = self.rng.permutation(bounds.len());
            if self.rng.percent(65) {
                order.sort();
            }
            let shape = Vec::from_iter(order.iter().map(|&counter| bounds[counter]));
            let element = if self.rng.percent(85) { source.ty.element } else { self.element() };
            let outputs = vec![Access::new(self.destination(element, &shape), &order)];
            let nest =
                Nest { bounds, inputs: vec![Access::identity(source)], outputs, combine: None };
            self.complete_generic(nest, false)
        };
        self.offer(results[0]);
        Some(())
    }

    /// The axes that a reduction keeps, which are never all.
    pub fn kept_axes(&mut self, rank: usize) -> Vec<usize> {
        let reduced = self.rng.below(rank);
        (0..rank).filter(|&axis| axis != reduced && self.rng.percent(80)).collect()
    }

    pub fn reduction_of(&mut self, source: Var) {
        let (ty, kept) = (source.ty, self.kept_axes(source.ty.rank()));
        let initial = self.operand_like(ty, ty.element, ty.select(&kept).shape());
        let nest = Nest {
            bounds: ty.shape().to_vec(),
            inputs: vec![Access::identity(source)],
            outputs: vec![Access::new(initial, &kept)],
            combine: Some(self.any_reduction(ty.element)),
        };
        let results = self.complete_generic(nest, false);
        self.offer_all(&results);
    }

    pub fn reduction(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.rank() > 0)?;
        self.reduction_of(source);
        Some(())
    }
}
