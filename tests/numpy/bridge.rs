//! A shared library through which test_dlpack.py hands DLPack tensors to this crate and back.

use std::ffi::{CStr, c_char, c_void};

use mlir_memref::ndarray::IxDyn;
use mlir_memref::{Arg, BoxError, DlpackTensor, Element, LoadOptions, Module, Value, args};

/// Runs `action` on one tensor. Returns null or a tensor, with an error's text or the argument's
/// type in the 1,000 bytes of `text`.
///
/// # Safety
///
/// `action` is a C string, `text` is zeroed, and `tensor` is as `DlpackTensor::from_raw` requires.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn run(
    action: *const c_char,
    tensor: *mut c_void,
    text: *mut u8,
) -> *mut c_void {
    // SAFETY: passed on to the caller.
    let (action, tensor) = unsafe { (CStr::from_ptr(action), DlpackTensor::from_raw(tensor)) };
    let outcome = tensor.map_err(BoxError::from).and_then(|tensor| {
        Ok((tensor.ty().to_string(), act(action.to_str()?, tensor)?.into_raw()))
    });
    let (message, result) =
        outcome.unwrap_or_else(|error| (error.to_string(), std::ptr::null_mut()));
    // SAFETY: this leaves the last byte as it is.
    unsafe { text.copy_from(message.as_ptr(), message.len().min(999)) };
    result
}

fn act(action: &str, mut tensor: DlpackTensor) -> Result<DlpackTensor, BoxError> {
    let result = match action {
        "echo" => return Ok(tensor),
        "sum" => sum::<f64>(&tensor)?,
        "double" => call("add", args![&tensor, &tensor])?,
        "pick" => call("pick", args![&mut tensor, 1usize])?,
        "fill" => call("fill_column", args![&mut tensor, 1usize, 7])?,
        _ => return Err(format!("no action is called {action}").into()),
    };
    Ok(result.try_into()?)
}

fn sum<T: Element + std::iter::Sum>(tensor: &DlpackTensor) -> Result<Value, BoxError> {
    Ok(tensor.view::<T, IxDyn>()?.iter().copied().sum::<T>().into())
}

/// Calls a kernel of tests/fixtures/format_1/values.mlir, which may copy no argument.
fn call<const N: usize>(name: &str, arguments: [Arg<'_>; N]) -> Result<Value, BoxError> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format_1/values.so");
    // SAFETY: the library keeps the contract, as it is called here.
    let module = unsafe { Module::open_with(path, &LoadOptions::new().allow_copies(false))? };
    Ok(module.function(name)?.call(arguments)?.remove(0))
}
