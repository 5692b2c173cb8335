//! A captured launch's memory, made again on the device.

use std::fs::File;

use anyhow::{Context, Result};
use protocol::bulk::{self, Block};
use protocol::probes::{Capture, Given, Memory, Shape};

use super::compare;
use crate::opencl::driver::{Allocation, Driver, Handle};

pub struct Memories<'a> {
    driver: &'a Driver,
    capture: &'a Capture,
    blocks: &'a File,
    /// One for each of the capture's.
    made: Vec<Allocation>,
    /// For each SVM allocation: its address in the program, and here.
    moves: Vec<(usize, Allocation)>,
}

impl<'a> Memories<'a> {
    pub fn make(driver: &'a Driver, capture: &'a Capture, blocks: &'a File) -> Result<Self> {
        let mut this = Self { driver, capture, blocks, made: Vec::new(), moves: Vec::new() };
        for &Memory { shape, bytes, .. } in &capture.memories {
            this.made.push(match shape {
                Shape::Buffer => driver.buffer(bytes)?,
                Shape::Image(shape) => driver.image(&shape, bytes)?,
                Shape::Svm(address) => {
                    driver.svm(bytes).inspect(|&it| this.moves.push((address, it)))?
                }
            });
        }
        Ok(this)
    }

    pub fn bind(&self, kernel: Handle) -> Result<()> {
        let driver = self.driver;
        let all_svm: Vec<_> = self.moves.iter().map(|it| it.1.handle.address()).collect();
        self.capture.arguments.iter().enumerate().try_for_each(|(index, given)| match given {
            Given::Value(bytes) => {
                driver.set(kernel, index, bytes.len(), &self.moved(bytes.clone()))
            }
            Given::SizeOnly(size) => driver.set(kernel, index, *size, &[]),
            Given::Sampler(modes) => driver.set_handle(kernel, index, driver.sampler(*modes)?),
            Given::Svm(pointer) => {
                driver.set_svm(kernel, index, self.here(*pointer).unwrap_or(0), &all_svm)
            }
            Given::Memory(memory, part) => {
                let whole = *self.made.get(*memory).context("a buffer is missing")?;
                let part = part.as_ref().map(|part| driver.part_of(whole, part));
                driver.set_handle(kernel, index, part.unwrap_or(Ok(whole.handle))?)
            }
        })
    }

    /// Gives them the contents that the program left.
    pub fn fill(&self) -> Result<()> {
        for (memory, &made) in self.capture.memories.iter().zip(&self.made) {
            for piece in &memory.pieces {
                self.driver.write(made, piece.offset, &self.block(&piece.before)?)?;
            }
        }
        Ok(())
    }

    /// Compares them with what the plain pass left. `float_bytes` is by argument.
    pub fn rounding(&self, float_bytes: &[u64]) -> Result<Option<f64>> {
        let mut largest = 0f64;
        for (index, (memory, &made)) in self.capture.memories.iter().zip(&self.made).enumerate() {
            let is_in_it = |given: &Given| match (given, memory.shape) {
                (Given::Svm(pointer), Shape::Svm(start)) => {
                    pointer.wrapping_sub(start) < memory.bytes
                }
                _ => matches!(given, Given::Memory(it, _) if *it == index),
            };
            let widths = self.capture.arguments.iter().zip(float_bytes).filter(|it| is_in_it(it.0));
            let float_bytes = match memory.shape {
                Shape::Image(shape) if shape.format[1] == opencl_sys::CL_FLOAT => 4,
                _ => widths.map(|it| *it.1).min().unwrap_or(0),
            };
            for piece in &memory.pieces {
                let expected = self.block(&piece.after)?;
                let found = self.driver.read(made, piece.offset..piece.offset + expected.len())?;
                let Some(rounding) = compare::rounding(&expected, &found, float_bytes) else {
                    return Ok(None);
                };
                largest = largest.max(rounding);
            }
        }
        Ok(Some(largest))
    }

    fn block(&self, block: &Block) -> Result<Vec<u8>> {
        Ok(self.moved(bulk::read_block(self.blocks, block)?))
    }

    /// Any aligned word that looks like a pointer into SVM is taken for one.
    fn moved(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        if !self.moves.is_empty() {
            for word in bytes.as_chunks_mut().0 {
                *word = self.here(usize::from_ne_bytes(*word)).map_or(*word, usize::to_ne_bytes);
            }
        }
        bytes
    }

    /// A pointer just past an end counts, unless another allocation starts there.
    fn here(&self, pointer: usize) -> Option<usize> {
        let holding =
            self.moves.iter().filter(|(start, it)| pointer.wrapping_sub(*start) <= it.bytes);
        holding.max_by_key(|it| it.0).map(|(start, it)| it.handle.address() + (pointer - start))
    }
}
