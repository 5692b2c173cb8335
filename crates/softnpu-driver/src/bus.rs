//! Access to memory by address, as a device has it.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::atomic::AtomicU32;

/// Only ever made from what the runtime hands the driver, as an argument or in a task. As with
/// hardware, the runtime answers for it being valid for the access that the call or task implies.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Address(pub usize);

/// Types for which every bit pattern is a value.
pub trait Plain: Copy {}
impl Plain for u8 {}
impl Plain for u16 {}
impl Plain for u32 {}
impl Plain for i32 {}
impl Plain for u64 {}
impl Plain for f32 {}
impl Plain for usize {}
impl Plain for Address {}
impl<T: Plain, const N: usize> Plain for [T; N] {}

impl Address {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn at(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }

    pub fn range(self, size: usize) -> Range<usize> {
        self.0..self.0 + size
    }

    pub fn get<T: Plain>(self, offset: usize) -> T {
        // SAFETY: valid by the type's contract, and any bits make a `T`.
        unsafe { (self.at(offset).0 as *const T).read_unaligned() }
    }

    pub fn set<T: Plain>(self, offset: usize, value: T) {
        // SAFETY: valid by the type's contract.
        unsafe { (self.at(offset).0 as *mut T).write_unaligned(value) }
    }

    /// Tasks keep 48 bits of an address.
    pub fn get_short_address(self, offset: usize) -> Self {
        Self(self.get::<usize>(offset) & 0xffff_ffff_ffff)
    }

    pub fn copy_from(self, source: Self, size: usize) {
        // SAFETY: both are valid by the type's contract, and may overlap.
        unsafe { std::ptr::copy(source.0 as *const u8, self.0 as *mut u8, size) }
    }

    pub fn fill(self, byte: u8, size: usize) {
        // SAFETY: valid by the type's contract.
        unsafe { (self.0 as *mut u8).write_bytes(byte, size) }
    }

    pub fn set_bytes(self, bytes: &[u8]) {
        self.copy_from(Self(bytes.as_ptr() as usize), bytes.len());
    }

    /// A word that another device or process also uses.
    pub fn shared_word(&self) -> &AtomicU32 {
        assert!(self.0.is_multiple_of(4), "a shared word must be aligned");
        // SAFETY: valid by the type's contract, and aligned.
        unsafe { AtomicU32::from_ptr(self.0 as *mut u32) }
    }

    pub fn text(self) -> String {
        // SAFETY: a C string by the type's contract.
        unsafe { CStr::from_ptr(self.0 as *const _) }.to_string_lossy().into()
    }

    pub fn set_text(self, text: &str) {
        self.set_bytes(text.as_bytes());
        self.set(text.len(), 0u8);
    }
}
