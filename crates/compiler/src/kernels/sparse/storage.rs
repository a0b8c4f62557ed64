//! From a tensor to its [`Entries`], and back.

use mlir_memref_ir::{Builder, Predicate, Ty, Value};

use super::entries::{Column, Entries, first_child, level_sizes, line_count};
use super::form::Form;
use super::{buffer, resized, widened};
use crate::analysis::sparse::{assemble, buffers};

impl Entries {
    /// Only the outer coordinates of a nested form are copied.
    pub fn read(b: Builder, tensor: Value, form: Form, shape: &[Value]) -> Self {
        let (buffers, levels) = (buffers(b, tensor).0, form.listed.len());
        let (&values, indices) = buffers.split_last().expect("every format has values");
        let (positions, columns) = if form.is_nested {
            let positions: Vec<_> = indices.iter().copied().step_by(2).collect();
            let lines = line_count(b, &form, shape);
            let column = |level: usize| {
                let (above, below) = positions.split_at(level + 1);
                let nodes = first_child(b, above, lines);
                Column::whole(repeat_for_entries(b, indices[2 * level + 1], nodes, below))
            };
            let columns = (0..levels).map(column).collect();
            (positions, columns)
        } else if form.is_interleaved {
            let column = |offset| Column { buffer: indices[1], step: levels, offset };
            (vec![indices[0]], (0..levels).map(column).collect())
        } else {
            (vec![indices[0]], indices[1..].iter().copied().map(Column::whole).collect())
        };
        Self { form, shape: shape.to_vec(), positions, columns, values }
    }

    /// Hands over what was allocated for the form of `ty`.
    pub fn into_tensor(self, b: Builder, ty: Ty) -> Value {
        let (form, count, one) = (&self.form, self.count(b), b.index(1));
        let (mut starts, mut parents) = (self.positions[0], self.lines(b));
        let (outer, inner) =
            self.columns.split_at(if form.is_nested { form.listed.len() - 1 } else { 0 });
        let mut parts = Vec::new();
        for &column in outer {
            let level = Nodes::find(b, form, column, starts, parents, count);
            parts
                .extend([(level.positions, b.add(parents, one)), (level.coordinates, level.count)]);
            (starts, parents) = (level.starts, level.count);
        }
        parts.push((starts, b.add(parents, one)));
        for column in inner.iter().filter(|column| column.offset == 0) {
            parts.push((column.buffer, b.mul(count, b.index(column.step as i64))));
        }
        parts.push((self.values, b.mul(count, self.block_size(b))));
        let (buffers, lengths): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        assemble(b, ty, &buffers, &lengths, &level_sizes(b, form, &self.shape, 0..form.keys.len()))
    }
}

/// Gives each entry the coordinate of the node that it lies under.
fn repeat_for_entries(b: Builder, coordinates: Value, nodes: Value, below: &[Value]) -> Value {
    if below.is_empty() {
        return coordinates;
    }
    let repeated = buffer(b, coordinates.ty().element(), &[first_child(b, below, nodes)]);
    b.count_loop(nodes, |b, node| {
        let [start, end] = [node, b.add(node, b.index(1))].map(|node| first_child(b, below, node));
        let coordinate = b.load(coordinates, &[node]);
        b.range_loop(start, end, |b, entry| b.store(coordinate, repeated, &[entry]));
    });
    repeated
}

/// One outer level of a nested form.
struct Nodes {
    positions: Value,
    coordinates: Value,
    /// The first entry under each node.
    starts: Value,
    count: Value,
}

impl Nodes {
    /// Makes a node of each run of equal coordinates under each parent. `above` has the parents' first entries.
    fn find(
        b: Builder,
        form: &Form,
        column: Column,
        above: Value,
        parents: Value,
        entries: Value,
    ) -> Self {
        let (zero, one) = (b.index(0), b.index(1));
        let positions = buffer(b, form.position, &[b.add(parents, one)]);
        let coordinates = buffer(b, form.coordinate, &[entries]);
        let starts = buffer(b, form.position, &[b.add(entries, one)]);
        let set = |b: Builder, buffer: Value, at: Value, position: Value| {
            b.store(resized(b, position, form.position), buffer, &[at]);
        };
        let under_parent = |b: Builder, parent: Value, found: &[Value]| {
            set(b, positions, parent, found[0]);
            let [start, end] =
                [parent, b.add(parent, one)].map(|own| first_child(b, &[above], own));
            let visit = |b: Builder, entry: Value, found: &[Value]| {
                let (own, before) = (column.load(b, entry), b.max(b.sub(entry, one), start));
                let differs = b.compare(own, Predicate::Ne, column.load(b, before));
                // What is written for an entry that starts no node is written over, or left out.
                b.store(own, coordinates, &found[..1]);
                set(b, starts, found[0], entry);
                let is_first = b.or(differs, b.compare(entry, Predicate::Eq, start));
                vec![b.add(found[0], widened(b, is_first))]
            };
            b.fold_loop([start, end, one], found, visit).results()
        };
        let count = b.fold_loop([zero, parents, one], &[zero], under_parent).result();
        set(b, positions, parents, count);
        set(b, starts, count, entries);
        Self { positions, coordinates, starts, count }
    }
}
