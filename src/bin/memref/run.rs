//! `memref run`.

use std::io::Write;
use std::path::Path;

use mlir_memref::Value;
use mlir_memref::ndarray::{Dimension, IxDyn, arr0};
use mlir_memref::signature::Type;

use crate::files::{self, npy, npz};
use crate::number::{Number, with_number};
use crate::options::Call;
use crate::supervisor::Progress;
use crate::{Result, inputs, load};

/// A sparse tensor's later entries are only counted.
const MOST_PRINTED_ENTRIES: usize = 100;

pub fn run(call: &Call, output: Option<&Path>, progress: &Progress) -> Result<()> {
    let function = load::function(&call.module, progress)?;
    progress.enter("read inputs");
    let mut arguments = inputs::read_all(&function, &call.inputs)?;
    progress.enter("call");
    let results = function.call(inputs::as_arguments(&mut arguments))?;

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
    match output {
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
    }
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
        Type::Scalar(_) => format!(" {}", value.scalar::<T>()?),
        _ => {
            let array = value.view::<T, IxDyn>()?;
            format!("{}{array}", if array.ndim() > 1 { '\n' } else { ' ' })
        }
    })
}
