//! Reads and writes the entries of a [`Form`].

use std::ops::Range;

use mlir_memref_format::signature::Part;
use mlir_memref_ir::{Builder, Ty, Value};

use super::form::Form;
use super::{buffer, resized, unflatten, widened};
use crate::upstream::sparse::require_fit;

#[derive(Clone)]
pub(super) struct Entries {
    pub form: Form,
    /// The size of each axis.
    pub shape: Vec<Value>,
    /// Each gives where the children of the last one's start. The first is indexed by the line.
    pub positions: Vec<Value>,
    /// One for each listed level.
    pub columns: Vec<Column>,
    pub values: Value,
}

/// The coordinates of one level, for each entry.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub buffer: Value,
    pub step: usize,
    pub offset: usize,
}

/// Where a walk has got to.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub line: Value,
    pub entry: Value,
    /// Within the entry's block.
    pub element: Value,
}

impl Column {
    pub fn whole(buffer: Value) -> Self {
        Self { buffer, step: 1, offset: 0 }
    }

    pub fn place(self, b: Builder, entry: Value) -> Value {
        b.add(b.mul(entry, b.index(self.step as i64)), b.index(self.offset as i64))
    }

    /// The coordinate, as wide as it is stored.
    pub fn load(self, b: Builder, entry: Value) -> Value {
        b.load(self.buffer, &[self.place(b, entry)])
    }

    /// Fails the call if the coordinate is too large.
    pub fn store(self, b: Builder, entry: Value, coordinate: Value) {
        let ty = self.buffer.ty().element();
        if bits(coordinate.ty()) > bits(ty) {
            require_width(b, widened(b, coordinate), ty);
        }
        b.store(resized(b, coordinate, ty), self.buffer, &[self.place(b, entry)]);
    }
}

pub(super) fn bits(ty: Ty) -> u32 {
    ty.integer_bits().unwrap_or(64)
}

pub(super) fn require_width(b: Builder, number: Value, ty: Ty) {
    if bits(ty) < 64 {
        require_fit(b, number, bits(ty));
    }
}

/// Follows `parent` down through levels of positions.
pub(super) fn first_child(b: Builder, positions: &[Value], parent: Value) -> Value {
    positions.iter().fold(parent, |parent, &level| widened(b, b.load(level, &[parent])))
}

pub(super) fn level_sizes(
    b: Builder,
    form: &Form,
    shape: &[Value],
    levels: Range<usize>,
) -> Vec<Value> {
    form.keys[levels].iter().map(|key| key.size(b, shape)).collect()
}

pub(super) fn line_count(b: Builder, form: &Form, shape: &[Value]) -> Value {
    b.product(level_sizes(b, form, shape, 0..form.listed.start))
}

fn block_sizes(b: Builder, form: &Form, shape: &[Value]) -> Vec<Value> {
    level_sizes(b, form, shape, form.listed.end..form.keys.len())
}

impl Entries {
    /// Room for this many entries, with nothing set. There is one position to spare.
    pub fn allocate(b: Builder, form: &Form, shape: &[Value], element: Ty, room: Value) -> Self {
        let levels = form.listed.len();
        let coordinates =
            |step: usize| buffer(b, form.coordinate, &[b.mul(room, b.index(step as i64))]);
        let columns = if form.is_interleaved {
            let buffer = coordinates(levels);
            (0..levels).map(|offset| Column { buffer, step: levels, offset }).collect()
        } else {
            (0..levels).map(|_| Column::whole(coordinates(1))).collect()
        };
        let length = b.mul(room, b.product(block_sizes(b, form, shape)));
        Self {
            form: form.clone(),
            shape: shape.to_vec(),
            positions: vec![buffer(
                b,
                form.position,
                &[b.add(line_count(b, form, shape), b.index(2))],
            )],
            columns,
            values: buffer(b, element, &[length]),
        }
    }

