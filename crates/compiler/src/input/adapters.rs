//! Gives a function whose types Rust lacks a wrapper that takes them [as Rust can](passed_as).

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Op, Predicate, Ty, Value};

use crate::analysis::interface::Interface;
use crate::analysis::types::passed_as;

/// Starts the name of each wrapper.
const ADAPTER: &str = "mlir_memref.adapter.";

/// What a custom pipeline may have left of the wrappers, of which its author knows nothing.
const FINISH: &str = "convert-vector-to-scf, expand-strided-metadata, lower-affine,
    convert-scf-to-cf, convert-vector-to-llvm, convert-to-llvm";

pub(crate) fn add(module: Op, interface: &mut Interface) {
    let needs_one = |op: &Op| {
        let (inputs, results) = op.function_type();
        op.is("func.func") && inputs.into_iter().chain(results).any(|ty| passed_as(ty) != ty)
    };
    for function in module.body().ops().into_iter().filter(needs_one) {
        let symbol = function.symbol();
        let Some(export) = interface.exports.iter_mut().find(|own| own.symbol == symbol) else {
            continue;
        };
        let Ok(signature) = &export.signature else { continue };
        let written: Vec<_> = signature.parameters().iter().map(|own| own.is_written()).collect();
        export.symbol = format!("{ADAPTER}{}", export.name);
        wrap(function, &export.symbol, &written);
    }
}

pub(crate) fn finish(ir: &mut Ir, interface: &Interface) -> Result<()> {
    match interface.exports.iter().any(|export| export.symbol.starts_with(ADAPTER)) {
        true => ir.run(FINISH),
        false => Ok(()),
    }
}

/// A converted array is a memref, whatever the signature calls it.
fn outside(ty: Ty) -> Ty {
    let passed = passed_as(ty);
    if passed != ty && passed.is_shaped() { passed.buffer() } else { passed }
}

fn wrap(function: Op, name: &str, written: &[bool]) {
    let (top, (inputs, results)) = (Builder::after(function), function.function_type());
    let [taken, given] = [&inputs, &results].map(|types| types.iter().map(|&ty| outside(ty)));
    let (taken, given): (Vec<_>, Vec<_>) = (taken.collect(), given.collect());
    let wrapper = top.declare(name, &taken);
    wrapper.set_function_type(&taken, &given);
    wrapper.set_attr("sym_visibility", top.context.string("public"));

    let (b, outer) = top.add_block(wrapper, 0, &taken);
    let inner: Vec<_> = (0..outer.len()).map(|at| bring_in(b, outer[at], inputs[at], at)).collect();
    let returned = b.call_returning(&function.symbol(), &inner, &results).results();
    for index in (0..outer.len()).filter(|&index| written[index]) {
        if inputs[index] != taken[index] && !has_same_bytes(inputs[index]) {
            copy_out(b, inner[index], outer[index]);
        }
    }
    let returned: Vec<_> = returned.into_iter().map(|result| hand_out(b, result)).collect();
    b.op("func.return", &returned).build();
}

/// Whether it is a memref of vectors that LLVM neither pads nor packs.
fn has_same_bytes(ty: Ty) -> bool {
    let (vector, lane) = (ty.element(), ty.element().element());
    ty.has_identity_layout()
        && passed_as(lane) == lane
        && lane.integer_bits() != Some(1)
        && vector.shape().last().copied().flatten().is_some_and(|lanes| lanes.count_ones() == 1)
}

/// The same row-major memory as a memref of another type.
fn recast(b: Builder, memref: Value, ty: Ty) -> Value {
    let base = b.reinterpret(b.metadata(memref).0, ty.element().memref_of(&[]));
    let lanes = ty.shape().into_iter().skip(memref.ty().rank()).flatten();
    let mut sizes = b.dims(memref);
    sizes.extend(lanes.map(|size| b.index(size)));
    sizes.truncate(ty.rank());
    let strides: Vec<_> = (1..=sizes.len()).map(|next| b.product(sizes[next..].to_vec())).collect();
    b.view(base, b.index(0), &sizes, &strides, ty)
}

fn bring_in(b: Builder, outer: Value, ty: Ty, index: usize) -> Value {
    if outer.ty() == ty {
        return outer;
    } else if !ty.is_shaped() {
        return narrowed(b, outer, ty, index);
    } else if ty.is_vector() {
        return narrowed(b, read(b, outer, &[], ty), ty, index);
    } else if has_same_bytes(ty) {
        return recast(b, outer, ty);
    }
    let copy = b.allocate("memref.alloc", ty.buffer(), &b.dynamic_dims(outer));
    for_each_index(b, &b.dims(copy), &[], &|b, at| {
        b.store(narrowed(b, read(b, outer, at, ty.element()), ty.element(), index), copy, at)
    });
    if ty.is_tensor() { b.tensor_of(copy) } else { b.cast("memref.cast", copy, ty) }
}

