//! What goes through the `os` module.

use mlir_memref::{Convention, ErrorKind, ForeignLibrary, Module, args};

use crate::arithmetic::each;
use crate::common::*;
use crate::library_path;

#[test]
fn a_large_frame_is_probed_on_a_new_stack() {
    for f in each("on_stack") {
        let call = std::thread::spawn(move || scalar::<i32>(f.call(args![14_999usize])));
        assert_eq!(call.join().unwrap(), 14_999);
    }
}

#[test]
fn a_host_function_cannot_write_to_a_constant() {
    for f in each("edit_global") {
        f.call(args![false]).unwrap();
        assert!(f.call(args![true]).unwrap_err().to_string().contains("constant"));
    }
}

#[test]
fn kernels_print() {
    let (sender, heard) = std::sync::mpsc::channel();
    let print = each("print")[0].with_printer(move |text| sender.send(text.to_string()).unwrap());
    print.call(args![1234567.0]).unwrap();
    assert_eq!(String::from_iter(heard.try_iter()), "1.23457e+06\n");
}

#[test]
fn c_gets_its_arguments_and_its_results_are_freed() {
    let weigh =
        "(memref<2xf32> {readonly}, i32, f64, i8, f32, i64, ui8, i16, ui16, i8, ui8, f64) -> f64";
    let library = ForeignLibrary::new(library_path("foreign.c"))
        .function("weigh", weigh.parse().unwrap(), Convention::BarePointers)
        .function("count", "(i64) -> memref<?xi32>".parse().unwrap(), Convention::CInterface);
    // SAFETY: those are the signatures in foreign.c.
    let module = unsafe { library.open() }.unwrap();
    let x = [2.0f32, 4.0];
    let arguments =
        args![&x, 3, 0.5, -1i8, 0.25f32, 1i64 << 40, 200u8, -300i16, 60_000u16, -7i8, 255u8, 0.125];
    let sum = scalar::<f64>(module.function("weigh").unwrap().call(arguments));
    assert_eq!(sum, 2f64.powi(40) + 60_155.375);
    assert_eq!(elements::<i32>(module.function("count").unwrap().call(args![3i64])), [0, 1, 2]);
}

#[test]
fn a_library_of_another_platform_is_read_but_not_loaded() {
    let path = library_path("").with_file_name("mac.dylib");
    assert_eq!(Module::signatures_in(&path).unwrap()[0].0, "widen");
    // SAFETY: it is refused.
    assert_fails(unsafe { Module::open(path) }, ErrorKind::Load, &["built for aarch64-macos"]);
}

/// The script runs this on two of qemu's CPUs.
#[cfg(target_arch = "aarch64")]
#[test]
fn features_are_detected() {
    // SAFETY: the module keeps the contract.
    let opened =
        unsafe { Module::open_with(library_path("kernels_best"), &crate::arithmetic::options()) };
    match std::env::var("QEMU_CPU").unwrap().as_str() {
        "max" => {
            let round = opened.unwrap().function("f32_to_bf16").unwrap();
            let rounded = elements::<mlir_memref::half::bf16>(round.call(args![&[257.5f32]]));
            assert_eq!(rounded[0].to_f32(), 258.0);
        }
        _ => assert_fails(opened, ErrorKind::Load, &["this CPU lacks fp16fml, bf16, i8mm"]),
    }
}

/// Other tests make copies meanwhile, so this one's is known by its contents.
#[cfg(windows)]
#[test]
fn a_private_copy_is_deleted_with_its_module() {
    let bytes = std::fs::read(library_path("kernels_best")).unwrap();
    let copies = || {
        let files = std::fs::read_dir(std::env::temp_dir()).unwrap().flatten();
        files.filter(|file| std::fs::read(file.path()).is_ok_and(|other| other == bytes)).count()
    };
    let before = copies();
    // SAFETY: the module keeps the contract.
    let module =
        unsafe { Module::open_with(library_path("kernels_best"), &crate::arithmetic::options()) }
            .unwrap();
    assert_eq!(copies(), before + 1);
    drop(module);
    assert_eq!(copies(), before);
}
