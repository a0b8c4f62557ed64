//! `mlir_memref::abi`.

use std::ffi::c_void;
use std::fmt::Debug;
use std::panic::RefUnwindSafe;

use mlir_memref::abi::{Access, DynMemRef, MemRef, Slot, UnrankedMemRef, result_offsets, slots};
use mlir_memref::ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, IxDyn};
use mlir_memref::signature::{Signature, StorageBuffer};
use mlir_memref::{Element, Error};

use crate::auto::*;

fn descriptors<'d, A: Access + 'd, const N: usize>() {
    implements!(A::Element: Element);
    implements!(MemRef<A, N>: Send + Sync);

    let _: fn(&MemRef<A, N>) -> &[usize] = MemRef::shape;
    let _: fn(&MemRef<A, N>) -> &[isize] = MemRef::strides;
    let _: fn(&MemRef<A, N>) -> *mut A::Element = MemRef::allocated;
    let _: fn(&MemRef<A, N>) -> ArrayView<'_, A::Element, IxDyn> = MemRef::view;

    let _: fn(&DynMemRef<A>) -> &[usize] = DynMemRef::shape;
    let _: fn(&DynMemRef<A>) -> &[isize] = DynMemRef::strides;
    let _: fn(&DynMemRef<A>) -> *const c_void = DynMemRef::as_ptr;
    let _: fn(&DynMemRef<A>) -> UnrankedMemRef<'_, A> = DynMemRef::unranked;
    let _: fn(&DynMemRef<A>) -> ArrayView<'_, A::Element, IxDyn> = DynMemRef::view;

    let _: fn(&UnrankedMemRef<'d, A>) -> usize = UnrankedMemRef::rank;
    let _: for<'s> fn(&'s UnrankedMemRef<'d, A>) -> ArrayView<'s, A::Element, IxDyn> =
        UnrankedMemRef::view;
}

fn borrows<'a, T: Element, D: Dimension, const N: usize>()
where
    Dim<[usize; N]>: Dimension,
{
    fn accesses<A: Access<Element = T>, T>() {}
    accesses::<&T, T>();
    accesses::<&mut T, T>();

    let _: for<'s> fn(&'s mut MemRef<&'a mut T, N>) -> ArrayViewMut<'s, T, IxDyn> =
        MemRef::view_mut;
    let _: for<'s> fn(&'s mut DynMemRef<&'a mut T>) -> ArrayViewMut<'s, T, IxDyn> =
        DynMemRef::view_mut;

    let _: fn(ArrayView<'a, T, Dim<[usize; N]>>) -> MemRef<&'a T, N> = From::from;
    let _: fn(ArrayViewMut<'a, T, Dim<[usize; N]>>) -> MemRef<&'a mut T, N> = From::from;
    let _: fn(ArrayView<'a, T, IxDyn>) -> Result<MemRef<&'a T, N>, Error> = TryFrom::try_from;
    let _: fn(ArrayViewMut<'a, T, IxDyn>) -> Result<MemRef<&'a mut T, N>, Error> =
        TryFrom::try_from;
    let _: fn(&'a [T]) -> MemRef<&'a T, 1> = From::from;
    let _: fn(&'a mut [T]) -> MemRef<&'a mut T, 1> = From::from;
    let _: fn(ArrayView<'a, T, D>) -> DynMemRef<&'a T> = From::from;
    let _: fn(ArrayViewMut<'a, T, D>) -> DynMemRef<&'a mut T> = From::from;

    implements!(MemRef<&T, N>, UnrankedMemRef<&T>: Copy + Debug);
    implements!(DynMemRef<&T>: Clone + Debug);
    implements!(MemRef<&mut T, N>, DynMemRef<&mut T>, UnrankedMemRef<&mut T>: Debug);
    implements!(MemRef<&T, N>, MemRef<&mut T, N>, DynMemRef<&T>, DynMemRef<&mut T>: Threads);
    implements!(UnrankedMemRef<&T>, UnrankedMemRef<&mut T>: Unpin);
    implements!(MemRef<&f32, N>, DynMemRef<&f32>, UnrankedMemRef<&f32>, UnrankedMemRef<&mut f32>: Unwinds);
    implements!(MemRef<&mut f32, N>, DynMemRef<&mut f32>: RefUnwindSafe);
}

const _: () = assert!(size_of::<MemRef<&u8, 2>>() == 56 && size_of::<UnrankedMemRef<&u8>>() == 16);

fn packed_array() {
    let _: fn(&Signature) -> Vec<Slot> = slots;
    let _: fn(&Signature) -> Vec<usize> = result_offsets;

    let _: [Slot; 2] = [Slot::ResultStruct, Slot::ScalarResult];
    let _: [fn(usize) -> Slot; 3] = [Slot::Scalar, Slot::Descriptor, Slot::SparseSpecifier];
    let _: fn(usize, StorageBuffer) -> Slot = Slot::SparseBuffer;
    implements!(Slot: Clone + Debug + Eq + Threads + Unwinds);
}
