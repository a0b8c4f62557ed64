//! Widens the small integers that go to C, as its ABI asks: LLVM would leave their upper bits
//! undefined. Those that come from C are never taken to be widened.

use mlir_memref_format::ElementType;
use mlir_memref_format::signature::{Signature, Type};
use mlir_memref_ir::{Attr, Op, Ty};

const ZERO: &str = "llvm.zeroext";
const SIGN: &str = "llvm.signext";

fn is_small(ty: Ty) -> bool {
    ty.integer_bits().is_some_and(|bits| bits < 32)
}

/// Records which integers are unsigned, which lowering forgets.
pub(crate) fn note_unsigned(module: Op) {
    for function in module.find(&["func.func"]) {
        let (inputs, results) = function.function_type();
        for (list, types) in [("arg_attrs", inputs), ("res_attrs", results)] {
            let is_kept =
                if list == "arg_attrs" { function.is_declaration() } else { types.len() == 1 };
            if is_kept {
                extend(function, list, &types, |ty| ty.is_unsigned().then_some(ZERO));
            }
        }
    }
}

/// Has calls of a native function widen its arguments. An integer with no sign counts as signed.
pub(super) fn widen_arguments(function: Op, signature: Option<&Signature>) {
    // Whatever the convention, the small integers are the signature's small scalars, in order.
    let parameters = signature.into_iter().flat_map(Signature::parameters);
    let mut scalars = parameters.filter_map(|parameter| match parameter.ty() {
        Type::Scalar(element)
            if element.size() == 1 || (element.size() == 2 && element.is_integer()) =>
        {
            Some(*element)
        }
        _ => None,
    });
    extend(function, "arg_attrs", &function.function_type().0, |ty| {
        let is_unsigned = matches!(scalars.next(), Some(ElementType::Ui8 | ElementType::Ui16));
        Some(if is_unsigned { ZERO } else { by_type(ty) })
    });
}

/// The same for a call through a pointer.
pub(super) fn widen_operands(call: Op) {
    let types: Vec<_> = call.operand_groups()[0][1..].iter().map(|operand| operand.ty()).collect();
    extend(call, "arg_attrs", &types, |ty| Some(by_type(ty)));
}

/// Makes a function with a body fit to be called from C.
pub(super) fn serve_any_caller(function: Op) {
    function.remove_argument_attrs(&[ZERO, SIGN]);
    extend(function, "res_attrs", &function.function_type().1, |ty| Some(by_type(ty)));
}

fn by_type(ty: Ty) -> &'static str {
    if ty.integer_bits() == Some(1) { ZERO } else { SIGN }
}

/// Gives each small integer among `types` the extension that is chosen, unless the module states one.
fn extend(op: Op, list: &str, types: &[Ty], mut choose: impl FnMut(Ty) -> Option<&'static str>) {
    if !types.iter().copied().any(is_small) {
        return;
    }
    let (context, old) = (op.context(), op.attr(list).map(Attr::elements).unwrap_or_default());
    let attributes = types.iter().enumerate().map(|(index, &ty)| {
        let mut entries = old.get(index).map(|attributes| attributes.entries()).unwrap_or_default();
        let is_stated = entries.iter().any(|(name, _)| name == ZERO || name == SIGN);
        let chosen = is_small(ty).then(|| choose(ty)).flatten().filter(|_| !is_stated);
        entries.extend(chosen.map(|name| (name.into(), context.unit())));
        context.dictionary(&entries)
    });
    op.set_attr(list, context.array(attributes));
}
