//! The events behind each signal, chip by chip. `None` where a chip does not count it.

use super::signal::Path::{self, *};
use super::signal::Pipe::*;
use super::signal::Signal::{self, *};
use super::signal::{Sum, event as e, events};

/// Operations in one step of the cube unit.
pub const CUBE_FLOAT_OPS: i32 = 8192;
pub const CUBE_INTEGER_OPS: i32 = 16384;

pub fn signal_910b(signal: Signal) -> Option<Sum> {
    Some(match signal {
        Busy(Cube) => e(10),
        Busy(Vector) => e(8),
        Busy(Scalar) => e(9),
        Busy(Mte1) => e(770),
        Busy(Mte2) => e(12),
        Busy(Mte3) => e(13),
        Busy(Fixp) => e(771),
        Wait(Scalar) => e(87),
        Wait(Cube) => e(88),
        Wait(Vector) => e(89),
        Wait(Mte1) => e(90),
        Wait(Mte2) => e(91),
        Wait(Mte3) => e(92),
        CubeFloatCycles => e(73),
        CubeIntegerCycles => e(74),
        FlagWait(flag @ 0..8) => e(1792 + flag),
        FlagWait(flag) => e(1772 + flag),
        Instructions(Vector) => e(1),
        Instructions(Cube) => e(3),
        Instructions(Mte1) => e(4),
        Instructions(Mte2) => e(5),
        Instructions(Mte3) => e(6),
        Instructions(Fixp) => e(526),
        CubeFloatInstructions => e(1032),
        CubeIntegerInstructions => e(1033),
        // On this chip event 75 includes event 76.
        Fp32 => e(75) - e(76),
        Fp16 => events([76, 77, 174]),
        Int32 => e(78),
        Int16 => e(186),
        Misc => e(79),
        FloatOps(Cube) => CUBE_FLOAT_OPS * e(73),
        IntegerOps(Cube) => CUBE_INTEGER_OPS * e(74),
        FloatOps(Vector) => 64 * (e(75) - e(76)) + fp16_ops(),
        IntegerOps(Vector) => 64 * e(78) + 128 * e(186),
        CubeFops => CUBE_FLOAT_OPS * e(1032) + CUBE_INTEGER_OPS * e(1033),
        VectorFops => {
            signal_910b(FloatOps(Vector))? + signal_910b(IntegerOps(Vector))? + 32 * e(79)
        }
        IcacheRequests => e(84),
        IcacheMisses => e(85),
        L2Reads => events([1284, 1286, 1287, 1288, 1290, 1291]),
        L2Writes => events([1280, 1282, 1283]),
        L2Requests => signal_910b(L2Reads)? + signal_910b(L2Writes)?,
        L2Hits => events([1280, 1284, 1288]),
        Conflicts => events(100..=103),
        _ => return None,
    })
}

fn fp16_ops() -> Sum {
    128 * e(76) + 64 * e(77) + 32 * e(174)
}

/// The requests, and the bytes in each.
pub fn path_910b(path: Path) -> Option<(Sum, i32)> {
    // No event counts this: it is all that left the core, less what came from L0C.
    let l1_to_gm = || 4 * e(19) + e(518) - e(524);
    Some(match path {
        GmRead => (e(1293) + e(1294), 128),
        GmWrite => (e(1292), 128),
        L2Fill => (e(1286) + e(1290), 128),
        L2WriteBack => (e(1282), 512),
        L2ReadHit => (e(1284) + e(1288), 128),
        L2WriteHit => (e(1280), 512),
        GmToL1 => (e(50) - e(518), 256),
        L1ToGm => (l1_to_gm(), 128),
        L1Read => (e(49), 256),
        L1Write => (e(50), 256),
        L1ToL0 => (2 * e(49) - l1_to_gm(), 128),
        ToL0a => (e(28), 256),
        ToL0b => (e(34), 128),
        L0aToCube => (e(27), 512),
        L0bToCube => (e(33), 512),
        CubeToL0c => (e(42), 1024),
        L0cToCube => (e(40), 1024),
        L0cRead => (e(524), 128),
        L0cToL1 => (e(518), 128),
        L0cToGm => (e(524) - e(518), 128),
        GmToUb => (e(62), 128),
        UbToGm => (e(61), 128),
        UbToVector => (e(67), 256),
        VectorToUb => (e(68), 256),
        UbToScalar => (e(55), 16),
        ScalarToUb => (e(56), 16),
        UbToL1 | L0cToUb | UbToL0c => return None,
    })
}

