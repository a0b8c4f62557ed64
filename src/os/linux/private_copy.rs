//! Loads a library from a file in memory. The loader would answer a path that it knows with the old
//! handle, which means shared globals, and old code after a rebuild.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use super::elf::Elf;
use super::lasting;
use crate::error::{Error, Result, error};
use crate::os::SharedObject;

/// A debugger's convenience must leave the program most of its usual 1,024 descriptors.
const HIGHEST_KEPT_DESCRIPTOR: i32 = 255;

pub(crate) struct PrivateCopy {
    pub code: SharedObject,
    /// Dropped after `code`.
    _kept: Option<KeptFile>,
}

/// A copy that stays open for a debugger, which reads it by name whenever it likes.
struct KeptFile {
    file: Option<File>,
    name: PathBuf,
}

impl Drop for KeptFile {
    fn drop(&mut self) {
        // While the loader lists the name, it must not come to mean another file.
        if SharedObject::if_loaded(&self.name).is_some() {
            std::mem::forget(self.file.take());
        }
    }
}

impl PrivateCopy {
    /// As [`open`](Self::open), from a file that a profiler can still read once the process has ended.
    ///
    /// # Safety
    ///
    /// As for [`SharedObject::open`].
    pub unsafe fn open_lasting(elf: &Elf<'_>, unused: &[u8], stays_loaded: bool) -> Result<Self> {
        let write = |(file, path)| write_copy(file, elf, unused).map(|_| path);
        let path: PathBuf = lasting::create()
            .and_then(write)
            .map_err(|cause| Error::io("write to", &std::env::temp_dir(), &cause))?;
        // SAFETY: passed on to the caller.
        let code = unsafe { SharedObject::open(&path, false) }?.stay_loaded_if(stays_loaded);
        Ok(Self { code, _kept: None })
    }

    /// `unused` is a part of the file that is left as a hole, or is empty.
    ///
    /// # Safety
    ///
    /// As for [`SharedObject::open`].
    pub unsafe fn open(elf: &Elf<'_>, unused: &[u8], stays_loaded: bool) -> Result<Self> {
        let file =
            file_in_memory().and_then(|file| write_copy(file, elf, unused)).map_err(failed)?;
        let descriptor = file.as_raw_fd();
        // Debuggers open each library by its name, so `/proc/self` cannot be part of it.
        let name_in =
            |task: PathBuf| Path::new("/proc").join(task).join(format!("fd/{descriptor}"));
        let is_free = |name: &PathBuf| SharedObject::if_loaded(name).is_none();
        let open = |name: &Path| {
            // SAFETY: passed on to the caller.
            let code = unsafe { SharedObject::open(name, false) }.map_err(|cause| {
                error!(Load, "{}", cause.to_string().replace(&format!("{}: ", name.display()), ""))
            })?;
            Ok(code.stay_loaded_if(stays_loaded))
        };

        if descriptor <= HIGHEST_KEPT_DESCRIPTOR
            && is_traced()
            && let Some(name) = fs::read_link("/proc/self").ok().map(name_in).filter(is_free)
        {
            let code = open(&name)?;
            return Ok(Self { code, _kept: Some(KeptFile { file: Some(file), name }) });
        }
        // The descriptor is about to be closed and reused, so the name must die with it. Thread
        // numbers come round again, and then an older copy may still have the name.
        loop {
            let opened = with_passing_thread(|task| {
                Some(name_in(task)).filter(is_free).map(|name| open(&name))
            });
            if let Some(code) = opened.map_err(failed)? {
                return Ok(Self { code: code?, _kept: None });
            }
        }
    }
}

fn failed(cause: io::Error) -> Error {
    Error::io("make", Path::new("a private copy"), &cause)
}

fn file_in_memory() -> io::Result<File> {
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    unsafe {
        match libc::memfd_create(c"mlir-memref".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

fn write_copy(mut file: File, elf: &Elf<'_>, unused: &[u8]) -> io::Result<File> {
    let hole =
        if unused.is_empty() { 0 } else { unused.as_ptr().addr() - elf.bytes().as_ptr().addr() };
    file.write_all(&elf.bytes()[..hole])?;
    file.write_all_at(&elf.bytes()[hole + unused.len()..], (hole + unused.len()) as u64)?;
    weaken_unique_symbols(elf, &file)?;
    Ok(file)
}

/// g++ marks the statics of inline functions and templates as unique, and the loader then keeps one
/// of each for the whole process. A copy gets its own, except those that a dependency has too.
fn weaken_unique_symbols(elf: &Elf<'_>, copy: &File) -> io::Result<()> {
    static LEFT_UNIQUE: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let symbols: Vec<_> = elf.unique_symbols().collect();
    if symbols.is_empty() {
        return Ok(());
    }
    let needed: Vec<_> = elf.needed().into_iter().flatten().map(SharedObject::if_loaded).collect();
    // What a dependency has is unknown until it is loaded. One copy can safely be the process's own.
    let may_be_shared = |name: &str| {
        needed.iter().flatten().any(|library| library.address(name).is_some())
            || (needed.iter().any(Option::is_none)
                && LEFT_UNIQUE.lock().unwrap_or_else(PoisonError::into_inner).insert(name.into()))
    };
    let mut own = symbols.iter().filter(|symbol| !may_be_shared(symbol.name));
    own.try_for_each(|symbol| copy.write_all_at(&[symbol.weak_info], symbol.info_offset))
}

/// Whether a debugger may be attached.
pub(crate) fn is_traced() -> bool {
    let status = fs::read_to_string("/proc/thread-self/status").unwrap_or_default();
    status.lines().any(|line| line.strip_prefix("TracerPid:").is_some_and(|id| id.trim() != "0"))
}

/// Gives `action` the folder, within `/proc`, of a thread that lives only as long as `action` runs.
fn with_passing_thread<R>(action: impl FnOnce(PathBuf) -> R) -> io::Result<R> {
    let ((tell, told), (keep_alive, wait)) = (mpsc::channel(), mpsc::channel::<()>());
    let thread = thread::Builder::new().spawn(move || {
        if tell.send(fs::read_link("/proc/thread-self")).is_ok() {
            wait.iter().for_each(drop);
        }
    })?;
    let result = told.recv().map_err(io::Error::other).flatten().map(action);
    drop(keep_alive);
    thread.join().map_err(|_| io::Error::other("a thread panicked"))?;
    result
}
