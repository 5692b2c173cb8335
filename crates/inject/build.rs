fn main() {
    // The controller's build script passes the revision in. A build of this crate alone has none.
    println!("cargo::rerun-if-env-changed=KERNSCOPE_REVISION");
    let revision = std::env::var("KERNSCOPE_REVISION").unwrap_or_else(|_| "unknown".into());
    println!("cargo::rustc-env=KERNSCOPE_REVISION={revision}");
    // Pointers to our hooks stay with the program for good.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
