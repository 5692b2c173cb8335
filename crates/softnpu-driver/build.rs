fn main() {
    // Its worker threads outlive any `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libascend_hal.so,-z,nodelete");
}