fn hand_out(b: Builder, inner: Value) -> Value {
    let (own, ty) = (inner.ty(), outside(inner.ty()));
    if own == ty {
        return inner;
    } else if !ty.is_shaped() {
        return with_sign_of(b, widened(b, inner), ty);
    } else if has_same_bytes(own) {
        return recast(b, inner, ty);
    }
    let outer = b.allocate("memref.alloc", ty, &b.dynamic_dims(inner));
    copy_out(b, inner, outer);
    outer
}

fn copy_out(b: Builder, inner: Value, outer: Value) {
    let ty = inner.ty();
    if ty.is_vector() {
        return write(b, widened(b, inner), outer, &[]);
    }
    for_each_index(b, &b.dims(inner), &[], &|b, at| {
        write(b, widened(b, b.load(inner, at)), outer, at)
    });
}

fn for_each_index(b: Builder, sizes: &[Value], at: &[Value], body: &dyn Fn(Builder, &[Value])) {
    let Some(&size) = sizes.get(at.len()) else { return body(b, at) };
    b.count_loop(size, |b, index| for_each_index(b, sizes, &[at, &[index]].concat(), body));
}

/// Integers of whole bytes with no sign, in place of those of a scalar, a vector or a memref.
fn as_bytes(ty: Ty) -> Ty {
    let bytes = ty.element().integer_bits().and(ty.element().size());
    bytes.map_or(ty, |bytes| ty.with_element(ty.context().integer(8 * bytes as u32)))
}

fn with_sign_of(b: Builder, value: Value, ty: Ty) -> Value {
    b.cast("builtin.unrealized_conversion_cast", value, ty)
}

/// Reads the scalar at these indices, or the vector along the axes that they leave.
fn read(b: Builder, outer: Value, at: &[Value], like: Ty) -> Value {
    let outer = with_sign_of(b, outer, as_bytes(outer.ty()));
    if !like.is_vector() {
        return b.load(outer, at);
    }
    let start = [at, &vec![b.index(0); like.rank()]].concat();
    b.read_vector(outer, &start, like.with_element(outer.ty().element()))
}

fn write(b: Builder, value: Value, outer: Value, at: &[Value]) {
    let outer = with_sign_of(b, outer, as_bytes(outer.ty()));
    if !value.ty().is_vector() {
        return b.store(value, outer, at);
    }
    let start = [at, &vec![b.index(0); value.ty().rank()]].concat();
    b.write_vector(value, outer, &start);
}

/// The width of an integer or a float that is passed in an integer, and the casts that can widen
/// it. The first is for results.
fn extensions(lane: Ty) -> Option<(u32, &'static [&'static str])> {
    let bits = lane.integer_bits().or(lane.float_bits().filter(|&bits| bits < 8))?;
    let casts: &[_] = match lane.is_signless() {
        _ if bits == 1 || lane.is_unsigned() || lane.float_bits().is_some() => &["arith.extui"],
        true => &["arith.extsi", "arith.extui"],
        false => &["arith.extsi"],
    };
    Some((bits, casts))
}

fn same_bits(lane: Ty) -> &'static str {
    if lane.float_bits().is_some() { "arith.bitcast" } else { "builtin.unrealized_conversion_cast" }
}

fn narrowed(b: Builder, value: Value, ty: Ty, argument: usize) -> Value {
    let Some((bits, casts)) = extensions(ty.element()) else { return value };
    let wide = with_sign_of(b, value, as_bytes(value.ty()));
    let narrow = b.cast("arith.trunci", wide, ty.with_element(b.context.integer(bits)));
    if narrow != wide {
        let is_kept = |cast: &&str| b.compare(b.cast(cast, narrow, wide.ty()), Predicate::Eq, wide);
        let fits = casts.iter().map(is_kept).reduce(|one, other| b.or(one, other));
        let message = format!("argument {argument} has a value that {} cannot hold", ty.element());
        let fits = Vec::from_iter(fits.map(|fits| b.all(fits)));
        b.op("cf.assert", &fits).attr("msg", b.context.string(&message)).build();
    }
    b.cast(same_bits(ty.element()), narrow, ty)
}

fn widened(b: Builder, value: Value) -> Value {
    let Some((bits, casts)) = extensions(value.ty().element()) else { return value };
    let narrow = value.ty().with_element(b.context.integer(bits));
    b.cast(casts[0], b.cast(same_bits(value.ty().element()), value, narrow), as_bytes(narrow))
}
