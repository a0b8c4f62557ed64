//! Checks, in linear time, everything that a sparse kernel assumes about its buffers.
#![forbid(unsafe_code)]

use std::cmp::Ordering;
use std::collections::HashSet;
use std::ops::Range;

use super::indices::{IndexElement, with_slice};
use super::storage::Column;
use super::{Indices, Storage};
use crate::error::{Result, bail, error};

pub(super) fn check(storage: &Storage<'_>) -> Result<()> {
    for (buffer, indices) in &storage.indices {
        if let Some(width) =
            storage.encoding.width_of(buffer).filter(|width| width.bits() != indices.width().bits())
        {
            bail!(
                InvalidData,
                "the {buffer} have {} bits, but the encoding says {}",
                indices.width().bits(),
                width.bits()
            );
        }
        if let Some(entry) = indices.first_negative() {
            bail!(InvalidData, "entry {entry} of the {buffer} is negative");
        }
    }
    let mut entries = 1usize;
    for run in storage.encoding.runs() {
        entries = match storage.positions(run.start) {
            Some(positions) => {
                let count = check_positions(positions, entries, run.start)?;
                check_coordinates(storage, run, positions, count)?;
                count
            }
            None => entries.checked_mul(storage.level_sizes[run.start]).ok_or_else(|| {
                error!(InvalidData, "the size of the dense level {} overflows", run.start)
            })?,
        };
    }
    if storage.values.len() != entries {
        bail!(InvalidData, "expected {entries} values, got {}", storage.values.len());
    }
    Ok(())
}

/// Returns the number of entries that the positions cover.
fn check_positions(positions: &Indices<'_>, parents: usize, level: usize) -> Result<usize> {
    if positions.len().checked_sub(1) != Some(parents) {
        bail!(
            InvalidData,
            "expected {} positions in level {level}, got {}",
            parents as u128 + 1,
            positions.len()
        );
    }
    if positions.at(0) != 0 {
        bail!(
            InvalidData,
            "entry 0 of the positions of level {level} is {}, not 0",
            positions.at(0)
        );
    }
    if let Some(entry) =
        with_slice!(positions, |slice| slice.windows(2).position(|pair| pair[0] > pair[1]))
    {
        let (before, after) = (positions.at(entry), positions.at(entry + 1));
        bail!(
            InvalidData,
            "entry {} of the positions of level {level} falls from {before} to {after}",
            entry + 1
        );
    }
    Ok(positions.at(parents))
}

fn check_coordinates(
    storage: &Storage<'_>,
    run: Range<usize>,
    positions: &Indices<'_>,
    count: usize,
) -> Result<()> {
    let columns: Vec<_> = run.clone().filter_map(|level| storage.column(level)).collect();
    for (column, level) in columns.iter().zip(run.clone()) {
        if count.checked_mul(column.step) != Some(column.indices.len()) {
            let expected = count as u128 * column.step as u128;
            bail!(
                InvalidData,
                "the positions call for {expected} coordinates in level {level}, but there are {}",
                column.indices.len()
            );
        }
    }
    let (levels, sizes) =
        (&storage.encoding.levels()[run.clone()], &storage.level_sizes[run.clone()]);
    if with_slice!(columns[0].indices, |slice| is_strictly_sorted(
        positions, slice, &columns, sizes
    )) {
        return Ok(());
    }

    for ((column, level), &size) in columns.iter().zip(run.clone()).zip(sizes) {
        if let Some(entry) = (0..count).find(|&entry| column.at(entry) >= size) {
            bail!(
                InvalidData,
                "entry {entry} of level {level} has the coordinate {}, which is out of range for size {size}",
                column.at(entry)
            );
        }
    }
    let ordered = levels.iter().take_while(|level| level.is_ordered()).count();
    let is_unique = levels[levels.len() - 1].is_unique();
    let key = |entry| columns.iter().map(|column| column.at(entry)).collect::<Vec<_>>();
    for parent in 1..positions.len() {
        let segment = positions.at(parent - 1)..positions.at(parent);
        let mut seen = HashSet::new();
        for entry in segment.clone() {
            let order =
                (entry > segment.start).then(|| compare(&columns[..ordered], entry - 1, entry));
            if order == Some(Ordering::Greater) {
                bail!(
                    InvalidData,
                    "entry {entry} of level {} is out of order: {:?} follows {:?}",
                    run.start,
                    key(entry),
                    key(entry - 1)
                );
            }
            let repeats = || {
                if ordered == levels.len() {
                    order == Some(Ordering::Equal)
                } else {
                    !seen.insert(key(entry))
                }
            };
            if is_unique && { repeats }() {
                bail!(
                    InvalidData,
                    "entry {entry} of level {} repeats the coordinate {:?}",
                    run.start,
                    key(entry)
                );
            }
        }
    }
    Ok(())
}

fn compare(columns: &[Column<'_>], a: usize, b: usize) -> Ordering {
    columns.iter().map(|column| column.at(a)).cmp(columns.iter().map(|column| column.at(b)))
}

/// The common case, at the speed of memory: all coordinates are in range, and each fall or repeat
/// is at the start of a segment. `first` is the buffer of the first of `columns`.
fn is_strictly_sorted<C: IndexElement + Ord + Into<u64>>(
    positions: &Indices<'_>,
    first: &[C],
    columns: &[Column<'_>],
    sizes: &[usize],
) -> bool {
    const CHUNK: usize = 1024;
    let (step, count) = (columns[0].step, first.len() / columns[0].step);
    if count == 0 {
        return true;
    }
    let levels = columns.iter().map(|own| Some(&own.indices.as_slice::<C>()?[own.offset..]));
    let Some(levels) = levels.collect::<Option<Vec<_>>>() else { return false };
    let mut largest: Vec<_> = levels.iter().map(|level| level[0]).collect();
    let (mut falls, mut gathered) = (0usize, Vec::new());
    for start in (0..count - 1).step_by(CHUNK) {
        let (length, mut has_risen) = (CHUNK.min(count - 1 - start), [0u8; CHUNK]);
        for (level, largest) in levels.iter().zip(&mut largest).rev() {
            let mut stretch = &level[start * step..=(start + length) * step];
            if step > 1 {
                gathered.clear();
                gathered.extend((0..length + 1).map(|entry| stretch[entry * step]));
                stretch = &gathered;
            }
            let mut most = *largest;
            for ((has_risen, &before), &after) in
                has_risen.iter_mut().zip(stretch).zip(&stretch[1..])
            {
                *has_risen = u8::from(before < after) | (u8::from(before == after) & *has_risen);
                most = most.max(after);
            }
            *largest = most;
        }
        // A short counter lets the compiler use the widest vectors.
        falls += length - usize::from(has_risen.iter().map(|&own| u16::from(own)).sum::<u16>());
    }
    let key = |entry: usize| levels.iter().map(move |level| level[entry * step]);
    let falls_at_starts = with_slice!(positions, |slice| {
        let starts = slice
            .windows(2)
            .filter(|pair| 0 < pair[0] && pair[0] < pair[1])
            .map(|pair| pair[0] as usize);
        match levels[..] {
            [level] => starts.filter(|&start| level[start - 1] >= level[start]).count(),
            _ => starts.filter(|&start| key(start - 1).ge(key(start))).count(),
        }
    });
    falls == falls_at_starts
        && largest.iter().zip(sizes).all(|(&own, &size)| own.into() < size as u64)
}
