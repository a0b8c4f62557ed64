//! Gives the kernel memory to work in for each donor: the caller's if it is donated, and a copy if not.

use super::{Arg, Callable, Callee, Function};
use crate::abi::shape::is_row_major;
use crate::runtime::Demand;
use crate::runtime::table::{Purpose, Wish};

impl Function {
    /// Returns false, with the call failed, if there is no memory.
    ///
    /// # Safety
    ///
    /// The call is current on this thread, and `frame` has been written from `arguments`.
    pub(super) unsafe fn hand_over_donors(&self, arguments: &[Arg<'_>], frame: &mut [u64]) -> bool {
        let (Callable { signature, layout, callee, .. }, instance) =
            (&*self.callable, &self.module.instance);
        for (index, (parameter, argument)) in
            signature.parameters().iter().zip(arguments).enumerate()
        {
            let Some(array) = argument.dense().filter(|_| parameter.is_donor()) else { continue };
            let (words, element) = (&mut frame[layout.argument(index)], array.element);
            let size = array.shape.iter().product::<usize>() * element.size();
            let is_kernels = if argument.is_donated && is_row_major(&array.shape, &array.strides) {
                // Once the kernel has freed it, it can be lent again for the result.
                let occupy = |result| {
                    instance
                        .with_state(|state| state.heap.scratch.as_mut()?.occupy(result, size, 1, 0))
                };
                parameter.donated_to().and_then(occupy).is_some()
            } else {
                let purpose = parameter
                    .donated_to()
                    .map_or(Purpose::Temporary, |result| Purpose::Result(result, element));
                let wish = Wish { is_zeroed: false, purpose };
                let copy = instance.allocate(Demand { size, alignment: 1, wish });
                if copy.is_null() {
                    return false;
                }
                // SAFETY: the frame describes `size` row-major bytes, and the copy is apart from them.
                unsafe {
                    let source = std::ptr::with_exposed_provenance(words[1] as usize);
                    copy.copy_from_nonoverlapping(source, size);
                }
                words[1] = copy.expose_provenance() as u64;
                true
            };
            // Other code would hand it to `free`.
            if is_kernels && matches!(callee, Callee::Entry(_)) {
                words[0] = words[1];
            }
        }
        true
    }
}
