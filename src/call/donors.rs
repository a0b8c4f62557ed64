//! Gives the kernel memory to work in for each donor: the caller's if it is donated, and a copy if not.

use super::{Arg, Callable, Callee, Function};
use crate::abi::strided::Strided;
use crate::runtime::Demand;
use crate::runtime::table::Purpose;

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
            let purpose = parameter
                .donated_to()
                .map_or(Purpose::Temporary, |result| Purpose::Result(result, element));
            let demand = Demand::for_copy(array, purpose);
            let is_kernels = if argument.is_donated && array.is_row_major() {
                // Once the kernel has freed it, it can be lent again for the result.
                let occupy = |result| {
                    instance.with_state(|state| {
                        state.heap.scratch.as_mut()?.occupy(result, demand.size, 1, 0)
                    })
                };
                parameter.donated_to().and_then(occupy).is_some()
            } else {
                let copy = instance.allocate(demand);
                if copy.is_null() {
                    return false;
                }
                // SAFETY: the argument is borrowed, and the memory is long enough and apart from it.
                unsafe { array.copy_to(&Strided::contiguous(element, copy, &array.shape)) };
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
