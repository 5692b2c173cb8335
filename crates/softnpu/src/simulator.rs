//! Lays out the stand-in simulator as a CANN installation has the real one.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;

const CHIPS: [&str; 6] =
    ["Ascend910B1", "Ascend910B2", "Ascend910B3", "Ascend910_9391", "Ascend310P3", "dav_3510"];

const SETTINGS: [(&str, &str); 2] = [
    (
        "pem_config_cloud.toml",
        "[CACHE]\r\ncache_enable                = 0\r\n\r\n[LOG]\r\nenable_list = [\"instr_log\"]\r\n",
    ),
    ("config.json", "{\"flush_level\": 3}\n"),
];

/// Every chip's folder under `home` leads to the same `libraries`.
pub(crate) fn install(libraries: &Path, home: &Path) -> Result<()> {
    SETTINGS.iter().try_for_each(|(name, text)| fs::write(libraries.join(name), text))?;
    let _ = fs::remove_dir_all(home);
    for chip in CHIPS {
        let folder = home.join("tools/simulator").join(chip);
        fs::create_dir_all(&folder)?;
        symlink(
            Path::new("../../../..").join(libraries.file_name().unwrap_or_default()),
            folder.join("lib"),
        )?;
    }
    Ok(())
}
