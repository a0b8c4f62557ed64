//! Copies of operands, in the form in which tiles read them. Each takes one pass, where the product
//! takes many.

use mlir_memref_ir::{Builder, Expr, Map, Predicate, Ty, Value};

use super::round_up;
use crate::analysis::contraction::Factor;
use crate::analysis::structured::Operand;
use crate::marks::{OVERWRITTEN, VALUES};

/// A row-major memref that can stand for an operand, and that is to be freed after the product.
pub(super) struct Staged {
    pub memref: Value,
    pub map: Map,
}

/// A as elements of type `ty`, unless it is that already. If a loop is `grouped`, its groups must be
/// neighbours in memory, and the last one is filled with zeros.
pub(super) fn widened(
    b: Builder,
    a: Factor,
    ty: Ty,
    grouped: Option<(usize, i64)>,
) -> Option<Staged> {
    let Operand { value, map, element } = a.operand;
    let (rank, mut sizes) = (value.ty().rank(), b.dims(*value));
    let mut order: Vec<_> = (0..rank).collect();
    let (mut is_in_order, mut padding) = (true, None);
    if let Some((number, group)) = grouped {
        let axis = map.position_of(number).expect("the plan has seen to it");
        order[axis..].rotate_left(1);
        sizes[axis..].rotate_left(1);
        is_in_order = a.operand.static_stride(number) == Some(1);
        padding =
            sizes[rank - 1].integer().map_or(group > 1, |size| size % group != 0).then_some(group);
    }
    if element.ty() == ty && is_in_order && padding.is_none() {
        return None;
    }

    let mut padded = sizes.clone();
    padding
        .into_iter()
        .for_each(|group| padded[rank - 1] = round_up(b, sizes[rank - 1], b.index(group)));
    let memref = allocate(b, ty, &padded, padding.is_none());
    let mut filled = memref;
    if padding.is_some() {
        let strides = b.metadata(memref).2;
        let ty = ty.strided_memref_of(&known(&sizes), &known(&strides), Some(0));
        filled = b.view(memref, b.index(0), &sizes, &strides, ty);
    }
    let identity = Map::identity(rank);
    let convert = |b: Builder, elements: &[Value]| {
        a.cast.map_or(elements[0], |own| b.cast(own, elements[0], ty))
    };
    b.mapped(&[(*value, identity.clone())], (filled, identity.reordered(&order)), convert)
        .flag(VALUES);
    Some(Staged { memref, map: map.reordered(&order) })
}

/// B and then `i` times B, along a new first axis. With these, a complex product is a real one that
/// is twice as deep and twice as wide.
pub(super) fn with_rotation(b: Builder, operand: &Operand) -> Staged {
    let (ty, rank) = (operand.element.ty(), operand.value.ty().rank());
    let part = ty.complex_part().expect("it is complex");
    let memref = allocate(b, ty, &[vec![b.index(2)], b.dims(operand.value)].concat(), true);
    let (all, others) = (Map::identity(rank + 1), (1..=rank).collect::<Vec<_>>());
    let rotate = |b: Builder, elements: &[Value]| {
        let [real, imaginary] =
            ["complex.re", "complex.im"].map(|name| b.cast(name, elements[0], part));
        let is_first = b.compare(b.loop_index(0), Predicate::Eq, b.index(0));
        let parts = [(real, b.apply("arith.negf", &[imaginary])), (imaginary, real)];
        b.op("complex.create", &parts.map(|(own, rotated)| b.select(is_first, own, rotated)))
            .value(ty)
    };
    b.mapped(&[(operand.value, all.reordered(&others))], (memref, all), rotate).flag(VALUES);
    let results = [vec![Expr::Constant(0)], operand.map.results.clone()].concat();
    Staged { memref, map: Map { results, ..operand.map } }
}

fn known(values: &[Value]) -> Vec<Option<i64>> {
    values.iter().map(|value| value.integer()).collect()
}

fn allocate(b: Builder, element: Ty, sizes: &[Value], is_overwritten: bool) -> Value {
    let open: Vec<_> = sizes.iter().copied().filter(|size| size.integer().is_none()).collect();
    let b = if is_overwritten { b.located(b.location.marked(OVERWRITTEN)) } else { b };
    b.allocate("memref.alloc", element.memref_of(&known(sizes)), &open)
}
