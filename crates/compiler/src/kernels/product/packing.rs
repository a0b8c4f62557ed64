//! Packs a constant operand into panels, as `Gemm::pack` would in each call.
//!
//! `emit` only says what is wanted. The bytes are made once, as the constants are laid out.

use half::{bf16, f16};
use mlir_memref_ir::{Attr, Context, Ty};

/// How to make a packed constant from a global.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Packing {
    pub source: String,
    /// This and the strides count elements.
    pub(super) offset: i64,
    /// The size and stride of each loop.
    pub(super) batches: Vec<(i64, i64)>,
    pub(super) columns: Vec<(i64, i64)>,
    pub(super) depth: Vec<(i64, i64)>,
    /// The columns of a panel.
    pub(super) width: i64,
    /// The neighbours along the last loop of the depth that share a lane.
    pub(super) group: i64,
    pub(super) from: Ty,
    pub(super) to: Ty,
    pub(super) is_signed: bool,
}

impl Packing {
    pub(super) fn to_attr(&self, context: Context) -> Attr {
        let loops = |loops: &[(i64, i64)]| {
            context
                .i64s(&loops.iter().flat_map(|&(size, stride)| [size, stride]).collect::<Vec<_>>())
        };
        context.array([
            context.string(&self.source),
            context.i64s(&[self.offset, self.width, self.group, self.is_signed.into()]),
            loops(&self.batches),
            loops(&self.columns),
            loops(&self.depth),
            self.from.to_attr(),
            self.to.to_attr(),
        ])
    }

    pub fn from_attr(attr: Attr) -> Option<Self> {
        let [source, numbers, batches, columns, depth, from, to] = attr.elements()[..] else {
            return None;
        };
        let [offset, width, group, is_signed] = numbers.integers()[..] else { return None };
        let loops = |attr: Attr| attr.integers().chunks(2).map(|pair| (pair[0], pair[1])).collect();
        Some(Self {
            source: source.text(),
            offset,
            batches: loops(batches),
            columns: loops(columns),
            depth: loops(depth),
            width,
            group,
            from: from.as_ty()?,
            to: to.as_ty()?,
            is_signed: is_signed != 0,
        })
    }

    /// The number of elements in the panels.
    pub(super) fn length(&self) -> i64 {
        let count = |loops: &[(i64, i64)]| {
            loops.iter().fold(1i64, |count, (size, _)| count.saturating_mul(*size))
        };
        let round_up = |count: i64, unit: i64| count.saturating_add(unit - 1) / unit * unit;
        let (outer, last) = self.depth.split_at(self.depth.len().saturating_sub(1));
        round_up(count(&self.columns), self.width)
            .saturating_mul(round_up(count(last), self.group))
            .saturating_mul(count(outer))
            .saturating_mul(count(&self.batches))
    }

    /// Whether each element is among the first `count` of the source.
    pub(super) fn stays_within(&self, count: i64) -> bool {
        let reach = |(low, high): (i64, i64), &(size, stride): &(i64, i64)| {
            let reach = (size - 1).checked_mul(stride)?;
            Some((low.checked_add(reach.min(0))?, high.checked_add(reach.max(0))?))
        };
        let mut loops = self.batches.iter().chain(&self.columns).chain(&self.depth);
        let range = loops.try_fold((self.offset, self.offset), reach);
        self.length() > 0 && range.is_some_and(|(low, high)| low >= 0 && high < count)
    }

    /// Appends the panels that are made of the source's bytes.
    pub fn append(&self, source: &[u8], panels: &mut Vec<u8>) {
        let widened = (self.from != self.to).then(|| self.widen(source));
        let source = widened.as_deref().unwrap_or(source);
        match self.to.size() {
            Some(1) => self.gather::<1>(source, panels),
            Some(2) => self.gather::<2>(source, panels),
            Some(4) => self.gather::<4>(source, panels),
            _ => self.gather::<8>(source, panels),
        }
    }

    fn gather<const SIZE: usize>(&self, source: &[u8], panels: &mut Vec<u8>) {
        let (elements, start) = (source.as_chunks::<SIZE>().0, panels.len());
        let (columns, depth) = (offsets(&self.columns), offsets(&self.depth));
        let (width, group) = (self.width as usize, self.group as usize);
        let run = self.depth.last().map_or(1, |&(size, _)| size as usize);
        panels.resize(start + self.length() as usize * SIZE, 0);
        let mut rows = panels[start..].as_chunks_mut::<SIZE>().0.chunks_mut(width * group);
        // What lies past the last column, or past the end of a run, stays zero.
        for batch in offsets(&self.batches) {
            for columns in columns.chunks(width) {
                let groups = depth.chunks(run).flat_map(|run| run.chunks(group));
                for (steps, row) in groups.zip(&mut rows) {
                    for (position, step) in steps.iter().enumerate() {
                        let first = self.offset + batch + step;
                        for (lane, column) in columns.iter().enumerate() {
                            row[lane * group + position] = elements[(first + column) as usize];
                        }
                    }
                }
            }
        }
    }

    fn widen(&self, source: &[u8]) -> Vec<u8> {
        let [from, to] = [self.from, self.to].map(|ty| ty.size().unwrap_or(8) as usize);
        let (is_float, is_brain) =
            (self.from.float_bits().is_some(), self.from == self.from.context().ty("bf16"));
        let widen = |element: &[u8]| {
            let is_negative = self.is_signed && element[from - 1] >= 0x80;
            let mut word = [if is_negative { 0xff } else { 0 }; 8];
            word[..from].copy_from_slice(element);
            let word = u64::from_le_bytes(word);
            let single = match from {
                _ if !is_float => return word,
                2 if is_brain => bf16::from_bits(word as u16).to_f32(),
                2 => f16::from_bits(word as u16).to_f32(),
                _ => f32::from_bits(word as u32),
            };
            if to == 4 { single.to_bits().into() } else { f64::from(single).to_bits() }
        };
        source
            .chunks(from)
            .flat_map(|element| widen(element).to_le_bytes().into_iter().take(to))
            .collect()
    }
}

/// The offset of each point of some loops, in order.
fn offsets(loops: &[(i64, i64)]) -> Vec<i64> {
    loops.iter().fold(vec![0], |outer, &(size, stride)| {
        outer
            .into_iter()
            .flat_map(|start| (0..size).map(move |step| start + step * stride))
            .collect()
    })
}
