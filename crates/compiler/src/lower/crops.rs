//! Negative padding crops. No later pass has to think of it.

use mlir_memref_ir::{Builder, DYNAMIC, Op};

pub(crate) fn crop_before_padding(module: Op) {
    for pad in module.find(&["tensor.pad"]) {
        let (b, source, groups) = (Builder::before(pad), pad.operand(0), pad.operand_groups());
        let amounts = |name, group: usize| b.mixed(&pad.integers(name), &groups[group]);
        let is_known_to_grow = |name, group: usize| {
            pad.integers(name).iter().all(|&amount| amount >= 0 || amount == DYNAMIC)
                && groups[group].iter().all(|amount| amount.integer() >= Some(0))
        };
        if source.ty().is_sparse()
            || pad.result().ty().is_sparse()
            || (is_known_to_grow("static_low", 1) && is_known_to_grow("static_high", 2))
        {
            continue;
        }
        let (mut low, mut high) = (amounts("static_low", 1), amounts("static_high", 2));
        let (zero, mut starts, mut kept) = (b.index(0), Vec::new(), Vec::new());
        for (axis, size) in b.dims(source).into_iter().enumerate() {
            // One end may crop all of the source, and some of the other end's padding too.
            let total = b.add(b.add(size, low[axis]), high[axis]);
            let clamp = |place| b.min(b.max(place, zero), total);
            let (first, end) = (clamp(low[axis]), clamp(b.add(size, low[axis])));
            starts.push(b.min(b.max(b.sub(first, low[axis]), zero), size));
            kept.push(b.sub(end, first));
            (low[axis], high[axis]) = (first, b.sub(total, end));
        }
        let rank = low.len();
        pad.set_operands(&[vec![b.slice(source, &starts, &kept)], low, high].concat());
        pad.set_attr("operandSegmentSizes", b.context.i32s(&[1, rank as i32, rank as i32]));
        for name in ["static_low", "static_high"] {
            pad.set_attr(name, b.context.i64s(&vec![DYNAMIC; rank]));
        }
    }
}
