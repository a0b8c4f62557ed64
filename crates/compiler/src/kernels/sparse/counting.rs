//! Stable counting sorts of a tensor's values.

use mlir_memref_ir::{Builder, Predicate, Value};

use super::entries::{Entries, Place, bits, require_width};
use super::form::{Form, Key};
use super::{buffer, resized, widened};

/// Values are dealt into about this many places at once, as a power of two. Many more would miss the cache.
const DIGIT_BITS: i64 = 9;
/// Below either of these, the lines that are being filled stay in the cache anyway.
const LEAST_GROUPED_LINES: i64 = 1 << 14;
const LEAST_GROUPED_VALUES: i64 = 1 << 19;
/// How far past the entry that is written each place is prefetched.
const WRITTEN_AHEAD: i64 = 8;

/// An entry of `form`, which has no blocks, for each value. They are sorted by this many of its outer
/// levels, and by its lines in any case.
pub(super) fn sorted(b: Builder, source: &Entries, form: &Form, levels: usize) -> Entries {
    let count = value_count(b, source);
    require_width(b, count, form.position);
    let keys = form.keys.get(form.listed.start..levels).unwrap_or_default();
    let list =
        (!keys.is_empty()).then(|| sorted_list(b, source, list_form(&source.form, form), keys));
    let source = list.as_ref().unwrap_or(source);
    let target = Entries::allocate(b, form, &source.shape, source.element(), count);
    if form.listed.start == 0 {
        copy(b, source, &target);
        return target;
    }
    let line = |b: Builder, indices: &[Value]| {
        flatten(b, &form.keys[..form.listed.start], &source.shape, indices)
    };
    let (lines, sorter) = (target.lines(b), Sorter { starts: target.positions[0], bucket: &line });
    sorter.count(b, source, lines, b.index(0));
    let directly = |b: Builder| sorter.deal(b, source, &target, None);
    // Lines that follow the source's own outer axis are filled a few at a time.
    if source.form.is_ordered && source.form.keys[0].axis == form.keys[0].axis {
        directly(b);
    } else {
        let reaches = |number, least| b.compare(b.index(least), Predicate::Ule, number);
        let is_large =
            b.and(reaches(lines, LEAST_GROUPED_LINES), reaches(count, LEAST_GROUPED_VALUES));
        b.if_else(is_large, |b| sorter.deal_by_groups(b, source, &target), directly);
    }
    target
}

/// The row-major place of an element among these levels.
pub(super) fn flatten(b: Builder, keys: &[Key], shape: &[Value], indices: &[Value]) -> Value {
    keys.iter()
        .fold(b.index(0), |place, key| b.add(b.mul(place, key.size(b, shape)), key.of(b, indices)))
}

pub(super) fn value_count(b: Builder, entries: &Entries) -> Value {
    b.mul(b.sub(entries.count(b), entries.start(b, b.index(0))), entries.block_size(b))
}

/// A coordinate list to go through. An index that either form lists must fit that one's width.
fn list_form(from: &Form, to: &Form) -> Form {
    let mut axes: Vec<_> = from.keys.iter().map(|key| key.axis).collect();
    axes.sort_unstable();
    axes.dedup();
    let list = from.with_levels(axes.iter().copied().map(Key::whole).collect(), 0..axes.len());
    let is_listed =
        |key: &Key| [from, to].iter().any(|form| form.keys[form.listed.clone()].contains(key));
    let widest = std::cmp::max_by_key(from.coordinate, to.coordinate, |&ty| bits(ty));
    let is_narrower = list.keys.iter().all(is_listed) && bits(widest) < bits(list.coordinate);
    let coordinate = if is_narrower { widest } else { list.coordinate };
    Form { is_ordered: false, needs_order: false, is_interleaved: true, coordinate, ..list }
}

/// Makes one value of `source` into an entry of `target`.
fn put(b: Builder, source: &Entries, place: Place, target: &Entries, entry: Value) {
    let indices = source.indices_at(b, place);
    let keys = &target.form.keys[target.form.listed.clone()];
    target.set_coordinates(b, entry, &Vec::from_iter(keys.iter().map(|key| key.of(b, &indices))));
    b.store(source.value(b, place.entry, place.element), target.values, &[entry]);
}

/// Fills the one line of `target`.
fn copy(b: Builder, source: &Entries, target: &Entries) {
    target.set_start(b, b.index(0), b.index(0));
    target.set_start(b, b.index(1), value_count(b, source));
    let first = source.start(b, b.index(0));
    source.walk(b, |b, place| {
        put(b, source, place, target, source.slot(b, b.sub(place.entry, first), place.element))
    });
}

