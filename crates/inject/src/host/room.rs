//! How much memory we may take without getting the program killed.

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
