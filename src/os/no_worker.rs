//! Only Linux has workers. Each item stands for its namesake in `linux/worker.rs`.

use std::ffi::{c_char, c_int};
use std::fs::File;
use std::io;
use std::process::Child;
use std::time::Duration;

pub(crate) type Channel = File;
pub(crate) type Constructor = unsafe extern "C" fn(c_int, Strings, Strings);
pub(crate) type Strings = *const *const c_char;

pub(crate) fn start(_: &Constructor, _: &File, _: Duration) -> io::Result<(Child, Channel)> {
    Err(io::Error::other("it needs Linux"))
}

pub(crate) unsafe fn take_over(_: &Constructor, _: (c_int, Strings, Strings), _: fn(File, File)) {}

pub(crate) fn exit() -> ! {
    std::process::exit(0)
}

pub(crate) fn private_memory(_: &Child) -> Option<u64> {
    None
}
