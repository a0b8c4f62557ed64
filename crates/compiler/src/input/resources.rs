//! Turns constants that are kept in resource blobs into ordinary ones.
//!
//! MLIR's folders trap when they ask a resource for an element. Which folders a constant will meet
//! cannot be known, so none stays a resource. Nothing folds the value of a global, which may.

use std::collections::HashMap;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Attr, Ir, Op, Ty};

pub(crate) fn inline(ir: &Ir) -> Result<()> {
    let mut inlined = HashMap::new();
    for op in ir.module().descendants() {
        let name = if op.dialect() == "tosa" { "values" } else { "value" };
        let Some(resource) =
            op.attr(name).filter(|value| value.is_resource() && !op.has("sym_name"))
        else {
            continue;
        };
        if op.is_unused() {
            op.erase();
            continue;
        }
        let dense = match inlined.get(&resource) {
            Some(&known) => known,
            None => contents(op, resource).map_err(|fault| ir.error_at(op, fault))?,
        };
        inlined.insert(resource, dense);
        op.set_attr(name, dense);
    }
    Ok(())
}

fn contents(op: Op, resource: Attr) -> Result<Attr, String> {
    let ty = resource.tensor_ty().unwrap_or(op.result().ty());
    let unsupported = || format!("a resource cannot hold {ty}");
    let (bits, count) =
        element_bits(ty.element()).zip(ty.element_count()).ok_or_else(unsupported)?;
    let missing =
        || format!("the weights of this resource are missing\nhelp: {}", super::advice::ELIDED);
    let mut bytes = op.resource_bytes().ok_or_else(missing)?;
    let (width, length) = (bits.div_ceil(8), bytes.len());
    let needed = (count as usize).saturating_mul(width);
    if length != needed {
        return Err(format!("the resource has a size of {length} bytes, but {ty} needs {needed}"));
    }
    if bits == 1 {
        // A dense constant has a bit for each boolean, where a resource has a byte.
        let pack = |flags: &[u8]| {
            flags.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag != 0))
        };
        bytes = bytes.chunks(8).map(pack).collect();
    } else if bits % 8 != 0 {
        bytes
            .iter_mut()
            .skip(width - 1)
            .step_by(width)
            .for_each(|top| *top &= (1 << (bits % 8)) - 1);
    }
    ty.dense_attr(&bytes).ok_or_else(unsupported)
}

fn element_bits(element: Ty) -> Option<usize> {
    if let Some(part) = element.complex_part() {
        return Some(2 * element_bits(part)?.next_multiple_of(8));
    }
    let bits = element.bits().or(element.is_index().then_some(64));
    bits.filter(|&bits| bits > 0).map(|bits| bits as usize)
}
