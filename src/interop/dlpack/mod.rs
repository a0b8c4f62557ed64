//! Arrays that cross to and from other frameworks as DLPack tensors.

mod layout;

use std::ffi::c_void;
use std::fmt;
use std::ptr::{self, NonNull};

use ndarray::{ArrayView, ArrayViewMut, Dimension};

use self::layout::{CPU, DataType, Managed, READ_ONLY, VERSION, require_cpu};
use crate::abi::shape::{self, Shape, Strides};
use crate::abi::strided::Strided;
use crate::call::{Arg, Value};
use crate::dense::{Buffer, OwnedArray};
use crate::element::{Element, ElementType};
use crate::error::{Error, Result, bail};
use crate::signature::{MAX_RANK, Type};

/// An array in main memory that came from another framework, or is on its way to one, as the
/// `DLManagedTensorVersioned` of DLPack 1. Nothing is copied in either direction.
///
/// A borrow of it is an [`Arg`]. One that is read-only can be borrowed with `&mut` too, and is
/// refused only by a parameter that may be written.
///
/// ```
/// use mlir_memref::{Buffer, DlpackTensor};
/// use ndarray::{Ix1, array};
///
/// let raw = DlpackTensor::from(Buffer::from(array![1.0f32, 2.0])).into_raw();
/// // SAFETY: `raw` is a managed tensor, and nothing else uses it.
/// let tensor = unsafe { DlpackTensor::from_raw(raw)? };
/// assert_eq!(tensor.view::<f32, Ix1>()?, array![1.0, 2.0]);
/// # Ok::<(), mlir_memref::Error>(())
/// ```
pub struct DlpackTensor {
    /// Its elements are valid and aligned, and distinct unless it is read-only.
    array: Strided,
    why_read_only: Option<&'static str>,
    _owner: Box<dyn Send + Sync>,
}

/// Gives a managed tensor back to its producer when it is dropped.
struct Imported(NonNull<Managed>);

// SAFETY: the caller of `from_raw` vouches that any thread may call the deleter.
unsafe impl Send for Imported {}
// SAFETY: `&Imported` gives access to nothing.
unsafe impl Sync for Imported {}

impl Drop for Imported {
    fn drop(&mut self) {
        // SAFETY: the tensor is ours to delete, and every version has this field.
        unsafe {
            if let Some(deleter) = (*self.0.as_ptr()).deleter {
                deleter(self.0.as_ptr());
            }
        }
    }
}

/// A managed tensor, followed by what it points to.
#[repr(C)]
struct Exported {
    managed: Managed,
    _shape: Vec<i64>,
    _strides: Vec<i64>,
    _tensor: DlpackTensor,
}

unsafe extern "C" fn delete(managed: *mut Managed) {
    // SAFETY: only `into_raw` names this deleter, and it boxed an `Exported` at this address.
    drop(unsafe { Box::from_raw(managed.cast::<Exported>()) });
}

impl DlpackTensor {
    /// Takes over a `DLManagedTensorVersioned`, such as a Python capsule named `dltensor_versioned`
    /// holds. Its deleter is called when the result is dropped, or at once if this fails.
    ///
    /// # Errors
    ///
    /// Names another major version, another device, an unknown element type, an impossible shape,
    /// elements that are not aligned, or a boolean that is neither 0 nor 1.
    ///
    /// # Safety
    ///
    /// - `managed` is null, or points to such a tensor, which nothing else will delete. The older
    ///   `DLManagedTensor` will not do.
    /// - Its elements are initialised, and any thread may call its deleter.
    /// - While the result is borrowed, by a view or a call, nothing else writes the elements, or
    ///   reads them if the borrow is `&mut`. Booleans stay 0 or 1.
    pub unsafe fn from_raw(managed: *mut c_void) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::import(managed.cast()) }
            .map_err(|error| error.context("cannot take the DLPack tensor"))
    }

    unsafe fn import(managed: *mut Managed) -> Result<Self> {
        let Some(owner) = NonNull::new(managed).map(Imported) else {
            bail!(InvalidData, "its pointer is null");
        };
        // SAFETY: every version starts with its number.
        let [major, minor] = unsafe { (*managed).version };
        if major != VERSION[0] {
            bail!(Mismatch, "it has version {major}.{minor}, and only {}.x is known", VERSION[0]);
        }
        // SAFETY: this version has these fields, and the caller vouches for what they point to.
        let (array, flags) = unsafe { (describe(&*managed)?, (*managed).flags) };
        let why_read_only = if flags & READ_ONLY != 0 {
            Some("the DLPack tensor is read-only")
        } else {
            shape::may_overlap_itself(&array.shape, &array.strides)
                .then_some("the elements of the DLPack tensor may overlap")
        };
        Ok(Self { array, why_read_only, _owner: Box::new(owner) })
    }

    /// Makes a `DLManagedTensorVersioned`, whose receiver must call its deleter once, on any thread.
    /// Signless integers and `index` go out as signed.
    #[must_use = "the memory is only freed by the deleter"]
    pub fn into_raw(self) -> *mut c_void {
        let array = &self.array;
        let shape: Vec<_> = array.shape.iter().map(|&size| size as i64).collect();
        let strides: Vec<_> = array.strides.iter().map(|&stride| stride as i64).collect();
        let managed = Managed {
            version: VERSION,
            context: ptr::null_mut(),
            deleter: Some(delete),
            flags: if self.why_read_only.is_some() { READ_ONLY } else { 0 },
            data: if array.is_empty() { ptr::null_mut() } else { array.data },
            device_type: CPU,
            device_id: 0,
            rank: shape.len() as i32,
            data_type: DataType::of(array.element),
            shape: shape.as_ptr(),
            strides: strides.as_ptr(),
            byte_offset: 0,
        };
        Box::into_raw(Box::new(Exported {
            managed,
            _shape: shape,
            _strides: strides,
            _tensor: self,
        }))
        .cast()
    }

    /// The tensor's type, with every size known.
    pub fn ty(&self) -> Type {
        Type::of_array(self.array.element, &self.array.shape, false)
    }

    /// Views the elements, which is also how a typed call takes them.
    ///
    /// # Errors
    ///
    /// Fails if the tensor has another element type or rank.
    pub fn view<T: Element, D: Dimension>(&self) -> Result<ArrayView<'_, T, D>> {
        // SAFETY: `self` keeps the elements, and is borrowed for as long as the view.
        Ok(unsafe { self.array.raw_view()?.deref_into_view() })
    }

    /// As [`view`](Self::view), for writing.
    ///
    /// # Errors
    ///
    /// Also fails if the tensor is read-only, or if its elements may overlap.
    pub fn view_mut<T: Element, D: Dimension>(&mut self) -> Result<ArrayViewMut<'_, T, D>> {
        if let Some(why) = self.why_read_only {
            bail!(Mismatch, "cannot write to this {}: {why}", self.ty());
        }
        // SAFETY: as in `view`. The elements are distinct, and the borrow is exclusive.
        Ok(unsafe { self.array.raw_view_mut()?.deref_into_view_mut() })
    }

    fn owning(array: OwnedArray) -> Self {
        let (array, memory) = array.into_parts();
        Self { array, why_read_only: None, _owner: Box::new(memory) }
    }
}

