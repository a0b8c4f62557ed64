//! Operations that give the same elements another type.

use super::Builder;
use crate::oracle::{Array, Number, Value, reshaped};
use crate::program::{Element, Kind, Type, Var, list};

fn reassociation(groups: &[Vec<usize>]) -> String {
    list(groups.iter().map(|group| format!("[{}]", list(group))))
}

impl Builder<'_> {
    /// A tensor, or now and then a memref whose elements are contiguous.
    fn reshapable(&mut self, suits: impl Fn(Type) -> bool) -> Option<Var> {
        let may_alias = self.place.memory == super::Memory::Write && self.rng.percent(40);
        let memref =
            self.pick(|ty| may_alias && ty.kind == Kind::MemRef && ty.count() > 0 && suits(ty));
        memref.or_else(|| self.tensor_where(suits))
    }

    pub fn reshaping(&mut self, source: Var, ty: Type, text: String) {
        let result = self.op(ty, text, move |machine| {
            Ok(match machine.get(source) {
                Value::View(view) => view.with_places(reshaped(&view.places, ty.shape())).into(),
                tensor => Value::from(reshaped(&tensor.contents(), ty.shape())),
            })
        });
        self.offer(result);
    }

    /// Hides or shows sizes, sometimes by way of an unranked type.
    pub fn recast(&mut self) -> Option<()> {
        let source = self.reshapable(|ty| ty.rank() > 0)?;
        let ty = source.ty.with_dynamic(|_| self.rng.percent(50));
        if !self.rng.percent(25) {
            let result = self.coerce(source, ty);
            self.offer(result);
            return Some(());
        }
        let (dialect, name) = (ty.dialect(), self.var(ty));
        let unranked = format!("{dialect}<*x{}>", ty.element);
        let text = format!("{name} = {dialect}.cast {source} : {} to {unranked}", source.ty);
        self.effect(text, |_| Ok(()));
        self.reshaping(source, ty, format!("{dialect}.cast {name} : {unranked} to {ty}"));
        Some(())
    }

    pub fn collapse(&mut self) -> Option<()> {
        let source = self.reshapable(|ty| ty.rank() > 1)?;
        let (from, joined) = (source.ty, self.rng.between(1, source.ty.rank() - 1));
        let mut groups: Vec<Vec<usize>> = vec![vec![0]];
        for axis in 1..from.rank() {
            if axis != joined && self.rng.percent(60) {
                groups.push(Vec::new());
            }
            groups.last_mut().unwrap().push(axis);
        }
        let shape = Vec::from_iter(groups.iter().map(|group| from.select(group).count()));
        let is_dynamic = |axis: usize| groups[axis].iter().any(|&axis| from.is_dynamic(axis));
        let (ty, groups) =
            (from.with_shape(&shape).with_dynamic(is_dynamic), reassociation(&groups));
        let text =
            format!("{}.collapse_shape {source} [{groups}] : {from} into {ty}", ty.dialect());
        self.reshaping(source, ty, text);
        Some(())
    }

    /// Two numbers with this product.
    fn factors(&mut self, size: usize) -> [usize; 2] {
        if size == 0 {
            return self.rng.one_of(&[[0, 2], [3, 0], [0, 1]]);
        }
        let factor =
            self.rng.one_of(&Vec::from_iter((1..=size).filter(|n| size.is_multiple_of(*n))));
        [factor, size / factor]
    }

    pub fn expand(&mut self) -> Option<()> {
        let source = self.reshapable(|ty| (1..=3).contains(&ty.rank()))?;
        let (from, split) = (source.ty, self.rng.below(source.ty.rank()));
        let origin = |axis: usize| axis - usize::from(axis > split);
        let mut shape = from.shape().to_vec();
        shape.splice(split..=split, self.factors(from.shape()[split]));
        let fixed = self.rng.one_of(&[split, split + 1, usize::MAX]);
        let ty = from
            .with_shape(&shape)
            .with_dynamic(|axis| from.is_dynamic(origin(axis)) && axis != fixed);
        let group = |of| Vec::from_iter((0..ty.rank()).filter(|&axis| origin(axis) == of));
        let groups = reassociation(&Vec::from_iter((0..from.rank()).map(group)));
        let sizes = list((0..ty.rank()).map(|axis| self.size_operand(ty, axis)));
        let text = format!(
            "{}.expand_shape {source} [{groups}] output_shape [{sizes}] : {from} into {ty}",
            ty.dialect()
        );
        self.reshaping(source, ty, text);
        Some(())
    }

    /// Another shape with as many elements.
    pub fn other_shape(&mut self, ty: Type) -> Vec<usize> {
        match self.rng.below(3) {
            0 => vec![ty.count()],
            1 => self.factors(ty.count()).to_vec(),
            _ => ty.shape().iter().rev().copied().collect(),
        }
    }

    pub fn reshape(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.rank() > 0)?;
        let shape = self.other_shape(source.ty);
        let sizes = Array::from_shape_fn(&[shape.len()][..], |at| Number::index(shape[at[0]]));
        let sizes = self.constant(Type::tensor(Element::Index, &[shape.len()]), sizes);
        let ty = self.tensor_type(source.ty.element, &shape);
        let text =
            format!("tensor.reshape {source}({sizes}) : ({}, {}) -> {ty}", source.ty, sizes.ty);
        self.reshaping(source, ty, text);
        Some(())
    }
}
