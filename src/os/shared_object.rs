//! The system's dynamic loader.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::Path;

#[cfg(unix)]
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LOCAL, RTLD_NOW};
#[cfg(windows)]
use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};

use crate::error::{Result, error};

pub(crate) struct SharedObject {
    library: ManuallyDrop<Library>,
    handle: usize,
    stays_loaded: bool,
}

/// The loader's own words, which name a missing dependency or symbol.
fn reason(cause: &libloading::Error) -> String {
    std::error::Error::source(cause).map_or_else(|| cause.to_string(), ToString::to_string)
}

impl SharedObject {
    fn new(library: Library) -> Self {
        let handle = library.into_raw();
        // SAFETY: the handle has just come from a `Library`.
        let library = ManuallyDrop::new(unsafe { Library::from_raw(handle) });
        Self { library, handle: handle as usize, stays_loaded: false }
    }

    /// Opens a library by path or by name. With `is_global`, later libraries can link to its
    /// symbols without naming it, except on Windows.
    ///
    /// # Safety
    ///
    /// The library's constructors and destructors are sound.
    #[cfg(unix)]
    pub unsafe fn open(path: &Path, is_global: bool) -> Result<Self> {
        // SAFETY: passed on to the caller.
        let library = unsafe {
            Library::open(Some(path), RTLD_NOW | if is_global { RTLD_GLOBAL } else { RTLD_LOCAL })
        };
        library.map(Self::new).map_err(|cause| error!(Load, "{}", reason(&cause)))
    }

    #[cfg(windows)]
    pub unsafe fn open(path: &Path, _: bool) -> Result<Self> {
        // The libraries that it links to may be beside it.
        let flags = if path.is_absolute() { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
        // SAFETY: passed on to the caller.
        unsafe { Library::load_with_flags(path, flags) }.map(Self::new).map_err(|cause| {
            error!(Load, "{}, or a library that it needs: {}", path.display(), reason(&cause))
        })
    }

    /// The library of this name, if it is in the process already.
    #[cfg(target_os = "linux")]
    pub(super) fn if_loaded(name: impl AsRef<Path>) -> Option<Self> {
        // SAFETY: with `RTLD_NOLOAD`, no code runs.
        unsafe { Library::open(Some(name.as_ref()), libc::RTLD_LAZY | libc::RTLD_NOLOAD) }
            .ok()
            .map(Self::new)
    }

    /// A symbol's address, which is valid while `self` lives.
    pub fn address(&self, name: &str) -> Option<*const ()> {
        // SAFETY: the address is not used here.
        let symbol = unsafe { self.library.get::<*const ()>(name) }.ok()?;
        non_null(symbol.as_raw_ptr())
    }

    /// The address of a symbol in the program, or in a library that it has loaded globally.
    ///
    /// It stays valid: with `RTLD_DEFAULT`, unlike the program's handle, the loader records that
    /// we depend on the library that has it.
    #[cfg(unix)]
    pub fn global_address(name: &str) -> Option<*const ()> {
        let name = std::ffi::CString::new(name).ok()?;
        // SAFETY: the name is a C string, and the address is not used here.
        non_null(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
    }

    #[cfg(windows)]
    pub fn global_address(name: &str) -> Option<*const ()> {
        Self::new(Library::this().ok()?).stay_loaded_if(true).address(name)
    }

    /// Equal for two that are the same code with the same globals.
    pub fn identity(&self) -> usize {
        self.handle
    }

    /// Leaves the library, and all that it needs, in the process when `self` is dropped.
    pub fn stay_loaded_if(mut self, condition: bool) -> Self {
        self.stays_loaded |= condition;
        self
    }

    #[cfg(target_os = "linux")]
    pub(super) fn stays_loaded(&self) -> bool {
        self.stays_loaded
    }
}

fn non_null(address: *mut c_void) -> Option<*const ()> {
    (!address.is_null()).then_some(address.cast_const().cast())
}

impl Drop for SharedObject {
    fn drop(&mut self) {
        if !self.stays_loaded {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.library) }
        }
    }
}
