//! The operations that are allowed, and the forms in which they are.

use mlir_memref_format::signature::Level;
use mlir_memref_ir::{Op, Value};

use super::{Verdict, require};
use crate::analysis::sparse::sparse_type;
use crate::analysis::structured::{Generic, Operand, touches_sparse};

/// Each dialect with its operations. Structured linalg operations are known by their maps.
///
/// TOSA needs no rules of its own: what it becomes is checked as if the user had written that.
const ALLOWED: [(&str, &str); 16] = [
    ("affine", "apply for if load max min parallel store vector_load vector_store yield"),
    (
        "arith",
        "addf addi addui_extended andi bitcast ceildivsi ceildivui cmpf cmpi constant divf divsi \
         divui extf extsi extui floordivsi fptosi fptoui index_cast index_castui maximumf maxnumf \
         maxsi maxui minimumf minnumf minsi minui mulf muli mulsi_extended mului_extended negf ori \
         remf remsi remui select shli shrsi shrui sitofp subf subi truncf trunci uitofp xori",
    ),
    ("bufferization", "alloc_tensor dealloc_tensor materialize_in_destination to_buffer to_tensor"),
    ("cf", "assert br cond_br switch"),
    (
        "complex",
        "abs add angle atan2 conj constant cos create div eq exp expm1 im log log1p mul neg neq \
         pow powi re rsqrt sign sin sqrt sub tan tanh",
    ),
    ("func", "call func return"),
    (
        "index",
        "add and bool.constant casts castu ceildivs ceildivu cmp constant divs divu floordivs maxs \
         maxu mins minu mul or rems remu shl shrs shru sizeof sub xor",
    ),
    ("linalg", "index pack softmax unpack yield"),
    (
        "math",
        "absf absi acos acosh asin asinh atan atan2 atanh cbrt ceil clampf copysign cos cosh ctlz \
         ctpop cttz erf erfc exp exp2 expm1 floor fma fpowi ipowi isfinite isinf isnan isnormal \
         log log10 log1p log2 powf round roundeven rsqrt sin sincos sinh sqrt tan tanh trunc",
    ),
    (
        "memref",
        "alloc alloca assume_alignment atomic_rmw cast collapse_shape copy dealloc dim \
         expand_shape get_global global load rank reshape store subview transpose view",
    ),
    ("ml_program", "global global_load global_load_const global_store"),
    (
        "scf",
        "condition execute_region for forall forall.in_parallel if index_switch parallel reduce \
         reduce.return while yield",
    ),
    (
        "sparse_tensor",
        "binary concatenate convert foreach load number_of_entries reduce select unary yield",
    ),
    (
        "tensor",
        "bitcast cast collapse_shape concat dim empty expand_shape extract extract_slice \
         from_elements gather generate insert insert_slice pad parallel_insert_slice rank reshape \
         scatter splat yield",
    ),
    (
        "tosa",
        "abs add apply_scale argmax arithmetic_right_shift avg_pool2d bitwise_and bitwise_not \
         bitwise_or bitwise_xor cast ceil clamp clz concat cond_if const const_shape conv2d conv3d \
         cos depthwise_conv2d equal erf exp fft2d floor gather greater greater_equal identity \
         intdiv log logical_and logical_left_shift logical_not logical_or logical_right_shift \
         logical_xor matmul max_pool2d maximum minimum mul negate pad pow reciprocal reduce_all \
         reduce_any reduce_max reduce_min reduce_product reduce_sum rescale reshape resize reverse \
         rfft2d rsqrt scatter select sigmoid sin slice sub table tanh tile transpose \
         transpose_conv2d variable variable_read variable_write while_loop yield",
    ),
    (
        "vector",
        "bitcast broadcast compressstore constant_mask contract create_mask deinterleave \
         expandload extract extract_strided_slice fma from_elements gather insert \
         insert_strided_slice interleave load maskedload maskedstore multi_reduction outerproduct \
         print reduction scan scatter shape_cast shuffle step store to_elements transfer_read \
         transfer_write transpose",
    ),
];

/// In a position or a shuffle's mask.
const POISON_INDEX: i64 = -1;

pub(super) fn check(op: Op) -> Verdict {
    require(is_listed(op), "is not among the operations that the compiler can vouch for")?;
    check_form(op)?;
    if is_sparse_loop(op) {
        check_sparse_loops(op)?;
        check_sparse_body(op)?;
    }
    Ok(())
}

fn is_listed(op: Op) -> bool {
    let (dialect, name) = op.name().split_once('.').unwrap_or_default();
    match op.name() {
        "builtin.module" => op.parent().is_none(),
        "builtin.unrealized_conversion_cast" | "ub.poison" => true,
        _ => {
            let names = ALLOWED.iter().find(|(own, _)| *own == dialect).map_or("", |row| row.1);
            names.split_whitespace().any(|own| own == name) || op.indexing_maps().is_some()
        }
    }
}

