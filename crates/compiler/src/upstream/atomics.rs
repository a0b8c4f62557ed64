//! LLVM has no atomic product, exchanges no floats, and has nothing atomic on odd widths.

use mlir_memref_ir::{Attr, Builder, Op};

/// The operation of `arith` for each kind, by its number.
const KINDS: [&str; 16] = [
    "addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf",
    "minnumf", "minsi", "minui", "mulf", "muli", "ori", "xori",
];

/// Makes such an update compare and exchange the whole bytes that hold the element.
pub(super) fn exchange_bytes(op: Op) {
    let (b, operands, ty) = (Builder::before(op), op.operands(), op.result().ty());
    // A `generic_atomic_rmw` has a body in place of a kind and a value.
    let kind = op.attr("kind").and_then(Attr::integer).map(|kind| KINDS[kind as usize]);
    let place = &operands[usize::from(kind.is_some())..];
    let bits = ty.integer_bits().or(ty.float_bits().filter(|bits| [16, 32, 64].contains(bits)));
    let Some(bits) = bits.filter(|&bits| bits <= 64) else { return };
    let (exact, whole) =
        (b.context.integer(bits), b.context.integer(bits.max(8).next_power_of_two()));
    if exact == whole && kind.is_some_and(|kind| !kind.starts_with("mul")) {
        return;
    }
    let bytes =
        b.cast("builtin.unrealized_conversion_cast", place[0], place[0].ty().with_element(whole));
    let update = b.op("memref.generic_atomic_rmw", &[&[bytes], &place[1..]].concat());
    let update = update.results(&[whole]).regions(1).build();
    let element =
        |b: Builder, word| b.cast("arith.bitcast", b.cast("arith.trunci", word, exact), ty);
    let (inner, old) = b.add_block(update, 0, &[whole]);
    let new = match kind {
        None => {
            op.body().argument(0).replace_uses(element(inner, old[0]));
            inner.splice(op.body())[0]
        }
        Some("assign") => operands[0],
        Some(kind) => inner.apply(&format!("arith.{kind}"), &[element(inner, old[0]), operands[0]]),
    };
    let word = inner.cast("arith.extui", inner.cast("arith.bitcast", new, exact), whole);
    // The lowering fails if what is yielded has been folded to a value from outside.
    inner.op("memref.atomic_yield", &[inner.apply("llvm.freeze", &[word])]).build();
    op.replace_with(&[element(b, update.result())]);
}
