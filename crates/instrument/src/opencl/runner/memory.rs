//! A captured launch's memory, made again on the device.

use std::fs::File;

use anyhow::{Context, Result};
use protocol::bulk::{self, Block};
use protocol::probes::{Given, Memory, Shape};

use super::compare;
use crate::opencl::driver::{Allocation, Driver, Handle};

pub struct Memories<'a> {
    driver: &'a Driver,
    arguments: &'a [Given],
    memories: &'a [Memory],
    /// One for each of those.
    pub made: Vec<Allocation>,
    /// For each SVM allocation: its address in the program, and here.
    moves: Vec<(usize, Allocation)>,
}

impl<'a> Memories<'a> {
    pub fn make(
        driver: &'a Driver,
        arguments: &'a [Given],
        memories: &'a [Memory],
    ) -> Result<Self> {
        let mut this = Self { driver, arguments, memories, made: Vec::new(), moves: Vec::new() };
        for &Memory { shape, bytes, .. } in memories {
            this.made.push(match shape {
                Shape::Buffer => driver.buffer(bytes)?,
                Shape::Image(shape) => driver.image(&shape, bytes)?,
                Shape::Address(address) => {
                    driver.svm(bytes).inspect(|&it| this.moves.push((address, it)))?
                }
            });
        }
        Ok(this)
    }

    pub fn bind(&self, kernel: Handle) -> Result<()> {
        let driver = self.driver;
        let all_svm: Vec<_> = self.moves.iter().map(|it| it.1.handle.address()).collect();
        self.arguments.iter().enumerate().try_for_each(|(index, given)| match given {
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

    /// The memory that an argument refers to, and its offset there.
    pub fn place_of(&self, given: &Given) -> Option<(usize, usize)> {
        let place = |(index, memory): (usize, &Memory)| match (given, memory.shape) {
            (Given::Svm(pointer), Shape::Address(start)) => {
                Some((index, pointer.checked_sub(start).filter(|&it| it < memory.bytes)?))
            }
            (Given::Memory(it, part), _) if *it == index => {
                Some((index, part.as_ref().map_or(0, |it| it.start)))
            }
            _ => None,
        };
        self.memories.iter().enumerate().find_map(place)
    }

    /// Gives them the contents that the program left.
    pub(super) fn fill(&self, blocks: &File) -> Result<()> {
        for (memory, &made) in self.memories.iter().zip(&self.made) {
            for piece in &memory.pieces {
                self.driver.write(made, piece.offset, &self.block(blocks, &piece.before)?)?;
            }
        }
        Ok(())
    }

    /// Compares them with what the plain pass left. `float_bytes` is by argument.
    pub(super) fn rounding(&self, blocks: &File, float_bytes: &[u64]) -> Result<Option<f64>> {
        let mut largest = 0f64;
        for (index, (memory, &made)) in self.memories.iter().zip(&self.made).enumerate() {
            let is_in_it = |given| self.place_of(given).is_some_and(|it| it.0 == index);
            let widths = self.arguments.iter().zip(float_bytes).filter(|it| is_in_it(it.0));
            let float_bytes = match memory.shape {
                Shape::Image(shape) if shape.format[1] == opencl_sys::CL_FLOAT => 4,
                _ => widths.map(|it| *it.1).min().unwrap_or(0),
            };
            for piece in &memory.pieces {
                let expected = self.block(blocks, &piece.after)?;
                let found = self.driver.read(made, piece.offset..piece.offset + expected.len())?;
                let Some(rounding) = compare::rounding(&expected, &found, float_bytes) else {
                    return Ok(None);
                };
                largest = largest.max(rounding);
            }
        }
        Ok(Some(largest))
    }

    fn block(&self, blocks: &File, block: &Block) -> Result<Vec<u8>> {
        Ok(self.moved(bulk::read_block(blocks, block)?))
    }

    /// Any aligned word that looks like a pointer into SVM is taken for one.
    pub fn moved(&self, mut bytes: Vec<u8>) -> Vec<u8> {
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
