//! Gives each launch on Ascend's simulator its own logs.

use protocol::ascend::simulator::{Settings, Step};
use store::simulator::{Origin, Spool};

const MIXED: &str =
    "several processes ran on the simulator at once, so its files mix their launches";

pub struct Simulator {
    spool: Spool,
    settings: Settings,
    /// The part and the profile whose launch the simulator's files are filling with.
    filling: Option<(u32, u32)>,
}

impl Simulator {
    pub fn new(spool: Spool, settings: Settings) -> Self {
        Self { spool, settings, filling: None }
    }

    pub fn take(&mut self, part: u32, step: Step) -> Result<(), Box<dyn std::error::Error>> {
        match step {
            Step::Skip => self.make_room(part)?,
            Step::Start { profile, launch, streamed } => {
                let room = if streamed { Ok(()) } else { self.make_room(part) };
                let folder = self.spool.launch(profile);
                store::dump::write_kernel(&folder, &launch.binary, launch.address)?;
                let (symbol, soc) =
                    (String::from_utf8_lossy(&launch.symbol).into(), self.settings.soc.clone());
                Origin {
                    symbol,
                    soc: soc.unwrap_or(launch.soc),
                    stand_in: launch.simulated,
                    streamed,
                }
                .write(&folder)?;
                room?;
                if !streamed {
                    self.filling = Some((part, profile));
                }
            }
            Step::Finish { profile } => self.stop_filling(|filling| filling.1 == profile)?,
        }
        Ok(())
    }

    /// A launch that was cut short keeps what it had logged.
    pub fn part_ended(&mut self, part: u32) -> store::Result<()> {
        self.stop_filling(|filling| filling.0 == part)
    }

    fn stop_filling(&mut self, is_over: impl FnOnce(&mut (u32, u32)) -> bool) -> store::Result<()> {
        self.filling
            .take_if(is_over)
            .map_or(Ok(()), |(_, profile)| self.spool.take_logs(Some(profile)))
    }

    fn make_room(&self, part: u32) -> Result<(), Box<dyn std::error::Error>> {
        match self.filling {
            None => Ok(self.spool.take_logs(None)?),
            // That process holds its other launches back.
            Some((owner, _)) if owner == part => Ok(()),
            Some(_) => Err(MIXED.into()),
        }
    }
}
