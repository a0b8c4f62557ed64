//! Lets parameters be donated, or take any strides.

use std::collections::{BTreeSet, HashMap};

use mlir_memref_format::error::{Result, bail, error};
use mlir_memref_format::signature::{Parameter, Signature};
use mlir_memref_ir::{Attr, Builder, Op, Value};

use crate::analysis::calls::CallGraph;
use crate::analysis::effects::{Use, is_destination, use_of};
use crate::analysis::interface::{Export, Interface};
use crate::analysis::types::read_type;
use crate::analysis::updates::Updates;
use crate::marks::DONORS;
use crate::request::Options;

/// Each donor's position, with the result that it receives.
type Donors = Vec<(usize, Option<usize>)>;

/// Fails if the options name a parameter, and the pipeline could do nothing about it.
pub(crate) fn refuse_options(options: &Options) -> Result<()> {
    match options.donors.keys().chain(&options.any_strides).next() {
        Some((name, index)) => bail!(
            Compile,
            "argument {index} of @{name} cannot be donated or take any strides: only the built-in pipelines can do that, and only to a module that is not lowered yet"
        ),
        None => Ok(()),
    }
}

pub(crate) fn adapt(module: Op, interface: &mut Interface, options: &Options) -> Result<()> {
    for (name, index) in options.donors.keys().chain(&options.any_strides) {
        let export = interface.exports.iter().find(|export| export.name == *name);
        let signature = export.and_then(|export| export.signature.as_ref().ok());
        if signature.is_none_or(|signature| *index >= signature.parameters().len()) {
            bail!(
                Compile,
                "argument {index} of @{name} was named, but no public function that can be called has it"
            );
        }
    }
    let has_attributes = |op: &Op| op.is("func.func") && op.has("arg_attrs");
    if options.donors.is_empty()
        && options.any_strides.is_empty()
        && !module.body().ops().iter().any(has_attributes)
    {
        return Ok(());
    }
    let calls = CallGraph::of(module);
    let updates = Updates::of(&calls);
    for export in &mut interface.exports {
        if let Some(position) = calls.position(&export.symbol) {
            adapt_function(calls.functions[position], export, &calls, &updates, options)
                .map_err(|error| error.context(format_args!("@{}", export.name)))?;
        }
    }
    Ok(())
}

fn adapt_function(
    mut function: Op,
    export: &mut Export,
    calls: &CallGraph,
    updates: &Updates,
    options: &Options,
) -> Result<()> {
    let Ok(signature) = &mut export.signature else { return Ok(()) };
    let own = (export.name.clone(), 0)..=(export.name.clone(), usize::MAX);
    let strided: BTreeSet<_> = options.any_strides.range(own.clone()).map(|key| key.1).collect();
    if let Some(index) =
        strided.iter().find(|&&index| options.donors.contains_key(&(export.name.clone(), index)))
    {
        bail!(Compile, "argument {index} cannot both be donated and take any strides");
    }
    let asked = options.donors.range(own).map(|(key, &result)| (key.1, result)).collect();
    let donors = add_marked_donors(function, signature, asked, &strided, updates);
    if donors.is_empty() && strided.is_empty() {
        return Ok(());
    }
    if !calls.is_root(function) {
        // The module's own calls keep the function as it is.
        let original = function;
        function = Builder::after(original).copy(original, &mut HashMap::new());
        export.symbol = format!("mlir_memref.exported.{}", export.name);
        function.set_attr("sym_name", function.context().string(&export.symbol));
        function.remove_attr("llvm.emit_c_interface");
    }

    let mut parameters = signature.parameters().to_vec();
    for &index in &strided {
        let argument = function.body().argument(index);
        take_any_strides(argument)
            .map_err(|error| error.context(format_args!("argument {index}")))?;
        parameters[index] =
            Parameter::new(read_type(argument.ty())?, parameters[index].is_written());
    }
    for &(index, result) in &donors {
        parameters[index] = Parameter::donor(parameters[index].ty().clone(), result);
    }
    *signature = Signature::new(parameters, signature.results().to_vec());
    signature.check_donors().map_err(|cause| error!(Compile, "{cause}"))?;

    let (context, arguments) = (function.context(), function.body().arguments());
    let inputs: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
    function.set_function_type(&inputs, &function.function_type().1);
    let dense =
        (0..inputs.len()).filter(|&index| inputs[index].is_tensor() && !inputs[index].is_sparse());
    let flags = dense.map(|index| signature.parameters()[index].is_donor().into());
    function.set_attr(DONORS, context.i64s(&flags.collect::<Vec<_>>()));
    Ok(())
}

