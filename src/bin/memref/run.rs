//! `memref run`.

use std::io::Write;
use std::path::Path;

use mlir_memref::Value;
use mlir_memref::ndarray::{Dimension, IxDyn, arr0};
use mlir_memref::signature::{Parameter, Signature, Type};
use mlir_memref::testing::{self, Tolerance};

use crate::files::{self, npy, npz};
use crate::number::{Number, with_number};
use crate::options::{Call, Expected};
use crate::supervisor::Progress;
use crate::{Result, inputs, load, os};

/// A sparse tensor's later entries are only counted.
const MOST_PRINTED_ENTRIES: usize = 100;

pub fn run(
    call: &Call,
    output: Option<&Path>,
    expected: &Expected,
    progress: &Progress,
) -> Result<()> {
    let function = load::function(&call.module, false, progress)?;
    progress.enter("read inputs");
    let mut arguments = inputs::read_all(&function, &call.inputs)?;
    let wanted = read_expected(function.signature(), &expected.values)?;
    progress.enter("call");
    let mut call = || progress.limited(|| function.call(testing::args(&mut arguments)));
    // A comparison must be made, whether or not anyone is reading.
    let results = if wanted.is_empty() { os::ending_at_closed_pipe(call) } else { call() }?;

    progress.enter("write results");
    let signature = function.signature();
    let results = results
        .iter()
        .enumerate()
        .map(|(index, value)| (format!("result{index}"), &signature.results()[index], value));
    let written = arguments
        .iter()
        .zip(signature.parameters())
        .enumerate()
        .filter(|(_, (_, parameter))| parameter.is_written());
    let named = results.chain(
        written.map(|(index, (value, parameter))| (format!("arg{index}"), parameter.ty(), value)),
    );
    let verdict = compare(named.clone().map(|(name, _, value)| (name, value)), &wanted, expected);
    let delivered = match output {
        Some(folder) => files::write_all(
            folder,
            named.map(
                |(name, ty, value)| with_number!(ty.element(), T => encode::<T>(&name, value)),
            ),
        ),
        None => named.into_iter().try_for_each(|(name, ty, value)| {
            let text: Result<_> = with_number!(ty.element(), T => describe::<T>(value));
            Ok(writeln!(std::io::stdout(), "{name}: {ty} ={}", text?)?)
        }),
    };
    verdict.and(delivered)
}

fn read_expected(signature: &Signature, given: &[String]) -> Result<Vec<Value>> {
    let written = signature.parameters().iter().filter(|parameter| parameter.is_written());
    let types: Vec<_> = signature.results().iter().chain(written.map(Parameter::ty)).collect();
    let (results, all) = (signature.results().len(), types.len());
    if ![0, results, all].contains(&given.len()) {
        return Err(format!(
            "--expect was given {} time(s), for {results} result(s) and {} written argument(s)",
            given.len(),
            all - results
        )
        .into());
    }
    let read = |(input, ty): (&String, _)| {
        inputs::read(input, ty, 0).map_err(|error| format!("--expect {input:.200}: {error}").into())
    };
    given.iter().zip(types).map(read).collect()
}

fn compare<'a>(
    named: impl Iterator<Item = (String, &'a Value)>,
    wanted: &[Value],
    options: &Expected,
) -> Result<()> {
    let tolerance = options.rtol.into_iter().fold(Tolerance::new(), Tolerance::rtol);
    let tolerance = options.atol.into_iter().fold(tolerance, Tolerance::atol);
    let differences =
        named.zip(wanted).zip(&options.values).filter_map(|(((name, value), wanted), input)| {
            let difference = testing::compare_values(value, wanted, tolerance).err()?;
            Some(format!("{name} differs from {input:.200}: {difference}"))
        });
    let text = differences.collect::<Vec<_>>().join("\n");
    if text.is_empty() { Ok(()) } else { Err(text.into()) }
}

fn encode<T: Number>(name: &str, value: &Value) -> Result<(String, Vec<u8>)> {
    Ok(match value.ty() {
        Type::Sparse(_) => (format!("{name}.npz"), npz::encode(&value.sparse::<T>()?)?),
        Type::Scalar(_) => (format!("{name}.npy"), npy::encode(&arr0(value.scalar::<T>()?))),
        _ => (format!("{name}.npy"), npy::encode(&value.view::<T, IxDyn>()?)),
    })
}

fn describe<T: Number>(value: &Value) -> Result<String> {
    Ok(match value.ty() {
        Type::Sparse(_) => {
            let tensor = value.sparse::<T>()?;
            let entries = tensor
                .entries()
                .take(MOST_PRINTED_ENTRIES)
                .map(|(index, value)| format!("\n  {:?} {value}", index.slice()));
            let more = if tensor.values().len() > MOST_PRINTED_ENTRIES { "\n  ..." } else { "" };
            format!(
                " shape {:?}, {} entries{}{more}",
                tensor.shape(),
                tensor.values().len(),
                entries.collect::<String>()
            )
        }
        ty if ty.shape().is_some_and(|shape| shape.len() > 1) => format!("\n{value}"),
        _ => format!(" {value}"),
    })
}
