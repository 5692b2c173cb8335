//! The driver's C interface. Structures are read and written by offset.

const INVALID: i32 = 3;
const OUT_OF_MEMORY: i32 = 6;
const UNSUPPORTED: i32 = 0xfffe;

/// Each body gives the call's status, or `None` for a bad argument.
macro_rules! export {
    ($($(#[$note:meta])* fn $name:ident($($parameter:ident: $kind:ty),*) $body:block)*) => {$(
        $(#[$note])*
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter: $kind),*) -> i32 {
            fn body($($parameter: $kind),*) -> Option<i32> $body
            body($($parameter),*).unwrap_or(super::INVALID)
        }
    )*};
}

/// For calls that the runtime links to, and whose arguments do not matter here.
macro_rules! export_constant {
    ($status:expr => $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> i32 {
            $status
        }
    )*};
}

mod devices;
mod memory;
mod profiling;
mod queues;

// By this symbol a profiler can tell that its figures are simulated.
export_constant!(1 => softnpu_simulated);

export_constant!(0 =>
    halDeviceOpen halDeviceClose halTsdrvCtl halHostUnregister halHostUnregisterEx drvMemDestroyAddr
    drvMemSmmuQuery halGetChipCapability halMemcpyWait halSqCqConfig halShmemDestroyHandle
    halShmemSetPidHandle halShmemSetAttribute drvFlushCache
    halSqSwitchStreamBatch drvDfxShowReport
);

export_constant!(UNSUPPORTED =>
    halMemcpy2D drvMemPrefetchToDevice drvGetP2PStatus halDeviceCanAccessPeer halDeviceEnableP2P
    halDeviceDisableP2P halGetPairDevicesInfo halGetCapabilityGroupInfo halShmemOpenHandle
    halSqMemGet halSqMsgSend halCqReportGet halCqReportIrqWait halReportRelease
);
