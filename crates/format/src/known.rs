//! The native functions that a verified module may call.

use crate::manifest::Import;
use crate::signature::Signature;
use crate::table::is_helper;

const UNARY: &str = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 \
    fabs floor log log10 log1p log2 nearbyint rint round roundeven sin sinh sqrt tan tanh trunc";
const BINARY: &str = "atan2 copysign fmod hypot pow";

/// Whether this is a function of libm or a helper of the runtime's, with its true type.
pub fn is_known(name: &str, signature: &Signature) -> bool {
    let types = |signature: &Signature| {
        let parameters = signature.parameters().iter().map(|parameter| parameter.ty().clone());
        (parameters.collect::<Vec<_>>(), signature.results().to_vec())
    };
    let mut allowed = true_types(name).into_iter().filter_map(|text| text.parse().ok());
    allowed.any(|own| types(&own) == types(signature))
}

fn true_types(name: &str) -> Vec<String> {
    let in_libm = |name: &str, ty: &str| {
        let is_among = |names: &str| names.split_whitespace().any(|own| own == name);
        let unary = is_among(UNARY).then(|| format!("({ty}) -> {ty}"));
        unary.or(is_among(BINARY).then(|| format!("({ty}, {ty}) -> {ty}")))
    };
    let printer = |element: &str| {
        let element = match element {
            "Ind" => "index".into(),
            "C32" => "complex<f32>".into(),
            "C64" => "complex<f64>".into(),
            _ => element.to_ascii_lowercase(),
        };
        ["memref", "tensor"].map(|kind| format!("({kind}<*x{element}>) -> ()")).into()
    };
    match name {
        "rtclock" => vec!["() -> f64".into()],
        "nanoTime" => vec!["() -> i64".into()],
        "printI64" | "printU64" => vec!["(i64) -> ()".into()],
        "printF32" => vec!["(f32) -> ()".into()],
        "printF64" | "printFlops" => vec!["(f64) -> ()".into()],
        "printOpen" | "printClose" | "printComma" | "printNewline" => vec!["() -> ()".into()],
        _ => match name.strip_prefix("printMemref").filter(|_| is_helper(name)) {
            Some(element) => printer(element),
            None => Vec::from_iter(
                in_libm(name, "f64").or_else(|| in_libm(name.strip_suffix('f')?, "f32")),
            ),
        },
    }
}

impl Import {
    /// Whether a verified module may leave this to native code. Any other needs a host function.
    pub fn is_known(&self) -> bool {
        match &self.signature {
            Some(signature) => {
                (self.symbol == self.name || is_helper(&self.symbol))
                    && is_known(&self.name, signature)
            }
            // No verified module declares such a function, so a lowering did.
            None => is_helper(&self.symbol),
        }
    }
}
