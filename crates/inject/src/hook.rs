//! Declares a hook once, for every way in which a program can reach it.

use std::ffi::CStr;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::host::loader::Symbol;

/// One name can stand for several real functions: two loaders, a shim, each platform's extension.
pub const ROUTES: usize = 8;

pub struct Hook {
    pub next: Symbol,
    /// The real function behind each route, or 0 while the route is free.
    pub reals: [AtomicUsize; ROUTES],
    pub route_entry: fn(usize) -> usize,
}

impl Hook {
    pub fn named(tables: &[&[&'static Self]], name: &CStr) -> Option<&'static Self> {
        tables.iter().copied().flatten().copied().find(|hook| hook.next.name == name)
    }

    /// What to give a program that asked for `real`.
    pub fn route_to(&self, real: usize) -> usize {
        let claims = |slot: &AtomicUsize| {
            slot.compare_exchange(0, real, AcqRel, Acquire).err().is_none_or(|held| held == real)
        };
        self.reals.iter().position(claims).map_or(real, self.route_entry)
    }
}

/// What a hook returns when no loaded library has the real function.
pub trait Missing {
    const MISSING: Self;
}

impl Missing for usize {
    const MISSING: Self = 0;
}

impl Missing for () {
    const MISSING: Self = ();
}

/// Declares `Status`, for a runtime whose functions give 0 for success, and `ask`.
macro_rules! status_type {
    ($integer:ty, missing = $missing:literal) => {
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub struct Status(pub $integer);

        pub const OK: Status = Status(0);

        impl $crate::hook::Missing for Status {
            const MISSING: Self = Self($missing);
        }

        impl Status {
            pub fn checked(self) -> Result<(), Self> {
                if self == OK { Ok(()) } else { Err(self) }
            }
        }

        /// What a function gives through a pointer.
        #[inline(always)]
        pub fn ask<T: Copy + Default>(call: impl FnOnce(Out<T>) -> Status) -> Result<T, Status> {
            let mut answer = T::default();
            call(Out::of(&mut answer)).checked().map(|()| answer)
        }
    };
}

/// Declares hooks, and `HOOKS`, their table.
///
/// `exported` hooks are also reached by their symbol; `by_pointer` ones only by
/// [`Hook::route_to`]. In a body, the first name after that is the real function, and the second
/// calls it with the arguments as they came. A body runs only for the program's own calls.
macro_rules! hooks {
    ($linkage:ident |$real:ident, $forward:ident|
        $(fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty $body:block)*
    ) => {
        pub static HOOKS: &[&$crate::hook::Hook] = &[$(&$name::HOOK),*];

        $(#[allow(non_snake_case, clippy::too_many_arguments)]
        mod $name {
            use super::*;

            type Real = extern "C-unwind" fn($($type),*) -> $result;

            pub static HOOK: $crate::hook::Hook = $crate::hook::Hook {
                next: $crate::host::loader::Symbol::new(concat!(stringify!($name), "\0")),
                reals: [const { std::sync::atomic::AtomicUsize::new(0) }; $crate::hook::ROUTES],
                route_entry: |route| {
                    let entries: [Real; $crate::hook::ROUTES] = [
                        routed::<0>, routed::<1>, routed::<2>, routed::<3>,
                        routed::<4>, routed::<5>, routed::<6>, routed::<7>,
                    ];
                    entries[route] as usize
                },
            };

            extern "C-unwind" fn routed<const ROUTE: usize>($($arg: $type),*) -> $result {
                call($($arg,)* HOOK.reals[ROUTE].load(std::sync::atomic::Ordering::Acquire))
            }

            hooks!(@$linkage $name($($arg: $type),*) -> $result);

            #[inline(never)]
            fn call($($arg: $type,)* address: usize) -> $result {
                // SAFETY: the address is that of a function of this name, so of this signature.
                let $real = unsafe { std::mem::transmute::<usize, Real>(address) };
                let $forward = || $real($($arg),*);
                let Some(_guard) = $crate::host::guard::enter() else { return $forward() };
                $body
            }
        })*
    };
    (@exported $name:ident($($arg:ident: $type:ty),*) -> $result:ty) => {
        #[cfg_attr(not(test), unsafe(no_mangle))]
        #[cfg_attr(test, allow(dead_code))]
        extern "C-unwind" fn $name($($arg: $type),*) -> $result {
            match HOOK.next.address() {
                Some(address) => call($($arg,)* address),
                None => $crate::hook::Missing::MISSING,
            }
        }
    };
    (@by_pointer $($declaration:tt)*) => {};
}

/// Declares real functions for our own use.
macro_rules! real_functions {
    ($(fn $name:ident($($arg:ident: $type:ty),* $(,)?) -> $result:ty;)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments)]
        #[inline(always)]
        pub fn $name($($arg: $type),*) -> $result {
            type Real = extern "C-unwind" fn($($type),*) -> $result;
            static REAL: $crate::host::loader::Symbol =
                $crate::host::loader::Symbol::new(concat!(stringify!($name), "\0"));
            let Some(address) = REAL.address() else { return $crate::hook::Missing::MISSING };
            // SAFETY: the address is that of a function of this name, so of this signature.
            let real = unsafe { std::mem::transmute::<usize, Real>(address) };
            real($($arg),*)
        }
    )*};
}
