//! The functions of MLIR's runner libraries apart from its sparse runtime.
//!
//! MLIR's own builds of them need libLLVM, which a deployed program must do without.

use std::time::{SystemTime, UNIX_EPOCH};

use super::random::Twister;
use super::{memrefs, print};
use crate::abi::strided::Strided;
use crate::element::ElementType;

/// The address of the helper with this name.
pub(crate) fn find(name: &str) -> Option<*const ()> {
    Some(match name {
        "memrefCopy" => copy as _,
        "rtclock" => seconds as _,
        "nanoTime" | "_mlir_ciface_nanoTime" => nanoseconds as _,
        "rtsrand" => new_generator as _,
        "rtrand" => draw as _,
        "rtdrand" => drop_generator as _,
        "_mlir_ciface_shuffle" => shuffle as _,
        "_mlir_ciface_stdSortI64" => sort_integers as _,
        "_mlir_ciface_stdSortF32" => sort_singles as _,
        "_mlir_ciface_stdSortF64" => sort_doubles as _,
        "mlirAlloc" => libc::malloc as _,
        "mlirFree" => libc::free as _,
        "mlirAlignedAlloc" => allocate_aligned as _,
        "mlirAlignedFree" => free_aligned as _,
        _ => return print::find(name).or_else(|| memrefs::find(name)),
    })
}

/// # Safety
///
/// `unranked` is a valid unranked descriptor.
unsafe fn read_unranked(element: ElementType, unranked: &[u64; 2]) -> Option<(&[u64], Strided)> {
    // SAFETY: passed on to the caller.
    let words = unsafe { Strided::ranked_words(unranked) }.ok()?;
    Some((words, Strided::from_descriptor(element, words).ok()?))
}

unsafe extern "C" fn copy(element_size: isize, from: &[u64; 2], to: &[u64; 2]) {
    // Elements can be vectors of any size, so copy bytes, with one more axis for each element.
    let as_bytes = |unranked| {
        // SAFETY: the kernel passes valid descriptors.
        let (words, mut array) = unsafe { read_unranked(ElementType::I8, unranked)? };
        // An empty view may have any offset, and an axis of length 1 any stride.
        array.data = array.data.wrapping_offset((words[2] as isize).wrapping_mul(element_size - 1));
        array.strides.iter_mut().for_each(|stride| *stride = stride.wrapping_mul(element_size));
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

extern "C" fn new_generator(seed: u64) -> Box<Twister> {
    Box::new(Twister::new(seed as u32))
}

extern "C" fn draw(generator: &mut Twister, most: u64) -> u64 {
    generator.up_to(most)
}

extern "C" fn drop_generator(_: Option<Box<Twister>>) {}

/// The first `count` elements of a memref of rank 1.
///
/// # Safety
///
/// They are adjacent, and the kernel may write them.
unsafe fn leading<'a, T>(descriptor: &[usize; 5], count: usize) -> &'a mut [T] {
    let first =
        std::ptr::with_exposed_provenance_mut::<T>(descriptor[1]).wrapping_add(descriptor[2]);
    match count.min(descriptor[3]) {
        0 => &mut [],
        // SAFETY: passed on to the caller.
        count => unsafe { std::slice::from_raw_parts_mut(first, count) },
    }
}

unsafe extern "C" fn shuffle(descriptor: &[usize; 5], generator: &mut Twister) {
    // SAFETY: the runner asks for such a memref.
    let items = unsafe { leading(descriptor, usize::MAX) };
    items.iter_mut().zip(0..).for_each(|(item, number)| *item = number);
    generator.shuffle(items);
}

macro_rules! sorts {
    ($($name:ident: $order:expr),*) => {$(
        unsafe extern "C" fn $name(count: usize, descriptor: &[usize; 5]) {
            // SAFETY: the runner asks for such a memref.
            unsafe { leading(descriptor, count) }.sort_unstable_by($order);
        }
    )*};
}

sorts!(sort_integers: i64::cmp, sort_singles: f32::total_cmp, sort_doubles: f64::total_cmp);

/// Not every C library has `aligned_alloc`, so what `malloc` gave is kept just before the memory.
extern "C" fn allocate_aligned(alignment: usize, size: usize) -> *mut u8 {
    let alignment = alignment.max(16).checked_next_power_of_two().unwrap_or(usize::MAX);
    // SAFETY: `malloc` aligns to 16 bytes, so the first multiple past its start leaves room for a
    // pointer before it, and for `size` bytes after it.
    unsafe {
        let base = libc::malloc(size.saturating_add(alignment)).cast::<u8>();
        if base.is_null() {
            return base;
        }
        let memory = base.add(alignment - base.addr() % alignment);
        memory.cast::<*mut u8>().sub(1).write(base);
        memory
    }
}

unsafe extern "C" fn free_aligned(memory: *mut *mut libc::c_void) {
    if !memory.is_null() {
        // SAFETY: `allocate_aligned` gave it.
        unsafe { libc::free(memory.sub(1).read()) };
    }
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
