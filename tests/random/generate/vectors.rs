//! Vector transfers on tensors.

use ndarray::Dimension;

use super::Builder;
use crate::oracle::tabulate;
use crate::program::{Kind, Type, Var, list, names};

/// Where a vector lies in a tensor, along its last axes.
struct Transfer {
    origin: Vec<Var>,
    in_bounds: String,
}

/// The tensor's index for a lane.
fn shifted(origin: &[usize], lane: &[usize]) -> Vec<usize> {
    let mut index = origin.to_vec();
    index.iter_mut().rev().zip(lane.iter().rev()).for_each(|(at, offset)| *at += offset);
    index
}

impl Builder<'_> {
    fn place_vector(&mut self, vector: Type, tensor: Type) -> Transfer {
        let (leading, mut origin, mut in_bounds) =
            (tensor.rank() - vector.rank(), Vec::new(), Vec::new());
        for (axis, &room) in tensor.shape().iter().enumerate() {
            let lanes = axis.checked_sub(leading).map_or(1, |axis| vector.shape()[axis]);
            let is_inside = lanes <= room && self.rng.percent(70);
            origin.push(self.index_below(if is_inside { room - lanes + 1 } else { room }));
            in_bounds.push(is_inside);
        }
        Transfer { origin, in_bounds: format!("{{in_bounds = [{}]}}", list(&in_bounds[leading..])) }
    }

    fn read_vector(&mut self, tensor: Var, ty: Type) -> Var {
        let Transfer { origin, in_bounds } = self.place_vector(ty, tensor.ty);
        let (padding, at) = (self.scalar(ty.element), names(&origin));
        let text = format!(
            "vector.transfer_read {tensor}[{at}], {padding} {in_bounds} : {}, {ty}",
            tensor.ty
        );
        self.op(ty, text, move |machine| {
            let (array, origin) = (machine.array(tensor), machine.indices(&origin));
            tabulate(ty.shape(), |lane| {
                Ok(array
                    .get(&shifted(&origin, lane)[..])
                    .copied()
                    .unwrap_or(machine.number(padding)))
            })
        })
    }

    fn write_vector(&mut self, vector: Var, tensor: Var) -> Var {
        let Transfer { origin, in_bounds } = self.place_vector(vector.ty, tensor.ty);
        let (at, ty) = (names(&origin), tensor.ty);
        let text = format!(
            "vector.transfer_write {vector}, {tensor}[{at}] {in_bounds} : {}, {ty}",
            vector.ty
        );
        self.op(ty, text, move |machine| {
            let (mut array, origin) = (machine.array(tensor), machine.indices(&origin));
            for (lane, &number) in machine.array(vector).indexed_iter() {
                if let Some(element) = array.get_mut(&shifted(&origin, lane.slice())[..]) {
                    *element = number;
                }
            }
            Ok(array)
        })
    }

    pub fn transfer(&mut self) -> Option<()> {
        let source =
            self.tensor_where(|ty| ty.rank() > 0 && ty.count() > 0 && !ty.element.is_complex())?;
        let rank = self.rng.one_of(&[1, 1, 2]).min(source.ty.rank());
        let sizes = &source.ty.shape()[source.ty.rank() - rank..];
        let lanes = Vec::from_iter(
            sizes.iter().map(|&size| self.rng.one_of(&[size.min(8), size.min(8), 2, 3])),
        );
        let ty = source.ty.with_shape(&lanes).with_kind(Kind::Vector);
        let mut vector = self.read_vector(source, ty);
        self.maybe_step();
        if self.rng.percent(50) {
            let other = self.value_like(source.ty);
            let (other, binary) = (self.read_vector(other, ty), self.any_binary(ty.element));
            vector = self.binary(binary, vector, other);
        }
        let destination =
            self.tensor_where(|t| t.element == ty.element && t.rank() >= rank && t.count() > 0);
        let result = self.write_vector(vector, destination.unwrap_or(source));
        self.offer(result);
        Some(())
    }
}
