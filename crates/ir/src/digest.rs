//! BLAKE3, from LLVM: it is linked anyway, and is fast in a debug build too.

unsafe extern "C" {
    fn llvm_blake3_hasher_init(hasher: *mut Hasher);
    fn llvm_blake3_hasher_update(hasher: *mut Hasher, input: *const u8, length: usize);
    fn llvm_blake3_hasher_finalize(hasher: *mut Hasher, output: *mut u8, length: usize);
}

/// Room for LLVM's state, which takes 1,912 bytes.
type Hasher = [u64; 512];

/// A hash of the parts, which also depends on where each one ends.
pub fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> [u8; 32] {
    let (mut hasher, mut output): (Hasher, _) = ([0; _], [0; 32]);
    // SAFETY: the state fits, and each pointer comes with its own length.
    unsafe {
        llvm_blake3_hasher_init(&mut hasher);
        for part in parts {
            for bytes in [&(part.len() as u64).to_le_bytes(), part] {
                llvm_blake3_hasher_update(&mut hasher, bytes.as_ptr(), bytes.len());
            }
        }
        llvm_blake3_hasher_finalize(&mut hasher, output.as_mut_ptr(), output.len());
    }
    output
}
