//! Events of Chrome's trace format, as msopprof spells them.
//!
//! These are nearly all that is written, so text that recurs is escaped once and then copied.

use analysis::simulator::{Core, Execution, Head, Mark, Miss, Pipe, Study};
use serde_json::{Value, json};
use store::Result;

use super::colours;
use super::trace_files::TraceFiles;

const FLUSH_BYTES: usize = 128 << 10;
/// msopprof's times are 32-bit floats, which tell ticks apart only so far.
const SINGLE_PRECISION_TICKS: u64 = 1 << 22;

/// Empty members are left out. All text is ready for JSON.
#[derive(Clone, Copy, Default)]
pub struct Event<'a> {
    pub name: &'a str,
    pub phase: &'a str,
    pub colour: &'a str,
    /// From [`place`].
    pub place: &'a str,
    pub start_us: f64,
    pub duration_us: Option<f64>,
    pub arguments: Arguments<'a>,
    pub id: &'a str,
    pub group: &'a str,
    pub category: &'a str,
}

#[derive(Clone, Copy, Default)]
pub enum Arguments<'a> {
    #[default]
    None,
    Object(&'a str),
    Instruction {
        site: &'a SiteText,
        detail: &'a str,
        bytes: u64,
    },
}

/// An instruction's arguments before and after its detail.
#[derive(Clone)]
pub struct SiteText([String; 2]);

pub fn place(process: impl Into<Value>, thread: impl Into<Value>) -> String {
    format!(r#""pid":{},"tid":{}"#, process.into(), thread.into())
}

/// The source lines of a core's addresses.
pub struct Texts<'a> {
    study: &'a Study<'a>,
    sites: Vec<SiteText>,
}

impl<'a> Texts<'a> {
    pub fn of(study: &'a Study, core: &Core) -> Self {
        let mut texts = Self { study, sites: Vec::new() };
        texts.sites = core.addresses.iter().map(|&address| texts.at(address)).collect();
        texts
    }

    pub fn site(&self, execution: &Execution) -> &SiteText {
        &self.sites[execution.site as usize]
    }

    pub fn arguments<'b>(&'b self, core: &'b Core, execution: &Execution) -> Arguments<'b> {
        Arguments::Instruction {
            site: self.site(execution),
            detail: core.detail(execution),
            bytes: execution.bytes,
        }
    }

    fn at(&self, address: u64) -> SiteText {
        SiteText([
            format!(r#"{{"code":{},"detail":""#, self.code(address)),
            format!(r#"","pc_addr":"{address:#x}""#),
        ])
    }

    fn code(&self, address: u64) -> Value {
        Vec::from_iter(self.study.stack(address).0.iter().map(ToString::to_string))
            .join("\n")
            .into()
    }
}

/// After a failed write it discards what it is given, and [`Self::finish`] says so.
pub struct Events<'a> {
    files: &'a TraceFiles,
    mhz: f64,
    text: Vec<u8>,
    written: Result<()>,
}

impl<'a> Events<'a> {
    pub fn new(files: &'a TraceFiles, mhz: u32) -> Self {
        Self { files, mhz: mhz.into(), text: Vec::with_capacity(2 * FLUSH_BYTES), written: Ok(()) }
    }

    pub fn us(&self, ticks: u64) -> f64 {
        let exact = ticks as f64 / self.mhz;
        if ticks < SINGLE_PRECISION_TICKS { (exact as f32).into() } else { exact }
    }

    /// A time between the edges of an event that ends at `tick`, as precise as they are.
    pub fn rounded(&self, us: f64, tick: u64) -> f64 {
        if tick < SINGLE_PRECISION_TICKS { (us as f32).into() } else { us }
    }

    pub fn span(&mut self, event: Event, start: u64, end: u64) {
        self.add(Event {
            phase: "X",
            start_us: self.us(start),
            duration_us: Some(self.us(end - start)),
            ..event
        });
    }

    /// A span as a pair of events.
    pub fn edges(&mut self, begin: Event, start: u64, end_colour: &str, end: u64) {
        self.add(Event { phase: "B", start_us: self.us(start), ..begin });
        let arguments = Arguments::Object("{}");
        self.add(Event {
            phase: "E",
            start_us: self.us(end),
            colour: end_colour,
            arguments,
            ..begin
        });
    }

