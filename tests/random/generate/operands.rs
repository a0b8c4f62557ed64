//! Finds or makes the values that a step needs.

use super::Builder;
use crate::oracle::{Array, Number, Value, tabulate};
use crate::program::{Argument, Element, Kind, Layout, Type, Var, list};
use crate::rng::hash;

fn nested_literal(array: ndarray::ArrayViewD<'_, Number>, element: Element) -> String {
    if array.ndim() == 0 {
        return array.first().unwrap().literal(element);
    }
    format!("[{}]", list(array.outer_iter().map(|row| nested_literal(row, element))))
}

impl Builder<'_> {
    pub fn size(&mut self) -> usize {
        self.recipe.sizes[self.rng.weighted(&[(6, 0), (3, 1), (1, 2)])]
    }

    pub fn element(&mut self) -> Element {
        self.elements[usize::from(self.rng.percent(12))]
    }

    /// One of the function's element types if it suits, or else a common one.
    pub fn element_where(&mut self, suits: impl Fn(Element) -> bool) -> Element {
        let common = self.rng.one_of(&[Element::F32, Element::Int(32)]);
        let choices = [self.element(), self.elements[1], common, Element::F32];
        choices.into_iter().find(|&element| suits(element)).unwrap()
    }

    /// The type, with a new choice of which sizes are dynamic.
    pub fn blurred(&mut self, ty: Type) -> Type {
        let salt = self.rng.bits();
        ty.with_dynamic(|axis| hash(salt, axis as u64) % 100 < self.dynamic_chance as u64)
    }

    pub fn tensor_type(&mut self, element: Element, shape: &[usize]) -> Type {
        self.blurred(Type::tensor(element, shape))
    }

    pub fn any_tensor_type(&mut self) -> Type {
        let rank = self.rng.weighted(&[(1, 0), (8, 1), (12, 2), (3, 3)]);
        let (element, shape) = (self.element(), Vec::from_iter((0..rank).map(|_| self.size())));
        self.tensor_type(element, &shape)
    }

    /// Takes a value from the pool, most likely one that is near and not yet used. Each value
    /// draws its own lot, so the choice does not move when others come or go.
    pub fn pick(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        let salt = self.rng.bits();
        let lot = |&(position, var): &(usize, &Var)| {
            let nearness = if position >= self.block_start { 3 } else { 1 };
            hash(salt, var.key) / nearness / if self.used.contains(&var.id) { 1 } else { 2 }
        };
        let (_, &var) =
            self.pool.iter().enumerate().filter(|(_, var)| suits(var.ty)).min_by_key(lot)?;
        self.used.insert(var.id);
        Some(var)
    }

    /// Like `pick`, but sometimes declines, so that new values keep coming.
    pub fn reuse(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        if self.rng.percent(88) { self.pick(suits) } else { None }
    }

    pub fn tensor_where(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        if let Some(var) = self.reuse(|ty| ty.is_tensor() && suits(ty)) {
            return Some(var);
        }
        let ty = (0..4).map(|_| self.any_tensor_type()).find(|&ty| suits(ty))?;
        Some(self.fresh(ty))
    }

    /// A value of exactly this type.
    pub fn value_of(&mut self, ty: Type) -> Var {
        let var = self.value_like(ty);
        self.coerce(var, ty)
    }

    /// A value that a cast would give this type.
    pub fn value_like(&mut self, ty: Type) -> Var {
        let suits = |other: Type| {
            (other.kind == ty.kind || (other.kind, ty.kind) == (Kind::MemRef, Kind::Strided))
                && (other.element, other.shape()) == (ty.element, ty.shape())
        };
        self.reuse(suits).or_else(|| self.part_of_larger(ty)).unwrap_or_else(|| self.fresh(ty))
    }

    pub fn tensor_like(&mut self, element: Element, shape: &[usize]) -> Var {
        let ty = self.tensor_type(element, shape);
        self.value_like(ty)
    }

    pub fn scalar(&mut self, element: Element) -> Var {
        self.value_like(Type::scalar(element))
    }

    pub fn coerce(&mut self, var: Var, ty: Type) -> Var {
        if var.ty == ty {
            return var;
        }
        let text = format!("{}.cast {var} : {} to {ty}", ty.dialect(), var.ty);
        self.op(ty, text, move |machine| Ok(machine.get(var)))
    }

    /// A new value, which later steps may use again.
    pub fn fresh(&mut self, ty: Type) -> Var {
        let (key, offered) = (self.next_key(), self.pool.len());
        let var = self.some(1, |builder| builder.computed(ty)).pop().flatten();
        let var = match var {
            Some(var) => Var { key, ..self.coerce(var, ty) },
            None => self.as_step(key, |builder| Var { key, ..builder.input(ty) }),
        };
        self.pool.truncate(offered);
        self.used.insert(var.id);
        self.offer(var);
        var
    }

    /// A value made inside the function. Otherwise it is to be an argument.
    fn computed(&mut self, ty: Type) -> Option<Var> {
        Some(match self.rng.below(10) {
            0..=3 if ty.is_memref() => self.filled_allocation("alloc", ty),
            _ if ty.is_memref() || ty.is_sparse() => return None,
            0..=1 => self.random_constant(ty),
            2 if ty.is_tensor() && !ty.element.is_complex() => self.splat(ty),
            3 if ty.is_tensor() => {
                let empty = self.empty(ty);
                self.fill_into(empty)
            }
            _ => return None,
        })
    }

    fn data(&mut self, ty: Type) -> Array {
        let mut rng = crate::rng::Rng::new(self.rng.bits());
        let (element, is_wild) = (ty.element, rng.percent(10));
        let draw = |_: &[usize]| {
            let mut small = || rng.below(9) as i64 - 4;
            let number = Number { re: small(), im: if element.is_complex() { small() } else { 0 } };
            Ok(match element.is_integer() {
                _ if ty.is_sparse() && rng.percent(55) => Number::ZERO,
                true if is_wild => Number::wrapped(rng.bits() as i64, element),
                true => Number::wrapped(number.re, element),
                false => number,
            })
        };
        tabulate(ty.shape(), draw).unwrap()
    }

    pub fn is_argument(&self, var: Var) -> bool {
        self.arguments.iter().any(|argument| argument.var.id == var.id)
    }

    pub fn input(&mut self, ty: Type) -> Var {
        let var = self.var(ty);
        self.define_as_input(var);
        var
    }

    pub fn define_as_input(&mut self, var: Var) {
        if var.ty.element.has_odd_width() {
            let wide = self.input(var.ty.with_element(Element::Int(64)));
            let text = format!("{var} = arith.trunci {wide} : {} to {}", wide.ty, var.ty);
            self.statement(&[var], text, move |machine| {
                let narrow = machine.array(wide).mapv(|x| Number::wrapped(x.re, var.ty.element));
                Ok(vec![Value::new(var.ty, narrow)])
            });
            return self.mark_trivial();
        }
        // An argument that the call must copy hides any write to it, so that is rare.
        let plain = if var.ty.kind == Kind::Strided { 1 } else { 20 };
        let layouts = [(plain, Layout::RowMajor), (1, Layout::ColumnMajor), (1, Layout::Gapped)];
        let (data, layout) = (self.data(var.ty), self.rng.weighted(&layouts));
        self.arguments.push(Argument { var, data, layout });
    }

    /// The result's sizes are static.
    pub fn random_constant(&mut self, ty: Type) -> Var {
        let mut data = self.data(ty);
        if let (true, Some(&first)) = (self.rng.percent(25), data.first()) {
            data.fill(first);
        }
        self.constant(ty.to_static(), data)
    }

    pub fn constant(&mut self, ty: Type, data: Array) -> Var {
        let (element, part) = (ty.element, ty.element.part());
        let text = match data.first() {
            Some(Number { re, im }) if ty.is_scalar() && element.is_complex() => {
                format!("complex.constant [{re}.0 : {part}, {im}.0 : {part}] : {ty}")
            }
            Some(number) if ty == Type::scalar(Element::BOOL) => {
                format!("arith.constant {}", number.literal(element))
            }
            Some(number) if ty.is_scalar() => {
                format!("arith.constant {} : {ty}", number.literal(element))
            }
            Some(number) if data.iter().all(|other| other == number) => {
                format!("arith.constant dense<{}> : {ty}", number.literal(element))
            }
            Some(_) => {
                format!("arith.constant dense<{}> : {ty}", nested_literal(data.view(), element))
            }
            None => format!("arith.constant dense<> : {ty}"),
        };
        let value = Value::new(ty, data);
        let var = self.op(ty, text, move |_| Ok(value.clone()));
        self.mark_trivial();
        var
    }

    pub fn uniform(&mut self, ty: Type, number: Number) -> Var {
        self.constant(ty, Array::from_elem(ty.shape(), number))
    }

    pub fn index(&mut self, index: usize) -> Var {
        self.uniform(Type::INDEX, Number::index(index))
    }

    /// A scalar whose value the generator knows, and the compiler mostly does not.
    pub fn known(&mut self, element: Element, number: Number) -> Var {
        if self.rng.percent(25) {
            return self.uniform(Type::scalar(element), number);
        }
        let (var, data) = (self.var(Type::scalar(element)), Array::from_elem(&[][..], number));
        self.arguments.push(Argument { var, data, layout: Layout::RowMajor });
        var
    }

    pub fn known_index(&mut self, index: usize) -> Var {
        self.known(Element::Index, Number::index(index))
    }

    /// An index that may follow a loop's counter.
    pub fn index_below(&mut self, limit: usize) -> Var {
        let (index, choice) = (self.rng.below(limit), self.rng.below(10));
        match self.pick(|ty| ty == Type::INDEX) {
            Some(source) if choice < 6 => {
                let modulus = self.index(limit);
                let text = format!("arith.remui {source}, {modulus} : index");
                self.op(Type::INDEX, text, move |m| Ok(Number::index(m.index(source) % limit)))
            }
            _ if choice % 2 == 0 => self.index(index),
            _ => self.known_index(index),
        }
    }

    pub fn indices_into(&mut self, ty: Type) -> Vec<Var> {
        ty.shape().iter().map(|&size| self.index_below(size)).collect()
    }

    /// A size, often as the `dim` of a value that has it.
    pub fn dynamic_size(&mut self, size: usize) -> Var {
        let has_size = |var: &&Var| var.ty.is_tensor() && var.ty.shape().contains(&size);
        let salt = self.rng.bits();
        let source = self.pool.iter().filter(has_size).min_by_key(|var| hash(salt, var.key));
        let Some(&source) = source.filter(|_| !salt.is_multiple_of(4)) else {
            return self.known_index(size);
        };
        let axis = source.ty.shape().iter().position(|&other| other == size).unwrap();
        let axis = self.index(axis);
        let text = format!("tensor.dim {source}, {axis} : {}", source.ty);
        self.op(Type::INDEX, text, move |_| Ok(Number::index(size)))
    }

    /// The operands that give a new value its dynamic sizes.
    pub fn dynamic_sizes(&mut self, ty: Type) -> String {
        let axes = (0..ty.rank()).filter(|&axis| ty.is_dynamic(axis));
        list(axes.map(|axis| self.dynamic_size(ty.shape()[axis])))
    }

    /// It must be overwritten before it is offered.
    pub fn empty(&mut self, ty: Type) -> Var {
        let text = format!("tensor.empty({}) : {ty}", self.dynamic_sizes(ty));
        let contents = if ty.is_sparse() { Number::ZERO } else { Number::UNDEFINED };
        self.op(ty, text, move |_| Ok(Array::from_elem(ty.shape(), contents)))
    }

    /// A destination that will be overwritten whole: new, or a value that may still be needed.
    pub fn destination(&mut self, element: Element, shape: &[usize]) -> Var {
        let ty = self.tensor_type(element, shape);
        if self.rng.percent(50) { self.empty(ty) } else { self.value_like(ty) }
    }
}
