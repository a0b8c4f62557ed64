//! A program with no JIT. Its release build has `panic = "abort"`.

use mlir_memref::{ErrorKind, Module, Result, args};

fn main() -> Result<()> {
    // SAFETY: the library was built from `pick.mlir`, whose one index is checked.
    let pick = unsafe { Module::open(env!("PICK_LIBRARY"))? }.function("pick")?;
    let error = pick.call(args![&[5, 6], 2usize]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::CheckFailed);
    assert_eq!(pick.call(args![&[5, 6], 1usize])?[0].scalar::<i32>()?, 6);
    Ok(())
}