    /// An arrow between two places, each with its time.
    pub fn flow(&mut self, id: &str, pipes: [&str; 2], ends: [(&str, f64); 2]) {
        let category = &pipes.join("To");
        for (phase, (place, start_us)) in ["s", "t"].into_iter().zip(ends) {
            self.add(Event {
                name: "flow",
                phase,
                place,
                start_us,
                id,
                category,
                ..Default::default()
            });
        }
    }

    /// The time from an instruction's fetch to its issue, and from there to its `start`.
    pub fn head(&mut self, instruction: Event, head: Head, start: u64) {
        self.span(Event { name: "cache_time", id: "", ..instruction }, head.fetched, head.issued);
        self.span(Event { name: "ccu_time", id: "", ..instruction }, head.issued, start);
    }

    pub fn miss(&mut self, miss: &Miss, texts: &Texts, place: &str) {
        let site = &texts.at(miss.address);
        let arguments = Arguments::Instruction { site, detail: &miss.detail, bytes: 0 };
        let event = Event {
            name: &miss.name,
            colour: colours::of_pipe(Pipe::CacheMiss),
            place,
            arguments,
            ..Default::default()
        };
        self.span(event, miss.tick, miss.tick + 1);
    }

    pub fn mark(&mut self, mark: &Mark, texts: &Texts, place: &str) {
        let lines = json!({"trace_start": texts.code(mark.start_address), "trace_stop": texts.code(mark.end_address)}).to_string();
        let (name, colour, arguments) =
            (&mark.name(), colours::of_pipe(Pipe::UserMark), Arguments::Object(&lines));
        self.span(
            Event { name, colour, place, arguments, ..Default::default() },
            mark.start,
            mark.end,
        );
    }

    pub fn metadata(&mut self, name: &str, place: &str, arguments: Value) {
        self.whole(&format!(r#"{{"args":{arguments},"name":"{name}","ph":"M",{place}}}"#));
    }

    pub fn whole(&mut self, object: &str) {
        self.push(object);
        self.end();
    }

    pub fn finish(mut self) -> Result<()> {
        self.flush();
        self.written
    }

    #[inline(always)]
    fn add(&mut self, event: Event) {
        match event.arguments {
            Arguments::None => self.push("{"),
            Arguments::Object(object) => self.push_all([r#"{"args":"#, object, ","]),
            Arguments::Instruction { site: SiteText([before, after]), detail, bytes } => {
                self.push_all([r#"{"args":"#, before, detail, after]);
                if bytes > 0 {
                    self.push_all([
                        r#","process_bytes":""#,
                        itoa::Buffer::new().format(bytes),
                        "\"",
                    ]);
                }
                self.push("},");
            }
        }
        self.member(r#""cat":""#, event.category);
        self.member(r#""cname":""#, event.colour);
        if let Some(duration) = event.duration_us {
            self.push_all([r#""dur":"#, zmij::Buffer::new().format_finite(duration), ","]);
        }
        self.member(r#""group_id":""#, event.group);
        self.member(r#""id":""#, event.id);
        self.member(r#""name":""#, event.name);
        self.member(r#""ph":""#, event.phase);
        self.push_all([
            event.place,
            r#","ts":"#,
            zmij::Buffer::new().format_finite(event.start_us),
            "}",
        ]);
        self.end();
    }

    #[inline(always)]
    fn member(&mut self, lead: &str, value: &str) {
        if !value.is_empty() {
            self.push_all([lead, value, "\","]);
        }
    }

    #[inline(always)]
    fn push_all<const N: usize>(&mut self, pieces: [&str; N]) {
        pieces.into_iter().for_each(|piece| self.push(piece));
    }

    #[inline(always)]
    fn push(&mut self, piece: &str) {
        self.text.extend_from_slice(piece.as_bytes());
    }

    fn end(&mut self) {
        self.text.push(b',');
        if self.text.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    fn flush(&mut self) {
        if self.written.is_ok() {
            self.written = self.files.append(&self.text);
        }
        self.text.clear();
    }
}
