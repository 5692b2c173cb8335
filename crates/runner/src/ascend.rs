//! Launches the kernel that a config file describes, and writes its outputs.

use std::fs::{self, File};
use std::io::{Read, Write};

use anyhow::{Context, Result};

use crate::cann::Device;
use crate::config::{Config, Data, Mode};

/// Ascend C keeps the start of a workspace for itself.
const SYSTEM_WORKSPACE_BYTES: u64 = 32 << 20;
const PIECE_BYTES: u64 = 16 << 20;

pub fn run(config: &Config, mode: Mode) -> Result<()> {
    if let Some(capture) = &config.capture {
        return crate::replay::ascend::run_once(config, capture, mode);
    }
    let image = fs::read(&config.kernel_path)
        .with_context(|| format!("cannot read {}", config.kernel_path.display()))?;
    let device = Device::open(mode, config.device)?;
    let allocate = |bytes| device.padded(bytes);
    let filled = |data: &Data| {
        let address = allocate(data.bytes)?;
        upload(&device, address, data)
            .with_context(|| format!("cannot upload {}", data.path.display()))?;
        anyhow::Ok(address)
    };

    let mut arguments =
        Vec::from_iter(config.wants_ffts_address.then(|| device.ffts_address()).transpose()?);
    for input in &config.inputs {
        arguments.push(input.as_ref().map_or(Ok(0), filled)?);
    }
    let outputs: Vec<_> =
        config.outputs.iter().map(|output| allocate(output.bytes)).collect::<Result<_>>()?;
    arguments.extend(&outputs);
    arguments.extend(
        config.workspace_bytes.map(|bytes| allocate(SYSTEM_WORKSPACE_BYTES + bytes)).transpose()?,
    );
    arguments.extend(config.tiling.as_ref().map(filled).transpose()?);

    let kernel = device.load(config.magic, image, &config.kernel_name, config.tiling_key)?;
    device.run(&kernel, config.blocks, &arguments)?;
    for (output, address) in config.outputs.iter().zip(outputs) {
        download(&device, address, output)
            .with_context(|| format!("cannot write {}", output.path.display()))?;
    }
    Ok(())
}

fn in_pieces(bytes: u64, mut act: impl FnMut(u64, &mut [u8]) -> Result<()>) -> Result<()> {
    let mut piece = vec![0; bytes.min(PIECE_BYTES) as usize];
    let mut offsets = (0..bytes).step_by(PIECE_BYTES as usize);
    offsets.try_for_each(|offset| {
        act(offset, &mut piece[..(bytes - offset).min(PIECE_BYTES) as usize])
    })
}

fn upload(device: &Device, address: u64, data: &Data) -> Result<()> {
    let mut file = File::open(&data.path)?;
    in_pieces(data.bytes, |offset, piece| {
        file.read_exact(piece)?;
        device.write(address + offset, piece)
    })
}

fn download(device: &Device, address: u64, data: &Data) -> Result<()> {
    data.path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = File::create(&data.path)?;
    in_pieces(data.bytes, |offset, piece| {
        device.read(piece, address + offset)?;
        Ok(file.write_all(piece)?)
    })
}
