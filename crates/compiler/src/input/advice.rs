//! Words a refusal in terms of what the user wrote, and says what to do about it.

use mlir_memref_format::error::{Error, error, list};
use mlir_memref_ir::{Attr, Ir, Op, Value};

use super::source;

pub(crate) const ELIDED: &str = "the module was printed without its weights: export it again with all of its constants, and with no `--mlir-elide-elementsattrs-if-larger`, `--mlir-elide-resource-strings-if-larger` or `large_elements_limit`";
const OLD_TOSA: &str = "if this is TOSA from before version 1.0, export it again with a converter that writes 1.0, in which shapes, shifts and zero points are operands";
pub(crate) const QUOTED_MODE: &str = "an older MLIR put TOSA's modes in quotes: MLIR 22 wants `nan_mode = IGNORE`, `rounding_mode = SINGLE_ROUND` or `mode = BILINEAR`";
const OLD_SPARSE: &str = "this is an older MLIR's encoding. Write CSR as `{ map = (i, j) -> (i : dense, j : compressed) }`, and widths as `posWidth` and `crdWidth`";

/// Dialects of other projects, and how to be rid of each.
const FRONT_ENDS: [(&str, &str); 7] = [
    (
        "tm_tensor",
        "lower it with `torch-mlir-opt --pass-pipeline='builtin.module(func.func(tm-tensor-bufferize,tm-tensor-to-loops))'`",
    ),
    (
        "torch torch_c",
        "export with `output_type=\"linalg-on-tensors\"`, or lower it with `torch-mlir-opt --torch-backend-to-linalg-on-tensors-backend-pipeline`, after `--torch-onnx-to-torch-backend-pipeline` if it came from ONNX",
    ),
    (
        "stablehlo chlo vhlo mhlo sdy",
        "lower it with `stablehlo-opt --stablehlo-legalize-to-linalg`, or `iree-opt --iree-stablehlo-input-transformation-pipeline`",
    ),
    ("onnx krnl", "import the .onnx file with torch-mlir, and lower that to linalg"),
    (
        "tf tfl tf_executor tf_saved_model",
        "convert the .tflite file with `tosa-converter-for-tflite`",
    ),
    (
        "flow hal stream util iree_linalg_ext iree_tensor_ext",
        "give the module as it was before IREE's own passes",
    ),
    (
        "std",
        "an older MLIR wrote it: its operations are now in `func`, `arith`, `math`, `cf` and `memref`",
    ),
];

/// Operations of older versions of MLIR, and what to write for them.
const RENAMED: [(&str, &str); 27] = [
    ("func", "`func.func`"),
    ("br cond_br", "that of `cf`"),
    ("alloc dealloc load store dim", "that of `memref`"),
    ("addf subf mulf divf addi subi muli cmpf cmpi select index_cast", "that of `arith`"),
    ("exp log sqrt rsqrt tanh sin cos powf absf", "that of `math`"),
    ("arith.maxf arith.minf", "`arith.maximumf` or `arith.minimumf`"),
    ("math.abs", "`math.absf`"),
    (
        "bufferization.to_memref memref.buffer_cast",
        "`bufferization.to_buffer %t : tensor<...> to memref<...>`",
    ),
    ("memref.tensor_load", "`bufferization.to_tensor`"),
    ("memref.tensor_store", "`bufferization.materialize_in_destination`"),
    ("linalg.init_tensor", "`tensor.empty`"),
    ("linalg.pad_tensor", "`tensor.pad`"),
    ("linalg.elemwise_unary linalg.elemwise_binary", "`linalg.elementwise`"),
    (
        "linalg.matmul_transpose_a linalg.matmul_transpose_b linalg.batch_matmul_transpose_a linalg.batch_matmul_transpose_b",
        "`linalg.matmul` or `linalg.batch_matmul`, with `indexing_maps`",
    ),
    ("tensor.pack tensor.unpack", "`linalg.pack` or `linalg.unpack`"),
    ("scf.foreach_thread", "`scf.forall`"),
    ("vector.splat", "`vector.broadcast`"),
    ("vector.extractelement vector.insertelement", "`vector.extract` or `vector.insert`"),
    ("vector.matrix_multiply vector.flat_transpose", "`vector.contract` or `vector.transpose`"),
    ("sparse_tensor.pointers", "`sparse_tensor.positions`"),
    ("sparse_tensor.indices", "`sparse_tensor.coordinates`"),
    ("sparse_tensor.insert", "`tensor.insert`"),
    ("sparse_tensor.pack sparse_tensor.unpack", "`sparse_tensor.assemble` or `disassemble`"),
    ("tosa.div tosa.int_div", "`tosa.intdiv`"),
    ("tosa.reduce_prod", "`tosa.reduce_product`"),
    ("tosa.fully_connected", "`tosa.conv2d` or `tosa.matmul`"),
    ("llvm.mlir.null", "`llvm.mlir.zero`"),
];

