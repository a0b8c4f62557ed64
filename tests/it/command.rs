//! The `memref` command, as a user runs it.

use std::fs;
use std::io::{Cursor, Write};
use std::process::Command;

use mlir_memref::signature::Encoding;
use tempfile::TempDir;

use crate::support::*;

struct Folder(TempDir);

impl Folder {
    fn with_module(source: &str) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("m.mlir", source);
        folder
    }

    /// The module returns its argument of this type, as a dense tensor.
    fn echoing(ty: &str, dense: &str) -> Self {
        Self::with_module(&format!(
            "func.func @f(%t: {ty}) -> {dense} {{ %r = sparse_tensor.convert %t : {ty} to {dense} return %r : {dense} }}"
        ))
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_memref"));
        command.args(arguments).current_dir(&self.0);
        command
    }

    fn run(&self, arguments: &[&str]) -> (Option<i32>, String, String) {
        let output = self.command(arguments).output().unwrap();
        (
            output.status.code(),
            String::from_utf8(output.stdout).unwrap(),
            String::from_utf8(output.stderr).unwrap(),
        )
    }

    #[track_caller]
    fn succeeds(&self, arguments: &[&str]) -> String {
        let (code, output, errors) = self.run(arguments);
        assert_eq!((code, errors.as_str()), (Some(0), ""));
        output
    }

    /// The value that `run` prints, without spaces.
    #[track_caller]
    fn prints(&self, input: &str) -> String {
        self.succeeds(&["run", "m.mlir", input])
            .split_once("> =")
            .unwrap()
            .1
            .split_whitespace()
            .collect()
    }

    #[track_caller]
    fn fails(&self, arguments: &[&str], expected: i32, words: &[&str]) {
        let (code, _, errors) = self.run(arguments);
        assert!(
            code == Some(expected) && words.iter().all(|word| errors.contains(word)),
            "{code:?}: {errors}"
        );
    }
}

fn npy(version: u8, ty: &str, is_fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!(
        "{{'descr': '{ty}', 'fortran_order': {}, 'shape': ({shape}), }}\n",
        if is_fortran { "True" } else { "False" }
    );
    npy_with_header(version, &header, data)
}

