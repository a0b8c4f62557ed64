//! A refusal speaks only of what the user wrote, and says what to do.

use mlir_memref::{Compiler, ErrorKind};

use crate::support::*;

#[track_caller]
fn assert_refused(compiler: &Compiler, source: &str, words: &[&str]) {
    let outcome = compiler.compile(source);
    let message = outcome.as_ref().err().map(ToString::to_string).unwrap_or_default();
    assert!(!message.contains("current operation") && !message.contains("amdgpu"), "{message}");
    assert_fails(outcome, ErrorKind::Compile, words);
}

fn in_function(line: &str) -> String {
    format!(
        "func.func @f(%t: tensor<4xf32>, %m: memref<4xf32>, %v: vector<8xf32>) {{\n%r = {line}\nreturn }}"
    )
}

#[test]
fn text_from_an_older_mlir_or_another_project_gets_advice() {
    let same = "(tensor<4xf32>) -> tensor<4xf32>";
    for (line, advice) in [
        ("bufferization.to_memref %t : memref<4xf32>", "`bufferization.to_buffer"),
        ("\"linalg.init_tensor\"() : () -> tensor<4xf32>", "`tensor.empty`"),
        ("addf %t, %t : tensor<4xf32>", "`arith`"),
        ("tensor.misspelt %t", "no such operation"),
        ("bufferization.to_tensor %m : memref<4xf32>", "memref<...> to tensor<...>"),
        ("vector.extract %v[0] : vector<8xf32>", "f32 from vector"),
        ("tensor.expand_shape %t [[0, 1]] : tensor<4xf32> into tensor<2x2xf32>", "[2, %n]"),
        ("llvm.mlir.zero : !llvm.ptr<f32>", "write `!llvm.ptr`"),
        (&format!("tosa.reshape %t {{new_shape = array<i64: 4>}} : {same}"), "before version 1.0"),
        (
            "\"tosa.const\"() {value = dense<1> : tensor<i8>} : () -> tensor<i8>",
            "before version 1.0",
        ),
        (
            "tensor.empty() : tensor<4xf32, #sparse_tensor.encoding<{lvlTypes = []}>>",
            "map = (i, j)",
        ),
        ("stablehlo.add %t, %t : tensor<4xf32>", "--stablehlo-legalize-to-linalg"),
        (&format!("\"stablehlo.abs\"(%t) : {same}"), "--stablehlo-legalize-to-linalg"),
        ("torch.aten.relu %t", "linalg-on-tensors"),
        ("tm_tensor.sort dimension(0) outs(%t : tensor<4xf32>)", "tm-tensor-to-loops"),
        (&format!("\"tfl.abs\"(%t) : {same}"), "tosa-converter-for-tflite"),
        ("bufferization.to_buffer %t : memref<4xf32>", "tensor<...> to memref<...>"),
        (
            "linalg.map ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) (%x: f32) { linalg.yield %x : f32 }",
            "one for the output",
        ),
        (
            "linalg.reduce ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) dimensions = [] (%x: f32, %y: f32) { exp %x }",
            "`math`",
        ),
        ("linalg.copy(%m, %m) : memref<4xf32>, memref<4xf32>", "`ins(...) outs(...)`"),
        ("tosa.cond_if %t -> tensor<4xf32> {}", "%c : tensor<i1>"),
        (
            "tosa.transpose %t, %t : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>",
            "before version 1.0",
        ),
        (&format!("\"tosa.clamp\"(%t) <{{nan_mode = \"PROPAGATE\"}}> : {same}"), "modes in quotes"),
        ("mine.op %t", "its own project"),
    ] {
        assert_refused(&plain(), &in_function(line), &["\nhelp: ", advice]);
    }
}

#[test]
fn a_module_without_its_weights_says_so() {
    let returning = |ty: &str, value: &str| {
        format!("func.func @f() -> {ty} {{ %w = {value} : {ty} return %w : {ty} }}")
    };
    let constant = |value: &str| returning("tensor<4xf32>", &format!("arith.constant {value}"));
    let global = "memref.global constant @w : memref<4xf32> = dense_resource<__elided__>";
    for source in [
        constant("dense_resource<__elided__>"),
        constant("dense<\"__elided__\">"),
        constant("opaque<\"elided_large_const\", \"0xDEADBEEF\">"),
        format!("{global} {}", returning("memref<4xf32>", "memref.get_global @w")),
    ] {
        assert_refused(&plain(), &source, &["without its weights", "--mlir-elide-elementsattrs"]);
    }
}

#[test]
fn what_cannot_be_lowered_is_named_as_it_was_written() {
    let convolution = "!T = tensor<?x?x?x?xf32> !Z = tensor<1xf32>
        func.func @f(%x: !T, %w: !T, %z: !Z) -> !T {
          %y = tosa.conv2d %x, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>,
              pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!T, !T, !Z, !Z, !Z) -> !T
          return %y : !T
        }";
    let words = [":3:16: ", "`tosa.conv2d` from (tensor<?x?x?x?xf32>", "static shapes"];
    assert_refused(&Compiler::new(), convolution, &words);
    let device = "func.func @f() -> index { %i = gpu.thread_id x return %i : index }";
    assert_refused(&Compiler::new(), device, &["`gpu.thread_id`", "custom pipeline"]);
    // The load that is left over is one that the copy has become.
    let tiled = "!M = memref<8xf32, affine_map<(i) -> (i floordiv 4 + i mod 4 * 2)>>
        func.func private @make() -> !M
        func.func @f(%to: memref<8xf32>) {
          %from = call @make() : () -> !M
          linalg.copy ins(%from : !M) outs(%to : memref<8xf32>)
          return
        }";
    assert_refused(&plain(), tiled, &["the built-in pipelines cannot lower", "floordiv"]);
}

#[test]
fn an_intrinsic_that_the_cpu_lacks_is_refused() {
    let on = |cpu: &str| plain().target("x86_64-unknown-linux-gnu").cpu(cpu);
    let call = |name: &str| {
        format!("llvm.call_intrinsic \"llvm.{name}\"(%v) : (vector<8xf32>) -> vector<8xf32>")
    };
    let source = |line: &str| {
        format!(
            "func.func @f(%v: vector<8xf32>) -> vector<8xf32> {{ %r = {line} return %r : vector<8xf32> }}"
        )
    };
    for line in ["x86vector.avx.rsqrt %v : vector<8xf32>", &call("x86.avx.rcp.ps.256")] {
        assert_refused(&on("x86-64-v2"), &source(line), &["needs avx,", "`x86-64-v3`"]);
        on("x86-64-v3").compile(source(line)).unwrap();
        let arm = plain().target("aarch64-unknown-linux-gnu");
        assert_refused(&arm, &source(line), &["is for x86_64"]);
    }
    assert_refused(&on("x86-64-v4"), &source(&call("x86.xop.vfrcz.ps.256")), &["needs xop"]);
}
