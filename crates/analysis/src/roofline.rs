//! Places a launch under its device's ceilings, on every runtime.

use serde::Serialize;

/// From this share of its roof on, a launch is held back by that roof.
const NEAR_THE_ROOF: f64 = 0.8;

/// One compute unit against one memory path. Rates are per second.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RooflinePoint {
    pub compute: String,
    pub memory: String,
    pub operations: f64,
    pub bytes: f64,
    pub operation_rate: f64,
    pub peak_operation_rate: f64,
    pub peak_byte_rate: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    Compute,
    Memory,
    /// Far from every roof.
    Latency,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Roofline {
    pub bound: Bound,
    /// How near the launch comes to its nearest roof, from 0 to 1.
    pub share_of_roof: f64,
    /// That roof's unit or memory path.
    pub nearest_roof: String,
    /// Nearest to its roof first.
    pub points: Vec<RooflinePoint>,
}

impl Bound {
    /// What usually helps.
    pub fn remedy(self) -> &'static str {
        match self {
            Self::Compute => {
                "Only fewer operations, a narrower type or a matrix unit will make it faster."
            }
            Self::Memory => {
                "Move fewer bytes: fuse it with its neighbours, reuse data on the chip, or use a \
                 narrower type."
            }
            Self::Latency => {
                "Neither arithmetic nor memory is saturated. Keep more independent work in flight."
            }
        }
    }
}

impl RooflinePoint {
    /// `compute` is a name, the operations done and the peak rate; `memory` the same in bytes.
    pub fn new(compute: (&str, f64, f64), memory: (&str, f64, f64), seconds: f64) -> Self {
        Self {
            compute: compute.0.into(),
            memory: memory.0.into(),
            operations: compute.1,
            bytes: memory.1,
            operation_rate: compute.1 / seconds,
            peak_operation_rate: compute.2,
            peak_byte_rate: memory.2,
        }
    }

    /// Operations per byte.
    pub fn intensity(&self) -> f64 {
        self.operations / self.bytes
    }
}

impl Roofline {
    /// `None` without a point. A launch that only moves data still has a memory roof.
    pub fn of(mut points: Vec<RooflinePoint>, seconds: f64) -> Option<Self> {
        let shares = |point: &RooflinePoint| {
            let compute = point.operation_rate / point.peak_operation_rate;
            let memory = point.bytes / seconds / point.peak_byte_rate;
            [compute, memory].map(|share| if share.is_finite() { share } else { 0.0 })
        };
        let nearest = |point: &RooflinePoint| shares(point).into_iter().fold(0.0, f64::max);
        points.sort_by(|a, b| nearest(b).total_cmp(&nearest(a)));
        let [compute, memory] = shares(points.first()?);
        let bound = match compute.max(memory) {
            share if share <= NEAR_THE_ROOF => Bound::Latency,
            _ if compute > memory => Bound::Compute,
            _ => Bound::Memory,
        };
        let nearest_roof =
            if compute > memory { &points[0].compute } else { &points[0].memory }.clone();
        Some(Self { bound, share_of_roof: compute.max(memory), nearest_roof, points })
    }

    /// Worded to follow "is".
    pub fn verdict(&self) -> String {
        let (share, roof) = (self.share_of_roof * 100.0, &self.nearest_roof);
        match self.bound {
            Bound::Compute => format!("compute bound, at {share:.0}% of the {roof} peak"),
            Bound::Memory => format!("memory bound, at {share:.0}% of the {roof} peak"),
            Bound::Latency => {
                format!("latency bound, at {share:.0}% of the nearest roof, the {roof} peak")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_roof_gives_the_verdict() {
        let verdict = |operations, bytes| {
            let point = |memory| RooflinePoint::new(("fp32", operations, 100.0), memory, 2.0);
            let points = vec![point(("L2", bytes, 40.0)), point(("DRAM", bytes, 10.0))];
            Roofline::of(points, 2.0).map(|it| (it.bound, it.share_of_roof))
        };
        assert_eq!(verdict(180.0, 4.0), Some((Bound::Compute, 0.9)));
        assert_eq!(verdict(0.0, 19.0), Some((Bound::Memory, 0.95)));
        assert_eq!(verdict(20.0, 5.0), Some((Bound::Latency, 0.25)));
    }
}
