//! Memref descriptors that borrow Rust data.

use std::marker::PhantomData;

use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension, IxDyn};

use super::shape::{Shape, Strides};
use super::strided::Strided;
use crate::element::Element;
use crate::error::{Error, Result, bail};

/// How a descriptor borrows its elements: `&'a T` to read them, or `&'a mut T` to write them too.
///
/// This trait is sealed.
pub trait Access: sealed::Sealed {
    /// The type of each element.
    type Element: Element;
}

/// Another crate may implement a trait for a reference to a type of its own, so the seal must not
/// cover those:
///
/// ```compile_fail,E0277
/// struct Own;
/// impl mlir_memref::abi::Access for &Own { type Element = f32; }
/// ```
///
/// ```compile_fail,E0277
/// struct Own;
/// impl mlir_memref::abi::Access for &mut Own { type Element = f32; }
/// ```
mod sealed {
    pub trait Sealed {}
    impl<T: super::Element> Sealed for &T {}
    impl<T: super::Element> Sealed for &mut T {}
}

impl<T: Element> Access for &T {
    type Element = T;
}

impl<T: Element> Access for &mut T {
    type Element = T;
}

/// The C descriptor of a memref of rank `N`, such as `MemRef<&f32, 2>` or `MemRef<&mut f32, 2>`.
///
/// It is made from a view or a slice with no copy, and keeps the view's strides. A kernel whose
/// parameter has the identity layout ignores strides, and MLIR 22 leaves negative ones undefined:
/// [`PackedArgs`](crate::PackedArgs) checks both, but a bare C call does not.
///
/// ```
/// use mlir_memref::abi::MemRef;
/// use ndarray::array;
///
/// let matrix = array![[1.0f32, 2.0, 3.0], [4.0, 5.0, 6.0]];
/// let descriptor = MemRef::from(matrix.t());
/// assert_eq!((descriptor.shape(), descriptor.strides()), (&[3, 2][..], &[1, 3][..]));
/// assert_eq!(descriptor.view(), matrix.t().into_dyn());
/// ```
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MemRef<A: Access, const N: usize> {
    allocated: *mut A::Element,
    aligned: *mut A::Element,
    offset: isize,
    sizes: [usize; N],
    strides: [isize; N],
    borrow: PhantomData<A>,
}

// SAFETY: a descriptor is a `&[T]` or a `&mut [T]` in another form, and elements are `Send + Sync`.
unsafe impl<A: Access, const N: usize> Send for MemRef<A, N> {}
// SAFETY: as for `Send`.
unsafe impl<A: Access, const N: usize> Sync for MemRef<A, N> {}

impl<A: Access, const N: usize> MemRef<A, N> {
    #[inline]
    fn new(data: *const A::Element, shape: &[usize], strides: &[isize]) -> Self {
        Self {
            allocated: data.cast_mut(),
            aligned: data.cast_mut(),
            offset: 0,
            sizes: std::array::from_fn(|axis| shape[axis]),
            strides: std::array::from_fn(|axis| strides[axis]),
            borrow: PhantomData,
        }
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.sizes
    }

    /// The stride of each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The start of the allocation: what to `free`, if a kernel filled in this descriptor.
    pub fn allocated(&self) -> *mut A::Element {
        self.allocated
    }

    pub(crate) fn strided(&self) -> Strided {
        Strided {
            element: A::Element::TYPE,
            data: self.aligned.wrapping_offset(self.offset).cast(),
            shape: Shape::from_slice(&self.sizes),
            strides: Strides::from_slice(&self.strides),
        }
    }
}

/// The C descriptor of a memref whose rank is known only at run time.
///
/// [`as_ptr`](Self::as_ptr) points to the same layout as a [`MemRef`] of that rank.
#[derive(Clone, Debug)]
pub struct DynMemRef<A: Access> {
    words: Vec<u64>,
    array: Strided,
    borrow: PhantomData<A>,
}

impl<A: Access> DynMemRef<A> {
    fn new(array: Strided) -> Self {
        let data = array.data.expose_provenance() as u64;
        let mut words = vec![data, data, 0];
        words.extend(array.shape.iter().map(|&size| size as u64));
        words.extend(array.strides.iter().map(|&stride| stride as u64));
        Self { words, array, borrow: PhantomData }
    }

