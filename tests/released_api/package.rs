//! The features, and the crates that are re-exported.

/// What a feature of Cargo.toml turns on.
fn enabled_by(feature: &str) -> &'static str {
    let features = include_str!("../../Cargo.toml").split_once("\n[features]").unwrap().1;
    features.split_once(&format!("\n{feature} = [")).unwrap().1.split_once(']').unwrap().0
}

#[test]
fn the_default_and_the_command_bring_the_jit() {
    assert!(enabled_by("default").contains("\"jit\""));
    assert!(enabled_by("cli").contains("\"jit\""));
    assert!(!enabled_by("sprs").contains("\"jit\""));
}

/// Their types are in our signatures, so an incompatible version of one breaks users.
#[test]
fn re_exported_crates_keep_compatible_versions() {
    for (name, version) in [
        ("faer", "0.24."),
        ("half", "2."),
        ("melior", "0.27."),
        ("nalgebra", "0.35."),
        ("ndarray", "0.17."),
        ("num-complex", "0.4."),
        ("sprs", "0.11."),
    ] {
        let entry = format!("name = \"{name}\"\nversion = \"{version}");
        assert!(include_str!("../../Cargo.lock").contains(&entry), "{name} is not {version}x");
    }
}
