//! DLPack tensors that NumPy cannot make, and who frees what. tests/numpy has the rest.

use std::cell::Cell;
use std::ptr;

use mlir_memref::half::bf16;
use mlir_memref::{Buffer, DlpackTensor, ErrorKind, Result, Sparse, Value};
use ndarray::{Ix0, Ix1, Ix2, array};

use crate::common::*;
use crate::counting::measure;

/// `DLManagedTensorVersioned`, as a producer declares it.
#[repr(C)]
struct Managed {
    version: [u32; 2],
    deletions: *const Cell<u32>,
    deleter: Option<unsafe extern "C" fn(*mut Managed)>,
    flags: u64,
    data: *const u16,
    device: [i32; 2],
    rank: i32,
    code_bits_lanes: [u8; 4],
    shape: *const [i64; 2],
    strides: *const [i64; 2],
    byte_offset: u64,
}

unsafe extern "C" fn count_deletion(managed: *mut Managed) {
    // SAFETY: `import` keeps the tensor and its counter alive.
    unsafe { (*(*managed).deletions).update(|count| count + 1) }
}

/// Lends `[[1, 2], [3, 4]]` of `u16`, once edited, and checks that it is deleted once.
fn import<R>(
    edit: fn(&mut Managed),
    then: impl FnOnce(&mut DlpackTensor) -> Result<R>,
) -> Result<R> {
    let (mut data, deletions) = ([0u16, 1, 2, 3, 4], Cell::new(0));
    let mut managed = Managed {
        version: [1, 7],
        deletions: &deletions,
        deleter: Some(count_deletion),
        flags: 0,
        data: data.as_mut_ptr(),
        device: [1, 0],
        rank: 2,
        code_bits_lanes: [1, 16, 1, 0],
        shape: &[2, 2],
        strides: ptr::null(),
        byte_offset: 2,
    };
    edit(&mut managed);
    // SAFETY: the tensor is true to its description, or is refused before its elements are read.
    let tensor = unsafe { DlpackTensor::from_raw(ptr::from_mut(&mut managed).cast()) };
    let outcome = tensor.and_then(|mut tensor| {
        assert_eq!(deletions.get(), 0);
        then(&mut tensor)
    });
    assert_eq!(deletions.get(), 1);
    outcome
}

#[test]
fn an_offset_absent_strides_and_bfloat_are_understood() {
    let read = import(|_| {}, |tensor| Ok(tensor.view_mut::<u16, Ix2>()?.to_owned()));
    assert_eq!(read.unwrap(), array![[1, 2], [3, 4]]);
    let read = import(|it| it.code_bits_lanes[0] = 4, |it| Ok(it.view::<bf16, Ix2>()?[[1, 0]]));
    assert_eq!(read.unwrap().to_bits(), 3);
}

#[test]
fn a_tensor_that_cannot_be_used_is_named_and_deleted() {
    use ErrorKind::{InvalidData, Mismatch};
    type Edit = fn(&mut Managed);
    let cases: [(Edit, _, _); 14] = [
        (|it| it.version = [2, 1], Mismatch, "version 2.1"),
        (|it| it.device = [2, 3], Mismatch, "CUDA device 3"),
        (|it| it.code_bits_lanes = [17, 4, 1, 0], Mismatch, "code 17, bits 4"),
        (|it| it.code_bits_lanes[2] = 4, Mismatch, "lanes 4"),
        (|it| it.rank = -1, InvalidData, "rank -1"),
        (|it| it.shape = ptr::null(), InvalidData, "no shape"),
        (|it| it.shape = &[2, -2], InvalidData, "[2, -2]"),
        (|it| it.strides = &[i64::MAX, 1], InvalidData, "strides"),
        (|it| it.data = ptr::null(), InvalidData, "null"),
        (|it| it.byte_offset = 1, InvalidData, "aligned to 2"),
        (|it| it.code_bits_lanes = [6, 8, 1, 0], InvalidData, "booleans is 2"),
        (|it| it.code_bits_lanes[0] = 2, Mismatch, "f16 cannot be read"),
        (|it| it.flags = 1, Mismatch, "read-only"),
        (|it| it.strides = &[0, 1], Mismatch, "overlap"),
    ];
    for (edit, kind, words) in cases {
        assert_fails(import(edit, |it| it.view_mut::<u16, Ix2>().map(drop)), kind, &[words]);
    }
    // SAFETY: null is allowed.
    assert_fails(unsafe { DlpackTensor::from_raw(ptr::null_mut()) }, InvalidData, &["null"]);
}

#[test]
fn what_goes_out_stays_in_place_until_its_deleter_frees_it() {
    // SAFETY: each tensor has just been made.
    let back = |tensor: DlpackTensor| unsafe { DlpackTensor::from_raw(tensor.into_raw()) }.unwrap();
    let usage = measure(|| {
        let buffer = Buffer::from(array![1.5f32, 2.5]);
        let (address, tensor) = (buffer.as_ptr(), back(buffer.into()));
        let view = tensor.view::<f32, Ix1>().unwrap();
        assert_eq!((view.as_ptr(), view[1]), (address, 2.5));
        let scalar = back(Value::from(-3i8).try_into().unwrap());
        assert_eq!(scalar.view::<i8, Ix0>().unwrap()[()], -3);
    });
    assert_eq!(usage.live, 0);
    let sparse = Value::from(Sparse::vector(2, vec![1u32], vec![1.0]).unwrap());
    assert_fails(DlpackTensor::try_from(sparse), ErrorKind::Mismatch, &["dense"]);
}
