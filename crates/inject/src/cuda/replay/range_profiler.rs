//! CUPTI's range profiler. Each function takes one structure, which starts with its own size.

use std::ffi::c_char;

use crate::cuda::api::{Context, In, Out, Status};

pub type Names<'a> = In<'a, In<'a, c_char>>;
pub type Host = usize;
pub type Ranger = usize;

/// Declares each function as one that takes its structure's fields, and gives the structure back.
/// The size that CUPTI wants ends with the last field, before any padding.
macro_rules! functions {
    ($(fn $name:ident = $symbol:ident($($field:ident: $type:ty),*);)*) => {$(
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;

            #[repr(C)]
            #[derive(Clone, Copy)]
            pub struct Parameters<'a> {
                pub(super) size: usize,
                pub(super) private: In<'a, u8>,
                $(pub $field: $type,)*
                pub(super) end: (),
            }

            real_functions! {
                fn $symbol(parameters: &mut Parameters) -> Status;
            }
        }

        #[allow(clippy::too_many_arguments, clippy::needless_lifetimes)]
        pub fn $name<'a>($($field: $type),*) -> Result<$name::Parameters<'a>, Status> {
            let size = std::mem::offset_of!($name::Parameters, end);
            let mut parameters = $name::Parameters { size, private: In::NULL, $($field,)* end: () };
            $name::$symbol(&mut parameters).checked().map(|()| parameters)
        }
    )*};
}

functions! {
    fn initialise = cuptiProfilerInitialize();
    fn chip_name = cuptiDeviceGetChipName(device: usize, name: In<'a, c_char>);
    fn create_host = cuptiProfilerHostInitialize(
        kind: u32, chip: In<'a, c_char>, availability: In<'a, u8>, host: Host
    );
    fn destroy_host = cuptiProfilerHostDeinitialize(host: Host);
    fn add_metrics = cuptiProfilerHostConfigAddMetrics(host: Host, names: Names<'a>, count: usize);
    fn config_size = cuptiProfilerHostGetConfigImageSize(host: Host, bytes: usize);
    fn write_config = cuptiProfilerHostGetConfigImage(host: Host, bytes: usize, config: Out<'a, u8>);
    fn evaluate = cuptiProfilerHostEvaluateToGpuValues(
        host: Host, data: Out<'a, u8>, bytes: usize, range: usize,
        names: Names<'a>, count: usize, values: Out<'a, f64>
    );
    fn enable = cuptiRangeProfilerEnable(context: Context, ranger: Ranger);
    fn disable = cuptiRangeProfilerDisable(ranger: Ranger);
    fn data_size = cuptiRangeProfilerGetCounterDataSize(
        ranger: Ranger, names: Names<'a>, count: usize, ranges: usize, nodes: u32, bytes: usize
    );
    fn clear_data = cuptiRangeProfilerCounterDataImageInitialize(
        ranger: Ranger, bytes: usize, data: Out<'a, u8>
    );
    fn configure = cuptiRangeProfilerSetConfig(
        ranger: Ranger, config_bytes: usize, config: In<'a, u8>, data_bytes: usize,
        data: Out<'a, u8>, range: u32, replay: u32, ranges_per_pass: usize,
        levels: u16, lowest_level: u16, pass: usize, level: u16
    );
    fn start = cuptiRangeProfilerStart(ranger: Ranger);
    fn stop = cuptiRangeProfilerStop(ranger: Ranger, pass: usize, level: usize, was_last: u8);
    fn decode = cuptiRangeProfilerDecodeData(ranger: Ranger, dropped: usize);
}