/// A list of the values in the order of `keys`. It is sorted a digit at a time, from each half of its
/// buffers into the other, so that a huge axis with few entries costs little.
pub(super) fn sorted_list(b: Builder, source: &Entries, form: Form, keys: &[Key]) -> Entries {
    let (count, zero, one) = (value_count(b, source), b.index(0), b.index(1));
    let list = Entries::allocate(b, &form, &source.shape, source.element(), b.add(count, count));
    copy(b, source, &list);
    let radix = b.index(1 << DIGIT_BITS);
    let starts = buffer(b, b.context.index(), &[b.add(radix, b.index(2))]);
    for key in keys.iter().rev() {
        // The state is the shift of the digit, and the largest coordinate shifted by that.
        let remains = |b: Builder, state: &[Value]| b.compare(zero, Predicate::Slt, state[1]);
        b.while_loop(&[zero, b.sub(key.size(b, &source.shape), one)], remains, |b, state| {
            let digit = |b: Builder, indices: &[Value]| {
                b.rem(b.apply("arith.shrui", &[key.of(b, indices), state[0]]), radix)
            };
            let (sorter, first) =
                (Sorter { starts, bucket: &digit }, b.sub(count, list.start(b, zero)));
            sorter.count(b, &list, b.min(b.add(state[1], one), radix), first);
            sorter.deal(b, &list, &list, None);
            list.set_start(b, zero, first);
            list.set_start(b, one, b.add(first, count));
            vec![b.add(state[0], b.index(DIGIT_BITS)), b.div(state[1], radix)]
        });
    }
    list
}

/// Each bucket is counted two places up in `starts`, and advanced one place up, so that its start ends
/// in its own place.
struct Sorter<'a> {
    starts: Value,
    /// Gives an element's bucket from its indices.
    bucket: &'a dyn Fn(Builder, &[Value]) -> Value,
}

impl Sorter<'_> {
    /// Adds 1 to the number that is this far above the bucket of a value, and returns what it was.
    fn advance(&self, b: Builder, source: &Entries, place: Place, above: i64) -> Value {
        let counter = b.add((self.bucket)(b, &source.indices_at(b, place)), b.index(above));
        let old = b.load(self.starts, &[counter]);
        b.store(b.add(old, b.integer(1, old.ty())), self.starts, &[counter]);
        widened(b, old)
    }

    /// Lays the buckets out from the entry `first` on.
    fn count(&self, b: Builder, source: &Entries, buckets: Value, first: Value) {
        let (ty, length) = (self.starts.ty().element(), b.add(buckets, b.index(2)));
        b.count_loop(length, |b, counter| b.store(b.integer(0, ty), self.starts, &[counter]));
        source.walk(b, |b, place| _ = self.advance(b, source, place, 2));
        b.fold_loop(
            [b.index(0), length, b.index(1)],
            &[resized(b, first, ty)],
            |b, counter, so_far| {
                let sum = b.add(so_far[0], b.load(self.starts, &[counter]));
                b.store(sum, self.starts, &[counter]);
                vec![sum]
            },
        );
    }

    /// `window` is about how far any value has to move, if that is not far.
    fn deal(&self, b: Builder, source: &Entries, target: &Entries, window: Option<Value>) {
        source.walk(b, |b, place| {
            let entry = self.advance(b, source, place, 1);
            let later = window.map_or_else(
                || b.add(entry, b.index(WRITTEN_AHEAD)),
                |window| b.add(place.entry, window),
            );
            b.prefetch(target.values, &[later], true);
            for column in target.columns.iter().filter(|column| column.offset == 0) {
                b.prefetch(column.buffer, &[column.place(b, later)], true);
            }
            put(b, source, place, target, entry);
        });
    }

    /// Deals into a list by groups of lines first. That is twice the work, but in the cache.
    fn deal_by_groups(&self, b: Builder, source: &Entries, target: &Entries) {
        let (count, lines, one) = (value_count(b, source), target.lines(b), b.index(1));
        let line_bits = b.sub(
            b.index(64),
            widened(b, b.apply("math.ctlz", &[resized(b, lines, b.context.integer(64))])),
        );
        let shift = b.max(b.sub(line_bits, b.index(DIGIT_BITS - 1)), one);
        let group_of = |b: Builder, line: Value| b.apply("arith.shrui", &[line, shift]);
        let groups = b.add(group_of(b, lines), one);
        let starts = buffer(b, b.context.index(), &[b.add(groups, one)]);
        b.count_loop(groups, |b, group| {
            let first_line = b.apply("arith.shli", &[group, shift]);
            b.store(target.end(b, first_line), starts, &[b.add(group, one)]);
        });
        let form = list_form(&source.form, &target.form);
        let list = Entries::allocate(b, &form, &source.shape, source.element(), count);
        list.set_start(b, b.index(0), b.index(0));
        list.set_start(b, one, count);
        let group = |b: Builder, indices: &[Value]| group_of(b, (self.bucket)(b, indices));
        Sorter { starts, bucket: &group }.deal(b, source, &list, None);
        self.deal(b, &list, target, Some(b.div(count, groups)));
    }
}
