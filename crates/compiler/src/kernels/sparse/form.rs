//! What the kernels need to know of a format.

use std::ops::Range;

use mlir_memref_format::signature::{Level, LevelFormat, Part};
use mlir_memref_ir::{Builder, Ty, Value};

use crate::analysis::sparse::{buffer_types, coordinate, sparse_type};
use crate::analysis::structured::Operand;

/// Within these limits on blocks, the number of values in a tensor cannot overflow.
const LONGEST_SIDE: usize = 128;
const MOST_SIDES: usize = 3;

/// What a level's coordinate is: a part of the index along an axis, or along an operation's loop.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key {
    pub axis: usize,
    pub part: Part,
}

/// A format as *lines*, each with a list of *entries*, each with a *block* of values.
///
/// The dense levels at the start number the lines, and those at the end the values of a block. CSR has
/// a line for each row. COO and CSF have one line, whose entries have a coordinate for each axis.
#[derive(Clone)]
pub(super) struct Form {
    pub keys: Vec<Key>,
    /// The levels whose coordinates are stored.
    pub listed: Range<usize>,
    pub is_ordered: bool,
    /// Whether any listed level is ordered, though others may not be.
    pub needs_order: bool,
    /// Whether an entry's coordinates lie side by side in one buffer.
    pub is_interleaved: bool,
    /// Whether entries share the coordinates of their outer levels, as in CSF.
    pub is_nested: bool,
    pub position: Ty,
    pub coordinate: Ty,
}

impl Key {
    pub fn whole(axis: usize) -> Self {
        Self { axis, part: Part::Whole }
    }

    pub fn size(self, b: Builder, shape: &[Value]) -> Value {
        match self.part {
            Part::WithinBlock(block) => b.index(block as i64),
            _ => self.of(b, shape),
        }
    }

    pub fn of(self, b: Builder, indices: &[Value]) -> Value {
        coordinate(b, self.part, indices[self.axis])
    }
}

impl Form {
    /// Nothing, unless the sparse levels are one coordinate list or all compressed, no entry repeats, and only small blocks come after.
    pub fn of(ty: Ty) -> Option<Self> {
        let sparse = sparse_type(ty)?;
        let (encoding, levels) = (sparse.encoding(), sparse.encoding().levels());
        let is_listed = |level: &Level| level.format() != LevelFormat::Dense;
        let listed = levels.iter().position(is_listed)?..levels.iter().rposition(is_listed)? + 1;
        let (last, buffers) = (levels[listed.end - 1], buffer_types(ty));
        let runs = encoding.runs().filter(|run| listed.contains(&run.start)).count();
        let is_small = |level: &Level| matches!(level.part(), Part::WithinBlock(..=LONGEST_SIDE));
        let is_known = levels[listed.clone()].iter().all(is_listed)
            && last.is_unique()
            && levels[listed.end..].iter().all(is_small)
            && levels.len() - listed.end <= MOST_SIDES
            && (runs == 1 || runs == listed.len());
        is_known.then(|| Self {
            keys: levels.iter().map(|own| Key { axis: own.axis(), part: own.part() }).collect(),
            is_ordered: levels.iter().all(Level::is_ordered),
            needs_order: levels[listed.clone()].iter().any(Level::is_ordered),
            is_interleaved: last.format() == LevelFormat::Singleton && !last.is_soa(),
            is_nested: runs > 1,
            position: buffers[0].element(),
            coordinate: buffers[1].element(),
            listed,
        })
    }

    /// The same, with the operation's loops as the axes, if each axis has a loop of its own.
    pub fn of_operand(operand: &Operand) -> Option<Self> {
        let mut form = Self::of(operand.value.ty()).filter(|_| operand.map.is_projection())?;
        for key in &mut form.keys {
            key.axis = operand.map.results[key.axis].as_input()?;
        }
        Some(form)
    }

    /// A form for a copy of `self` that has these levels.
    pub fn with_levels(&self, keys: Vec<Key>, listed: Range<usize>) -> Self {
        let (was_listed, index) =
            (&self.keys[self.listed.clone()], self.position.context().index());
        let fits = keys[listed.clone()].iter().all(|key| was_listed.contains(key));
        Self {
            keys,
            listed,
            is_ordered: true,
            needs_order: true,
            is_interleaved: false,
            is_nested: false,
            position: index,
            coordinate: if fits { self.coordinate } else { index },
        }
    }

    pub fn has_blocks(&self) -> bool {
        self.listed.end < self.keys.len()
    }

    /// How many of the outer levels of `target` our values must be sorted by, stably, to be in its order.
    pub fn levels_to_sort(&self, target: &Self) -> usize {
        let wanted = &target.keys[..target.listed.end];
        let suffices = |&count: &usize| {
            let (sorted, rest) = wanted.split_at(count);
            let is_settled =
                |key: &Key| sorted.contains(key) || sorted.contains(&Key::whole(key.axis));
            let mut order: Vec<_> =
                self.keys.iter().copied().filter(|key| !is_settled(key)).collect();
            if order.starts_with(rest) {
                return true;
            }
            // A block, and next the place within it, are the whole index.
            order.dedup_by(|within, block| {
                let is_pair = within.axis == block.axis;
                block.part = if is_pair { Part::Whole } else { block.part };
                is_pair
            });
            order.starts_with(rest)
        };
        (0..wanted.len()).find(suffices).filter(|_| self.is_ordered).unwrap_or(wanted.len())
    }
}