/// Words of MLIR's message, and the advice.
const MESSAGES: [(&str, &str); 19] = [
    ("resource does not exist", ELIDED),
    ("unexpected key: lvlTypes", OLD_SPARSE),
    ("unexpected key: dimLevelType", OLD_SPARSE),
    ("unexpected key: pointerBitWidth", OLD_SPARSE),
    ("unexpected key: indexBitWidth", OLD_SPARSE),
    ("unexpected key: dimToLvl", OLD_SPARSE),
    (
        "'bufferization.to_tensor' expected 'to'",
        "MLIR 22 wants both types: `memref<...> to tensor<...>`",
    ),
    ("'vector.extract' expected 'from'", "MLIR 22 wants both types: `f32 from vector<...>`"),
    (
        "expected 'output_shape'",
        "MLIR 22 wants the result's sizes: `[[0, 1]] output_shape [2, %n]`",
    ),
    (
        "'bufferization.to_buffer' invalid kind of type",
        "MLIR 22 wants both types: `tensor<...> to memref<...>`",
    ),
    (
        "'linalg.map' op expects number of operands to match",
        "MLIR 22 wants an argument for each input, and then one for the output",
    ),
    ("region expects 2 args, got 0", "MLIR 22 wants the operands as `ins(...) outs(...)`"),
    (
        "'tosa.cond_if' expected type for condition",
        "MLIR 22 wants the condition's type: `tosa.cond_if %c : tensor<i1> -> ...`",
    ),
    ("'tosa.transpose' op requires a single operand", OLD_TOSA),
    ("'tosa.rescale' op requires attribute 'rounding_mode'", QUOTED_MODE),
    ("'tosa.apply_scale' op requires attribute 'rounding_mode'", QUOTED_MODE),
    ("'tosa.resize' op requires attribute 'mode'", QUOTED_MODE),
    ("attribute `nan_mode` in property conversion", QUOTED_MODE),
    ("LLVMPointerType parameter", "pointers have lost their element types: write `!llvm.ptr`"),
];

/// Adds advice to an error, if there is any for it.
pub(crate) fn advise(error: Error, source: &[u8], name: &str) -> Error {
    let message = error.to_string();
    let is_elided = || {
        let (place, text) = (error.location()?, source::prepare(source, name).ok()?);
        let line = text.split(|&byte| byte == b'\n').nth(place.line().checked_sub(1)? as usize)?;
        let has = |words: &str| memchr::memmem::find(line, words.as_bytes()).is_some();
        let is_marked = has("<\"elided_large_const\"") || has("<\"__elided__\"");
        (place.file() == name && is_marked).then_some(ELIDED)
    };
    let known = MESSAGES.iter().find(|(words, _)| message.contains(words));
    let advice = (known.map(|(_, advice)| advice.to_string()))
        .or_else(|| for_operation(&message))
        .or_else(|| is_elided().map(String::from));
    advice.into_iter().fold(error, Error::with_help)
}

