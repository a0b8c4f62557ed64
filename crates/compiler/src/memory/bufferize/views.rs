//! Slices, casts and reshapes.
//!
//! Each becomes a `memref.reinterpret_cast`, whose type says all that is static about it.

use mlir_memref_ir::{Builder, Op, Ty, Value};

use super::Bufferizer;
use super::buffers::{copy, is_row_major};
use super::storage::{Buffer, Extent, Right};
use crate::analysis::effects::is_destination;
use crate::analysis::extents::reshaped_groups;
use crate::lower::slices::{bounds, layout};
use crate::marks::SLICE;

/// A memref's layout, as values that are constants where they can be.
struct Strided {
    source: Value,
    offset: Value,
    sizes: Vec<Value>,
    strides: Vec<Value>,
}

impl Strided {
    fn of(b: Builder, source: Value) -> Self {
        let (_, offset, strides) = b.metadata(source);
        Self { source, offset, sizes: b.dims(source), strides }
    }

    /// These sizes over the elements of a row-major memref.
    fn row_major(b: Builder, source: Value, sizes: Vec<Value>) -> Self {
        Self { source, offset: b.index(0), strides: strides_within(b, &sizes, b.index(1)), sizes }
    }

    fn view(&self, b: Builder, ty: Ty) -> Value {
        b.located(b.location.marked(SLICE)).view(
            self.source,
            self.offset,
            &self.sizes,
            &self.strides,
            ty,
        )
    }

    /// The view that stands for a tensor of this type.
    fn for_tensor(&self, b: Builder, tensor: Ty) -> Value {
        let (shape, element) = (tensor.shape(), tensor.element());
        let strides: Vec<_> = self.strides.iter().map(|stride| stride.integer()).collect();
        let is_row_major = self.offset.integer() == Some(0)
            && !strides.contains(&None)
            && tensor.buffer().layout().is_some_and(|(own, _)| own == strides);
        self.view(
            b,
            if is_row_major {
                tensor.buffer()
            } else {
                element.strided_memref_of(&shape, &strides, self.offset.integer())
            },
        )
    }
}

fn strides_within(b: Builder, sizes: &[Value], innermost: Value) -> Vec<Value> {
    let mut strides = vec![innermost; sizes.len()];
    (1..sizes.len()).rev().for_each(|axis| strides[axis - 1] = b.mul(strides[axis], sizes[axis]));
    strides
}

fn has_same_bounds(a: Op, b: Op) -> bool {
    let is_same = |(a, b): (&Value, &Value)| {
        a == b || a.integer().is_some_and(|known| b.integer() == Some(known))
    };
    bounds(a).iter().zip(&bounds(b)).all(|(a, b)| a.0 == b.0 && a.1.iter().zip(&b.1).all(is_same))
}

/// The part of `whole` that a slice covers, for the tensor `part`, which may lack axes of size 1.
fn slice(b: Builder, op: Op, whole: Value, part: Ty) -> Value {
    let whole = Strided::of(b, whole);
    let (offset, sizes, strides) = layout(b, op, (whole.offset, &whole.strides), part);
    Strided { source: whole.source, offset, sizes, strides }.for_tensor(b, part)
}

/// The stride of a group of axes, if they are known to run on from one another.
fn joint_stride(b: Builder, source: &Strided, group: &[usize]) -> Option<Value> {
    let long: Vec<_> =
        group.iter().copied().filter(|&axis| source.sizes[axis].integer() != Some(1)).collect();
    let runs_on = |pair: &[usize]| {
        let inner = source.strides[pair[1]].integer().zip(source.sizes[pair[1]].integer());
        inner
            .and_then(|(stride, size)| stride.checked_mul(size))
            .is_some_and(|outer| source.strides[pair[0]].integer() == Some(outer))
    };
    long.windows(2)
        .all(runs_on)
        .then(|| long.last().map_or_else(|| b.index(1), |&axis| source.strides[axis]))
}

