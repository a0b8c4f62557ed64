//! Loading on macOS and Windows, which load code only from files that have names.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use object::Object;
use tempfile::TempPath;

use super::SharedObject;
use crate::error::{Error, Result};

/// None of these is ever unloaded.
const SYSTEM_LIBRARIES: [&str; 5] =
    ["/usr/lib/libSystem.B.dylib", "kernel32.dll", "msvcrt.dll", "ntdll.dll", "ucrtbase.dll"];

/// The maths library, which on a Mac is part of every program.
pub(crate) static ARITHMETIC: LazyLock<Vec<SharedObject>> = LazyLock::new(|| {
    // SAFETY: this is the system's own library.
    let open = |name| unsafe { SharedObject::open(Path::new(name), false) };
    cfg!(windows).then_some("ucrtbase.dll").into_iter().flat_map(open).collect()
});

pub(crate) struct Loadable<'a>(&'a [u8]);

impl<'a> Loadable<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(bytes))
    }

    /// Any foreign library may look for others beside itself.
    pub fn must_stay_in_place(&self) -> bool {
        true
    }
}

/// Whether unloading it would unload no other library.
pub(crate) fn needs_only_the_system(library: &Loadable<'_>) -> bool {
    let is_system =
        |name: &[u8]| SYSTEM_LIBRARIES.iter().any(|own| name.eq_ignore_ascii_case(own.as_bytes()));
    object::File::parse(library.0).is_ok_and(|file| {
        file.import_libraries().is_ok_and(|mut all| {
            all.all(|needed| needed.is_ok_and(|needed| is_system(needed.name())))
        })
    })
}

/// Nothing is known of what a foreign library leaves behind, so none is unloaded.
pub(crate) fn only_computes(_: &Loadable<'_>, _: &[SharedObject]) -> bool {
    false
}

/// Only Linux tells.
#[cfg(feature = "jit")]
pub(crate) fn is_traced() -> bool {
    false
}

pub(crate) fn current_name(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| Error::io("find", path, &cause))
}

pub(crate) struct PrivateCopy {
    pub code: SharedObject,
    /// Windows cannot delete a file while it is loaded, so this is dropped after `code`.
    _file: Option<TempPath>,
}

impl PrivateCopy {
    /// # Safety
    ///
    /// As for [`open`](Self::open), from which it differs only on Linux.
    pub unsafe fn open_lasting(
        library: &Loadable<'_>,
        unused: &[u8],
        stays_loaded: bool,
    ) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::open(library, unused, stays_loaded) }
    }

    /// # Safety
    ///
    /// As for [`SharedObject::open`].
    pub unsafe fn open(library: &Loadable<'_>, _unused: &[u8], stays_loaded: bool) -> Result<Self> {
        let write = || {
            // The name is long enough never to be that of an earlier copy, which may still be loaded.
            let mut file = tempfile::Builder::new()
                .prefix("mlir-memref-")
                .rand_bytes(16)
                .suffix(std::env::consts::DLL_SUFFIX)
                .tempfile()?;
            file.write_all(library.0).map(|()| file.into_temp_path())
        };
        let file =
            write().map_err(|cause| Error::io("make", Path::new("a private copy"), &cause))?;
        // SAFETY: passed on to the caller.
        let code = unsafe { SharedObject::open(&file, false) }?.stay_loaded_if(stays_loaded);
        Ok(Self { code, _file: cfg!(windows).then_some(file) })
    }
}