fn npy_with_header(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    [
        b"\x93NUMPY",
        &[version, 0][..],
        &length[..if version == 1 { 2 } else { 4 }],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn npz(format: &str, data_shape: &str, members: &[(&str, &[u8])]) -> Vec<u8> {
    npz_of("|i1", format, data_shape, members)
}

/// The values have the type `ty`, of one byte.
fn npz_of(ty: &str, format: &str, data_shape: &str, members: &[(&str, &[u8])]) -> Vec<u8> {
    let list = |(name, data): &(&str, &[u8])| {
        (
            name.to_string(),
            npy(
                1,
                if *name == "data" { ty } else { "|i1" },
                false,
                &if *name == "data" { data_shape.into() } else { format!("{},", data.len()) },
                data,
            ),
        )
    };
    let members = members.iter().map(list).chain([list(&("shape", &[2, 4]))]);
    zipped(members.chain([("format".into(), npy(1, "|S3", false, "", format.as_bytes()))]))
}

fn zipped(members: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const SCALE: &str = "func.func @scale(%m: memref<?xf32>, %k: f32) -> index {
  %c0 = arith.constant 0 : index
  %x = memref.load %m[%c0] : memref<?xf32>
  %y = arith.mulf %x, %k : f32
  memref.store %y, %m[%c0] : memref<?xf32>
  return %c0 : index
}";

#[test]
fn run_prints_or_writes_results_and_written_arguments() {
    let folder = Folder::with_module(SCALE);
    assert_eq!(
        folder.succeeds(&["run", "m.mlir", "[2, 3]", "-1.5"]),
        "result0: index = 0\narg0: memref<?xf32> = [-3, 3]\n"
    );
    folder.succeeds(&["build", "m.mlir", "--output", "m.so"]);
    folder.succeeds(&["run", "m.so", "--output", "out", "--threads", "2", "--", "[2, 3]", "2"]);
    assert!(
        fs::read(folder.0.path().join("out/result0.npy")).unwrap().starts_with(
            b"\x93NUMPY\x01\0v\0{'descr': '<i8', 'fortran_order': False, 'shape': (), }"
        )
    );
    assert!(folder.succeeds(&["run", "m.so", "out/arg0.npy", "2"]).ends_with("[8, 3]\n"));
}

#[cfg(target_arch = "x86_64")]
#[test]
fn build_puts_each_cpu_in_one_library() {
    let folder = Folder::with_module(SCALE);
    folder.succeeds(&["build", "m.mlir", "-o", "m.so", "--cpu", "x86-64-v4", "--cpu", "x86-64"]);
    let library = fs::read(folder.0.path().join("m.so")).unwrap();
    let library = String::from_utf8_lossy(&library);
    let cpus = library.lines().filter_map(|line| line.strip_prefix("cpu\t")?.split('\t').next());
    assert_eq!(cpus.collect::<Vec<_>>(), ["x86-64", "x86-64-v4"]);
    assert!(folder.succeeds(&["run", "m.so", "[2, 3]", "2"]).ends_with("[4, 3]\n"));
}

#[test]
fn bench_and_inspect_report() {
    let folder = Folder::with_module(SCALE);
    let json = folder.succeeds(&["bench", "m.mlir", "--json", "[1]", "1"]);
    assert_eq!(
        json.split('"').skip(1).step_by(2).collect::<Vec<_>>(),
        ["compile_s", "min_s", "median_s", "calls", "allocated_bytes"]
    );
    let slots = folder.succeeds(&["inspect", "m.mlir"]);
    assert!(
        slots.contains("slot 0 -> MemRef<f32, 1> *: argument 0, row-major, may be written")
            && slots.contains("slot 2 -> index: receives the result"),
        "{slots}"
    );
    let sparse =
        Folder::echoing(&format!("tensor<?x?xf32, {}>", Encoding::coo(2)), "tensor<?x?xf32>")
            .succeeds(&["inspect", "m.mlir"]);
    assert!(
        sparse.contains("slot 0 -> Results *")
            && sparse.contains("slot 2 -> MemRef<index, 1> *: argument 0, interleaved coordinates"),
        "{sparse}"
    );
}

#[test]
fn bench_can_reuse_its_memory_and_weights_come_from_a_file() {
    let folder = Folder::with_module(
        "!V = tensor<2xi32>
         ml_program.global private @w(#ml_program.extern) : !V
         func.func @main(%x: !V, %y: !V) -> (!V, !V) {
           %w = ml_program.global_load_const @w : !V
           %sum = arith.addi %x, %w : !V
           %product = arith.muli %y, %w : !V
           return %sum, %product : !V, !V
         }",
    );
    let header = br#"{"w":{"dtype":"I32","shape":[2],"data_offsets":[0,8]}}"#;
    let length = (header.len() as u64).to_le_bytes();
    folder.write("w.safetensors", [&length[..], header, &[3, 0, 0, 0, 4, 0, 0, 0]].concat());
    folder.succeeds(&["build", "m.mlir", "--donate", "0:0", "--any-strides", "1", "-o", "m.so"]);
    let call = ["m.so", "--weights", "w.safetensors", "[1,2]", "[5,6]"];
    let with = |words: &[&str]| folder.succeeds(&[words, &call].concat());
    assert!(with(&["run"]).contains("[4, 6]") && with(&["run"]).contains("[15, 24]"));
    assert!(with(&["bench", "--json", "--reuse"]).contains(r#""allocated_bytes": 0}"#));
    assert!(!with(&["bench", "--json"]).contains(r#""allocated_bytes": 0}"#));
    let signature = folder.succeeds(&["inspect", "m.so", "--weights", "w.safetensors"]);
    assert!(signature.contains("{donor = 0}, memref<2xi32, strided<[?]>>"), "{signature}");
    folder.fails(&["run", "m.so", "[1,2]", "[5,6]"], 1, &["no weight was given for @w"]);
}

#[test]
fn a_library_for_another_platform_is_inspected_but_not_run() {
    let folder = Folder::with_module(SCALE);
    for (triple, file) in [("aarch64-apple-darwin", "m.dylib"), ("x86_64-pc-windows-gnu", "m.dll")]
    {
        folder.succeeds(&["build", "m.mlir", "--target", triple, "--output", file]);
        assert!(folder.succeeds(&["inspect", file]).starts_with("@scale(memref<?xf32>"));
        folder.fails(&["run", file, "[1]", "1"], 1, &[file, "it was built for"]);
    }
}

#[test]
fn each_kind_of_failure_has_its_exit_status() {
    let folder = Folder::with_module(SCALE);
    folder.fails(
        &["run", "m.mlir", "--output", "out", "[]", "1"],
        1,
        &["m.mlir:3:8", "index 0", " 3 |   %x = memref.load", "   |        ^"],
    );
    assert!(!folder.0.path().join("out").exists());
    folder.fails(&["run", "m.mlir", "[1]"], 1, &["2 argument"]);
    folder.fails(&["run", "m.mlir", "[1]", "one"], 1, &["argument 1", "`one`", "f32"]);
    folder.fails(&["build", "m.mlir", "--output", "./m.mlir"], 1, &["overwrite"]);
    folder.fails(&["bench", "m.mlir", "--trace", "./m.mlir", "[1]", "1"], 1, &["overwrite"]);
    folder.fails(&["run", "m.mlir", "--threads", "0"], 2, &["--threads"]);
    Folder::with_module("llvm.func @main() { llvm.intr.trap llvm.return }").fails(
        &["run", "m.mlir"],
        3,
        &["stage `call`"],
    );
}

#[test]
fn no_result_is_written_unless_all_can_be() {
    let folder = Folder::with_module(SCALE);
    fs::create_dir_all(folder.0.path().join("out/arg0.npy")).unwrap();
    folder.fails(&["run", "m.mlir", "--output", "out", "[1]", "1"], 1, &["arg0.npy"]);
    assert_eq!(fs::read_dir(folder.0.path().join("out")).unwrap().count(), 1);
}

#[test]
fn npy_files_are_read_in_every_form_and_bad_ones_are_refused() {
    let folder = Folder::echoing("tensor<?x?xi16>", "tensor<?x?xi16>");
    let data = [1, 0, 2, 0, 3, 0, 4, 0];
    for file in [
        npy(1, "<i2", false, "2, 2", &[1, 0, 2, 0, 3, 0, 4, 0]),
        npy(2, ">u2", false, "2, 2", &[0, 1, 0, 2, 0, 3, 0, 4]),
        npy(3, ">i2", true, "2, 2", &[0, 1, 0, 3, 0, 2, 0, 4]),
        npy(1, "=h", false, "2L, 2L", &data),
        npy(1, "int16", false, " 2 ,2, ", &data),
        npy_with_header(1, "{u'shape':(2,2),\"fortran_order\":False,\n'descr':u'i2'}", &data),
        zipped([("arr_0".into(), npy(1, "<i2", false, "2, 2", &data))]),
        zipped([("named.npy".into(), npy(1, "<i2", false, "2, 2", &data))]),
    ] {
        folder.write("a.npy", file);
        assert_eq!(folder.prints("a.npy"), "[[1,2],[3,4]]");
    }
    for (file, word) in [
        (npy(1, "<f2", false, "1, 1", &[0, 0]), "got f16"),
        (npy(1, "<i2", false, "1000000, 1000000", &[0, 0]), "cut off"),
        (npy(1, "<i2", false, "4294967296, 4294967296", &[]), "overflows"),
        (npy(1, "|O", false, "1, 1", &[0; 8]), "objects"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{".to_vec(), "cut off"),
        (Vec::new(), "not a .npy"),
        (npy(1, "<i2", false, &format!("2, 2{:10000}", ""), &data), "limit of 10000 bytes"),
        (npy(1, "<i2", false, "-2, -2", &data), "shape is damaged"),
        (npy_with_header(1, "{'shape': (2, 2), 'descr': '<i2'}", &data), "no `fortran_order`"),
        (zipped(["x", "y"].map(|name| (name.into(), Vec::new()))), "holds 2: x, y"),
    ] {
        folder.write("a.npy", file);
        folder.fails(&["run", "m.mlir", "a.npy"], 1, &["a.npy", word]);
    }
}

#[test]
fn scipy_archives_of_each_format_are_read_and_results_read_back() {
    let ty = format!("tensor<?x?xi8, {}>", Encoding::csc());
    let folder = Folder::echoing(&ty, "tensor<?x?xi8>");
    for file in [
        npz(
            "csr",
            "4,",
            &[("indptr", &[0, 3, 4]), ("indices", &[3, 1, 3, 0]), ("data", &[2, 5, 4, 7])],
        ),
        npz(
            "csc",
            "3,",
            &[("indptr", &[0, 1, 2, 2, 3]), ("indices", &[1, 0, 0]), ("data", &[7, 5, 6])],
        ),
        npz("coo", "3,", &[("row", &[1, 0, 0]), ("col", &[0, 3, 1]), ("data", &[7, 6, 5])]),
        npz(
            "dia",
            "3, 5",
            &[("offsets", &[255, 1, 3]), ("data", &[7, 9, 9, 9, 9, 9, 5, 0, 9, 9, 9, 9, 9, 6, 9])],
        ),
        npz(
            "bsr",
            "2, 2, 2",
            &[("indptr", &[0, 2]), ("indices", &[1, 0]), ("data", &[0, 6, 0, 0, 0, 5, 7, 0])],
        ),
    ] {
        folder.write("a.npz", file);
        assert_eq!(folder.prints("a.npz"), "[[0,5,0,6],[7,0,0,0]]");
    }
    for encoding in [Encoding::csr(), Encoding::csf(2)] {
        folder.write(
            "same.mlir",
            format!(
                "!T = tensor<?x?xi8, {encoding}> func.func @f(%t: !T) -> !T {{ return %t : !T }}"
            ),
        );
        folder.succeeds(&["run", "same.mlir", "--output", ".", "a.npz"]);
        assert_eq!(folder.prints("result0.npz"), "[[0,5,0,6],[7,0,0,0]]");
    }
    folder.write(
        "a.npz",
        npz("csr", "1,", &[("indptr", &[0, 9, 1]), ("indices", &[0]), ("data", &[1])]),
    );
    folder.fails(&["run", "m.mlir", "a.npz"], 1, &["indptr"]);
    folder.write("a.npz", npz("lil", "1,", &[("data", &[1])]));
    folder.fails(&["run", "m.mlir", "a.npz"], 1, &["`lil`"]);
}

#[test]
fn a_matrix_market_file_may_be_compressed_or_in_utf16() {
    let folder = Folder::echoing("tensor<?x?xi8>", "tensor<?x?xi8>");
    let text = "\u{feff}%%MatrixMarket matrix array integer general\r\n1 2\r\n3\r\n4\r\n";
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(text.as_bytes()).unwrap();
    let packed = packer.finish().unwrap();
    folder.write("a.mtx.gz", &packed);
    folder.write("a.mtx", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!([folder.prints("a.mtx.gz"), folder.prints("a.mtx")], ["[[3,4]]"; 2]);
    folder.write("a.mtx.gz", &packed[..packed.len() - 3]);
    folder.fails(&["run", "m.mlir", "a.mtx.gz"], 1, &["a.mtx.gz", "cut off"]);
}

#[test]
fn a_file_that_names_one_float_of_8_bits_is_not_read_as_another() {
    let file = npy(1, "<f1", false, "2,", &[0x3c, 0xc6]);
    let [own, other] = ["tensor<2xf8E5M2>", "tensor<2xf8E4M3FN>"].map(|ty| Folder::echoing(ty, ty));
    own.write("a.npy", &file);
    other.write("a.npy", &file);
    assert_eq!(own.prints("a.npy"), "[1,-6]");
    other.fails(&["run", "m.mlir", "a.npy"], 1, &["f8E4M3FN, got f8E5M2"]);
}

#[test]
fn numbers_that_numpy_lacks_are_typed_printed_and_saved() {
    let most = u128::MAX.to_string();
    for (ty, typed, printed, too_large) in [
        ("f8E4M3FN", "[0.3, -448]", "[0.3125,-448]", "[500, 0]"),
        ("ui128", &format!("[{most}, 1]"), &format!("[{most},1]"), "[-1, 0]"),
        ("i4", "[-8, 15]", "[-8,-1]", "[16, 0]"),
    ] {
        let folder = Folder::with_module(&format!(
            "!V = vector<2x{ty}> func.func @f(%v: !V) -> !V {{ return %v : !V }}"
        ));
        folder.succeeds(&["run", "m.mlir", "--output", ".", typed]);
        assert_eq!(folder.prints("result0.npy"), printed);
        folder.fails(&["run", "m.mlir", too_large], 1, &[ty]);
    }
}

#[test]
fn matrix_market_files_of_each_kind_are_read() {
    let folder = Folder::echoing(
        &format!("tensor<?x?xcomplex<f32>, {}>", Encoding::csr()),
        "tensor<?x?xcomplex<f32>>",
    );
    let write = |text: &str| {
        folder
            .write("a.mtx", format!("\u{feff}%%MatrixMarket matrix {}", text.replace(';', "\r\n")))
    };
    for (text, expected) in [
        ("coordinate real general;% note;;2 2 2;2 1 1.5D0;2 1 1;", "[[0+0i,0+0i],[2.5+0i,0+0i]]"),
        ("coordinate pattern symmetric;2 2 2;1 1;2 1", "[[1+0i,1+0i],[1+0i,0+0i]]"),
        ("coordinate complex hermitian;2 2 1;2 1 3 4", "[[0+0i,3-4i],[3+4i,0+0i]]"),
        ("array integer general;2 2;1;2;3;4", "[[1+0i,3+0i],[2+0i,4+0i]]"),
        ("array real symmetric;2 2;1;2;3", "[[1+0i,2+0i],[2+0i,3+0i]]"),
        ("ARRAY complex skew-symmetric;2 2;1 2", "[[0+0i,-1-2i],[1+2i,0+0i]]"),
    ] {
        write(text);
        assert_eq!(folder.prints("a.mtx"), expected);
    }
    for (text, word) in [
        ("coordinate real general;2 2 99999999999999;1 1 1", "promises"),
        ("coordinate real general;2 2 1;3 1 1", "line 3"),
        ("coordinate real general;2 2 1;1 1 1,5", "`1,5`"),
        ("array real general;4000000000 4000000000;1", "promises"),
    ] {
        write(text);
        folder.fails(&["run", "m.mlir", "a.mtx"], 1, &["a.mtx", word]);
    }
}

#[test]
fn a_mirrored_or_summed_matrix_market_value_must_fit_the_type() {
    let (skew, general) = ("integer skew-symmetric", "integer general");
    for (element, kind, entries, expected) in [
        ("ui8", skew, "2 1 3", Err("mirrored entry at [1, 2] is -3")),
        ("ui8", skew, "2 1 0", Ok("[[0,0],[0,0]]")),
        ("si8", skew, "2 1 -128", Err("is 128")),
        ("si8", skew, "2 1 -127", Ok("[[0,127],[-127,0]]")),
        ("i8", skew, "2 1 200", Err("is -200")),
        ("i8", skew, "2 1 128", Ok("[[0,-128],[-128,0]]")),
        ("i1", "pattern skew-symmetric", "2 1", Err("is -1")),
        ("si8", "integer symmetric", "2 1 100;1 2 100", Err("sum of the entries at [1, 2] is 200")),
        ("si8", general, "1 1 100;1 1 100;2 2 1;1 1 -99", Ok("[[101,0],[0,1]]")),
        ("i8", general, "1 1 255;1 1 1", Err("is 256")),
        ("i8", general, "1 1 -1;1 1 1", Ok("[[0,0],[0,0]]")),
        ("ui64", general, "1 1 18446744073709551615;1 1 1", Err("is 18446744073709551616")),
        ("i1", general, "1 1 1;1 1 1", Err("is 2")),
        ("i1", "pattern general", "1 1;1 1", Ok("[[true,false],[false,false]]")),
        ("f16", "real general", "1 1 6e4;1 1 6e4", Err("overflows")),
        ("f32", "real general", "1 1 inf;1 1 1", Ok("[[inf,0],[0,0]]")),
        ("complex<f32>", "complex hermitian", "2 1 0 3e38;1 2 0 -3e38", Err("overflows")),
    ] {
        let ty = format!("tensor<2x2x{element}>");
        let folder = Folder::echoing(&ty, &ty);
        let count = entries.split(';').count();
        let text = format!("%%MatrixMarket matrix coordinate {kind};2 2 {count};{entries}");
        folder.write("a.mtx", text.replace(';', "\n"));
        match expected {
            Ok(matrix) => assert_eq!(folder.prints("a.mtx"), matrix),
            Err(words) => folder.fails(&["run", "m.mlir", "a.mtx"], 1, &[words, element]),
        }
    }
}

#[test]
fn a_summed_scipy_value_must_fit_the_type() {
    for (element, stored, data, expected) in [
        ("si8", "|i1", [100, 100], Err("sum of the entries at [0, 3] is 200")),
        ("ui8", "|u1", [200, 56], Err("is 256")),
        ("i8", "|u1", [255, 2], Err("is 257")),
        ("i8", "|i1", [255, 2], Ok("[[0,0,0,1],")),
        ("i1", "|b1", [1, 1], Ok("[[false,false,false,true],")),
    ] {
        let ty = format!("tensor<2x4x{element}>");
        let folder = Folder::echoing(&ty, &ty);
        for (format, indices) in [
            ("coo", [("row", &[0, 0][..]), ("col", &[3, 3])]),
            ("csr", [("indptr", &[0, 2, 2]), ("indices", &[3, 3])]),
        ] {
            folder.write(
                "a.npz",
                npz_of(stored, format, "2,", &[indices[0], indices[1], ("data", &data)]),
            );
            match expected {
                Ok(first_row) => assert!(folder.prints("a.npz").starts_with(first_row)),
                Err(words) => folder.fails(&["run", "m.mlir", "a.npz"], 1, &[words, element]),
            }
        }
    }
}

#[test]
fn a_program_for_mlir_runner_prints_what_it_prints_there() {
    let source = r#"
        func.func private @printMemrefF32(memref<*xf32>)
        func.func private @printNewline()
        func.func private @printMemrefI64(memref<*xi64>) attributes {llvm.emit_c_interface}
        memref.global constant @cube : memref<2x2x2xf32> = dense<[[[1.5, 2.0], [3.0e10, -4.0]], [[0.1, 6.0], [7.0, 1.0e-7]]]>
        memref.global constant @cell : memref<i64> = dense<-3>
        func.func @main() {
          %v = arith.constant dense<[1.0, 0.333333333]> : vector<2xf64>
          %h = arith.constant 2.5 : f16
          %i = arith.constant -7 : i8
          vector.print %v : vector<2xf64>
          vector.print %h : f16
          call @printNewline() : () -> ()
          vector.print %i : i8
          vector.print str "text\n"
          %cube = memref.get_global @cube : memref<2x2x2xf32>
          %u = memref.cast %cube : memref<2x2x2xf32> to memref<*xf32>
          call @printMemrefF32(%u) : (memref<*xf32>) -> ()
          %cell = memref.get_global @cell : memref<i64>
          %w = memref.cast %cell : memref<i64> to memref<*xi64>
          call @printMemrefI64(%w) : (memref<*xi64>) -> ()
          return
        }"#;
    assert_prints_as_the_runner(source);
    assert_prints_as_the_runner(include_str!("../fixtures/runner_helpers.mlir"));
}

fn assert_prints_as_the_runner(source: &str) {
    let lowered = lower(
        source,
        &format!("convert-vector-to-scf,convert-func-to-llvm,convert-vector-to-llvm,{TO_LLVM}"),
    );
    let libraries = format!(
        "--shared-libs={0}/libmlir_runner_utils.so,{0}/libmlir_c_runner_utils.so",
        env!("MLIR_MEMREF_LIBRARY_DIR")
    );
    let without_addresses = |text: &str| {
        text.split(' ').filter(|word| !word.starts_with("0x")).collect::<Vec<_>>().join(" ")
    };
    let expected = tool("mlir-runner", &["--entry-point-result=void", &libraries], &lowered);
    let expected = without_addresses(&String::from_utf8(expected).unwrap());
    for source in [source, &lowered] {
        let folder = Folder::with_module(source);
        folder.succeeds(&["build", "m.mlir", "--output", "m.so"]);
        for module in ["m.mlir", "m.so"] {
            let (code, output, _) = folder.run(&["run", module]);
            assert_eq!((code, without_addresses(&output)), (Some(0), expected.clone()));
        }
    }
}

#[test]
fn a_foreign_library_runs_with_a_signature() {
    let folder = Folder::with_module("");
    link(folder.0.path(), "sum.c", "int sum(int *x) { return x[0] + x[1]; }", &[]);
    let arguments = [
        "run",
        "libsum.so",
        "[4, 5]",
        "--function",
        "sum",
        "--signature",
        "(tensor<2xi32>) -> i32",
        "--convention",
        "bare-pointers",
    ];
    assert_eq!(folder.succeeds(&arguments), "result0: i32 = 9\n");
    folder.fails(&arguments[..3], 1, &["no manifest", "signature"]);
}

#[test]
fn plans_give_each_kernel_or_the_reason() {
    let folder = Folder::with_module(
        "!M = tensor<32x32xf32> !V = tensor<32xf32> func.func @f(%a: !M, %x: !V) -> !V {
           %p = linalg.matmul ins(%a, %a : !M, !M) outs(%a : !M) -> !M
           %y = linalg.matvec ins(%p, %x : !M, !V) outs(%x : !V) -> !V
           %z = math.exp %y : !V
           return %z : !V }",
    );
    let plans = folder.succeeds(&["inspect", "--plans", "m.mlir"]);
    let lines: Vec<_> = plans.lines().collect();
    assert!(
        lines[0].starts_with("m.mlir:2:17: linalg.matmul: product, in tiles of 6 x "),
        "{plans}"
    );
    assert_eq!(
        lines[1..],
        [
            "m.mlir:3:17: linalg.matvec: matrix_vector",
            "m.mlir:4:17: math.exp: loops, because it only computes element by element"
        ]
    );
    folder.succeeds(&["build", "m.mlir", "--output", "m.so"]);
    let (code, _, errors) = folder.run(&["inspect", "--plans", "m.so"]);
    assert!(code == Some(1) && errors.contains("needs the module's source"), "{errors}");
}

#[test]
fn build_writes_what_the_extension_says_and_a_header() {
    let folder = Folder::with_module(SCALE);
    let read = |name| fs::read(folder.0.path().join(name)).unwrap();
    let has = |name, text: &str| read(name).windows(text.len()).any(|own| own == text.as_bytes());
    folder.succeeds(&["build", "m.mlir", "-o", "libfast-math.a", "--header", "m.h"]);
    assert!(read("libfast-math.a").starts_with(b"!<arch>") && has("m.h", "\nint fast_math_scale("));
    folder.succeeds(&["build", "m.mlir", "-o", "m.ll"]);
    assert!(has("m.ll", " @m_scale("));
    folder.succeeds(&["build", "m.mlir", "-o", "m.so"]);
    assert!(!has("m.so", "m_scale"));
    folder.succeeds(&["build", "m.mlir", "-o", "m.so", "--header", "m.h"]);
    assert!(has("m.so", "m_scale"));
    assert!(folder.succeeds(&["run", "m.so", "[2, 3]", "2"]).ends_with("[4, 3]\n"));
    for header in ["m.mlir", "./new.o"] {
        let (code, _, errors) = folder.run(&["build", "m.mlir", "-o", "new.o", "--header", header]);
        assert!(code == Some(1) && errors.contains("--header would overwrite"), "{errors}");
    }
}

#[test]
fn inspect_gives_the_verdict_and_only_prototypes_that_exist() {
    let folder = Folder::with_module(SCALE);
    let shown = folder.succeeds(&["inspect", "m.mlir"]);
    assert!(
        shown.contains("The module is verified") && !shown.contains("_mlir_ciface_"),
        "{shown}"
    );
    folder.write("loop.mlir", "func.func @f() {\n  call @f() : () -> ()\n  return\n}");
    let shown = folder.succeeds(&["inspect", "loop.mlir"]);
    assert!(shown.contains("loop.mlir:2:3: the module is not verified: `func.call` is recursive"));

    link(folder.0.path(), "f.c", "int _mlir_ciface_f(float x) { return x; }", &[]);
    let shown = folder.succeeds(&["inspect", "libf.so", "-f", "f", "--signature", "(f32) -> i32"]);
    assert!(shown.contains("C: i32 _mlir_ciface_f(f32)"), "{shown}");
}

const DOUBLE: &str = "func.func @f(%t: tensor<?x2xf32>) -> tensor<?x2xf32> {
                        %r = arith.addf %t, %t : tensor<?x2xf32>
                        return %r : tensor<?x2xf32> }";

#[test]
fn random_inputs_are_seeded_and_need_a_shape_only_if_it_is_dynamic() {
    let folder = Folder::with_module(DOUBLE);
    assert_eq!(folder.prints("random:3x2"), folder.prints("random:3x2"));
    assert_eq!(folder.prints("random:3x2").matches("],[").count(), 2);
    folder.fails(&["run", "m.mlir", "random"], 1, &["argument 0", "as in random:64x2"]);
    folder.fails(&["run", "m.mlir", "random:3x-2"], 1, &["as in random:64x2"]);
    folder.fails(&["run", "m.mlir", "random:3x3"], 1, &["cannot have the shape [3, 3]"]);

    let sparse = format!("tensor<4x4xi32, {}>", Encoding::csr());
    assert!(
        Folder::echoing(&sparse, "tensor<4x4xi32>")
            .prints("random")
            .contains(['1', '2', '3', '4', '5', '6', '7', '8', '9'])
    );
    folder.write(
        "two.mlir",
        "func.func @f(%a: f64, %b: f64) -> i1 { %r = arith.cmpf oeq, %a, %b : f64 return %r : i1 }",
    );
    assert!(folder.succeeds(&["run", "two.mlir", "random", "random"]).contains("false"));
}

#[test]
fn results_are_compared_with_what_is_expected() {
    let folder = Folder::with_module(DOUBLE);
    let run = |more: &[&'static str]| [&["run", "m.mlir", "[[1,2],[3,4]]"], more].concat();
    folder.succeeds(&run(&["--output", "out"]));
    folder.succeeds(&run(&["--expect", "out/result0.npy"]));
    let off = ["--expect", "[[2,4],[6.5,8]]"];
    folder.fails(&run(&off), 1, &["result0 differs", "1 of 4", "[1, 0]: got 6.0, expected 6.5"]);
    folder.succeeds(&run(&[off[0], off[1], "--atol", "0.5"]));
    folder.succeeds(&run(&[off[0], off[1], "--rtol", "0.1"]));
    folder.fails(&run(&[off[0], off[1], "--rtol", "0.01"]), 1, &["rtol 0.01"]);
    folder.fails(&run(&["--expect", "[[2,4]]"]), 1, &["shapes differ"]);
    folder.fails(&run(&[off, off].concat()), 1, &["2 time(s), for 1 result(s)"]);
    folder.fails(&run(&["--expect", "gone.npy"]), 1, &["--expect gone.npy"]);
    folder.fails(&run(&[off[0], off[1], "--atol=nan"]), 2, &["finite"]);
}

#[test]
fn a_timeout_ends_a_call_or_a_compile() {
    let folder = Folder::with_module("func.func @f() { cf.br ^again ^again: cf.br ^again }");
    folder.succeeds(&["build", "m.mlir", "-o", "m.so", "--timeout", "1e6"]);
    for command in ["run", "bench"] {
        folder.fails(&[command, "m.so", "--timeout", "0.5"], 1, &["timed out after 500ms"]);
    }
    folder.write("slow.mlir", UNROLLED_FOR_EVER.0);
    let slow = ["inspect", "slow.mlir", "--pipeline", UNROLLED_FOR_EVER.1, "--timeout=0.2"];
    folder.fails(&slow, 1, &["timed out after 200ms in stage"]);
    folder.fails(&["run", "m.so", "--timeout=0"], 2, &["above 0"]);
}

#[test]
fn a_profile_is_a_table_or_json_and_a_trace() {
    use miniserde::json::{self, Number, Object, Value};
    let folder = Folder::with_module("");
    folder.write("a \"b\".mlir", DOUBLE);
    let bench = ["bench", "a \"b\".mlir", "random:400000x2", "--reuse"];
    let table = folder.succeeds(&[&bench[..], &["--profile"]].concat());
    let longest = table.lines().nth(3).unwrap();
    assert!(
        longest.contains('█') && longest.contains("arith.addf") && longest.contains(".mlir:2:")
    );

    let printed = folder.succeeds(&[&bench[..], &["--json", "--trace", "t.json"]].concat());
    let list = |object: &Object, key: &str| -> Vec<Object> {
        let Value::Array(items) = &object[key] else { panic!("{key} is no list") };
        items.iter().map(|item| json::from_str(&json::to_string(item)).unwrap()).collect()
    };
    let number =
        |value: &Value| if let Value::Number(Number::F64(own)) = value { *own } else { f64::NAN };
    let figures: Object = json::from_str(&printed).unwrap();
    let rows = list(&figures, "profile");
    assert!(json::to_string(&rows[0]["location"]).starts_with(r#""a \"b\".mlir:2:"#), "{printed}");
    let sum: f64 = rows.iter().map(|row| number(&row["seconds"])).sum();
    assert!(sum > 0.0 && sum <= number(&figures["median_s"]), "{printed}");
    let trace = fs::read_to_string(folder.0.path().join("t.json")).unwrap();
    let events = list(&json::from_str(&trace).unwrap(), "traceEvents");
    let names: Vec<_> = events.iter().map(|event| json::to_string(&event["name"])).collect();
    assert_eq!(names, [r#""func.func""#, r#""arith.addf""#]);
}

#[test]
fn standard_input_serves_for_a_module_or_an_input() {
    let folder = Folder::with_module(DOUBLE);
    folder.succeeds(&["run", "m.mlir", "[[1,2]]", "-o", "."]);
    let piping = |file: &str, arguments: &[&str]| {
        let input = fs::File::open(folder.0.path().join(file)).unwrap();
        let output = folder.command(arguments).stdin(input).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(piping("m.mlir", &["run", "-", "[[1,2]]"]).ends_with("[[2, 4]]\n"));
    assert!(piping("result0.npy", &["run", "m.mlir", "-"]).ends_with("[[4, 8]]\n"));
    assert!(piping("m.mlir", &["run", "-", "-"]).contains("only once"));
    folder.write("bad.mlir", "\nfunc.nothing");
    assert!(piping("bad.mlir", &["inspect", "-"]).contains("<stdin>:2:"));
}

#[test]
fn a_private_function_can_be_run() {
    let function =
        |name| format!("func.func private @{name}(%x: i32) -> i32 {{ return %x : i32 }}");
    let folder = Folder::with_module(&(function("main") + &function("other")));
    assert_eq!(folder.succeeds(&["run", "m.mlir", "3"]), "result0: i32 = 3\n");
    assert_eq!(folder.succeeds(&["run", "m.mlir", "-f", "other", "4"]), "result0: i32 = 4\n");
    folder.succeeds(&["build", "m.mlir", "-o", "m.so"]);
    assert_eq!(folder.succeeds(&["run", "m.so", "5"]), "result0: i32 = 5\n");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly_but_hides_no_difference() {
    let folder = Folder::with_module(DOUBLE);
    let endless = "func.func @f() { cf.br ^again ^again: vector.print str \"y\\n\" cf.br ^again }";
    folder.write("yes.mlir", endless);
    let unread = |arguments: &[&str]| {
        let (_, closed) = std::io::pipe().unwrap();
        let output = folder.command(arguments).stdout(closed).output().unwrap();
        (output.status.code(), output.stderr.is_empty())
    };
    assert_eq!(unread(&["run", "m.mlir", "[[1,2]]"]), (Some(0), true));
    assert_eq!(unread(&["inspect", "m.mlir"]), (Some(0), true));
    assert_eq!(unread(&["run", "yes.mlir", "--timeout=100"]), (Some(0), true));
    assert_eq!(unread(&["run", "m.mlir", "[[1,2]]", "--expect", "[[0,0]]"]), (Some(1), false));
}

#[test]
fn the_code_is_printed_after_a_named_pass() {
    let (code, _, errors) =
        Folder::with_module(DOUBLE).run(&["inspect", "m.mlir", "--print-ir-after=llvm-ir"]);
    assert!(
        code == Some(0) && errors.starts_with("// ----- after llvm-ir") && errors.contains("fadd")
    );
}
