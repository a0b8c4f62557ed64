//! The `fastmath` flags of an operation.
#![forbid(unsafe_code)]

use crate::{Attr, Context, Op};

const FAST_MATH: [&str; 7] = ["reassoc", "contract", "nnan", "ninf", "nsz", "arcp", "afn"];

fn fast_math_bit(flag: &str) -> usize {
    1 << FAST_MATH.iter().position(|name| *name == flag).expect("the flag is one of MLIR's")
}

impl Op {
    /// Adds one of `arith`'s `fastmath` flags to those that the operation has.
    pub fn allow(self, flag: &str) {
        let old = self.attr("fastmath");
        let new = self.context().change_fast_math("arith", old, |set| set | fast_math_bit(flag));
        self.set_attr("fastmath", new);
    }
}

impl Attr {
    /// These `fastmath` flags of the LLVM dialect, less one.
    pub fn without_flag(self, context: Context, flag: &str) -> Self {
        context.change_fast_math("llvm", Some(self), |set| set & !fast_math_bit(flag))
    }
}

impl Context {
    fn change_fast_math(
        self,
        dialect: &str,
        old: Option<Attr>,
        change: impl Fn(usize) -> usize,
    ) -> Attr {
        let attr = |set: usize| {
            let names = FAST_MATH.into_iter().filter(|name| set & fast_math_bit(name) != 0);
            let names = if set == 0 { "none".into() } else { names.collect::<Vec<_>>().join(",") };
            self.attr(&format!("#{dialect}.fastmath<{names}>"))
        };
        // The C API cannot take the attribute apart.
        let old = old.and_then(|old| (0..1 << FAST_MATH.len()).find(|&set| attr(set) == old));
        attr(change(old.unwrap_or(0)))
    }
}
