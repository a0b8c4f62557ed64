//! Slices of tensors and views of memrefs.

use std::fmt;

use ndarray::ArrayD;

use super::Builder;
use crate::oracle::{Machine, reshaped};
use crate::program::{Kind, Type, Var, list};

/// MLIR's verifier refuses even an empty slice of an empty array.
pub fn is_sliceable(ty: Type) -> bool {
    ty.rank() > 0 && ty.count() > 0
}

/// A number that an operation holds, or takes as an operand.
#[derive(Clone, Copy)]
pub enum Amount {
    Static(usize),
    Dynamic(Var),
}

impl Amount {
    fn value(self, machine: &Machine) -> usize {
        match self {
            Self::Static(value) => value,
            Self::Dynamic(var) => machine.index(var),
        }
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Static(value) => value.fmt(f),
            Self::Dynamic(var) => var.fmt(f),
        }
    }
}

#[derive(Clone)]
pub struct Slice {
    pub offsets: Vec<Amount>,
    pub sizes: Vec<Amount>,
    pub strides: Vec<Amount>,
    /// The type of the part, which may lack axes of size 1.
    pub ty: Type,
}

impl Slice {
    fn range(&self, machine: &Machine, axis: usize) -> ndarray::Slice {
        let [offset, size, stride] =
            [&self.offsets, &self.sizes, &self.strides].map(|all| all[axis].value(machine));
        let end = if size == 0 { offset } else { offset + (size - 1) * stride + 1 };
        ndarray::Slice::from(offset..end).step_by(stride as isize)
    }

    pub fn take<T: Clone>(&self, machine: &Machine, whole: &ArrayD<T>) -> ArrayD<T> {
        let part = whole.slice_each_axis(|axis| self.range(machine, axis.axis.index()));
        reshaped(&part.to_owned(), self.ty.shape())
    }

    pub fn put<T: Clone>(&self, machine: &Machine, part: &ArrayD<T>, whole: &mut ArrayD<T>) {
        let mut place = whole.slice_each_axis_mut(|axis| self.range(machine, axis.axis.index()));
        place.iter_mut().zip(part).for_each(|(old, new)| *old = new.clone());
    }
}

impl fmt::Display for Slice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] [{}] [{}]", list(&self.offsets), list(&self.sizes), list(&self.strides))
    }
}

