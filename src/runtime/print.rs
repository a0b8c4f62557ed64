//! What `vector.print` and `sparse_tensor.print` call.

use std::ffi::{CStr, c_char};
use std::fmt;
use std::io::Write;

use half::{bf16, f16};
use num_complex::Complex;

use super::watch::Watched;
use crate::element::Element;

pub(super) fn find(name: &str) -> Option<*const ()> {
    Some(match name {
        "printI64" => scalar::<i64> as _,
        "printU64" => scalar::<u64> as _,
        "printF32" => scalar::<f32> as _,
        "printF64" => scalar::<f64> as _,
        "printF16" => half_float::<f16> as _,
        "printBF16" => half_float::<bf16> as _,
        "printOpen" => open as _,
        "printClose" => close as _,
        "printComma" => comma as _,
        "printNewline" => newline as _,
        "printString" => string as _,
        "printFlops" => flops as _,
        _ => return None,
    })
}

/// Only `print!` reaches a test harness's capture.
pub(super) fn write(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if Watched::with_current(|watched| watched.is_some_and(|watched| watched.print(&text))) {
        return;
    }
    // Both streams are flushed, to stay in order with a kernel's own `printf`.
    crate::os::flush_c_stdout();
    // A closed stream is no reason to fail the kernel, and `print!` panics only if it is told.
    match text.as_bytes() == bytes {
        true => print!("{}", fmt::from_fn(|f| f.write_str(&text).or(Ok(())))),
        false => drop(std::io::stdout().write_all(bytes)),
    }
    let _ = std::io::stdout().flush();
}

pub(super) trait Show: Copy + PartialEq {
    /// What C++'s streams print.
    fn show(self) -> Vec<u8>;

    /// Whether the runner takes it for the expected value.
    fn passes_for(self, expected: Self) -> bool {
        self == expected
    }
}

macro_rules! show {
    ($($element:ty),* => $show:expr, $passes:expr) => {$(
        impl Show for $element {
            fn show(self) -> Vec<u8> {
                let show: fn(Self) -> Vec<u8> = $show;
                show(self)
            }

            fn passes_for(self, expected: Self) -> bool {
                let passes: fn(Self, Self) -> bool = $passes;
                passes(self, expected)
            }
        }
    )*};
}

show!(i8 => |character| vec![character as u8], |a, b| a == b);
show!(i16, i32, i64, u64 => |integer| integer.to_string().into(), |a, b| a == b);
show!(f16, bf16 => |float| f64::from(float).show(), |a, b| a.to_bits() == b.to_bits());
show!(f32 => |float| f64::from(float).show(), |a, b| b.is_finite() && (a - b).abs() <= 1e-6 * b.abs());
show!(f64 => |float| general(float).into(), |a, b| b.is_finite() && (a - b).abs() <= 1e-12 * b.abs());
show!(Complex<f32>, Complex<f64> => |z| [b"(", &z.re.show()[..], b",", &z.im.show(), b")"].concat(), |a, b| a == b);

/// C's `%g`, as glibc spells it.
fn general(float: f64) -> String {
    if !float.is_finite() {
        let sign = if float.is_sign_negative() { "-" } else { "" };
        return format!("{sign}{}", if float.is_nan() { "nan" } else { "inf" });
    }
    let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_string();
    let scientific = format!("{float:.5e}");
    let (digits, exponent) = scientific.split_once('e').expect("it has an exponent");
    match exponent.parse::<isize>().expect("it is a number") {
        5 => format!("{float:.0}"),
        exponent @ -4..5 => trim(&format!("{float:.*}", exponent.abs_diff(5))),
        exponent => format!("{}e{exponent:+03}", trim(digits)),
    }
}

extern "C" fn scalar<T: Show>(value: T) {
    write(&value.show());
}

extern "C" fn half_float<T: Show + Element>(bits: u16) {
    scalar(T::from_words([bits.into(), 0]));
}

extern "C" fn open() {
    write(b"( ");
}

extern "C" fn close() {
    write(b" )");
}

extern "C" fn comma() {
    write(b", ");
}

extern "C" fn newline() {
    write(b"\n");
}

unsafe extern "C" fn string(text: *const c_char) {
    // SAFETY: the kernel passes a C string.
    write(unsafe { CStr::from_ptr(text) }.to_bytes());
}

extern "C" fn flops(per_second: f64) {
    // A closed stream is no reason to fail the kernel.
    let _ = writeln!(std::io::stderr(), "{:.6} GFLOPS", per_second / 1e9);
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn floats_are_spelled_as_c_spells_them() {
        let digits =
            [0.0, 1.0, 1.5, 1.234565, 9.999994, 9.999995, 9.999996, f64::NAN, f64::INFINITY];
        let scaled = (-110..110).flat_map(|power| digits.map(|digits| digits * 10f64.powi(power)));
        for float in scaled.flat_map(|float| [float, -float]) {
            let mut text = [0u8; 32];
            // SAFETY: `snprintf` writes at most the length that it is given, and `%g` takes a double.
            let length = unsafe {
                libc::snprintf(text.as_mut_ptr().cast(), text.len(), c"%g".as_ptr(), float)
            };
            assert_eq!(super::general(float), String::from_utf8_lossy(&text[..length as usize]));
        }
    }
}
