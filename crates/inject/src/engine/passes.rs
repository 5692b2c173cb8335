//! The passes of a replay, of one launch or of several together.

use protocol::packet::Measurement;

use super::{Declined, Profiler, Replay};

/// Like [`Replay`], for launches that each have a measurement.
pub trait ReplayTogether {
    /// A pass that is not measured.
    fn warm_up(&mut self) -> Result<(), Declined>;

    /// Adds a sample to each.
    fn pass(&mut self, into: &mut [Measurement]) -> Result<(), Declined>;

    fn count(&mut self, _into: &mut [Measurement]) -> Result<(), Declined> {
        Ok(())
    }

    fn must_start_over(&mut self) -> bool {
        false
    }
}

pub struct Alone<'a, R>(pub &'a mut R);

impl<R: Replay> ReplayTogether for Alone<'_, R> {
    fn warm_up(&mut self) -> Result<(), Declined> {
        self.0.pass().map(drop)
    }

    fn pass(&mut self, into: &mut [Measurement]) -> Result<(), Declined> {
        self.0.pass().map(|sample| into[0].samples_ns.push(sample))
    }

    fn count(&mut self, into: &mut [Measurement]) -> Result<(), Declined> {
        self.0.count(&mut into[0])
    }

    fn must_start_over(&mut self) -> bool {
        self.0.must_start_over()
    }
}

impl Profiler {
    pub fn measure_together(
        self,
        launches: usize,
        replay: &mut impl ReplayTogether,
    ) -> Result<Vec<Measurement>, Declined> {
        loop {
            let mut measurements = vec![Measurement::default(); launches];
            (0..self.settings.warm_up).try_for_each(|_| replay.warm_up())?;
            replay.count(&mut measurements)?;
            while measurements.iter().any(|it| it.samples_ns.len() < self.settings.repeat as usize)
            {
                replay.pass(&mut measurements)?;
            }
            if !replay.must_start_over() {
                return Ok(measurements);
            }
        }
    }
}
