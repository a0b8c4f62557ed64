//! What [`Op::hint`](crate::Op::hint) can tell LLVM about a loop.

/// It may be vectorised, but not unrolled.
pub const ROLLED: &str = "unroll = <disable = true>";
/// It stays as it is written.
pub const UNTOUCHED: &str = "vectorize = <disable = true>, unroll = <disable = true>";
/// It may be only a few vectors long, and would never reach interleaved code.
pub const ONE_VECTOR: &str = "interleave = <count = 1 : i32>, unroll = <disable = true>";
