//! The functions of MLIR's runner libraries that kernels commonly call.
//!
//! MLIR's own builds of them need libLLVM, which a deployed program must do without.

use std::time::{SystemTime, UNIX_EPOCH};

use super::print;
use crate::abi::strided::Strided;
use crate::element::ElementType;

/// The address of the helper with this name.
pub(crate) fn find(name: &str) -> Option<*const ()> {
    Some(match name {
        "memrefCopy" => copy as _,
        "rtclock" => seconds as _,
        "nanoTime" | "_mlir_ciface_nanoTime" => nanoseconds as _,
        _ => return print::find(name),
    })
}

/// # Safety
///
/// `unranked` is a valid unranked descriptor.
pub(super) unsafe fn read_unranked(
    element: ElementType,
    unranked: &[u64; 2],
) -> Option<(&[u64], Strided)> {
    // SAFETY: passed on to the caller.
    let words = unsafe { Strided::ranked_words(unranked) }.ok()?;
    Some((words, Strided::from_descriptor(element, words).ok()?))
}

unsafe extern "C" fn copy(element_size: isize, from: &[u64; 2], to: &[u64; 2]) {
    // Elements can be vectors of any size, so copy bytes, with one more axis for each element.
    let as_bytes = |unranked| {
        // SAFETY: the kernel passes valid descriptors.
        let (words, mut array) = unsafe { read_unranked(ElementType::I8, unranked)? };
        array.data = array.data.wrapping_offset(words[2] as isize * (element_size - 1));
        array.strides.iter_mut().for_each(|stride| *stride *= element_size);
        array.shape.push(element_size.unsigned_abs());
        array.strides.push(1);
        Some(array)
    };
    if let (Some(from), Some(to)) = (as_bytes(from), as_bytes(to))
        && from.shape == to.shape
    {
        // SAFETY: the kernel may read the one and write the other.
        unsafe { from.copy_to(&to) };
    }
}

extern "C" fn seconds() -> f64 {
    nanoseconds() as f64 * 1e-9
}

extern "C" fn nanoseconds() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos() as i64)
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_helper_that_the_compiler_counts_on_is_here() {
        for name in crate::runtime::table::helpers() {
            assert!(super::find(&name).is_some(), "{name}");
        }
    }
}
