//! The system's dynamic loader.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::Path;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};

use crate::error::{Error, Result, error};

pub(crate) struct SharedObject {
    library: Library,
    /// Outlives `library`, so that no other copy is given the same name meanwhile.
    _copy: Option<File>,
}

/// The loader's own words, which name a missing dependency or symbol.
fn reason(cause: &libloading::Error) -> String {
    std::error::Error::source(cause).map_or_else(|| cause.to_string(), ToString::to_string)
}

impl SharedObject {
    /// Opens a library by path or by name. With `is_global`, later libraries can link to it.
    ///
    /// # Safety
    ///
    /// The library's constructors and destructors are sound.
    pub unsafe fn open(path: &Path, is_global: bool) -> Result<Self> {
        // SAFETY: passed on to the caller.
        let library = unsafe {
            Library::open(Some(path), RTLD_NOW | if is_global { RTLD_GLOBAL } else { RTLD_LOCAL })
        };
        Ok(Self {
            library: library.map_err(|cause| error!(Load, "{}", reason(&cause)))?,
            _copy: None,
        })
    }

    /// Opens a private copy of a library. The loader would answer a path that it knows with the
    /// old handle, which means shared globals, and old code after a rebuild.
    ///
    /// # Safety
    ///
    /// As for [`open`](Self::open).
    pub unsafe fn open_copy(bytes: &[u8]) -> Result<Self> {
        let failed = |cause: io::Error| Error::io("make", Path::new("a private copy"), &cause);
        let name = |file: &File| format!("/proc/self/fd/{}", file.as_raw_fd());
        let mut copy = memory_file().map_err(failed)?;
        copy.write_all(bytes).map_err(failed)?;
        // A library that could not be unloaded keeps its name after its descriptor is closed.
        let mut taken = Vec::new();
        // SAFETY: with `RTLD_NOLOAD`, no code runs.
        while unsafe { Library::open(Some(name(&copy)), RTLD_NOW | libc::RTLD_NOLOAD) }.is_ok() {
            let other = copy.try_clone().map_err(failed)?;
            taken.push(std::mem::replace(&mut copy, other));
        }
        // SAFETY: passed on to the caller.
        match unsafe { Library::open(Some(name(&copy)), RTLD_NOW | RTLD_LOCAL) } {
            Ok(library) => Ok(Self { library, _copy: Some(copy) }),
            Err(cause) => {
                Err(error!(Load, "{}", reason(&cause).replace(&format!("{}: ", name(&copy)), "")))
            }
        }
    }

    /// The program itself, with the libraries that it has loaded globally.
    pub fn this_program() -> Self {
        Self { library: Library::this(), _copy: None }
    }

    /// A symbol's address, which is valid while `self` lives.
    pub fn address(&self, name: &str) -> Option<*const ()> {
        // SAFETY: the address is not used here.
        let symbol = unsafe { self.library.get::<*const ()>(name) }.ok()?;
        Some(symbol.into_raw().cast_const().cast()).filter(|address: &*const ()| !address.is_null())
    }
}

fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and a new descriptor has no other owner.
    unsafe {
        match libc::memfd_create(c"mlir-memref".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}
