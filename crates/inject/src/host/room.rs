//! Host memory for large copies.

/// How much we may take without getting the program killed.
pub fn available_bytes() -> u64 {
    let number_after = |path: &str, key: &str| -> Option<u64> {
        let text = std::fs::read_to_string(path).ok()?;
        text.lines()
            .find_map(|line| line.strip_prefix(key))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    let left_in_cgroup = |limit: &str, used: &str| {
        let read = |file| number_after(&format!("/sys/fs/cgroup/{file}"), "");
        Some(read(limit)?.saturating_sub(read(used)?))
    };
    let limits = [
        number_after("/proc/meminfo", "MemAvailable:").map(|kib| kib << 10),
        left_in_cgroup("memory.max", "memory.current"),
        left_in_cgroup("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes"),
    ];
    limits.into_iter().flatten().min().unwrap_or(0)
}

/// Zeros. Faulting in small pages would take longer than the copy that fills them.
pub fn large_buffer(bytes: usize) -> Vec<u8> {
    const HUGE_PAGE: usize = 2 << 20;
    let mut buffer = vec![0u8; bytes];
    let skipped = buffer.as_ptr().align_offset(HUGE_PAGE).min(bytes);
    let aligned = &mut buffer[skipped..];
    let length = aligned.len() / HUGE_PAGE * HUGE_PAGE;
    // SAFETY: the range lies in our own buffer, and the advice changes no contents.
    unsafe { libc::madvise(aligned.as_mut_ptr().cast(), length, libc::MADV_HUGEPAGE) };
    buffer
}
