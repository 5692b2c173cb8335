//! Readable forms of symbols and work sizes.

/// The name itself unless it is a C++ symbol.
pub fn demangle(name: &str) -> String {
    protocol::symbol::demangle(name.as_bytes(), Default::default()).unwrap_or_else(|| name.into())
}

/// The sizes in use; none where they were left to the runtime.
pub fn dimensions(sizes: [impl Into<u64>; 3]) -> Vec<u64> {
    let mut sizes = Vec::from(sizes.map(Into::into));
    while sizes.pop_if(|size| *size == 0).is_some() {}
    sizes
}

pub fn binary_id(hash: u64) -> Option<String> {
    (hash != 0).then(|| format!("{hash:016x}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_cpp_symbols_are_demangled() {
        assert_eq!(demangle("_Z5saxpyifPfS_"), "saxpy(int, float, float*, float*)");
        assert_eq!(demangle("f"), "f");
        assert_eq!(demangle("_Z"), "_Z");
    }
}
