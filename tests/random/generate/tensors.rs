//! The tensor dialect's operations on elements, and those that build tensors.

use ndarray::Axis;

use super::Builder;
use super::slices::is_sliceable;
use crate::oracle::{Array, Number, tabulate};
use crate::program::{Type, Var, list, names, types_of};

/// Where an index into a padded array lies in the array itself.
pub fn unpadded(index: &[usize], low: &[usize], shape: &[usize]) -> Option<Vec<usize>> {
    let inner = |axis: usize| index[axis].checked_sub(low[axis]).filter(|&at| at < shape[axis]);
    (0..shape.len()).map(inner).collect()
}

impl Builder<'_> {
    /// A changed copy of a tensor, of the same type, which the compiler would like to make in place.
    pub fn updated(&mut self, tensor: Var) -> Var {
        let result = match self.rng.below(12) {
            0..=3 if tensor.ty.count() > 0 => self.insert_into(tensor),
            4..=5 if !tensor.ty.element.is_complex() => self.elementwise_on(tensor),
            6..=7 if is_sliceable(tensor.ty) => self.insert_slice_into(tensor),
            8 => self.fill_into(tensor),
            _ => self.generic_into(tensor, true)[0],
        };
        self.used.insert(tensor.id);
        result
    }

    /// Reads an element of a tensor or a memref.
    pub fn element_of(&mut self, source: Var) -> Var {
        let indices = self.indices_into(source.ty);
        let name = if source.ty.is_memref() { "memref.load" } else { "tensor.extract" };
        let text = format!("{name} {source}[{}] : {}", names(&indices), source.ty);
        self.op(Type::scalar(source.ty.element), text, move |machine| {
            Ok(machine.array(source)[&machine.indices(&indices)[..]])
        })
    }

    pub fn extract(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.count() > 0)?;
        let element = self.element_of(source);
        self.offer(element);
        Some(())
    }

    pub fn insert_into(&mut self, tensor: Var) -> Var {
        let mut scalar = self.scalar(tensor.ty.element);
        if self.rng.percent(40) {
            let old = self.element_of(tensor);
            scalar = self.mix(&[old, scalar], tensor.ty.element);
        }
        let indices = self.indices_into(tensor.ty);
        let text =
            format!("tensor.insert {scalar} into {tensor}[{}] : {}", names(&indices), tensor.ty);
        self.op(tensor.ty, text, move |machine| {
            let mut array = machine.array(tensor);
            array[&machine.indices(&indices)[..]] = machine.number(scalar);
            Ok(array)
        })
    }

    pub fn insert(&mut self) -> Option<()> {
        let tensor = self.tensor_where(|ty| ty.count() > 0)?;
        let result = self.insert_into(tensor);
        self.offer(result);
        Some(())
    }

    pub fn splat(&mut self, ty: Type) -> Var {
        let (scalar, sizes) = (self.scalar(ty.element), self.dynamic_sizes(ty));
        let sizes = if sizes.is_empty() { sizes } else { format!("[{sizes}]") };
        let text = format!("tensor.splat {scalar}{sizes} : {ty}");
        self.op(ty, text, move |machine| Ok(Array::from_elem(ty.shape(), machine.number(scalar))))
    }

    pub fn list_elements(&mut self) -> Option<()> {
        let ty =
            Some(self.any_tensor_type().to_static()).filter(|ty| (1..=9).contains(&ty.count()))?;
        let scalars = Vec::from_iter((0..ty.count()).map(|_| self.scalar(ty.element)));
        let result =
            self.op(ty, format!("tensor.from_elements {} : {ty}", names(&scalars)), move |m| {
                let elements = scalars.iter().map(|&scalar| m.number(scalar)).collect();
                Ok(Array::from_shape_vec(ty.shape(), elements).unwrap())
            });
        self.offer(result);
        Some(())
    }

    /// Reads an element of a changed copy of a captured tensor.
    fn edit_capture(&mut self) -> Option<()> {
        let tensor = self.tensor_where(|ty| (1..=64).contains(&ty.count()))?;
        let changed = self.updated(tensor);
        let element = self.element_of(changed);
        self.offer(element);
        Some(())
    }

    /// The scalars that a body, run once for each element, computes with: those given, and others
    /// from outside. More effort makes the others more likely.
    pub fn body_scalars(&mut self, given: &[Var], effort: usize) -> Vec<Var> {
        self.offer_all(given);
        let (id, first) = (self.next_key(), self.pool.len());
        match self.rng.below(100 / effort) {
            _ if self.place.depth > 2 => {}
            0..=2 => self.step(id, "edit_capture", |builder| builder.edit_capture()),
            3..=10 => self.step(id, "extract", |builder| builder.extract()),
            11..=14 => self.step(id, "load", |builder| builder.load()),
            15..=16 => {
                self.steps(1);
                self.step(id, "extract", |builder| builder.extract());
            }
            _ => {}
        }
        let mut scalars = given.to_vec();
        scalars.extend(self.pool[first..].iter().filter(|var| var.ty.is_scalar()));
        if self.rng.percent(35) {
            let element = self.element();
            scalars.push(self.scalar(element));
        }
        scalars
    }

    pub fn generate(&mut self) -> Option<()> {
        let ty = Some(self.any_tensor_type()).filter(|ty| ty.count() <= 200)?;
        let sizes = self.dynamic_sizes(ty);
        let body =
            self.block(self.inner_parallel(), &vec![Type::INDEX; ty.rank()], |b, indices| {
                let scalars = b.body_scalars(indices, 10);
                vec![b.mix(&scalars, ty.element)]
            });
        let text =
            format!("tensor.generate {sizes} {} : {ty}", body.labelled_region("tensor.yield"));
        let result = self.op(ty, text, move |machine| {
            tabulate(ty.shape(), |index| {
                let index = index.iter().map(|&at| Number::index(at).into()).collect();
                Ok(machine.run(&body, index)?[0].number())
            })
        });
        self.offer(result);
        Some(())
    }

    /// The operands of a concatenation with this tensor, its axis, and its static type.
    pub fn concat_parts(&mut self, first: Var) -> (Vec<Var>, usize, Type) {
        let (axis, count) = (self.rng.below(first.ty.rank()), self.rng.between(1, 2));
        let mut parts = vec![first];
        parts.extend(self.some(count, |builder| {
            let other = builder.size().max(1);
            let size = builder.rng.one_of(&[first.ty.shape()[axis], other]);
            builder.value_of(first.ty.resized(axis, size))
        }));
        parts.rotate_left(self.rng.below(2));
        let total = parts.iter().map(|part| part.ty.shape()[axis]).sum();
        (parts, axis, first.ty.resized(axis, total))
    }

    pub fn concatenation(&mut self, ty: Type, text: String, parts: Vec<Var>, axis: usize) {
        let result = self.op(ty, text, move |machine| {
            let arrays = Vec::from_iter(parts.iter().map(|&part| machine.array(part)));
            let views = Vec::from_iter(arrays.iter().map(|array| array.view()));
            Ok(ndarray::concatenate(Axis(axis), &views).unwrap())
        });
        self.offer(result);
    }

    pub fn concat(&mut self) -> Option<()> {
        let first = self.tensor_where(|ty| ty.rank() > 0 && (1..=200).contains(&ty.count()))?;
        let (parts, axis, ty) = self.concat_parts(first);
        let types = list(types_of(&parts));
        let text = format!("tensor.concat dim({axis}) {} : ({types}) -> {ty}", names(&parts));
        self.concatenation(ty, text, parts, axis);
        Some(())
    }

    /// Low and high padding, and the type that they give.
    pub fn padding(&mut self, mut ty: Type) -> ([Vec<usize>; 2], Type) {
        let mut side = || Vec::from_iter((0..ty.rank()).map(|_| self.rng.one_of(&[0, 0, 1, 2])));
        let [low, high] = [side(), side()];
        for axis in 0..ty.rank() {
            ty = ty.resized(axis, low[axis] + ty.shape()[axis] + high[axis]);
        }
        ([low, high], ty)
    }

    pub fn pad(&mut self) -> Option<()> {
        let source = self.tensor_where(|ty| ty.rank() > 0 && (1..=200).contains(&ty.count()))?;
        let result = self.padded(source);
        self.offer(result);
        Some(())
    }

    pub fn padded(&mut self, source: Var) -> Var {
        let ([low, high], ty) = self.padding(source.ty);
        let [low_text, high_text] = [&low, &high].map(|amounts| {
            list(amounts.iter().enumerate().map(|(axis, &amount)| {
                let is_dynamic = ty.is_dynamic(axis) && self.rng.percent(40);
                if is_dynamic { self.known_index(amount).to_string() } else { amount.to_string() }
            }))
        });
        let (value, varies) = (self.scalar(ty.element), self.rng.percent(20));
        let body =
            self.block(self.inner_parallel(), &vec![Type::INDEX; ty.rank()], |b, indices| {
                vec![if varies { b.mix(&[value, indices[0]], ty.element) } else { value }]
            });
        let text = format!(
            "tensor.pad {source} {}low[{low_text}] high[{high_text}] {} : {} to {ty}",
            if self.rng.percent(20) { "nofold " } else { "" },
            body.labelled_region("tensor.yield"),
            source.ty
        );
        self.op(ty, text, move |machine| {
            let array = machine.array(source);
            tabulate(ty.shape(), |index| match unpadded(index, &low, array.shape()) {
                Some(inner) => Ok(array[&inner[..]]),
                None => {
                    let index = index.iter().map(|&at| Number::index(at).into()).collect();
                    Ok(machine.run(&body, index)?[0].number())
                }
            })
        })
    }
}
