//! The runner's `printMemref*` and `verifyMemRef*`.

use std::io::Write;
use std::marker::PhantomData;
use std::ptr;

use half::{bf16, f16};
use num_complex::Complex;

use super::print::{Show, write};
use crate::abi::frame::descriptor_length;

pub(super) fn find(name: &str) -> Option<*const ()> {
    let by_pointer = name.strip_prefix("_mlir_ciface_");
    let mut actions = ["printMemrefShape", "printMemref", "verifyMemRef"].into_iter();
    let (action, rest) = actions
        .find_map(|action| Some((action, by_pointer.unwrap_or(name).strip_prefix(action)?)))?;
    let (rank, element) = match rest.as_bytes() {
        [rank @ b'0'..=b'4', b'd', ..] => (Some(rank - b'0'), &rest[2..]),
        b"Vector4x4xf32" if by_pointer.is_some() => return Some(print_ranked::<Tile, 2> as _),
        _ => (None, rest),
    };
    let form = (action, rank, by_pointer.is_some());
    match element {
        "I8" => of::<i8>(form),
        "I16" => of::<i16>(form),
        "I32" => of::<i32>(form),
        "I64" => of::<i64>(form),
        "Ind" => of::<u64>(form),
        "F16" => of::<f16>(form),
        "BF16" => of::<bf16>(form),
        "F32" => of::<f32>(form),
        "F64" => of::<f64>(form),
        "C32" => of::<Complex<f32>>(form),
        "C64" => of::<Complex<f64>>(form),
        _ => None,
    }
}

fn of<T: Show>(form: (&str, Option<u8>, bool)) -> Option<*const ()> {
    Some(match form {
        ("printMemref", None, false) => print::<T> as _,
        ("printMemref", None, true) => print_by_pointer::<T> as _,
        ("printMemref", Some(0), true) => print_ranked::<T, 0> as _,
        ("printMemref", Some(1), true) => print_ranked::<T, 1> as _,
        ("printMemref", Some(2), true) => print_ranked::<T, 2> as _,
        ("printMemref", Some(3), true) => print_ranked::<T, 3> as _,
        ("printMemref", Some(4), true) => print_ranked::<T, 4> as _,
        ("printMemrefShape", None, true) => print_shape as _,
        ("verifyMemRef", None, false) => verify::<T> as _,
        ("verifyMemRef", None, true) => verify_by_pointer::<T> as _,
        _ => return None,
    })
}

type Tile = [[f32; 4]; 4];

impl Show for Tile {
    fn show(self) -> Vec<u8> {
        let row = |row: [f32; 4]| [b"(", &row.map(Show::show).join(&b", "[..])[..], b")"].concat();
        let [a, b, c, d] = self.map(row);
        [b"(", &a[..], b",   ", &b, b",   ", &c, b",  ", &d, b")"].concat()
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Unranked {
    rank: usize,
    descriptor: *const i64,
}

/// A valid descriptor of elements of type `T`.
struct Array<'a, T> {
    data: usize,
    offset: i64,
    sizes: &'a [i64],
    strides: &'a [i64],
    element: PhantomData<T>,
}

impl<T: Show> Array<'_, T> {
    /// # Safety
    ///
    /// The descriptor is valid, and its elements can be read, while this lives.
    unsafe fn new(Unranked { rank, descriptor }: Unranked) -> Self {
        // SAFETY: passed on to the caller.
        let words = unsafe { std::slice::from_raw_parts(descriptor, descriptor_length(rank)) };
        let (sizes, strides) = words[3..].split_at(rank);
        Self { data: words[1] as usize, offset: words[2], sizes, strides, element: PhantomData }
    }

    fn title(&self) -> String {
        let Self { data, offset, sizes, strides, .. } = self;
        let rank = sizes.len();
        format!(
            "base@ = {data:#x} rank = {rank} offset = {offset} sizes = {sizes:?} strides = {strides:?}"
        )
    }

