//! Writes a run row by row, for cases that no program here produces on demand.

use std::collections::HashMap;
use std::path::Path;

use store::*;

pub struct MadeRun {
    pub folder: RunFolder,
    part_count: u32,
}

pub struct MadePart {
    writer: PartWriter,
    sites: HashMap<(u32, String, u64), u32>,
}

impl MadeRun {
    pub fn new(parent: &Path) -> Self {
        Self {
            folder: RunFolder::create(parent, vec!["made".into()], None).unwrap(),
            part_count: 0,
        }
    }

    pub fn of_rank(folder: RunFolder, rank: u32) -> Self {
        Self { folder, part_count: rank }
    }

    /// The next rank, with streams 0 to 3 on one device. Its thread is 7.
    pub fn rank(&mut self, device: &str, fill: impl FnOnce(&mut MadePart)) -> &mut Self {
        let (rank, mut writer) = (self.part_count, self.folder.new_part(self.part_count));
        self.part_count += 1;
        let (program, (runtime, name)) = ("/bin/made".into(), device.split_once(' ').unwrap());
        let job_size = self.folder.manifest().member.as_ref().map(|it| it.size);
        writer.entry(&Entry::Process(Process { rank, pid: 100 + rank, program, job_size }));
        let device = serde_json::json!({"runtime": runtime, "index": rank, "name": name});
        writer.entry(&Entry::Device(0, serde_json::from_value(device).unwrap()));
        (0..4).for_each(|id| writer.entry(&Entry::Stream(id, Stream { device: 0, number: id })));
        let mut part = MadePart { writer, sites: HashMap::new() };
        fill(&mut part);
        part.writer.finish().unwrap();
        self
    }

    pub fn close(&self) {
        self.folder.close(Outcome::default()).unwrap();
    }
}

impl MadePart {
    /// It is launched 50 ns before it starts.
    pub fn kernel(&mut self, stream: u32, name: &str, size: u64, start_ns: u64, duration_ns: u64) {
        let site = self.site((stream, name.into(), size), |writer, kernel| {
            writer.entry(&Entry::Kernel(
                kernel,
                Kernel { name: name.into(), binary: 0, matched: true },
            ));
            let (global, local) = ([size, 0, 0], [0; 3]);
            (Some(stream), Work::Kernel { kernel, global, local, scope: 0, profile: None })
        });
        let time = Ok(Span { start_ns, duration_ns });
        self.writer.row(&Row { site, launch_ns: start_ns - 50, bytes: 0, time });
    }

    pub fn range(&mut self, name: &str, start_ns: u64, duration_ns: u64) {
        let site = self.site((u32::MAX, name.into(), 0), |writer, label| {
            writer.entry(&Entry::Label(label, Label { domain: String::new(), name: name.into() }));
            (None, Work::Range(label))
        });
        let time = Ok(Span { start_ns, duration_ns });
        self.writer.row(&Row { site, launch_ns: start_ns, bytes: 0, time });
    }

    fn site(
        &mut self,
        key: (u32, String, u64),
        define: impl FnOnce(&mut PartWriter, u32) -> (Option<u32>, Work),
    ) -> u32 {
        let next = self.sites.len() as u32;
        *self.sites.entry(key).or_insert_with(|| {
            let (stream, work) = define(&mut self.writer, next);
            self.writer.entry(&Entry::Site(Site { tid: 7, stream, work }));
            next
        })
    }
}
