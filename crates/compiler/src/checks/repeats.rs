//! Drops each check whose condition an earlier one has required already.
//!
//! A model asks the same of its sizes in every layer. `cse` would show that too, but would keep
//! every value alive from its first use to its last.

use std::collections::{HashMap, HashSet};

use mlir_memref_ir::{Attr, Op, Ty, Value};

use crate::marks::CHECK;

pub(crate) fn drop_repeats(module: Op) {
    let (mut numbering, mut required) = (Numbering::default(), HashSet::new());
    for check in module.find(&["func.call"]).into_iter().filter(|call| call.callee() == CHECK) {
        let condition = numbering.first_equal(check.operand(0));
        // The block of a linalg operation or a loop is entered only after what stands before that.
        let mut blocks = check.ancestors().filter(|op| op.parent().is_some()).map(Op::block);
        if blocks.any(|block| required.contains(&(block, condition))) {
            erase_with_operands(check);
        } else {
            required.insert((check.block(), condition));
        }
    }
}

/// Whether the results depend on nothing but the operands.
fn is_formula(op: Op) -> bool {
    op.dialect() == "arith" || op.is("memref.dim")
}

pub(super) fn erase_with_operands(check: Op) {
    let mut pending = vec![check];
    while let Some(op) = pending.pop() {
        if op.is_unused() && !op.is_erased() {
            let sources = op.operands().into_iter().filter_map(Value::definition);
            pending.extend(sources.filter(|&source| is_formula(source)));
            op.erase();
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Formula {
    name: &'static str,
    attrs: Vec<(String, Attr)>,
    operands: Vec<Value>,
    result: (usize, Ty),
}

#[derive(Default)]
struct Numbering {
    known: HashMap<Value, Value>,
    firsts: HashMap<Formula, Value>,
}

impl Numbering {
    /// The first value seen that is computed in the same way. It serves only as a name.
    fn first_equal(&mut self, value: Value) -> Value {
        if let Some(&first) = self.known.get(&value) {
            return first;
        }
        let Some(op) = value.definition().filter(|&op| is_formula(op)) else { return value };
        let formula = Formula {
            name: op.name(),
            attrs: op.attrs(),
            operands: op.operands().into_iter().map(|operand| self.first_equal(operand)).collect(),
            result: (value.position(), value.ty()),
        };
        let first = *self.firsts.entry(formula).or_insert(value);
        self.known.insert(value, first);
        first
    }
}
