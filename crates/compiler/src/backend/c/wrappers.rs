//! The functions that C calls. Each fills a frame, runs an entry, and hands the results over.

use mlir_memref_format::ElementType;
use mlir_memref_format::error::list;
use mlir_memref_format::frame::{self, BUFFER_LENGTH, FrameLayout, Word};
use mlir_memref_format::manifest::{Manifest, State};
use mlir_memref_format::signature::{ArrayType, Part, SparseType, Type, TypeKind};
use mlir_memref_ir::DYNAMIC;

use super::Code;
use super::names::{Function, Names};

/// The words of the struct of an array of rank 1: its data, its size and its memory.
const BUFFER_STRUCT: usize = 3;

pub(super) fn define(code: &mut Code, names: &Names, manifest: &Manifest) {
    for function in &names.functions {
        wrap(code, function, manifest.state != State::None);
    }
}

/// The LLVM type of each part of a scalar. Not every C has half floats, so those go as their bits.
pub(super) fn machine_types(scalar: &Type) -> Vec<String> {
    let name = |word: Word| match word {
        Word::Float(ElementType::F32) => "float".into(),
        Word::Float(ElementType::F64) => "double".into(),
        _ => format!("i{}", 8 * word.size()),
    };
    frame::words(scalar).into_iter().map(name).collect()
}

/// The element type of each buffer.
pub(super) fn buffer_elements(ty: &SparseType) -> Vec<ElementType> {
    ty.encoding().buffers().iter().map(|buffer| ty.element_of(buffer)).collect()
}

fn wrap(code: &mut Code, function: &Function, takes_turns: bool) {
    let (signature, layout) = (function.signature, FrameLayout::new(function.signature));
    let arguments = || signature.parameters().iter().map(|own| own.ty()).enumerate();
    let results = || signature.results().iter().enumerate();
    let (mut parameters, mut pointers) = (Vec::new(), Vec::new());
    for (index, ty) in arguments() {
        if let Type::Scalar(_) = ty {
            let parts = machine_types(ty).into_iter().enumerate();
            parameters.extend(parts.map(|(part, ty)| format!("{ty} %arg{index}.{part}")));
        } else {
            pointers.push(format!("ptr %arg{index}"));
            parameters.extend(pointers.last().cloned());
        }
    }
    pointers.extend(results().map(|(index, _)| format!("ptr %result{index}")));
    parameters.extend(results().map(|(index, _)| format!("ptr %result{index}")));
    parameters.push("ptr %error".into());

    code.line(format_args!("define i32 @{}({}) {{", function.symbol, list(parameters)));
    code.line(format_args!("%call = alloca %Call\n%frame = alloca [{} x i64]", layout.len()));
    let bytes = 8 * layout.len();
    code.line(format_args!(
        "call void @llvm.memset.p0.i64(ptr %frame, i8 0, i64 {bytes}, i1 false)"
    ));
    code.line(format_args!("%entries = call ptr @begin(ptr %call, ptr %error, i1 {takes_turns})"));
    for pointer in pointers {
        let is_given = code.value(format_args!("icmp ne {pointer}, null"));
        code.line(format_args!(
            "call void @require(ptr %call, i1 {is_given}, i32 $BAD_ARGUMENT, ptr @text.null, i64 0, i64 0)"
        ));
    }
    code.line(
        "%may_run = call i1 @is_well(ptr %call)\nbr i1 %may_run, label %run, label %end\nrun:",
    );
    for (index, ty) in arguments() {
        let words = code.word("%frame", layout.argument(index).start);
        take_argument(code, index, ty, &words);
        if signature.parameters()[index].is_donor() {
            let (rank, bytes) = (ty.shape().map_or(0, <[_]>::len), ty.element().size());
            code.line(format_args!(
                "call void @copy_donor(ptr %call, ptr {words}, i64 {rank}, i64 {bytes})"
            ));
        }
    }
    let entry = function.entry;
    code.line(format_args!("call void @run(ptr %call, ptr %entries, i64 {entry}, ptr %frame)"));
    for (index, ty) in results() {
        let words = code.word("%frame", layout.result(index).start);
        own_result(code, ty, &words);
    }
    code.line("br label %end\nend:\n%is_well = call i1 @end(ptr %call)");
    code.line("br i1 %is_well, label %give, label %done\ngive:");
    for (index, ty) in results() {
        let words = code.word("%frame", layout.result(index).start);
        give_result(code, &format!("%result{index}"), ty, &words);
    }
    code.line("br label %done\ndone:\n%status = call i32 @status(ptr %call)\nret i32 %status\n}");
}

fn rank(array: &ArrayType) -> usize {
    array.shape().map_or(0, <[_]>::len)
}

