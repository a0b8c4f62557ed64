//! Rows along which each lane has its own element of the outputs.

use mlir_memref_ir::{Builder, Value};

use super::space::{Nest, each_point};
use super::sweep::Step;
use crate::analysis::structured::Operand;
use crate::kernels::CACHE_LINE;
use crate::kernels::blocks::is_part;

impl Nest<'_> {
    /// Part of a row, once for each point of the reductions.
    pub fn store_rows(&self, b: Builder, point: &[Value], range: [Value; 2]) {
        let row = |b, point: &[Value], _: &[Value]| {
            self.sweep(b, range, &[], |b, Step { at, lanes, fresh }, _| {
                let point = self.along(point, at);
                if self.body.is_heavy && lanes == self.widths.wide {
                    self.prefetch_next_block(b, &point, lanes);
                }
                self.store_lanes(b, &point, lanes, fresh, &[])
            })
        };
        self.unless_short(
            b,
            point,
            &[],
            |b| each_point(b, &self.outer_reductions(), point, &[], &row),
            |b, point, _| self.store_lanes(b, point, 1, None, &[]),
        );
    }

    /// The first pass over a block does little but wait for it, so a slow pass asks for the next one.
    fn prefetch_next_block(&self, b: Builder, point: &[Value], lanes: i64) {
        let is_streamed = |input: &&Operand| {
            is_part(input.value)
                && !input.element.is_unused()
                && self.axes.iter().all(|axis| input.map.uses(axis.number))
        };
        for input in self.generic.inputs.iter().filter(is_streamed) {
            let (mut next, line) =
                (point.to_vec(), CACHE_LINE / input.element.ty().size().unwrap_or(1));
            next[0] = b.add(next[0], self.sizes[0]);
            for lane in (0..lanes).step_by(line as usize) {
                self.prefetch(
                    b,
                    input,
                    &self.along(&next, b.add(next[self.last()], b.index(lane))),
                );
            }
        }
    }

    /// `given` has the inputs that are loaded already. Nothing is carried on.
    pub fn store_lanes(
        &self,
        b: Builder,
        point: &[Value],
        lanes: i64,
        fresh: Option<Value>,
        given: &[(Value, Value)],
    ) -> Vec<Value> {
        let (generic, outputs) = (self.generic, &self.generic.outputs);
        // A lane that is done twice gets the same value again, unless it reads what was written.
        let is_read = |value: Value| {
            generic.operands().any(|operand| operand.value == value && !operand.element.is_unused())
        };
        let fresh = fresh.filter(|_| outputs.iter().any(|output| is_read(output.value)));
        let needed = outputs.iter().filter(|output| fresh.is_some() || !output.element.is_unused());
        let old: Vec<_> =
            needed.map(|output| (output.element, self.load(b, output, point, lanes))).collect();
        let values = self.compute(b, point, lanes, &[given, &old].concat());
        for (output, yielded) in outputs.iter().zip(generic.yielded()) {
            let new = values.in_each_lane(yielded);
            let kept = |fresh| b.select(fresh, new, values.in_each_lane(output.element));
            self.store(b, fresh.map_or(new, kept), output, point);
        }
        Vec::new()
    }
}