fn for_operation(message: &str) -> Option<String> {
    let look_up = |table: &[(&str, &'static str)], name: &str| {
        table.iter().find(|(names, _)| names.split(' ').any(|own| own == name)).map(|row| row.1)
    };
    // Within linalg's regions, MLIR takes a name with no dialect for one of a nameless dialect.
    let message =
        message.replace("Dialect `' not found for custom op '", "unregistered operation '");
    let mut parts = message.split_once("` failed: ")?.1.split(['\'', '`']);
    let (before, name) = (parts.next()?, parts.next()?);
    let after = parts.next()?;
    if after.starts_with(" not found for custom op") || after.starts_with(" is of a dialect") {
        let general = "lower it to linalg or TOSA with the tools of its own project";
        return Some(look_up(&FRONT_ENDS, name.split('.').next()?).unwrap_or(general).into());
    } else if after.starts_with(" is unknown") || before.ends_with("unregistered operation ") {
        return Some(look_up(&RENAMED, name).map_or(
            "MLIR 22 has no such operation: it may be misspelt, or of another version".into(),
            |now| format!("an older MLIR wrote this operation: MLIR 22 has {now}"),
        ));
    }
    let has_old_form =
        ["operands, but found", "requires attribute", "failed to satisfy constraint"];
    (name.starts_with("tosa.") && has_old_form.iter().any(|words| message.contains(words)))
        .then(|| OLD_TOSA.into())
}

/// MLIR's passes name the operations that they meet, which are no longer the user's. This names the
/// one that was written at that place. No module may be open on this thread.
pub(crate) fn in_terms_of_source(error: Error, source: &[u8], name: &str, stage: &str) -> Error {
    let message = error.to_string();
    let is_left_over = ["failed to legalize", "did not lower"].map(|words| message.contains(words));
    if !is_left_over.contains(&true) && !message.contains("' op ") {
        return error;
    }
    let Ok(ir) = source::prepare(source, name).and_then(|text| Ir::parse(&text, name)) else {
        return error;
    };
    let (place, mut there) = (error.location().cloned(), ir.module().descendants());
    there.retain(|&op| place.is_some() && ir.source_location(op) == place);
    let named = there.iter().find(|op| message.contains(op.name()));
    let reworded = match named.or(there.first()) {
        Some(op) if message.contains(&format!("'{}' op ", op.name())) => return error,
        Some(&op) => ir.error_at(op, cannot_lower(op)),
        None => error!(Compile, "the built-in pipelines cannot lower this module").at(place),
    };
    reworded.context(format_args!("stage `{stage}` failed"))
}

fn cannot_lower(op: Op) -> String {
    const LOWERED: &str = "affine arith bufferization builtin cf complex func index linalg llvm math \
        memref ml_program quant scf shape sparse_tensor tensor tosa ub vector";
    let (name, operands, results) = (op.name(), op.operands(), op.results());
    if !LOWERED.split(' ').any(|dialect| dialect == op.dialect()) {
        return format!(
            "the built-in pipelines cannot lower `{name}`: give a custom pipeline that does"
        );
    }
    let types = |values: &[Value]| list(values.iter().map(|value| value.ty()));
    if operands.is_empty() && results.is_empty() {
        let ty = op.attr("type").and_then(Attr::as_ty).map(|ty| format!(" of type {ty}"));
        return format!("the built-in pipelines cannot lower `{name}`{}", ty.unwrap_or_default());
    }
    let is_dynamic = operands.iter().any(|operand| operand.ty().element_count().is_none());
    let advice = if is_dynamic && op.dialect() == "tosa" { ": give it static shapes" } else { "" };
    format!(
        "the built-in pipelines cannot lower `{name}` from ({}) to ({}){advice}",
        types(&operands),
        types(&results)
    )
}