/// # Safety
///
/// The tensor's shape, strides and elements are readable, if it is on the CPU.
unsafe fn describe(tensor: &Managed) -> Result<Strided> {
    require_cpu(tensor.device_type, tensor.device_id)?;
    let element = tensor.data_type.element()?;
    let Some(rank) = usize::try_from(tensor.rank).ok().filter(|&rank| rank <= MAX_RANK) else {
        bail!(InvalidData, "the rank {} is outside the limit of {MAX_RANK}", tensor.rank);
    };
    if rank > 0 && tensor.shape.is_null() {
        bail!(InvalidData, "it has rank {rank}, but no shape");
    }
    // SAFETY: there is a size, and if there are strides then a stride, for each axis.
    let read = |numbers: *const i64| (0..rank).map(move |axis| unsafe { numbers.add(axis).read() });
    let shape: Shape = read(tensor.shape).map(|size| size as usize).collect();
    if shape::element_count(&shape, element.size()).is_none() {
        bail!(InvalidData, "no array has the sizes {:?}", read(tensor.shape).collect::<Vec<_>>());
    }
    let strides: Strides = if tensor.strides.is_null() || shape.contains(&0) {
        shape::row_major_strides(&shape)
    } else {
        read(tensor.strides).map(|stride| stride as isize).collect()
    };
    let data = tensor.data.wrapping_add(tensor.byte_offset as usize);
    let array = Strided { element, data, shape, strides };
    if array.is_empty() {
        return Ok(Strided { data: ptr::dangling_mut::<u128>().cast(), ..array });
    }
    if tensor.data.is_null() {
        bail!(InvalidData, "it has elements, but their pointer is null");
    }
    if array.bytes().is_none_or(|bytes| bytes.len() > isize::MAX as usize) {
        bail!(
            InvalidData,
            "no array has the sizes {:?} and the strides {:?}",
            array.shape,
            array.strides
        );
    }
    if !array.is_aligned() {
        bail!(InvalidData, "its elements are not aligned to {} bytes", element.alignment());
    }
    if element == ElementType::Bool {
        let mut largest = 0;
        // SAFETY: passed on to the caller.
        array.for_each_element(|byte| largest = largest.max(unsafe { *byte }));
        if largest > 1 {
            bail!(InvalidData, "one of its booleans is {largest}, and not 0 or 1");
        }
    }
    Ok(array)
}

impl<T: Element, D: Dimension> From<Buffer<T, D>> for DlpackTensor {
    fn from(buffer: Buffer<T, D>) -> Self {
        Self::owning(buffer.into())
    }
}

/// A scalar becomes a tensor of rank 0. A sparse tensor is refused.
impl TryFrom<Value> for DlpackTensor {
    type Error = Error;

    fn try_from(value: Value) -> Result<Self> {
        value.into_dense().map(Self::owning)
    }
}

impl<'a> From<&'a DlpackTensor> for Arg<'a> {
    fn from(tensor: &'a DlpackTensor) -> Self {
        Self::array(tensor.array.clone(), false)
    }
}

impl<'a> From<&'a mut DlpackTensor> for Arg<'a> {
    fn from(tensor: &'a mut DlpackTensor) -> Self {
        let mut argument = Self::array(tensor.array.clone(), tensor.why_read_only.is_none());
        argument.why_read_only = tensor.why_read_only;
        argument
    }
}

impl fmt::Debug for DlpackTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DlpackTensor")
            .field("type", &format_args!("{}", self.ty()))
            .field("strides", &self.array.strides)
            .field("is_read_only", &self.why_read_only.is_some())
            .finish()
    }
}
