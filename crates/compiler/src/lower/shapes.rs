//! Brings the `shape` dialect down to the part that upstream lowers: operations on extent tensors
//! and indices, and constraints.

use mlir_memref_ir::{Attr, Builder, Op, Predicate, Ty, Value};

pub(crate) fn simplify(module: Op) {
    let context = module.context();
    let [shape, size] = ["!shape.shape", "!shape.size"].map(|name| context.ty(name));
    module.change_types(|ty| match ty {
        _ if ty == shape => context.index().tensor_of(&[None]),
        _ if ty == size => context.index(),
        _ => ty,
    });
    // Users first. A constraint stays where it is, and becomes an assertion.
    for op in module.descendants().into_iter().rev().filter(|op| op.dialect() == "shape") {
        let b = Builder::before(op);
        if op.is("shape.assuming") {
            op.replace_with(&b.splice(op.body()));
        } else if op.is("shape.assuming_all") && op.is_unused() {
            op.erase();
        } else if let Some(result) = respell(b, op) {
            op.replace_with(&[b.cast("tensor.cast", result, op.result().ty())]);
        }
    }
}

fn respell(b: Builder, op: Op) -> Option<Value> {
    let (ty, operands) = (op.results().first()?.ty(), op.operands());
    let extents = |sizes: &[Value]| {
        let ty = b.context.index().tensor_of(&[Some(sizes.len() as i64)]);
        b.op("tensor.from_elements", sizes).value(ty)
    };
    Some(match op.name().strip_prefix("shape.")? {
        "const_size" => b.index(op.attr("value").and_then(Attr::integer)?),
        "const_shape" => {
            let sizes = op.attr("shape")?.indices()?;
            extents(&sizes.into_iter().map(|size| b.index(size)).collect::<Vec<_>>())
        }
        "shape_of" if operands[0].ty().is_memref() && !operands[0].ty().is_unranked() => {
            extents(&b.dims(operands[0]))
        }
        "dim" if operands[0].ty().is_memref() => b.op("memref.dim", &operands).value(ty),
        "from_extents" => extents(&operands),
        "any" | "from_extent_tensor" | "index_to_size" | "size_to_index" | "to_extent_tensor" => {
            *operands.first()?
        }
        "value_as_shape" => b.cast("arith.index_cast", operands[0], indices_like(operands[0].ty())),
        "concat" => {
            let axis = b.context.integer(64).integer_attr(0);
            let joined = b.context.index().tensor_of(&[None]);
            b.op("tensor.concat", &operands).attr("dim", axis).value(joined)
        }
        "meet" => {
            let is_same = match ty.is_index() {
                true => b.compare(operands[0], Predicate::Eq, operands[1]),
                false => b.op("shape.shape_eq", &operands).value(b.context.integer(1)),
            };
            let message = op.attr("error").unwrap_or(b.context.string("`shape.meet`: they differ"));
            b.op("cf.assert", &[is_same]).attr("msg", message).build();
            operands[0]
        }
        "div" => b.apply("arith.floordivsi", &operands),
        name @ ("max" | "min") => {
            let other = b.cast("tensor.cast", operands[1], operands[0].ty());
            b.apply(&format!("arith.{name}si"), &[operands[0], other])
        }
        _ => return None,
    })
}

fn indices_like(tensor: Ty) -> Ty {
    tensor.tensor_with(tensor.context().index())
}
