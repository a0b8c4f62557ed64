//! Starts this very program again as a worker, which a constructor takes over before `main`.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fs::{self, File};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Duration;
use std::{io, ptr, slice};

/// A worker's whole command line. Unlike a variable, it is not passed on to other programs.
const NAME: &CStr = c"mlir-memref compiler";

pub(crate) type Channel = UnixStream;
/// An item of `.init_array`. glibc gives it the arguments of C's `main`.
pub(crate) type Constructor = unsafe extern "C" fn(c_int, Strings, Strings);
pub(crate) type Strings = *const *const c_char;

/// Reads and writes on the channel give up after `patience`. `entry` calls [`take_over`].
pub(crate) fn start(
    entry: &'static Constructor,
    log: &File,
    patience: Duration,
) -> io::Result<(Child, Channel)> {
    if !may_be_worker() || constructors_after(entry).is_none() {
        return Err(io::Error::other(
            "mlir-memref must be part of the program itself, which must use glibc and not be setuid",
        ));
    }
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(patience))?;
    ours.set_write_timeout(Some(patience))?;
    // This is the program that is running, even if its file has since been replaced.
    let mut command = Command::new("/proc/self/exe");
    command.arg0(OsStr::from_bytes(NAME.to_bytes())).stdin(OwnedFd::from(theirs));
    Ok((command.stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?, ours))
}

/// In a worker, this runs `serve` and ends the process. Anywhere else it does nothing.
///
/// # Safety
///
/// `entry` is calling, as a constructor, with the arguments that it was given.
pub(crate) unsafe fn take_over(
    entry: &'static Constructor,
    (count, arguments, variables): (c_int, Strings, Strings),
    serve: fn(Channel, Channel),
) {
    // SAFETY: glibc has passed this many C strings.
    if !may_be_worker() || count != 1 || unsafe { CStr::from_ptr(*arguments) } != NAME {
        return;
    }
    // LLVM's own constructors are among those still to run.
    for constructor in constructors_after(entry).unwrap_or_default() {
        // SAFETY: this is what glibc would do next, and now never will.
        unsafe { constructor(count, arguments, variables) };
    }
    let channel = || io::stdin().as_fd().try_clone_to_owned().map(Channel::from);
    if let (Ok(input), Ok(output)) = (channel(), channel()) {
        serve(input, output);
    }
    exit();
}

/// Ends a worker, whatever its other threads are doing.
pub(crate) fn exit() -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(0) }
}

/// The bytes of memory that a process uses, apart from its files'.
pub(crate) fn private_memory(process: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).ok()?;
    let field = |name: &str| -> Option<u64> {
        let value = status.lines().find_map(|line| line.strip_prefix(name))?;
        value.trim().strip_suffix(" kB")?.parse().ok()
    };
    Some((field("RssAnon:")? + field("VmSwap:").unwrap_or(0)) << 10)
}

/// Whoever runs a setuid program must not get a compiler with its rights.
fn may_be_worker() -> bool {
    // SAFETY: it only reads.
    cfg!(target_env = "gnu") && unsafe { libc::getauxval(libc::AT_SECURE) } == 0
}

/// Absent unless `entry` is one of the main program's own.
fn constructors_after(entry: &'static Constructor) -> Option<&'static [Constructor]> {
    const DT_INIT_ARRAY: usize = 25;
    const DT_INIT_ARRAYSZ: usize = 27;
    unsafe extern "C" fn keep_first(
        info: *mut libc::dl_phdr_info,
        _: usize,
        to: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes its record, and the pointer given below.
        unsafe { *to.cast() = Some(((*info).dlpi_addr, (*info).dlpi_phdr, (*info).dlpi_phnum)) };
        1
    }
    let mut program = None::<(u64, *const libc::Elf64_Phdr, u16)>;
    // SAFETY: the main program stays mapped, and its headers say where its tables are. The dynamic one
    // ends with a tag of 0.
    let all: &[Constructor] = unsafe {
        libc::dl_iterate_phdr(Some(keep_first), (&raw mut program).cast());
        let (base, headers, count) = program?;
        let headers = slice::from_raw_parts(headers, count.into());
        let dynamic = headers.iter().find(|header| header.p_type == libc::PT_DYNAMIC)?;
        let table = ptr::with_exposed_provenance::<[usize; 2]>((base + dynamic.p_vaddr) as usize);
        let rows = || (0..).map(|row| table.add(row).read()).take_while(|row| row[0] != 0);
        let value = |tag| rows().find(|row| row[0] == tag).map(|row| row[1]);
        let first = ptr::with_exposed_provenance(base as usize + value(DT_INIT_ARRAY)?);
        slice::from_raw_parts(first, value(DT_INIT_ARRAYSZ)? / size_of::<Constructor>())
    };
    // The linker keeps `entry` only because its address is used.
    let own = all.iter().position(|other| ptr::eq(other, std::hint::black_box(entry)))?;
    Some(&all[own + 1..])
}
