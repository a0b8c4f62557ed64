//! Lays the large constants out as one run of bytes, which code reaches through the table. The loader
//! can then have modules share them.
//!
//! LLVM would also make an object of each innermost row, which for a convolution's weights is three
//! numbers or one, and would then emit them number by number. And upstream cannot translate a resource
//! of booleans or of complex numbers.

use mlir_memref_format::error::Result;
use mlir_memref_format::table::{CONSTANTS_ALIGNMENT, CONSTANTS_SECTION, TableSlot};
use mlir_memref_format::target::System;
use mlir_memref_ir::{Attr, Builder, Ir, Op, Ty};

use super::{globals, runtime};
use crate::analysis::globals::LARGE_CONSTANT;
use crate::kernels::Packing;
use crate::marks::PACKINGS;
use crate::request::Request;

const SYMBOL: &str = "mlir_memref.constants";

pub(crate) fn lay_out(ir: &Ir, request: &Request) -> Result<()> {
    let (module, mut all) = (ir.module(), Vec::new());
    let (context, globals) = (module.context(), globals::with_addresses(module));
    let mut place = |global: Op, append: &mut dyn FnMut(&mut Vec<u8>)| {
        let addresses = &globals[&global.symbol()].1;
        if !addresses.is_empty() {
            all.resize(all.len().next_multiple_of(CONSTANTS_ALIGNMENT), 0);
            for &address in addresses {
                let b = Builder::before(address);
                let start = runtime::read_slot(b, TableSlot::Constants as usize);
                address.replace_with(&[b.word(start, all.len() / 8)]);
            }
            append(&mut all);
        }
        global.erase();
    };

    for (name, packing) in module.attr(PACKINGS).into_iter().flat_map(Attr::entries) {
        let packing = Packing::from_attr(packing).expect("`emit` wrote it");
        let source = globals[&packing.source].0;
        let bytes = contents(source).ok_or_else(|| {
            ir.error_at(source, "the weights of this resource are missing or have the wrong size: export the module with its constants")
        })?;
        place(globals[&name].0, &mut |all| packing.append(&bytes, all));
    }
    module.remove_attr(PACKINGS);

    let is_large = |global: &Op| global.is("llvm.mlir.global") && needs_flattening(*global);
    for global in module.body().ops().into_iter().filter(is_large) {
        let (addresses, asked) =
            (&globals[&global.symbol()].1, global.attr("alignment").and_then(Attr::integer));
        let can_move = global.has("constant")
            && !global.has("thread_local_")
            && global.attr("addr_space").and_then(Attr::integer) <= Some(0)
            && asked <= Some(CONSTANTS_ALIGNMENT as i64)
            && !addresses.iter().any(globals::is_static);
        if can_move && addresses.is_empty() {
            global.erase();
        } else if let Some(bytes) = contents(global) {
            match can_move {
                true => place(global, &mut |all| all.extend_from_slice(&bytes)),
                false => hold(global, &bytes),
            }
        }
    }

    if !all.is_empty() {
        let global = Builder::at_end(module.body()).llvm_string(SYMBOL, "");
        hold(global, &all);
        global.set_attr("linkage", context.attr("#llvm.linkage<private>"));
        // A loader could not tell which level's the section is, and LLVM merges nothing that has one.
        let is_alone = request.options.higher_levels.is_empty();
        if is_alone && request.target.platform.system == System::Linux {
            global.set_attr("section", context.string(CONSTANTS_SECTION));
        }
        runtime::preset(&globals, TableSlot::Constants as usize, SYMBOL);
    }
    Ok(())
}

fn hold(global: Op, bytes: &[u8]) {
    let context = global.context();
    global.hold_bytes(bytes);
    // This is at least what LLVM gives any large array, on which a vector load may rely.
    if !global.has("alignment") {
        global.set_attr("alignment", context.integer(64).integer_attr(CONSTANTS_ALIGNMENT as i64));
    }
}

/// Whether a global is large, or upstream would refuse it.
fn needs_flattening(global: Op) -> bool {
    let value = global.attr("value").filter(|_| !global.has("section"));
    value.and_then(|value| Some((value, value.tensor_ty()?))).is_some_and(|(value, tensor)| {
        let element = tensor.element();
        let is_odd = element.integer_bits() == Some(1) || element.complex_part().is_some();
        tensor.total_size() >= Some(LARGE_CONSTANT) || (value.is_resource() && is_odd)
    })
}

/// The bytes of a global that is an array of numbers.
fn contents(global: Op) -> Option<Vec<u8>> {
    let value = global.attr("value")?;
    let tensor = value.tensor_ty()?;
    if global.attr("global_type").and_then(Attr::as_ty)? != array_type(tensor)? {
        return None;
    }
    let mut bytes =
        if value.is_resource() { global.resource_bytes() } else { value.raw_elements() }?;
    if tensor.element().integer_bits() == Some(1) {
        bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
    }
    // A resource that is missing or has another length is left for the translation to report.
    (bytes.len() as i64 == tensor.total_size()?).then_some(bytes)
}

/// The tensor's type in LLVM, if its elements have no padding.
fn array_type(tensor: Ty) -> Option<Ty> {
    let is_byte = tensor.element().float_bits() == Some(8);
    let element = if is_byte { tensor.context().integer(8) } else { tensor.element() };
    let part = element.complex_part().unwrap_or(element);
    part.bits().filter(|bits| matches!(bits, 1 | 8 | 16 | 32 | 64))?;
    let pair = || part.context().ty(&format!("!llvm.struct<({part}, {part})>"));
    let nest = |inner: Ty, size: &Option<i64>| Some(inner.llvm_array_of((*size)?.try_into().ok()?));
    tensor.shape().iter().rev().try_fold(if part == element { part } else { pair() }, nest)
}