fn check_form(op: Op) -> Verdict {
    let values = || op.operands().into_iter().chain(op.results());
    match op.name() {
        "builtin.unrealized_conversion_cast" => require(
            matches!((&op.operands()[..], &op.results()[..]), (&[from], &[to]) if only_sign_differs(from, to)),
            "does more than change the signedness of integers",
        ),
        "tensor.bitcast" | "bufferization.to_tensor" | "bufferization.to_buffer" => {
            let (from, to) = (op.operand(0).ty(), op.result().ty());
            let keeps_elements = op.is("tensor.bitcast") || from.element() == to.element();
            require(!touches_sparse(op), "is on a sparse tensor")?;
            require(
                keeps_elements && from.shape() == to.shape() && !from.is_unranked(),
                "claims a type that is not checked",
            )
        }
        "ub.poison" => require(!op.result().ty().is_memref() && !touches_sparse(op), "has no zero"),
        "arith.constant" if op.result().ty().is_shaped() => require(
            op.result().ty().is_vector()
                || (!touches_sparse(op)
                    && op.result().ty().is_tensor()
                    && op.attr("value").is_some_and(|value| value.tensor_ty().is_some())),
            "is not a dense tensor or a vector",
        ),
        "tensor.insert" => require(
            sparse_type(op.result().ty()).is_none_or(|ty| {
                let levels = ty.encoding().levels();
                levels.iter().all(Level::is_ordered) || !levels[0].is_unique()
            }),
            "is into unordered levels, other than those of a coordinate list, which is not checked",
        ),
        "arith.select" => Ok(()),
        "bufferization.alloc_tensor" => {
            require(op.operand_groups()[2].is_empty(), "has a `size_hint`, which is not checked")
        }
        "bufferization.dealloc_tensor" | "bufferization.materialize_in_destination" => {
            require(!touches_sparse(op), "is on a sparse tensor")
        }
        "vector.extract" | "vector.insert" => require(
            !op.integers("static_position").contains(&POISON_INDEX),
            "has the position -1, which gives poison",
        ),
        "vector.shuffle" => require(
            !op.integers("mask").contains(&POISON_INDEX),
            "has the position -1, which gives poison",
        ),
        // What these combine cannot be followed as a memref is.
        "scf.reduce" | "sparse_tensor.foreach" => {
            require(!values().any(|value| value.ty().is_memref()), "carries a memref")
        }
        _ => match op.dialect() {
            "arith" | "math" => {
                require(!values().any(|value| value.ty().is_memref()), "is on a memref")
            }
            "tosa" | "vector" => require(!touches_sparse(op), "is on a sparse tensor"),
            _ => Ok(()),
        },
    }
}

fn only_sign_differs(from: Value, to: Value) -> bool {
    let (from, to) = (from.ty(), to.ty());
    let is_plain =
        [from, to].iter().all(|ty| !ty.is_memref() && !ty.is_sparse() && !ty.is_unranked());
    is_plain
        && (from.is_tensor(), from.is_vector()) == (to.is_tensor(), to.is_vector())
        && from.shape() == to.shape()
        && from
            .element()
            .integer_bits()
            .is_some_and(|bits| to.element().integer_bits() == Some(bits))
}

fn is_sparse_loop(op: Op) -> bool {
    op.dialect() == "linalg" && touches_sparse(op)
}

/// The sparsifier takes the kinds of the loops on trust, and appends in the order that they imply.
fn check_sparse_loops(op: Op) -> Verdict {
    let Some(generic) = Generic::of(op) else { return Ok(()) };
    let is_true = |output: &Operand| {
        output.map.results.iter().all(|result| result.as_input().is_some())
            && output.map.is_projection()
            && generic.loops().all(|number| generic.reductions[number] != output.map.uses(number))
    };
    require(
        generic.outputs.iter().filter(|output| output.value.ty().is_sparse()).all(is_true),
        "has a sparse output whose axes are not just its parallel loops",
    )
}

/// Checks in such a body wait until the sparsifier has run, and only loads and divisions get one then.
fn check_sparse_body(op: Op) -> Verdict {
    let is_safe = |inner: &Op| {
        let makes_array = inner.results().iter().any(|result| result.ty().is_shaped());
        !makes_array
            && match inner.dialect() {
                "arith" | "complex" | "index" | "math" => true,
                _ if inner.is("tensor.extract") => !touches_sparse(*inner),
                _ => matches!(
                    inner.name(),
                    "linalg.index"
                        | "linalg.yield"
                        | "memref.load"
                        | "scf.if"
                        | "scf.yield"
                        | "sparse_tensor.binary"
                        | "sparse_tensor.reduce"
                        | "sparse_tensor.select"
                        | "sparse_tensor.unary"
                        | "sparse_tensor.yield"
                ),
            }
    };
    match op.descendants().iter().find(|inner| !is_safe(inner)) {
        Some(inner) => {
            Err(format!("is sparse, so the `{}` in its body is not checked", inner.name()))
        }
        None => Ok(()),
    }
}

/// Whether it takes a slice whose step may be negative.
pub(super) fn may_step_back(op: Op) -> bool {
    matches!(op.dialect(), "memref" | "tensor")
        && op.integers("static_strides").iter().any(|&stride| stride < 0)
}