    /// Each element in row-major order, with its offset.
    fn elements(&self) -> impl Iterator<Item = (i64, T)> {
        (0..self.sizes.iter().product()).map(|mut rest: i64| {
            let mut offset = self.offset;
            for (size, stride) in self.sizes.iter().zip(self.strides).rev() {
                offset += rest % size * stride;
                rest /= size;
            }
            let first = ptr::with_exposed_provenance::<T>(self.data);
            // SAFETY: the offset is that of an element.
            (offset, unsafe { first.wrapping_offset(offset as isize).read_unaligned() })
        })
    }

    fn print(&self, kind: &str) {
        let mut text = format!("{kind} {} data = \n", self.title()).into_bytes();
        let shape = if self.sizes.is_empty() { &[1] } else { self.sizes };
        nest(&mut text, shape, 0, &mut self.elements().map(|(_, element)| element.show()));
        text.push(b'\n');
        write(&text);
    }
}

/// Appends nested lists, spaced as MLIR's runner spaces them.
fn nest(text: &mut Vec<u8>, shape: &[i64], depth: usize, items: &mut dyn Iterator<Item = Vec<u8>>) {
    let Some(&size) = shape.get(depth) else {
        return text.extend(items.next().unwrap_or_default());
    };
    text.push(b'[');
    for index in 0..size {
        if index > 0 {
            text.extend(if depth + 1 == shape.len() { ", " } else { ", \n" }.bytes());
            text.resize(text.len() + depth + 1, b' ');
        }
        nest(text, shape, depth + 1, items);
    }
    text.push(b']');
}

unsafe extern "C" fn print<T: Show>(rank: usize, descriptor: *const i64) {
    // SAFETY: these are the two fields of an unranked descriptor.
    unsafe { print_by_pointer::<T>(&Unranked { rank, descriptor }) }
}

unsafe extern "C" fn print_by_pointer<T: Show>(unranked: &Unranked) {
    // SAFETY: the kernel passes a valid descriptor.
    unsafe { Array::<T>::new(*unranked) }.print("Unranked Memref");
}

unsafe extern "C" fn print_ranked<T: Show, const RANK: usize>(descriptor: *const i64) {
    // SAFETY: the kernel passes a valid descriptor.
    unsafe { Array::<T>::new(Unranked { rank: RANK, descriptor }) }.print("Memref");
}

unsafe extern "C" fn print_shape(unranked: &Unranked) {
    // SAFETY: the kernel passes a valid descriptor, whose elements are not read.
    let title = unsafe { Array::<i8>::new(*unranked) }.title();
    write(format!("Unranked Memref {title}\n").as_bytes());
}

unsafe extern "C" fn verify<T: Show>(rank: usize, actual: *const i64, expected: *const i64) -> i64 {
    let [actual, expected] = [actual, expected].map(|descriptor| Unranked { rank, descriptor });
    // SAFETY: the kernel passes two descriptors of this rank.
    unsafe { verify_by_pointer::<T>(&actual, &expected) }
}

/// Counts the elements that differ, and shows the first ten. Different layouts give -1.
unsafe extern "C" fn verify_by_pointer<T: Show>(actual: &Unranked, expected: &Unranked) -> i64 {
    // SAFETY: the kernel passes valid descriptors.
    let (a, b) = unsafe { (Array::<T>::new(*actual), Array::<T>::new(*expected)) };
    // A closed stream is no reason to fail the kernel.
    let report = |parts: &[&[u8]]| drop(std::io::stderr().write_all(&parts.concat()));
    if (a.offset, a.sizes, a.strides) != (b.offset, b.sizes, b.strides) {
        report(&[a.title().as_bytes(), b.title().as_bytes()]);
        return -1;
    }
    let wrong = a.elements().zip(b.elements()).filter(|((_, a), (_, b))| !a.passes_for(*b));
    wrong.fold(0, |count, ((offset, a), (_, b))| {
        if count < 10 {
            report(&[&a.show(), b" != ", &b.show(), format!(" offset = {offset}\n").as_bytes()]);
        }
        count + 1
    })
}
