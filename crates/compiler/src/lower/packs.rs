//! Lowers the `linalg.pack` and `unpack` that upstream cannot: those whose tiles are not known
//! until the call.

use mlir_memref_ir::{Builder, Op, Predicate, Value};

use super::constructors::by_index;

pub(super) fn lower_dynamic(module: Op) {
    for op in module.find(&["linalg.pack", "linalg.unpack"]) {
        let is_pack = op.is("linalg.pack");
        let (plain, packed) = (op.operand(usize::from(!is_pack)), op.operand(usize::from(is_pack)));
        let rank = plain.ty().rank();
        if !packed.ty().is_dense_tensor() || !packed.ty().shape()[rank..].contains(&None) {
            continue;
        }
        let b = Builder::before(op);
        let axes = |name| op.integers(name).into_iter().map(|axis| axis as usize);
        let tiling = Tiling {
            tiles: axes("inner_dims_pos").zip(b.dims(packed).split_off(rank)).collect(),
            order: axes("outer_dims_perm").chain(0..rank).take(rank).collect(),
        };
        let result = match is_pack {
            true => tiling.pack(b, plain, packed, op.operand_groups()[2].first().copied()),
            false => by_index(b, plain, |b, at| b.load(packed, &tiling.place_in_tiles(b, at))),
        };
        op.replace_with(&[result]);
    }
}

struct Tiling {
    /// Each tiled axis, with the size of its tiles.
    tiles: Vec<(usize, Value)>,
    /// The plain tensor's axis for each outer axis of the packed one.
    order: Vec<usize>,
}

impl Tiling {
    fn pack(&self, b: Builder, plain: Value, packed: Value, padding: Option<Value>) -> Value {
        let sizes = b.dims(plain);
        by_index(b, packed, |b, at| {
            let (outer, inner) = at.split_at(self.order.len());
            let mut place = outer.to_vec();
            self.order.iter().zip(outer).for_each(|(&axis, &index)| place[axis] = index);
            let mut is_inside = b.boolean(true);
            for (&(axis, tile), &within) in self.tiles.iter().zip(inner) {
                place[axis] = b.add(b.mul(place[axis], tile), within);
                is_inside = b.and(is_inside, b.compare(place[axis], Predicate::Ult, sizes[axis]));
            }
            let read = |b: Builder| vec![b.load(plain, &place)];
            match padding {
                Some(fill) => b.choose(is_inside, &[fill.ty()], read, |_| vec![fill]).result(),
                None => read(b)[0],
            }
        })
    }

    fn place_in_tiles(&self, b: Builder, at: &[Value]) -> Vec<Value> {
        let mut outer = at.to_vec();
        self.tiles.iter().for_each(|&(axis, tile)| outer[axis] = b.div(at[axis], tile));
        let inner = self.tiles.iter().map(|&(axis, tile)| b.rem(at[axis], tile));
        self.order.iter().map(|&axis| outer[axis]).chain(inner).collect()
    }
}
