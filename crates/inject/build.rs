fn main() {
    // The controller's build script passes the revision in. A build of this crate alone has none.
    println!("cargo::rerun-if-env-changed=KERNSCOPE_REVISION");
    let revision = std::env::var("KERNSCOPE_REVISION").unwrap_or_else(|_| "unknown".into());
    println!("cargo::rustc-env=KERNSCOPE_REVISION={revision}");
    // Pointers to our hooks stay with the program for good.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    // Zig would link in an unwinder of its own. The program's exceptions pass through our hooks,
    // and two unwinders cannot share one, so releases name libgcc_s here.
    println!("cargo::rerun-if-env-changed=KERNSCOPE_UNWINDER");
    if let Ok(library) = std::env::var("KERNSCOPE_UNWINDER") {
        println!("cargo::rustc-cdylib-link-arg={library}");
    }
}
