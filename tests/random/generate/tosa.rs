//! TOSA. It has no empty tensors, and leaves the overflow of integers undefined.

use super::Builder;
use super::tensors::unpadded;
use crate::oracle::{Access, Array, Binary, Nest, Number, Outcome, require, tabulate};
use crate::program::{Element, Type, Var, list, names, types_of};

fn is_tosa(element: Element) -> bool {
    matches!(element, Element::Int(32) | Element::F32 | Element::F16 | Element::Bf16)
}

/// Requires an operand so small that no sum or product overflows.
fn small(number: Number, element: Element) -> Outcome<Number> {
    require(!element.is_integer() || number.magnitude() < 1 << 11).map(|()| number)
}

fn operation(name: &str, operands: &[Var], attributes: &str, ty: Type) -> String {
    format!("tosa.{name} {} {attributes} : ({}) -> {ty}", names(operands), list(types_of(operands)))
}

impl Builder<'_> {
    fn tosa_tensor(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        self.tensor_where(|ty| is_tosa(ty.element) && (1..=600).contains(&ty.count()) && suits(ty))
    }

    fn static_tosa_tensor(&mut self) -> Option<Var> {
        let source = self.tosa_tensor(|ty| ty.rank() > 0)?;
        Some(self.coerce(source, source.ty.to_static()))
    }

    /// Gives the operand's name and its type.
    fn tosa_shape(&mut self, sizes: &[usize]) -> (String, String) {
        let (name, rank) = (format!("%shape{}", self.var(Type::INDEX).id), sizes.len());
        let (values, ty) = (
            format!("dense<[{}]> : tensor<{rank}xindex>", list(sizes)),
            format!("!tosa.shape<{rank}>"),
        );
        self.effect(
            format!("{name} = tosa.const_shape {{values = {values}}} : () -> {ty}"),
            |_| Ok(()),
        );
        (name, ty)
    }

    fn tosa_constant(&mut self, element: Element, number: Number) -> Var {
        let (ty, literal) = (Type::tensor(element, &[1]), number.literal(element));
        let text = format!("\"tosa.const\"() <{{values = dense<{literal}> : {ty}}}> : () -> {ty}");
        self.op(ty, text, move |_| Ok(Array::from_elem(ty.shape(), number)))
    }

    /// A tensor of this type, but with 1 for some of its sizes.
    fn broadcastable(&mut self, ty: Type) -> Var {
        let shape =
            Vec::from_iter(ty.shape().iter().map(|&size| self.rng.one_of(&[size, size, 1])));
        let stretches = |axis: usize| shape[axis] != ty.shape()[axis];
        let is_hidden = self.rng.percent(30);
        self.value_of(
            ty.with_shape(&shape)
                .with_dynamic(|axis| ty.is_dynamic(axis) && (is_hidden || !stretches(axis))),
        )
    }

    pub fn tosa_elementwise(&mut self) -> Option<()> {
        let source = self.tosa_tensor(|_| true)?;
        let (ty, mut operands) = (source.ty, vec![source, self.broadcastable(source.ty)]);
        operands.rotate_left(self.rng.below(2));
        let pair = [operands[0], operands[1]];
        let (name, binary) = self.rng.one_of(&[
            ("add", Binary::Add),
            ("sub", Binary::Sub),
            ("mul", Binary::Mul),
            ("maximum", Binary::Max),
            ("minimum", Binary::Min),
        ]);
        if binary == Binary::Mul {
            operands.push(self.tosa_constant(Element::Int(8), Number::ZERO));
        }
        let result = self.pointwise(ty, operation(name, &operands, "", ty), pair, move |[a, b]| {
            binary.apply(ty.element, small(a, ty.element)?, small(b, ty.element)?)
        });
        self.offer(result);
        Some(())
    }

    pub fn tosa_select(&mut self) -> Option<()> {
        let source = self.tosa_tensor(|_| true)?;
        let (ty, pair) = (source.ty, [source, self.broadcastable(source.ty)]);
        let mask = ty.with_element(Element::BOOL);
        let mask = self.pointwise(mask, operation("greater", &pair, "", mask), pair, |[a, b]| {
            Ok(Number::truth(a.re > b.re))
        });
        let operands = [mask, self.broadcastable(ty), source];
        let result =
            self.pointwise(ty, operation("select", &operands, "", ty), operands, |[mask, a, b]| {
                Ok(if mask.re != 0 { a } else { b })
            });
        self.offer(result);
        Some(())
    }

    pub fn tosa_cast(&mut self) -> Option<()> {
        let source = self.tosa_tensor(|_| true)?;
        let from = source.ty.element;
        let to =
            self.rng.one_of(&[Element::Int(8), Element::Int(16), Element::Int(32), Element::F32]);
        let ty = source.ty.with_element(Some(to).filter(|&to| to != from)?);
        let result =
            self.pointwise(ty, operation("cast", &[source], "", ty), [source], move |[x]| {
                x.cast(from, to)
            });
        self.offer(result);
        Some(())
    }

    /// Joins products, or the elements of the one input, starting from `initial`.
    fn tosa_sum(&mut self, text: String, nest: Nest, initial: Number) {
        let ty = nest.outputs[0].var.ty;
        let result = self.op(ty, text, move |machine| {
            machine.set(&[nest.outputs[0].var], vec![Array::from_elem(ty.shape(), initial).into()]);
            let inputs = nest.inputs.len();
            let results = nest.run(machine, |_, _, elements, values| {
                values[0] = small(elements[0], ty.element)?;
                if inputs == 2 {
                    values[0] = Binary::Mul.apply(ty.element, values[0], elements[1])?;
                }
                Ok(())
            })?;
            Ok(results[0].clone())
        });
        self.offer(result);
    }

    pub fn tosa_matmul(&mut self) -> Option<()> {
        let is_float = self.rng.percent(75);
        let [narrow, wide] =
            if is_float { [Element::F32; 2] } else { [Element::Int(8), Element::Int(32)] };
        let bounds = Vec::from_iter((0..4).map(|_| self.size().clamp(1, 8)));
        let whole = self.tensor_type(narrow, &bounds);
        let maps = [[0, 1, 3], [0, 3, 2], [0, 1, 2]];
        let inputs = Vec::from_iter(
            maps[..2].iter().map(|map| Access::new(self.value_of(whole.select(map)), map)),
        );
        let (zero, ty) =
            (self.tosa_constant(narrow, Number::ZERO), whole.select(&maps[2]).with_element(wide));
        let text = operation("matmul", &[inputs[0].var, inputs[1].var, zero, zero], "", ty);
        let outputs = vec![Access::new(self.var(ty), &maps[2])];
        self.tosa_sum(
            text,
            Nest { bounds, inputs, outputs, combine: Some(Binary::Add) },
            Number::ZERO,
        );
        Some(())
    }

    pub fn tosa_reduce(&mut self) -> Option<()> {
        let source = self.tosa_tensor(|ty| ty.rank() > 0)?;
        let axis = self.rng.below(source.ty.rank());
        let ty = source.ty.resized(axis, 1).with_dynamic(|a| a != axis && source.ty.is_dynamic(a));
        let (name, combine, initial) = self.rng.one_of(&[
            ("reduce_sum", Binary::Add, 0),
            ("reduce_max", Binary::Max, i64::MIN),
            ("reduce_min", Binary::Min, i64::MAX),
        ]);
        let mut output = Access::identity(self.var(ty));
        output.axes[axis].terms.clear();
        let (bounds, inputs) = (source.ty.shape().to_vec(), vec![Access::identity(source)]);
        let nest = Nest { bounds, inputs, outputs: vec![output], combine: Some(combine) };
        let text = operation(name, &[source], &format!("{{axis = {axis} : i32}}"), ty);
        self.tosa_sum(text, nest, Number::real(initial));
        Some(())
    }

    pub fn tosa_concat(&mut self) -> Option<()> {
        let first = self.tosa_tensor(|ty| ty.rank() > 0)?;
        let (parts, axis, ty) = self.concat_parts(first);
        let text = operation("concat", &parts, &format!("{{axis = {axis} : i32}}"), ty);
        self.concatenation(ty, text, parts, axis);
        Some(())
    }

    pub fn tosa_slice(&mut self) -> Option<()> {
        let source = self.static_tosa_tensor()?;
        let rooms = source.ty.shape();
        let shape = Vec::from_iter(rooms.iter().map(|&room| self.size().clamp(1, room)));
        let starts = Vec::from_iter(
            rooms.iter().zip(&shape).map(|(room, size)| self.rng.between(0, room - size)),
        );
        let ((start, kind), (size, _)) = (self.tosa_shape(&starts), self.tosa_shape(&shape));
        let ty = source.ty.with_shape(&shape);
        let text = format!(
            "tosa.slice {source}, {start}, {size} : ({}, {kind}, {kind}) -> {ty}",
            source.ty
        );
        let result = self.op(ty, text, move |machine| {
            let array = machine.array(source);
            tabulate(&shape, |index| {
                Ok(array[&Vec::from_iter(index.iter().zip(&starts).map(|(a, b)| a + b))[..]])
            })
        });
        self.offer(result);
        Some(())
    }

    pub fn tosa_transpose(&mut self) -> Option<()> {
        let source = self.tosa_tensor(|ty| ty.rank() > 1)?;
        let order = self.rng.permutation(source.ty.rank());
        let (ty, attributes) =
            (source.ty.select(&order), format!("{{perms = array<i32: {}>}}", list(&order)));
        let result =
            self.op(ty, operation("transpose", &[source], &attributes, ty), move |machine| {
                Ok(machine.array(source).permuted_axes(&order[..]))
            });
        self.offer(result);
        Some(())
    }

    pub fn tosa_reshape(&mut self) -> Option<()> {
        let source = self.static_tosa_tensor()?;
        let shape = self.other_shape(source.ty);
        let (ty, (sizes, kind)) = (source.ty.with_shape(&shape), self.tosa_shape(&shape));
        self.reshaping(
            source,
            ty,
            format!("tosa.reshape {source}, {sizes} : ({}, {kind}) -> {ty}", source.ty),
        );
        Some(())
    }

    pub fn tosa_pad(&mut self) -> Option<()> {
        let source = self.static_tosa_tensor()?;
        let ([low, high], ty) = self.padding(source.ty);
        let (amounts, kind) =
            self.tosa_shape(&Vec::from_iter(low.iter().zip(&high).flat_map(|(&a, &b)| [a, b])));
        let number = Number::index(self.rng.below(4));
        let value = self.tosa_constant(ty.element, number);
        let text = format!(
            "tosa.pad {source}, {amounts}, {value} : ({}, {kind}, {}) -> {ty}",
            source.ty, value.ty
        );
        let result = self.op(ty, text, move |machine| {
            let array = machine.array(source);
            tabulate(ty.shape(), |index| {
                Ok(unpadded(index, &low, array.shape()).map_or(number, |at| array[&at[..]]))
            })
        });
        self.offer(result);
        Some(())
    }
}
