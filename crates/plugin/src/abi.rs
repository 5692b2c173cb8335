//! The C interface, as `include/kernscope_plugin.h` declares and explains it.

use std::ffi::{CStr, c_char, c_void};
use std::marker::PhantomData;
use std::ops::{BitOr, Deref};

pub const VERSION: u32 = 1;

/// The name of the [`Descriptor`] that a plugin exports.
pub const SYMBOL: &CStr = c"kernscope_plugin";

/// A C string that is never null. It reads as a `str`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub fn new(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }

    /// Empty where a plugin in C passed null.
    pub fn as_c_str(self) -> &'a CStr {
        // SAFETY: it came from a `CStr`, or from a caller in C who vouches for a terminated string.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }
    }

    pub fn as_str(self) -> &'a str {
        self.as_c_str().to_str().unwrap_or_default()
    }
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

/// What a site is. Later releases may add kinds.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Kind(pub u32);

impl Kind {
    /// A basic block.
    pub const BLOCK: Self = Self(0);
    /// The part of a source line that lies in one block.
    pub const LINE: Self = Self(1);
    pub const LOAD: Self = Self(2);
    pub const STORE: Self = Self(3);
    /// Loads and stores.
    pub const ATOMIC: Self = Self(4);
    /// Arithmetic, logic, a comparison, a conversion or a built-in function.
    pub const OPERATION: Self = Self(5);
    pub const BARRIER: Self = Self(6);

    pub fn is_access(self) -> bool {
        matches!(self, Self::LOAD | Self::STORE | Self::ATOMIC)
    }
}

/// Which records a site is to give. They combine with `|`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Probes(pub u32);

impl Probes {
    pub const NONE: Self = Self(0);
    /// One exact record for the launch.
    pub const TOTAL: Self = Self(1);
    /// One exact record for each work-group that ran the site.
    pub const BY_GROUP: Self = Self(2);
    /// One record for each sampled access.
    pub const ADDRESSES: Self = Self(4);

    /// These probes if `wanted`, and else none.
    pub fn when(self, wanted: bool) -> Self {
        if wanted { self } else { Self::NONE }
    }

    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Probes {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A place in a kernel that can be probed. It lives as long as the plugin's process.
#[repr(C)]
pub struct Site {
    /// From 0, in the order of `choose`.
    pub id: u32,
    pub kind: Kind,
    /// 0 if unknown.
    pub line: u32,
    /// The vector's width, or 1.
    pub lanes: u32,
    /// Floating-point operations in one execution.
    pub flops: u32,
    /// The accesses, operations and barriers of a block or a line.
    pub instructions: u32,
    /// The size of `target`; 0 if unknown, and while passes are planned.
    pub target_bytes: u64,
    pub operation: Text<'static>,
    /// `fp32`, `int64`, ...
    pub data_type: Text<'static>,
    /// `global`, `local`, `constant`, `private`, `image` or `generic`.
    pub space: Text<'static>,
    /// The argument or variable that is accessed.
    pub target: Text<'static>,
    pub function: Text<'static>,
    pub file: Text<'static>,
    /// The source line.
    pub text: Text<'static>,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Record {
    /// Which of the [`Probes`] this answers.
    pub probe: u64,
    /// The work-group, or for an address the work-item, by linear id.
    pub who: u64,
    /// Executions, or for an address which of its work-item's this is, from 0.
    pub count: u64,
    /// Moved by those executions.
    pub bytes: u64,
    pub address: u64,
}

impl Record {
    pub fn answers(&self, probe: Probes) -> bool {
        self.probe == u64::from(probe.0)
    }
}

#[repr(C)]
pub struct Setting {
    pub key: Text<'static>,
    pub value: Text<'static>,
}

/// Takes a plugin's results.
#[repr(C)]
pub struct Report {
    pub host: *mut c_void,
    pub metric: extern "C" fn(*mut c_void, Text, f64),
    pub table: extern "C" fn(*mut c_void, Text, Text),
    pub text: extern "C" fn(*mut c_void, Text),
    pub number: extern "C" fn(*mut c_void, f64),
    pub note: extern "C" fn(*mut c_void, Text),
    pub fail: extern "C" fn(*mut c_void, Text),
}

/// The caller passes each function what `open` returned, and makes no call after a failure.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Descriptor {
    pub version: u32,
    pub open: Option<unsafe extern "C" fn(*const Setting, u32, &Report) -> *mut c_void>,
    pub choose: Option<unsafe extern "C" fn(*mut c_void, &'static Site) -> Probes>,
    pub record: Option<unsafe extern "C" fn(*mut c_void, &'static Site, &Record)>,
    pub finish: Option<unsafe extern "C" fn(*mut c_void, &Report)>,
}
