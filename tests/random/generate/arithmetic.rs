//! Arithmetic, comparisons and conversions, on scalars, vectors and whole tensors alike.

use super::Builder;
use crate::oracle::{Array, Binary, Number, Outcome, Value};
use crate::program::{Element, Type, Var};

impl Builder<'_> {
    /// An operation on each element of operands that have one shape.
    pub fn pointwise<const N: usize>(
        &mut self,
        ty: Type,
        text: String,
        operands: [Var; N],
        meaning: impl Fn([Number; N]) -> Outcome<Number> + 'static,
    ) -> Var {
        self.op(ty, text, move |machine| {
            if ty.is_scalar() {
                return meaning(operands.map(|var| machine.number(var))).map(Value::from);
            }
            let arrays = operands.map(|var| machine.array(var));
            let mut elements =
                arrays.each_ref().map(|x| x.broadcast(ty.shape()).unwrap().into_iter());
            let next = |_| meaning(elements.each_mut().map(|x| *x.next().unwrap()));
            let elements = (0..ty.count()).map(next).collect::<Outcome<_>>()?;
            Ok(Array::from_shape_vec(ty.shape(), elements).unwrap().into())
        })
    }

    pub fn any_binary(&mut self, element: Element) -> Binary {
        use Binary::*;
        let all = [(8, Add), (6, Sub), (4, Mul), (1, Max), (1, Min), (1, And), (1, Or), (2, Xor)];
        let count = match element {
            _ if element.is_complex() => 3,
            _ if element.is_integer() => 8,
            _ => 5,
        };
        self.rng.weighted(&all[..count])
    }

    /// An operation whose operands may be taken in any order.
    pub fn any_reduction(&mut self, element: Element) -> Binary {
        match self.any_binary(element) {
            Binary::Sub => Binary::Add,
            Binary::Mul if !element.is_integer() => Binary::Add,
            other => other,
        }
    }

    pub fn binary(&mut self, binary: Binary, a: Var, b: Var) -> Var {
        let text = format!("{} {a}, {b} : {}", binary.name(a.ty.element), a.ty);
        self.pointwise(a.ty, text, [a, b], move |[x, y]| binary.apply(a.ty.element, x, y))
    }

    pub fn less(&mut self, a: Var, b: Var) -> Var {
        let name = if a.ty.element.is_integer() { "cmpi slt" } else { "cmpf olt" };
        let (ty, text) =
            (a.ty.with_element(Element::BOOL), format!("arith.{name}, {a}, {b} : {}", a.ty));
        self.pointwise(ty, text, [a, b], |[x, y]| Ok(Number::truth(x.re < y.re)))
    }

    /// A signed conversion, in as many operations as it takes.
    pub fn convert(&mut self, var: Var, to: Element) -> Var {
        let (from, ty) = (var.ty.element, var.ty.with_element(to));
        if from == to {
            return var;
        }
        if from.is_complex() {
            let is_real = self.rng.percent(50);
            let text = format!("complex.{} {var} : {from}", if is_real { "re" } else { "im" });
            let part = self.pointwise(Type::scalar(from.part()), text, [var], move |[x]| {
                Ok(Number::real(if is_real { x.re } else { x.im }))
            });
            return self.convert(part, to);
        }
        if to.is_complex() {
            let part = self.convert(var, to.part());
            let text = format!("complex.create {part}, {part} : {to}");
            return self
                .pointwise(ty, text, [part], move |[x]| Number { im: x.re, ..x }.exactly(to));
        }
        let (has_index, widens) = ([from, to].contains(&Element::Index), from.width() < to.width());
        let name = match (from.is_integer(), to.is_integer()) {
            (true, true) if has_index => "index_cast",
            (true, true) if widens => "extsi",
            (true, true) => "trunci",
            (false, false) if widens => "extf",
            (false, false) if from.width() > to.width() => "truncf",
            (true, false) if !has_index => "sitofp",
            (false, true) if to.width() >= 32 && !has_index => "fptosi",
            _ => {
                let is_float = !from.is_integer() && !to.is_integer();
                let between =
                    self.convert(var, if is_float { Element::F32 } else { Element::Int(64) });
                return self.convert(between, to);
            }
        };
        let text = format!("arith.{name} {var} : {} to {ty}", var.ty);
        self.pointwise(ty, text, [var], move |[x]| x.cast(from, to))
    }

    /// A scalar that depends on all of these.
    pub fn mix(&mut self, scalars: &[Var], element: Element) -> Var {
        let Some((&first, rest)) = scalars.split_first() else { return self.scalar(element) };
        let mut total = self.convert(first, element);
        for &scalar in rest {
            let (term, binary) = (self.convert(scalar, element), self.any_binary(element));
            let [a, b] = if self.rng.percent(50) { [total, term] } else { [term, total] };
            total = self.binary(binary, a, b);
        }
        total
    }

    /// An `i1`, which may depend on data or on a loop's counter.
    pub fn condition(&mut self) -> Var {
        let source = self.pick(|ty| ty.is_scalar() && !ty.element.is_complex());
        match source.filter(|_| self.rng.percent(60)) {
            Some(scalar) if scalar.ty.element.is_integer() => self.convert(scalar, Element::BOOL),
            Some(scalar) => {
                let other = self.scalar(scalar.ty.element);
                self.less(scalar, other)
            }
            None => self.input(Type::scalar(Element::BOOL)),
        }
    }

    pub fn scalar_arithmetic(&mut self) -> Option<()> {
        let (first, element) = (self.pick(|ty| ty.is_scalar())?, self.element());
        let second = self.scalar(element);
        let result = self.mix(&[first, second], element);
        self.offer(result);
        Some(())
    }

    /// A value of the same type that depends on each element of this one.
    pub fn elementwise_on(&mut self, var: Var) -> Var {
        let (other, binary) = (self.value_of(var.ty), self.any_binary(var.ty.element));
        let [a, b] = if self.rng.percent(50) { [var, other] } else { [other, var] };
        if !self.rng.percent(12) {
            return self.binary(binary, a, b);
        }
        let (mask, c) = (self.less(a, b), self.value_of(var.ty));
        let text = format!("arith.select {mask}, {a}, {c} : {}, {}", mask.ty, var.ty);
        self.pointwise(var.ty, text, [mask, a, c], |[mask, a, c]| {
            Ok(if mask.re != 0 { a } else { c })
        })
    }

    pub fn elementwise(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| !ty.element.is_complex())?;
        let element = self.element_where(|element| !element.is_complex());
        let result = if element != source.ty.element && self.rng.percent(50) {
            self.convert(source, element)
        } else {
            self.elementwise_on(source)
        };
        self.offer(result);
        Some(())
    }
}
