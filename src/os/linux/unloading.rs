//! Decides which libraries can be unloaded.
//!
//! A library can leave a thread, a signal handler or a callback behind, as libgomp does, and then
//! unmapping it is a crash. So it stays in the process unless it is known to have done no such thing.

use std::path::Path;
use std::sync::LazyLock;

use super::elf::Elf;
use crate::os::SharedObject;

const C_LIBRARY: &str = "libc.so.6";
/// None of their functions keeps an address.
const ARITHMETIC_LIBRARIES: [&str; 2] = ["libm.so.6", "libgcc_s.so.1"];

/// The maths library, and the compiler's support routines.
pub(crate) static ARITHMETIC: LazyLock<Vec<SharedObject>> = LazyLock::new(|| {
    // SAFETY: these are the system's own libraries.
    let open = |name| unsafe { SharedObject::open(Path::new(name), false) };
    ARITHMETIC_LIBRARIES.into_iter().flat_map(open).collect()
});

/// What start-up code and plain kernels use of the C library. None leaves anything behind.
const HARMLESS: &str = "\
    _ITM_deregisterTMCloneTable _ITM_registerTMCloneTable __assert_fail __cxa_atexit __cxa_finalize \
    __errno_location __gmon_start__ __stack_chk_fail __stack_chk_guard __tls_get_addr abort \
    aligned_alloc calloc free malloc posix_memalign realloc \
    bcmp memcmp memcpy memmove memset qsort strcmp strlen __memcpy_chk __memmove_chk __memset_chk \
    fflush fprintf fputc fputs fwrite printf putchar puts snprintf stderr stdout __fprintf_chk __printf_chk";

/// Whether unloading it would unload no other library.
pub(crate) fn needs_only_the_system(elf: &Elf<'_>) -> bool {
    let is_system = |name: &str| {
        name == C_LIBRARY || ARITHMETIC_LIBRARIES.contains(&name) || name.starts_with("ld-linux")
    };
    elf.needed().is_some_and(|needed| needed.into_iter().all(is_system))
}

/// Whether it calls nothing that could leave its code in use, when it is linked to `dependencies`.
pub(crate) fn only_computes(elf: &Elf<'_>, dependencies: &[SharedObject]) -> bool {
    let Some(c_library) = SharedObject::if_loaded(C_LIBRARY) else { return false };
    let computing = || {
        let dependencies = dependencies.iter().filter(|library| !library.stays_loaded());
        ARITHMETIC.iter().chain(dependencies)
    };
    // A look-up in any library goes on into the C library.
    let is_harmless = |name: &str| {
        HARMLESS.split(' ').any(|harmless| harmless == name)
            || computing()
                .filter_map(|library| library.address(name))
                .any(|address| Some(address) != c_library.address(name))
    };
    needs_only_the_system(elf) && elf.imports().all(is_harmless)
}
