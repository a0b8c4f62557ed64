use mlir_memref_format::options::OptLevel;
use mlir_memref_format::target::PLATFORMS;

use super::*;

fn request<'a>(source: &'a str, options: &'a Options) -> Request<'a> {
    let target = PLATFORMS[0].cpu("x86-64-v3").unwrap();
    Request { source: source.as_bytes(), name: "test", target, options }
}

#[test]
fn a_pass_that_panics_gives_an_error_that_names_it() {
    let options = Options::default();
    let request = request("module {}", &options);
    let pass = Pass { stage: "fuse", name: "careless", when: &[], action: Action::Edit(Op::erase) };
    let error = Unit::parse(&request).unwrap().run(&pass).unwrap_err().to_string();
    let expected = "stage `fuse` failed: internal error in the pass `careless`: the module";
    assert!(error.starts_with(expected), "{error}");
}

#[test]
fn equal_requests_give_equal_code() {
    let function = |number: usize| {
        format!(
            "func.func @f{number}(%a: !M, %b: !M, %c: i1) -> (!M, !M) {{
               %w = arith.constant dense<{number}.5> : tensor<64x64xf32>
               %k = tensor.cast %w : tensor<64x64xf32> to !M
               %p = linalg.matmul ins(%a, %k : !M, !M) outs(%b : !M) -> !M
               %e = math.exp %p : !M
               %r:2 = scf.if %c -> (!M, !M) {{ scf.yield %p, %a : !M, !M }} else {{ scf.yield %e, %e : !M, !M }}
               return %r#0, %r#1 : !M, !M
             }}"
        )
    };
    let source = format!("!M = tensor<?x?xf32> {}", (0..4).map(function).collect::<String>());
    let options = Options { threads: 2, opt_level: OptLevel::O1, ..Options::default() };
    let [first, second] =
        [(); 2].map(|()| compile(&request(&source, &options), Observer::default()).unwrap());
    assert!(first.object == second.object);
}
