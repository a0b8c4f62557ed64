//! `PackedArgs`, up to the call.

use mlir_memref::{ErrorKind, PackedArgs};
use ndarray::array;

use crate::common::*;

#[test]
fn mistakes_are_errors_before_the_call() {
    let matrix = array![[1, 2], [3, 4]];
    let mut arguments = PackedArgs::new(&"(tensor<2x2xi32>) -> ()".parse().unwrap());
    assert_fails(arguments.slots(), ErrorKind::Mismatch, &["1 argument", "got 0"]);
    assert_fails(arguments.push(matrix.t()), ErrorKind::CopyNeeded, &["strides [1, 2]"]);
    arguments.push(&matrix).unwrap();
    assert_fails(arguments.push(1), ErrorKind::Mismatch, &["got 2"]);
}