impl Builder<'_> {
    pub fn size_operand(&mut self, ty: Type, axis: usize) -> Amount {
        let size = ty.shape()[axis];
        if ty.is_dynamic(axis) {
            Amount::Dynamic(self.dynamic_size(size))
        } else {
            Amount::Static(size)
        }
    }

    /// A slice that starts at the origin, and leaves no gaps.
    pub fn corner(&mut self, whole: Type, shape: &[usize], may_drop_axes: bool) -> Slice {
        let part = self.blurred(whole.with_shape(shape));
        let sizes = Vec::from_iter((0..part.rank()).map(|axis| self.size_operand(part, axis)));
        let mut axes = Vec::from_iter(0..part.rank());
        let drops = may_drop_axes && self.rng.percent(60);
        axes.retain(|&axis| !(drops && shape[axis] == 1 && !part.is_dynamic(axis)));
        let kind = if whole.is_memref() { Kind::Strided } else { Kind::Tensor };
        let [offsets, strides] = [0, 1].map(|value| vec![Amount::Static(value); part.rank()]);
        Slice { offsets, sizes, strides, ty: part.select(&axes).with_kind(kind) }
    }

    fn slice_of_shape(&mut self, whole: Type, shape: &[usize], may_drop_axes: bool) -> Slice {
        let mut slice = self.corner(whole, shape, may_drop_axes);
        for (axis, (&size, &room)) in shape.iter().zip(whole.shape()).enumerate() {
            if size == 0 {
                continue;
            }
            let stride = self.rng.one_of(&[1, 1, 2, 3]);
            let stride = if (size - 1) * stride < room { stride } else { 1 };
            let offsets = room - (size - 1) * stride;
            slice.strides[axis] = match self.rng.percent(8) {
                true => Amount::Dynamic(self.known_index(stride)),
                false => Amount::Static(stride),
            };
            slice.offsets[axis] = match self.rng.percent(if offsets > 1 { 40 } else { 5 }) {
                true => Amount::Dynamic(self.index_below(offsets)),
                false => Amount::Static(self.rng.below(offsets)),
            };
        }
        slice
    }

    fn any_slice(&mut self, whole: Type) -> Slice {
        let shape = Vec::from_iter(whole.shape().iter().map(|&room| {
            let (usual, half) = (self.size(), room.div_ceil(2));
            self.rng.one_of(&[room, room, usual, usual, 1, half, room.max(2) - 1]).min(room)
        }));
        self.slice_of_shape(whole, &shape, true)
    }

    /// `tensor.extract_slice` or `memref.subview`.
    pub fn slice_from(&mut self, source: Var, slice: &Slice) -> Var {
        let (slice, ty) = (slice.clone(), slice.ty);
        if source.ty.is_tensor() {
            let text = format!("tensor.extract_slice {source}{slice} : {} to {ty}", source.ty);
            return self.op(ty, text, move |m| Ok(slice.take(m, &m.array(source))));
        }
        // Canonicalisation finds the static strides again.
        let source = self.coerce(source, source.ty.with_kind(Kind::Strided));
        let text = format!("memref.subview {source}{slice} : {} to {ty}", source.ty);
        self.op(ty, text, move |machine| {
            let view = machine.view(source);
            Ok(view.with_places(slice.take(machine, &view.places)))
        })
    }

    pub fn slice_into(&mut self, part: Var, whole: Var, slice: &Slice) -> Var {
        let (slice, ty) = (slice.clone(), whole.ty);
        let text =
            format!("tensor.insert_slice {part} into {whole}{slice} : {} into {ty}", part.ty);
        self.op(ty, text, move |machine| {
            let mut array = machine.array(whole);
            slice.put(machine, &machine.array(part), &mut array);
            Ok(array)
        })
    }

    /// A value that a cast would give this type, cut from one in the pool.
    pub fn part_of_larger(&mut self, ty: Type) -> Option<Var> {
        let may_cut = self.rng.percent(60);
        let whole = self.pick(|whole| {
            may_cut
                && is_sliceable(whole)
                && if ty.kind == Kind::Strided {
                    whole.is_memref()
                } else {
                    ty.is_tensor() && whole.is_tensor()
                }
                && (whole.element, whole.rank()) == (ty.element, ty.rank())
                && whole.shape().iter().zip(ty.shape()).all(|(room, size)| room >= size)
        })?;
        let slice = self.slice_of_shape(whole.ty, ty.shape(), false);
        Some(self.slice_from(whole, &slice))
    }

    pub fn extract_slice(&mut self) -> Option<()> {
        let source = self.tensor_where(is_sliceable)?;
        let slice = self.any_slice(source.ty);
        let part = self.slice_from(source, &slice);
        self.offer(part);
        Some(())
    }

    pub fn subview(&mut self) -> Option<()> {
        let source = self.memref_where(is_sliceable)?;
        let slice = self.any_slice(source.ty);
        let part = self.slice_from(source, &slice);
        self.offer(part);
        Some(())
    }

    pub fn insert_slice_into(&mut self, whole: Var) -> Var {
        let slice = self.any_slice(whole.ty);
        let part = self.value_of(slice.ty);
        self.slice_into(part, whole, &slice)
    }

    pub fn insert_slice(&mut self) -> Option<()> {
        let whole = self.tensor_where(is_sliceable)?;
        let result = self.insert_slice_into(whole);
        self.offer(result);
        Some(())
    }

    /// Takes a slice out and changes it. Other steps may use the old slice and the new.
    pub fn changed_slice(&mut self, whole: Var, slice: &Slice) -> Var {
        let part = self.slice_from(whole, slice);
        self.offer(part);
        self.maybe_step();
        let changed = self.updated(part);
        self.used.insert(changed.id);
        self.offer(changed);
        self.maybe_step();
        changed
    }

    pub fn maybe_step(&mut self) {
        let count = usize::from(self.rng.percent(25) && self.place.depth < 3);
        self.steps(count);
    }

    /// The pattern that tiling leaves, and near misses that put the slice back somewhere else.
    pub fn update_slice(&mut self) -> Option<()> {
        let mut whole = self.tensor_where(is_sliceable)?;
        let mut slice = self.any_slice(whole.ty);
        let mut changed = self.changed_slice(whole, &slice);
        match self.rng.below(8) {
            0 => whole = self.value_like(whole.ty),
            1 => whole = self.updated(whole),
            2 if slice.ty.rank() == whole.ty.rank() => {
                slice = self.slice_of_shape(whole.ty, changed.ty.shape(), false);
                changed = self.coerce(changed, slice.ty);
            }
            _ => {}
        }
        let result = self.slice_into(changed, whole, &slice);
        self.offer(result);
        Some(())
    }

    /// Fills an empty tensor with two parts, which the compiler would like to compute in place.
    pub fn assemble(&mut self) -> Option<()> {
        let ty = Some(self.any_tensor_type()).filter(|&ty| is_sliceable(ty))?;
        let axis = self.rng.below(ty.rank());
        let (first, second) = (ty.shape()[axis], self.size().max(1));
        let mut whole = self.empty(ty.resized(axis, first + second));
        let mut pieces = [(0, first), (first, second)];
        pieces.rotate_left(self.rng.below(2));
        for (offset, size) in pieces {
            let mut slice = self.corner(ty, ty.resized(axis, size).shape(), true);
            slice.offsets[axis] = Amount::Static(offset);
            let empty = match self.rng.percent(50) {
                true => self.empty(slice.ty),
                false => self.slice_from(whole, &slice),
            };
            let part = self.generic_into(empty, false)[0];
            self.used.insert(part.id);
            self.offer(part);
            whole = self.slice_into(part, whole, &slice);
        }
        self.offer(whole);
        Some(())
    }
}