/// Front ends' marks are hints, so one that cannot be honoured is passed over.
fn add_marked_donors(
    function: Op,
    signature: &Signature,
    mut donors: Donors,
    strided: &BTreeSet<usize>,
    updates: &Updates,
) -> Donors {
    let (parameters, results) = (signature.parameters(), signature.results());
    let mut marked = Vec::new();
    for (index, attributes) in
        function.attr("arg_attrs").into_iter().flat_map(Attr::elements).enumerate()
    {
        let (mut is_marked, mut named) = (false, None);
        for (name, value) in attributes.entries() {
            match name.as_str() {
                "tf.aliasing_output" => (is_marked, named) = (true, value.integer()),
                "bufferization.writable" | "jax.buffer_donor" => {
                    is_marked |= value != function.context().attr("false")
                }
                _ => {}
            }
        }
        let is_settled = strided.contains(&index) || donors.iter().any(|&(own, _)| own == index);
        if is_marked && !is_settled && parameters[index].ty().can_be_donated() {
            marked.push((index, named.and_then(|result| usize::try_from(result).ok())));
        }
    }
    if marked.is_empty() {
        return donors;
    }

    // A donor receives the result that it names, or else its own update, or else one of its type.
    let mut is_free = vec![true; results.len()];
    donors.iter().filter_map(|&(_, result)| result).for_each(|result| {
        is_free.get_mut(result).into_iter().for_each(|is_free| *is_free = false)
    });
    let arguments = function.body().arguments();
    for round in 0..3 {
        marked.retain(|&(index, named)| {
            let ty = parameters[index].ty();
            let suits = |&result: &usize| match round {
                0 => named == Some(result),
                1 => updates.parameter_behind(function, result) == Some(index),
                _ => results[result] == *ty,
            };
            let found = (0..results.len())
                .filter(|&result| is_free[result])
                .filter(suits)
                .find(|&result| ty.can_receive(&results[result]));
            found
                .inspect(|&result| {
                    is_free[result] = false;
                    donors.push((index, Some(result)));
                })
                .is_none()
        });
    }
    // One that is only read would just cost each borrower a copy.
    let is_updated = |index: usize| {
        arguments[index].uses().into_iter().any(|(user, position)| is_destination(user, position))
    };
    donors.extend(
        marked.into_iter().filter(|&(index, _)| is_updated(index)).map(|(index, _)| (index, None)),
    );
    donors
}

fn take_any_strides(argument: Value) -> Result<()> {
    let ty = argument.ty();
    if !(ty.is_memref() || ty.is_tensor()) || ty.is_unranked() || ty.is_sparse() {
        bail!(Compile, "{ty} cannot take any strides, as only a dense, ranked array can");
    }
    let strided = ty.element().strided_memref_of(&ty.shape(), &vec![None; ty.rank()], Some(0));
    if ty.is_tensor() {
        argument.retype(strided, |b, _| b.tensor_of(argument));
        return Ok(());
    }
    let needs_its_layout = |&(user, position): &(Op, usize)| {
        !matches!(use_of(user, position), Use::Measure | Use::Read | Use::Write)
            || !matches!(user.dialect(), "affine" | "linalg" | "memref")
            || user.name().contains("vector")
            || user.results().iter().any(|result| result.ty().is_memref())
    };
    if let Some((user, _)) = argument.uses().into_iter().find(needs_its_layout) {
        bail!(
            Compile,
            "{ty} cannot take any strides, because `{}` depends on its layout: give it the type {strided} in the module",
            user.name()
        );
    }
    argument.set_ty(strided);
    Ok(())
}
