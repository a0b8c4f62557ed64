//! Moves one register's worth of a panel whose columns are too few, or lie apart.
//!
//! A *run* is the columns of one register, if they are neighbours in memory. Only a target with
//! masks has runs that end before the register does. `left` counts the columns from the run's first.

use mlir_memref_ir::{Builder, Predicate, Ty, Value};

use super::Gemm;
use super::tables::{consecutive, is_contiguous};

impl Gemm<'_> {
    fn mask(&self, b: Builder, left: Value) -> Option<Value> {
        self.shared.target.vector_unit().has_masks.then(|| {
            let numbers = b.lane_numbers(self.lanes());
            b.compare(numbers, Predicate::Slt, b.broadcast(left, numbers.ty()))
        })
    }

    /// `offsets` must have at least one entry, even if no column is left.
    pub(super) fn is_run(&self, b: Builder, offsets: Value, left: Value) -> Value {
        let Some(mask) = self.mask(b, left) else {
            return is_contiguous(b, offsets, self.lanes(), left);
        };
        let wanted = consecutive(b, offsets, self.lanes());
        b.all(b.compare(b.read_masked(offsets, mask, wanted), Predicate::Eq, wanted))
    }

    /// Lanes past the last column are zero.
    pub(super) fn read_run(&self, b: Builder, place: Value, left: Value, element: Ty) -> Value {
        let ty = element.vector_of(self.lanes());
        let Some(mask) = self.mask(b, left) else { return b.read(place, ty) };
        // LLVM has no type for the smallest floats.
        let stored =
            element.float_bits().map_or(ty, |bits| ty.with_element(b.context.integer(bits)));
        let run = b.read_masked(place, mask, b.llvm_zero(stored));
        if stored == ty { run } else { b.cast("arith.bitcast", run, ty) }
    }

    pub(super) fn write_run(&self, b: Builder, run: Value, place: Value, left: Value) {
        match self.mask(b, left) {
            Some(mask) => b.write_masked(run, place, mask),
            None => b.write(run, place),
        }
    }
}