impl Bufferizer<'_> {
    pub(super) fn extract_slice(&mut self, b: Builder, op: Op) {
        let (tensor, part) = (op.operand(0), op.result());
        let (whole, scope) = (self.buffer(tensor), self.scope());
        let memref = slice(b, op, whole.memref, part.ty());
        let is_regular = op.integers("static_strides").iter().all(|&step| step > 0);
        let extent = whole.extent.max(if is_regular { Extent::Part } else { Extent::Repeating });
        let mut buffer = Buffer { memref, extent, ..whole };

        if self.right_to(whole.storage) != Right::Read {
            let later: Vec<_> = scope.uses(tensor).filter(|&(user, ..)| user != op).collect();
            let update = later
                .iter()
                .filter(|&&(user, position, _)| is_destination(user, position))
                .min_by_key(|(.., time)| *time);
            if let Some(&(update, _, time)) = update {
                let reach = self.reach(part, false);
                let is_put_back = later.len() == 1
                    && update.is("tensor.insert_slice")
                    && update.block() == op.block()
                    && has_same_bounds(op, update);
                let is_alone = self.storages[whole.storage]
                    .holders
                    .iter()
                    .all(|&(holder, last)| holder == tensor || last <= scope.now);
                let is_ours = matches!(self.right_to(whole.storage), Right::Write | Right::Own);
                if is_put_back && is_alone && is_ours && reach <= time && extent == Extent::Part {
                    // Nothing can see this part of the whole again before it is overwritten.
                    buffer.storage =
                        self.new_storage(memref, Right::Write, self.family(whole.storage)).storage;
                } else if reach >= time && !update.is("scf.yield") {
                    // Otherwise the whole would have to be copied.
                    buffer = self.snapshot(b, memref);
                }
            }
        }
        self.slices.insert(memref, op);
        self.bind(part, buffer);
    }

    pub(super) fn insert_slice(&mut self, b: Builder, op: Op) {
        let (part, tensor) = (op.operand(0), op.operand(1));
        let (source, whole) = (self.buffer(part), self.buffer(tensor));
        let is_in_place = self
            .slices
            .get(&source.memref)
            .is_some_and(|&cut| cut.operand(0) == tensor && has_same_bounds(cut, op));
        if is_in_place && self.claim(whole, &[]) {
            return self.bind(op.result(), whole);
        }
        let buffer = self.writable(b, tensor, &[part]);
        copy(b, source.memref, slice(b, op, buffer.memref, part.ty()));
        self.bind(op.result(), buffer);
    }

    pub(super) fn cast(&mut self, b: Builder, op: Op) {
        let ty = op.result().ty();
        let buffer = if ty.is_unranked() {
            self.row_major(b, op.operand(0))
        } else {
            self.buffer(op.operand(0))
        };
        let source = buffer.memref;
        let sizes = || (0..ty.rank()).map(|axis| b.dim(source, axis)).collect();
        // Two casts that disagree would be folded into an invalid one, even where they never run.
        let only_forgets = ty.is_unranked()
            || (!source.ty().is_unranked()
                && ty
                    .shape()
                    .iter()
                    .zip(source.ty().shape())
                    .all(|(&to, from)| to.is_none() || to == from));
        let memref = match (is_row_major(source), only_forgets) {
            (true, true) => b.cast("memref.cast", source, ty.buffer()),
            (true, false) => Strided::row_major(b, source, sizes()).view(b, ty.buffer()),
            (false, _) => Strided::of(b, source).for_tensor(b, ty),
        };
        self.bind(op.result(), Buffer { memref, ..buffer });
    }

    /// `collapse_shape` and `expand_shape`.
    pub(super) fn regroup(&mut self, b: Builder, op: Op) {
        let (mut buffer, ty, groups) =
            (self.buffer(op.operand(0)), op.result().ty(), reshaped_groups(op));
        let source = Strided::of(b, buffer.memref);
        let (sizes, strides): (Vec<_>, Option<Vec<_>>) = if op.is("tensor.expand_shape") {
            let sizes = b.mixed(&op.integers("static_output_shape"), &op.operands()[1..]);
            let within = |(group, &stride): (&Vec<usize>, &Value)| {
                strides_within(b, &sizes[group[0]..][..group.len()], stride)
            };
            let mut strides: Vec<_> = groups.iter().zip(&source.strides).flat_map(within).collect();
            strides.resize_with(sizes.len(), || b.index(1));
            (sizes, Some(strides))
        } else {
            let sizes =
                groups.iter().map(|group| b.product(group.iter().map(|&axis| source.sizes[axis])));
            (sizes.collect(), groups.iter().map(|group| joint_stride(b, &source, group)).collect())
        };
        let memref = match strides.filter(|_| !is_row_major(buffer.memref)) {
            Some(strides) => Strided { sizes, strides, ..source }.for_tensor(b, ty),
            None => {
                buffer = self.row_major(b, op.operand(0));
                Strided::row_major(b, buffer.memref, sizes).view(b, ty.buffer())
            }
        };
        self.bind(op.result(), Buffer { memref, ..buffer });
    }

    pub(super) fn reshape(&mut self, b: Builder, op: Op) {
        let (buffer, shape, ty) = (
            self.row_major(b, op.operand(0)),
            self.row_major(b, op.operand(1)).memref,
            op.result().ty(),
        );
        let size = |axis: usize| b.to_index(b.load(shape, &[b.index(axis as i64)]));
        let memref = match ty.is_unranked() {
            true => b.op("memref.reshape", &[buffer.memref, shape]).value(ty.buffer()),
            false => Strided::row_major(b, buffer.memref, (0..ty.rank()).map(size).collect())
                .view(b, ty.buffer()),
        };
        self.bind(op.result(), Buffer { memref, ..buffer });
    }
}
