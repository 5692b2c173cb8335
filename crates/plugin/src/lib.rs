//! The interface for instrumentation plugins: implement [`Plugin`], and [`export!`] it from a
//! `cdylib`. `docs/plugins.md` is the manual.

pub mod abi;
mod report;

use std::ffi::c_void;

use abi::{Descriptor, Setting};
pub use abi::{Kind, Probes, Record, Report, Site};
pub use report::Cell;

/// Each use of a plugin gets a new process, and these calls in order. One that only plans the
/// passes stops after `choose`, which must answer alike in both.
pub trait Plugin: Default {
    /// Takes one `key=value` of the command line.
    fn set(&mut self, key: &str, _value: &str) -> Result<(), String> {
        Err(format!("it has no option '{key}'"))
    }

    fn choose(&mut self, site: &'static Site) -> Probes;

    /// A site that never ran has a total of 0, and no other records.
    fn record(&mut self, site: &'static Site, record: &Record);

    fn finish(self, report: &Report);
}

/// Makes a [`Plugin`] the one of this shared library.
#[macro_export]
macro_rules! export {
    ($plugin:ty) => {
        #[unsafe(export_name = "kernscope_plugin")]
        pub static DESCRIPTOR: $crate::abi::Descriptor = $crate::describe::<$plugin>();
    };
}

/// A [`Plugin`] behind the C interface.
pub const fn describe<P: Plugin>() -> Descriptor {
    Descriptor {
        version: abi::VERSION,
        open: Some(open::<P>),
        choose: Some(choose::<P>),
        record: Some(record::<P>),
        finish: Some(finish::<P>),
    }
}

unsafe extern "C" fn open<P: Plugin>(
    settings: *const Setting,
    count: u32,
    report: &Report,
) -> *mut c_void {
    // SAFETY: the host passes a slice's pointer and length.
    let settings = unsafe { std::slice::from_raw_parts(settings, count as usize) };
    let mut plugin = Box::<P>::default();
    if let Err(why) = settings.iter().try_for_each(|it| plugin.set(&it.key, &it.value)) {
        report.fail(&why);
    }
    Box::into_raw(plugin).cast()
}

unsafe extern "C" fn choose<P: Plugin>(state: *mut c_void, site: &'static Site) -> Probes {
    // SAFETY: this is the box from `open`, and calls do not overlap.
    unsafe { &mut *state.cast::<P>() }.choose(site)
}

unsafe extern "C" fn record<P: Plugin>(state: *mut c_void, site: &'static Site, record: &Record) {
    // SAFETY: this is the box from `open`, and calls do not overlap.
    unsafe { &mut *state.cast::<P>() }.record(site, record);
}

unsafe extern "C" fn finish<P: Plugin>(state: *mut c_void, report: &Report) {
    // SAFETY: this is the box from `open`, and the last call.
    unsafe { Box::from_raw(state.cast::<P>()) }.finish(report);
}
