//! Applies a product's epilogue to a strip of sums, which are still in the first-level cache.
//!
//! Tiles are then the same code for every epilogue, and one that needs many registers spills nothing.

use std::collections::HashMap;

use mlir_memref_ir::{Builder, Op, Value, hints};

use super::parameters::FinishStrip;
use super::tables::look_up;
use super::{Gemm, keep_loops};
use crate::analysis::epilogue::Epilogue;
use crate::marks::DISJOINT;

/// An array that an epilogue reads or writes.
pub(super) struct Array {
    /// The body's argument for it.
    pub element: Value,
    pub start: Value,
    /// Its table for the batches, the rows and the columns, where it needs one.
    pub tables: [Option<Value>; 3],
    /// Whether it follows the columns with neighbours in memory.
    pub is_contiguous: bool,
}

pub(super) struct Finish<'a> {
    pub epilogue: Epilogue<'a>,
    pub inputs: Vec<Array>,
    pub output: Array,
    /// Each other value that the body uses, with the value from outside that it stands for.
    pub scalars: Vec<(Value, Value)>,
}

impl Finish<'_> {
    /// What its function takes after [`FinishStrip`].
    pub fn arguments(&self) -> Vec<Value> {
        let arrays = self.inputs.iter().chain([&self.output]);
        let scalars = self.scalars.iter().map(|&(_, value)| value);
        arrays
            .flat_map(|array| [array.start].into_iter().chain(array.tables.into_iter().flatten()))
            .chain(scalars.filter(|value| value.constant().is_none()))
            .collect()
    }

    pub fn function(&self, gemm: &Gemm) -> Op {
        let (arguments, mut innermost) = (self.arguments(), None);
        let function = gemm.function("finish", &arguments, |b, strip: FinishStrip, rest| {
            let inside: HashMap<_, _> =
                arguments.iter().copied().zip(rest.iter().copied()).collect();
            let scalar = |&(own, value): &(Value, Value)| match value.constant() {
                Some(constant) => (own, b.constant(constant, value.ty())),
                None => (own, inside[&value]),
            };
            let mut mapping: HashMap<_, _> = self.scalars.iter().map(scalar).collect();
            b.count_loop(strip.rows, |b, row| {
                let sums = b.offset(strip.sums, b.mul(row, strip.stride), gemm.sum);
                let row = b.add(strip.row, row);
                innermost = Some(b.count_loop(strip.columns, |b, column| {
                    let total = b.read(b.offset(sums, column, gemm.sum), gemm.sum);
                    let point = [strip.batch, row, b.add(strip.column, column)];
                    for input in &self.inputs {
                        let value = b.read(input.place(b, &inside, point), input.element.ty());
                        mapping.insert(input.element, value);
                    }
                    let result = self.epilogue.finish(b, total, mapping);
                    b.write(result, self.output.place(b, &inside, point));
                }));
            });
        });
        keep_loops(function);
        innermost.into_iter().for_each(|own| own.hint(hints::ONE_VECTOR));
        function.flag(DISJOINT);
        function
    }
}

impl Array {
    fn place(&self, b: Builder, inside: &HashMap<Value, Value>, point: [Value; 3]) -> Value {
        let offsets = self.tables.iter().zip(point);
        offsets
            .filter_map(|(table, index)| Some(look_up(b, inside[table.as_ref()?], index)))
            .chain(self.is_contiguous.then_some(point[2]))
            .fold(inside[&self.start], |place, offset| b.offset(place, offset, self.element.ty()))
    }
}