    /// Exact room for lines whose lengths are in `counts`, with the positions set.
    pub fn counted(b: Builder, form: &Form, shape: &[Value], element: Ty, counts: Value) -> Self {
        let lines = [b.index(0), line_count(b, form, shape), b.index(1)];
        let add_line = |b: Builder, line: Value, so_far: &[Value]| {
            let end = b.add(so_far[0], b.load(counts, &[line]));
            b.store(end, counts, &[line]);
            vec![end]
        };
        let total = b.fold_loop(lines, &[b.index(0)], add_line).result();
        require_width(b, total, form.position);
        let entries = Self::allocate(b, form, shape, element, total);
        entries.set_start(b, b.index(0), b.index(0));
        b.count_loop(lines[1], |b, line| {
            entries.set_start(b, b.add(line, b.index(1)), b.load(counts, &[line]));
        });
        entries
    }

    pub fn element(&self) -> Ty {
        self.values.ty().element()
    }

    pub fn lines(&self, b: Builder) -> Value {
        line_count(b, &self.form, &self.shape)
    }

    pub fn block_size(&self, b: Builder) -> Value {
        b.product(block_sizes(b, &self.form, &self.shape))
    }

    pub fn count(&self, b: Builder) -> Value {
        self.start(b, self.lines(b))
    }

    pub fn start(&self, b: Builder, line: Value) -> Value {
        first_child(b, &self.positions, line)
    }

    pub fn end(&self, b: Builder, line: Value) -> Value {
        self.start(b, b.add(line, b.index(1)))
    }

    pub fn set_start(&self, b: Builder, line: Value, entry: Value) {
        b.store(resized(b, entry, self.form.position), self.positions[0], &[line]);
    }

    pub fn coordinates(&self, b: Builder, entry: Value) -> Vec<Value> {
        self.columns.iter().map(|column| column.load(b, entry)).collect()
    }

    pub fn set_coordinates(&self, b: Builder, entry: Value, coordinates: &[Value]) {
        self.columns.iter().zip(coordinates).for_each(|(column, &own)| column.store(b, entry, own));
    }

    /// The index in `values`.
    pub fn slot(&self, b: Builder, entry: Value, element: Value) -> Value {
        b.add(b.mul(entry, self.block_size(b)), element)
    }

    pub fn value(&self, b: Builder, entry: Value, element: Value) -> Value {
        b.load(self.values, &[self.slot(b, entry, element)])
    }

    /// The index along each axis, which is zero for a loop that the tensor does not have.
    pub fn indices(&self, b: Builder, line: Value, listed: &[Value], element: Value) -> Vec<Value> {
        let Self { form, shape, .. } = self;
        let coordinates = [
            unflatten(b, line, &level_sizes(b, form, shape, 0..form.listed.start)),
            listed.iter().map(|&coordinate| widened(b, coordinate)).collect(),
            unflatten(b, element, &block_sizes(b, form, shape)),
        ];
        let mut indices = vec![b.index(0); shape.len()];
        for (key, coordinate) in form.keys.iter().zip(coordinates.concat()) {
            let step = if let Part::Block(block) = key.part { block as i64 } else { 1 };
            indices[key.axis] = b.add(indices[key.axis], b.mul(coordinate, b.index(step)));
        }
        indices
    }

    pub fn indices_at(&self, b: Builder, place: Place) -> Vec<Value> {
        self.indices(b, place.line, &self.coordinates(b, place.entry), place.element)
    }

    /// Visits each value, in the order in which they are stored.
    pub fn walk(&self, b: Builder, visit: impl FnOnce(Builder, Place)) {
        b.count_loop(self.lines(b), |b, line| {
            b.range_loop(self.start(b, line), self.end(b, line), |b, entry| {
                b.count_loop(self.block_size(b), |b, element| {
                    visit(b, Place { line, entry, element })
                });
            });
        });
    }
}

impl Place {
    /// A later entry, for prefetching. It may be in another line, which is not looked up.
    pub fn ahead(self, b: Builder, distance: i64, count: Value) -> Self {
        let entry = b.min(b.add(self.entry, b.index(distance)), b.sub(count, b.index(1)));
        Self { entry, ..self }
    }
}
