//! Detects the features and the caches of this CPU.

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
        "avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl", "avx512vnni", "avxvnni"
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

/// The bytes of a core's data caches of the first and the second level, if the system tells.
#[cfg(feature = "jit")]
pub(crate) fn host_caches() -> Option<[i64; 2]> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    let sizes = [libc::_SC_LEVEL1_DCACHE_SIZE, libc::_SC_LEVEL2_CACHE_SIZE]
        // SAFETY: `sysconf` takes any name.
        .map(|name| unsafe { libc::sysconf(name) });
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    let sizes = [0; 2];
    sizes.iter().all(|&size| size > 0).then_some(sizes)
}
