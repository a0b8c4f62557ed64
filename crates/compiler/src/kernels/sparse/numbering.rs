//! Numbers the indices that are in use along an axis, so that what is kept for each index of a long
//! axis takes memory in proportion to the entries.

use mlir_memref_ir::{Builder, Predicate, Value};

use super::buffer;
use super::counting::{sorted_list, value_count};
use super::entries::{Entries, require_width};
use super::form::{Form, Key};

/// With up to this many indices for each entry, an index is its own number, which saves a search.
const INDICES_PER_ENTRY: i64 = 8;

/// Numbers are in the order of their indices.
#[derive(Clone, Copy)]
pub(super) struct Numbering {
    /// One more than the greatest number.
    pub size: Value,
    is_long: Value,
    count: Value,
    /// If the axis is long, each value's index in order, and then a spare.
    used: Value,
}

impl Numbering {
    pub fn new(b: Builder, source: &Entries, axis: usize) -> Self {
        let (count, length, zero) = (value_count(b, source), source.shape[axis], b.index(0));
        let is_long = b.compare(count, Predicate::Ult, b.div(length, b.index(INDICES_PER_ENTRY)));
        let room = b.add(count, b.index(1));
        let used = buffer(b, b.context.index(), &[b.select(is_long, room, zero)]);
        let fill = |b: Builder| {
            let keys = [Key::whole(axis)];
            let list = sorted_list(b, source, source.form.with_levels(keys.into(), 0..1), &keys);
            let first = list.start(b, zero);
            list.walk(b, |b, place| {
                b.store(list.indices_at(b, place)[axis], used, &[b.sub(place.entry, first)]);
            });
            b.store(length, used, &[count]);
        };
        b.if_else(is_long, fill, |_| {});
        Self { size: b.select(is_long, room, length), is_long, count, used }
    }

    /// The indices that are not in use may all get the spare's number.
    pub fn number(self, b: Builder, index: Value) -> Value {
        self.if_long(b, index, |b| {
            let is_open = |b: Builder, ends: &[Value]| b.compare(ends[0], Predicate::Ult, ends[1]);
            let first = b.while_loop(&[b.index(0), self.count], is_open, |b, ends| {
                let middle = b.div(b.add(ends[0], ends[1]), b.index(2));
                let is_before = b.compare(b.load(self.used, &[middle]), Predicate::Ult, index);
                let low = b.select(is_before, b.add(middle, b.index(1)), ends[0]);
                vec![low, b.select(is_before, ends[1], middle)]
            })[0];
            let is_used = b.compare(b.load(self.used, &[first]), Predicate::Eq, index);
            b.select(is_used, first, self.count)
        })
    }

    pub fn index(self, b: Builder, number: Value) -> Value {
        self.if_long(b, number, |b| b.load(self.used, &[number]))
    }

    fn if_long(self, b: Builder, same: Value, find: impl FnOnce(Builder) -> Value) -> Value {
        b.choose(self.is_long, &[same.ty()], |b| vec![find(b)], |_| vec![same]).result()
    }
}

/// The values of `source`, in their order, as the one line of `form`. `change` is given each axis and
/// the index along it.
pub(super) fn relabelled(
    b: Builder,
    source: &Entries,
    form: &Form,
    shape: &[Value],
    change: impl Fn(Builder, usize, Value) -> Value,
) -> Entries {
    let (count, first) = (value_count(b, source), source.start(b, b.index(0)));
    require_width(b, count, form.position);
    let list = Entries::allocate(b, form, shape, source.element(), count);
    list.set_start(b, b.index(0), b.index(0));
    list.set_start(b, b.index(1), count);
    source.walk(b, |b, place| {
        let indices = source.indices_at(b, place);
        let changed = form.keys.iter().map(|key| change(b, key.axis, indices[key.axis]));
        let entry = source.slot(b, b.sub(place.entry, first), place.element);
        list.set_coordinates(b, entry, &Vec::from_iter(changed));
        b.store(source.value(b, place.entry, place.element), list.values, &[entry]);
    });
    list
}
