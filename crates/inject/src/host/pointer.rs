//! The program's pointers, as they pass through a hook.
//!
//! Safe code cannot forge one: each comes from a C caller, who vouches for it by the API's rules,
//! or from a live borrow. Null reads as empty and ignores writes.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

/// A pointer to read.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct In<'a, T>(*const T, PhantomData<&'a T>);

/// A pointer to write. It may alias an [`In`], so it never becomes a reference.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Out<'a, T>(*mut T, PhantomData<&'a mut T>);

impl<'a, T: Copy> In<'a, T> {
    pub const NULL: Self = Self(std::ptr::null(), PhantomData);

    /// Null if empty, as C interfaces want it.
    pub fn of(items: &'a [T]) -> Self {
        if items.is_empty() { Self::NULL } else { Self(items.as_ptr(), PhantomData) }
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    /// For an untyped pointer, once the API's rules have said what is there.
    #[inline(always)]
    pub fn cast<U>(self) -> In<'a, U> {
        In(self.0.cast(), PhantomData)
    }

    #[inline(always)]
    pub fn get(self) -> Option<T> {
        self.items(1).next()
    }

    /// `count` is the length that the caller passed beside the pointer.
    #[inline(always)]
    pub fn items(self, count: usize) -> impl Iterator<Item = T> + use<'a, T> {
        let count = if self.is_null() { 0 } else { count };
        // SAFETY: the pointer is not null, and the caller vouches for `count` items.
        (0..count).map(move |index| unsafe { self.0.add(index).read_unaligned() })
    }
}

impl<'a> In<'a, u8> {
    /// `count` is the length that the caller passed beside the pointer.
    pub fn bytes(self, count: usize) -> &'a [u8] {
        // SAFETY: the pointer is not null, and the caller vouches for `count` bytes.
        if self.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(self.0, count) } }
    }
}

impl<T: Copy> Default for In<'_, T> {
    fn default() -> Self {
        Self::NULL
    }
}

impl<'a> In<'a, c_char> {
    pub fn of_text(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }

    pub fn text(self) -> Option<&'a CStr> {
        // SAFETY: the pointer is not null, and the caller vouches for a terminated string.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }
}

impl<'a, T: Copy> Out<'a, T> {
    pub const NULL: Self = Self(std::ptr::null_mut(), PhantomData);

    pub fn of(place: &'a mut T) -> Self {
        Self(place, PhantomData)
    }

    pub fn of_slice(items: &'a mut [T]) -> Self {
        Self(items.as_mut_ptr(), PhantomData)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// For an untyped result, once the runtime has shown that a `U` fits there.
    pub fn cast<U>(self) -> Out<'a, U> {
        Out(self.0.cast(), PhantomData)
    }

    /// What the runtime wrote.
    #[inline(always)]
    pub fn written(self) -> In<'a, T> {
        In(self.0, PhantomData)
    }

    #[inline(always)]
    pub fn get(self) -> Option<T> {
        self.written().get()
    }

    pub fn set(self, value: T) {
        self.fill(&[value]);
    }

    /// `values` is no longer than the caller said there is room for.
    pub fn fill(self, values: &[T]) {
        for (index, &value) in values.iter().enumerate().filter(|_| !self.is_null()) {
            // SAFETY: the pointer is not null, and the caller vouches for the room.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}