fn take_argument(code: &mut Code, index: usize, ty: &Type, words: &str) {
    let argument = format!("%arg{index}");
    let lend = |code: &mut Code, array: &ArrayType, from: &str, to: &str| {
        let sizes =
            array.shape().unwrap_or_default().iter().map(|size| size.map(|size| size as isize));
        let strides = array.layout().into_iter().flat_map(|layout| layout.strides.clone());
        let offset = array.layout().and_then(|layout| layout.offset).or(Some(0));
        let stated: Vec<_> = [offset].into_iter().chain(sizes).chain(strides).collect();
        let numbers =
            stated.iter().map(|own| format!("i64 {}", own.map_or(DYNAMIC, |own| own as i64)));
        let stated =
            code.global(format_args!("constant [{} x i64] [{}]", stated.len(), list(numbers)));
        let (rank, bytes, has_layout) =
            (rank(array), array.element().size(), array.layout().is_some());
        code.line(format_args!(
            "call void @lend(ptr %call, i64 {index}, ptr {from}, ptr {to}, i64 {rank}, i64 {bytes}, ptr {stated}, i1 {has_layout})"
        ));
    };
    match ty.kind() {
        TypeKind::Scalar(element) => {
            for (part, machine) in machine_types(ty).iter().enumerate() {
                let (mut value, place) = (format!("{argument}.{part}"), code.word(words, part));
                if *element == ElementType::Bool {
                    let truth = code.value(format_args!("icmp ne i8 {value}, 0"));
                    value = code.value(format_args!("zext i1 {truth} to i8"));
                }
                code.line(format_args!("store {machine} {value}, ptr {place}"));
            }
        }
        TypeKind::Array(array) => lend(code, array, &argument, words),
        TypeKind::Sparse(sparse) => {
            let (elements, levels) = (buffer_elements(sparse), sparse.encoding().levels());
            let specifier = BUFFER_LENGTH * elements.len();
            for (number, element) in elements.iter().enumerate() {
                let Ok(Type::Array(buffer)) = format!("memref<?x{element}>").parse() else {
                    unreachable!("any element can be in a memref")
                };
                let from = code.word(&argument, BUFFER_STRUCT * number);
                let to = code.word(words, BUFFER_LENGTH * number);
                lend(code, &buffer, &from, &to);
                copy_word(code, (&from, 1), (words, specifier + levels.len() + number));
            }
            for (number, level) in levels.iter().enumerate() {
                let from = (&*argument, BUFFER_STRUCT * elements.len() + number);
                let size = copy_word(code, from, (words, specifier + number));
                let stated = match level.part() {
                    Part::WithinBlock(block) => Some(block),
                    _ => sparse.shape()[level.axis()].map(|size| size / level.step()),
                };
                let stated = stated.map_or(DYNAMIC, |size| size as i64);
                code.line(format_args!(
                    "call void @expect(ptr %call, i64 {index}, i64 {size}, i64 {stated}, ptr @text.size)"
                ));
            }
        }
    }
}

fn own_result(code: &mut Code, ty: &Type, words: &str) {
    let own = |code: &mut Code, descriptor: &str, rank: usize, element: ElementType| {
        let bytes = element.size();
        code.line(format_args!(
            "call void @own(ptr %call, ptr {descriptor}, i64 {rank}, i64 {bytes})"
        ));
    };
    match ty.kind() {
        TypeKind::Scalar(_) => {}
        TypeKind::Array(array) => own(code, words, rank(array), array.element()),
        TypeKind::Sparse(sparse) => {
            let elements = buffer_elements(sparse);
            let lengths = BUFFER_LENGTH * elements.len() + sparse.encoding().levels().len();
            for (number, element) in elements.into_iter().enumerate() {
                let descriptor = code.word(words, BUFFER_LENGTH * number);
                let used = code.word(words, lengths + number);
                code.line(format_args!("call void @trim(ptr {descriptor}, ptr {used})"));
                own(code, &descriptor, 1, element);
            }
        }
    }
}

fn give_result(code: &mut Code, result: &str, ty: &Type, words: &str) {
    let hand_over = |code: &mut Code, array: &str, descriptor: &str, rank: usize| {
        code.line(format_args!("call void @hand_over(ptr {array}, ptr {descriptor}, i64 {rank})"));
    };
    match ty.kind() {
        TypeKind::Scalar(element) => {
            for (part, machine) in machine_types(ty).iter().enumerate() {
                let from = code.word(words, part);
                let mut value = code.value(format_args!("load {machine}, ptr {from}"));
                if *element == ElementType::Bool {
                    value = code.value(format_args!("and i8 {value}, 1"));
                }
                let to =
                    code.value(format_args!("getelementptr {machine}, ptr {result}, i64 {part}"));
                code.line(format_args!("store {machine} {value}, ptr {to}"));
            }
        }
        TypeKind::Array(array) => hand_over(code, result, words, rank(array)),
        TypeKind::Sparse(sparse) => {
            let buffers = sparse.encoding().buffers().len();
            for number in 0..buffers {
                let array = code.word(result, BUFFER_STRUCT * number);
                let descriptor = code.word(words, BUFFER_LENGTH * number);
                hand_over(code, &array, &descriptor, 1);
            }
            for level in 0..sparse.encoding().levels().len() {
                let from = (words, BUFFER_LENGTH * buffers + level);
                copy_word(code, from, (result, BUFFER_STRUCT * buffers + level));
            }
        }
    }
}

/// Each place is an address, and a word after it. Returns the word.
fn copy_word(code: &mut Code, from: (&str, usize), to: (&str, usize)) -> String {
    let (from, to) = (code.word(from.0, from.1), code.word(to.0, to.1));
    let word = code.value(format_args!("load i64, ptr {from}"));
    code.line(format_args!("store i64 {word}, ptr {to}"));
    word
}
