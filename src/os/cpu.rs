//! Detects the features of this CPU.
#![forbid(unsafe_code)]

/// This CPU's features, by LLVM's names.
pub(crate) fn host_features() -> Vec<&'static str> {
    macro_rules! detect {
        ($is_detected:ident: $($rust:tt $(= $llvm:literal)?),*) => {
            [$((std::arch::$is_detected!($rust), [$($llvm,)? $rust][0])),*]
        };
    }
    #[cfg(target_arch = "x86_64")]
    let features = detect! {
        is_x86_feature_detected:
        "sse3", "ssse3", "sse4.1", "sse4.2", "popcnt", "cmpxchg16b" = "cx16",
        "avx", "avx2", "bmi1" = "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe",
        "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"
    };
    #[cfg(target_arch = "aarch64")]
    let features = detect! {
        is_aarch64_feature_detected:
        "crc", "dotprod", "fp16" = "fullfp16", "lse", "rcpc", "rdm", "fhm" = "fp16fml", "bf16", "i8mm"
    };
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let features = [(false, ""); 0];
    features.into_iter().filter_map(|(is_present, name)| is_present.then_some(name)).collect()
}
