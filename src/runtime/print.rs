//! What `vector.print`, `sparse_tensor.print` and `printMemref*` call.

use std::ffi::{CStr, c_char};
use std::io::Write;
use std::{fmt, ptr};

use half::{bf16, f16};
use num_complex::Complex;

use super::helpers::read_unranked;
use super::watch::Watched;
use crate::element::Element;

pub(super) fn find(name: &str) -> Option<*const ()> {
    macro_rules! memref_printers {
        ($($suffix:literal $element:ty),*) => {
            match name {
                $(concat!("printMemref", $suffix) => return Some(memref::<$element> as _),)*
                $(concat!("_mlir_ciface_printMemref", $suffix) => return Some(memref_by_pointer::<$element> as _),)*
                _ => {}
            }
        };
    }
    memref_printers!(
        "I8" i8, "I16" i16, "I32" i32, "I64" i64, "Ind" u64, "F16" f16, "BF16" bf16, "F32" f32, "F64" f64,
        "C32" Complex<f32>, "C64" Complex<f64>
    );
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
fn write(text: &[u8]) {
    let text = String::from_utf8_lossy(text);
    if Watched::with_current(|watched| watched.is_some_and(|watched| watched.print(&text))) {
        return;
    }
    // Both streams are flushed, to stay in order with a kernel's own `printf`.
    crate::os::flush_c_stdout();
    // A closed stream is no reason to fail the kernel, and `print!` panics only if it is told.
    print!("{}", fmt::from_fn(|f| f.write_str(&text).or(Ok(()))));
    let _ = std::io::stdout().flush();
}

trait Show: Element {
    fn show(self) -> String;
}

macro_rules! show {
    ($($element:ty),* => $show:expr) => {$(
        impl Show for $element {
            fn show(self) -> String {
                let show: fn(Self) -> String = $show;
                show(self)
            }
        }
    )*};
}

show!(i8, i16, i32, i64, u64 => |integer| integer.to_string());
show!(f16, bf16, f32 => |float| f64::from(float).show());
show!(Complex<f32>, Complex<f64> => |z| format!("({},{})", z.re.show(), z.im.show()));
show!(f64 => general);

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
    write(value.show().as_bytes());
}

extern "C" fn half_float<T: Show>(bits: u16) {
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

unsafe extern "C" fn memref<T: Show>(rank: u64, descriptor: *const u64) {
    // SAFETY: these are the two fields of an unranked descriptor.
    unsafe { memref_by_pointer::<T>(&[rank, descriptor.expose_provenance() as u64]) }
}

unsafe extern "C" fn memref_by_pointer<T: Show>(unranked: &[u64; 2]) {
    // SAFETY: the kernel passes a valid descriptor.
    let Some((words, array)) = (unsafe { read_unranked(T::TYPE, unranked) }) else { return };
    let mut elements = Vec::new();
    array.for_each_element(|element| {
        // SAFETY: the address is that of an element.
        elements.push(unsafe { ptr::read_unaligned(element.cast::<T>()) })
    });
    let mut text = format!(
        "Unranked Memref base@ = {:#x} rank = {} offset = {} sizes = {:?} strides = {:?} data = \n",
        words[1],
        array.shape.len(),
        words[2],
        array.shape,
        array.strides
    );
    nest(&mut text, if array.shape.is_empty() { &[1] } else { &array.shape }, 0, &elements);
    text.push('\n');
    write(text.as_bytes());
}

/// Appends nested lists, spaced as MLIR's runner spaces them.
fn nest<T: Show>(text: &mut String, shape: &[usize], depth: usize, elements: &[T]) {
    let Some(&size) = shape.get(depth) else { return text.push_str(&elements[0].show()) };
    text.push('[');
    for index in 0..size {
        if index > 0 {
            let is_innermost = depth + 1 == shape.len();
            text.push_str(if is_innermost { ", " } else { ", \n" });
            text.push_str(&" ".repeat(depth + 1));
        }
        let length = elements.len() / size;
        nest(text, shape, depth + 1, &elements[index * length..][..length]);
    }
    text.push(']');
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