pub fn signal_310p(signal: Signal) -> Option<Sum> {
    Some(match signal {
        Busy(Mte1) => e(11),
        Fp32 => e(75),
        FloatOps(Vector) => 64 * e(75) + fp16_ops(),
        IntegerOps(Vector) => 16 * e(78) + 32 * e(186),
        CubeFops => CUBE_FLOAT_OPS * e(73) + CUBE_INTEGER_OPS * e(74),
        VectorFops => {
            signal_310p(FloatOps(Vector))? + signal_310p(IntegerOps(Vector))? + 16 * e(79)
        }
        // These come from the L2 channel.
        L2Requests => e(120) + e(121),
        L2Hits => e(106),
        Busy(Fixp) | Instructions(Fixp) | FlagWait(_) | L2Reads | L2Writes => return None,
        CubeFloatInstructions | CubeIntegerInstructions => return None,
        same => return signal_910b(same),
    })
}

pub fn path_310p(path: Path) -> Option<(Sum, i32)> {
    Some(match path {
        GmRead => (e(18), 512),
        GmWrite => (e(19), 512),
        L1Read => (e(49), 512),
        ToL0a => (e(28), 512),
        L0cToUb => (e(39), 256),
        UbToL0c => (e(41), 256),
        GmToUb => (e(62), 16),
        UbToGm => (e(61), 16),
        UbToVector => (e(67), 32),
        VectorToUb => (e(68), 32),
        L1Write | ToL0b | L0aToCube | L0bToCube | CubeToL0c | L0cToCube | UbToScalar
        | ScalarToUb => return path_910b(path),
        _ => return None,
    })
}

pub fn signal_950(signal: Signal) -> Option<Sum> {
    Some(match signal {
        Busy(Cube) => e(810),
        Busy(Vector) => e(1281),
        Busy(Scalar) => e(1),
        Busy(Mte1) => e(1794),
        Busy(Mte2) => e(514),
        Busy(Mte3) => e(515),
        Busy(Fixp) => e(1812),
        Wait(Scalar) => e(10),
        Wait(Cube) => e(11),
        Wait(Vector) => e(12),
        Wait(Mte1) => e(13),
        Wait(Mte2) => e(14),
        Wait(Mte3) => e(15),
        CubeFloatCycles => e(808),
        CubeIntegerCycles => e(809),
        Instructions(Cube) => e(768),
        Instructions(Mte1) => e(1792),
        Instructions(Mte2) => e(512),
        Instructions(Mte3) => e(513),
        CubeFloatInstructions => e(789),
        CubeIntegerInstructions => e(790),
        IcacheRequests => e(52),
        IcacheMisses => e(53),
        L2Reads => events(1060..=1065),
        L2Writes => events(1066..=1071),
        L2Requests => events(1060..=1071),
        L2Hits => events([1060, 1063, 1066, 1069]),
        Conflicts => events(1376..=1379),
        _ => return None,
    })
}

pub fn path_950(path: Path) -> Option<(Sum, i32)> {
    Some(match path {
        GmRead | GmToL1 => (e(1058), 128),
        GmWrite | L0cToGm => (e(1059), 128),
        L2Fill => (events([1061, 1062, 1064, 1065]), 128),
        L2WriteBack => (events([1062, 1065, 1068, 1071]), 128),
        L2ReadHit => (e(1060) + e(1063), 128),
        L2WriteHit => (e(1066) + e(1069), 128),
        L1Read | L1ToL0 => (e(1799), 256),
        // Half requests: the event's unit is 256 bytes.
        UbToL1 => (2 * (e(1801) - e(1806)) - e(1058), 128),
        L1Write => (e(1801), 128),
        ToL0a => (e(1795), 256),
        ToL0b => (e(1797), 256),
        L0aToCube => (e(772), 64),
        L0bToCube => (e(774), 256),
        CubeToL0c => (e(776), 1024),
        L0cToCube => (e(778), 1024),
        L0cRead => (events([1804, 1806, 1815, 1059]), 128),
        L0cToL1 => (e(1806), 128),
        L0cToUb => (e(1804) + e(1815), 128),
        // The rest of what was read went to the SIMT cache.
        GmToUb => (e(1058) - e(1407) - e(1408), 128),
        UbToVector => (e(1393), 256),
        VectorToUb => (e(1394), 256),
        L1ToGm | UbToL0c | UbToGm | UbToScalar | ScalarToUb => return None,
    })
}