    /// The size of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.array.shape
    }

    /// The stride of each axis, in elements.
    pub fn strides(&self) -> &[isize] {
        &self.array.strides
    }

    /// The descriptor's address, which stays valid until `self` is dropped, even if it moves.
    pub fn as_ptr(&self) -> *const std::ffi::c_void {
        self.words.as_ptr().cast()
    }

    /// The descriptor for a `memref<*xT>` parameter.
    pub fn unranked(&self) -> UnrankedMemRef<'_, A> {
        UnrankedMemRef {
            rank: self.array.shape.len(),
            descriptor: self.words.as_ptr(),
            borrow: PhantomData,
        }
    }

    pub(crate) fn strided(&self) -> Strided {
        self.array.clone()
    }
}

/// The C descriptor of an unranked memref: a rank, and a pointer to a ranked descriptor.
///
/// [`DynMemRef::unranked`] makes one.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct UnrankedMemRef<'d, A: Access> {
    rank: usize,
    descriptor: *const u64,
    borrow: PhantomData<&'d DynMemRef<A>>,
}

impl<A: Access> UnrankedMemRef<'_, A> {
    /// The rank of the array behind it.
    pub fn rank(&self) -> usize {
        self.rank
    }

    /// The elements, with no copy.
    pub fn view(&self) -> ArrayView<'_, A::Element, IxDyn> {
        // SAFETY: the ranked descriptor and its elements are borrowed for as long as `self`.
        unsafe {
            let words = std::slice::from_raw_parts(self.descriptor, 3 + 2 * self.rank);
            let array = Strided::from_valid_descriptor(A::Element::TYPE, words);
            array.raw_view().expect(VALID).deref_into_view()
        }
    }
}

const VALID: &str = "a descriptor describes an array of its own element type";

macro_rules! views {
    ($descriptor:ident $(, $rank:ident)?) => {
        impl<A: Access $(, const $rank: usize)?> $descriptor<A $(, $rank)?> {
            /// The elements, with no copy.
            pub fn view(&self) -> ArrayView<'_, A::Element, IxDyn> {
                // SAFETY: `A` borrows the elements, and `&self` excludes `view_mut`.
                unsafe { self.strided().raw_view().expect(VALID).deref_into_view() }
            }
        }

        impl<T: Element $(, const $rank: usize)?> $descriptor<&mut T $(, $rank)?> {
            /// The elements, for writing, with no copy.
            pub fn view_mut(&mut self) -> ArrayViewMut<'_, T, IxDyn> {
                // SAFETY: the descriptor borrows the elements exclusively, and so does this view.
                unsafe { self.strided().raw_view_mut().expect(VALID).deref_into_view_mut() }
            }
        }
    };
}

views!(MemRef, N);
views!(DynMemRef);

macro_rules! conversions {
    ($view:ident, $as_ptr:ident $(, $mut:tt)?) => {
        impl<'a, T: Element, const N: usize> From<$view<'a, T, Dim<[usize; N]>>> for MemRef<&'a $($mut)? T, N>
        where
            Dim<[usize; N]>: Dimension,
        {
            #[inline]
            fn from(view: $view<'a, T, Dim<[usize; N]>>) -> Self {
                Self::new(view.as_ptr(), view.shape(), view.strides())
            }
        }

        /// Fails unless the view has rank `N`. This is the way to ranks above 6.
        impl<'a, T: Element, const N: usize> TryFrom<$view<'a, T, IxDyn>> for MemRef<&'a $($mut)? T, N> {
            type Error = Error;

            fn try_from(view: $view<'a, T, IxDyn>) -> Result<Self> {
                if view.ndim() != N {
                    bail!(Mismatch, "expected an array of rank {N}, got one of rank {}", view.ndim());
                }
                Ok(Self::new(view.as_ptr(), view.shape(), view.strides()))
            }
        }

        impl<'a, T: Element> From<&'a $($mut)? [T]> for MemRef<&'a $($mut)? T, 1> {
            #[inline]
            fn from(slice: &'a $($mut)? [T]) -> Self {
                Self::new(slice.$as_ptr(), &[slice.len()], &[1])
            }
        }

        impl<'a, T: Element, D: Dimension> From<$view<'a, T, D>> for DynMemRef<&'a $($mut)? T> {
            fn from(view: $view<'a, T, D>) -> Self {
                Self::new(Strided::of_array(&view))
            }
        }
    };
}

conversions!(ArrayView, as_ptr);
conversions!(ArrayViewMut, as_mut_ptr, mut);
