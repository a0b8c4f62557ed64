//! Safe code cannot reach freed IR, however it misuses its handles.

use mlir_memref_ir::{Builder, Ir, Op};

const SOURCE: &str = "func.func @f(%c: i1, %x: i32) -> i32 {
  scf.if %c { %twice = arith.addi %x, %x : i32 }
  %unused = arith.muli %x, %x : i32
  return %x : i32
}";

fn open() -> Ir {
    Ir::parse(SOURCE.as_bytes(), "test").unwrap()
}

fn find(ir: &Ir, name: &str) -> Op {
    ir.module().find(&[name])[0]
}

#[test]
fn what_is_inside_an_erased_operation_can_be_read_and_is_skipped_by_a_walk() {
    let ir = open();
    let (nested, x) = (find(&ir, "arith.addi"), find(&ir, "func.return").operand(0));
    let mut seen = Vec::new();
    for op in ir.module().walk() {
        seen.push(op.name());
        if op.is("scf.if") {
            op.erase();
        }
    }
    assert_eq!(seen, ["func.func", "scf.if", "arith.muli", "func.return"]);
    assert!(nested.is_erased() && nested.is("arith.addi") && nested.operands().is_empty());
    assert_eq!(x.uses().len(), 3);
}

#[test]
#[should_panic(expected = "may have been freed")]
fn an_operation_is_stale_after_a_pass() {
    let mut ir = open();
    let unused = find(&ir, "arith.muli");
    ir.run("canonicalize").unwrap();
    unused.operands();
}

#[test]
#[should_panic(expected = "may have been freed")]
fn a_type_is_stale_once_its_module_is_gone_although_another_is_open() {
    let ty = find(&open(), "arith.muli").result().ty();
    let _other = open();
    ty.is_index();
}

#[test]
fn an_erased_value_that_is_used_again_is_an_error_and_is_not_freed() {
    let mut ir = open();
    let unused = find(&ir, "arith.muli");
    unused.erase();
    find(&ir, "func.return").set_operand(0, unused.result());
    assert!(ir.run("canonicalize").is_err());
    assert_eq!(find(&ir, "func.return").operand(0).definition(), Some(unused));
}

#[test]
fn a_dropped_argument_can_still_be_read() {
    let ir = open();
    find(&ir, "scf.if").erase();
    let body = find(&ir, "func.func").body();
    let (dropped, kept) = (body.argument(0), body.argument(1));
    let body = body.keep_arguments(&[kept]);
    assert_eq!(body.terminator().operands(), body.arguments());
    assert_eq!(dropped.ty().integer_bits(), Some(1));
}

#[test]
#[should_panic(expected = "cannot hold itself")]
fn an_operation_cannot_be_moved_into_itself() {
    let ir = open();
    Builder::before(find(&ir, "arith.addi")).move_here(find(&ir, "scf.if"));
}

#[test]
fn a_builder_follows_the_operation_that_it_builds_before() {
    let ir = open();
    let moved = find(&ir, "arith.muli");
    let b = Builder::before(moved);
    Builder::before(find(&ir, "arith.addi")).move_here(moved);
    assert_eq!(b.index(1).block(), moved.block());
}

#[test]
fn a_thread_has_one_module_open_at_a_time() {
    let first = open();
    assert!(Ir::parse(SOURCE.as_bytes(), "test").is_err());
    assert!(find(&first, "scf.if").is("scf.if"));
}
