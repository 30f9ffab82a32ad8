//! Lets plain `cargo build` link the extension on macOS, as maturin does.

fn main() {
    // Otherwise any change to a Python file would build the library again.
    println!("cargo::rerun-if-changed=build.rs");
    pyo3_build_config::add_extension_module_link_args();
}
