//! The lines of the simulator's logs. All chips' forms are read, whichever chip is named.

use memchr::memmem;

/// Limits of an instruction's name and operands, many times what the simulator writes.
const NAME_BYTES: usize = 256;
const DETAIL_BYTES: usize = 4096;
/// Three days at 1 GHz. Sums over many instructions then have room.
const LAST_TICK: u64 = 1 << 48;

const WORD: u8 = 1;
const NAME: u8 = 2;
const DETAIL: u8 = 4;

static CLASSES: [u8; 256] = {
    let (mut classes, mut index) = ([0; 256], 0);
    while index < classes.len() {
        classes[index] = match index as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME | DETAIL,
            b'-' => NAME | DETAIL,
            b' ' | b'[' | b']' | b'|' | b',' | b':' | b'=' | b'/' | b'#' => DETAIL,
            _ => 0,
        };
        index += 1;
    }
    classes
};

/// What is left of a line.
#[derive(Clone, Copy)]
pub(super) struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    #[inline(always)]
    pub fn skip(&mut self, literal: &str) -> bool {
        self.0.strip_prefix(literal.as_bytes()).map(|rest| self.0 = rest).is_some()
    }

    #[inline(always)]
    pub fn expect(&mut self, literal: &str) -> Option<()> {
        self.skip(literal).then_some(())
    }

    /// What follows the first `key`.
    pub fn after(self, key: &str) -> Option<Self> {
        // For text this short, building a searcher costs more than it saves.
        let mut places = memchr::memchr_iter(*key.as_bytes().first()?, self.0);
        places.find_map(|at| self.0[at..].strip_prefix(key.as_bytes())).map(Self)
    }

    #[inline(always)]
    fn take(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let length = self.0.iter().position(|&byte| !wanted(byte)).unwrap_or(self.0.len());
        let taken;
        (taken, self.0) = self.0.split_at(length);
        taken
    }

    pub fn word(&mut self) -> &'a [u8] {
        self.take(|byte| CLASSES[usize::from(byte)] & WORD != 0)
    }

    fn blanks(&mut self) {
        self.take(|byte| byte.is_ascii_whitespace());
    }

    #[inline(always)]
    fn digits(&mut self, radix: u32) -> Option<u64> {
        let digit = |byte: u8| char::from(byte).to_digit(radix);
        let digits = Some(self.take(|byte| digit(byte).is_some())).filter(|it| !it.is_empty())?;
        digits.iter().try_fold(0u64, |sum, &byte| {
            sum.checked_mul(radix.into())?.checked_add(digit(byte)?.into())
        })
    }

    pub fn decimal(&mut self) -> Option<u64> {
        self.digits(10)
    }

    /// With or without `0x`.
    pub fn hex(&mut self) -> Option<u64> {
        self.skip("0x");
        self.digits(16)
    }

    /// Hexadecimal only after `0x`.
    pub fn number(&mut self) -> Option<u64> {
        if self.0.starts_with(b"0x") { self.hex() } else { self.decimal() }
    }

    fn tick(&mut self) -> Option<u64> {
        self.decimal().filter(|&tick| tick <= LAST_TICK)
    }

    /// `[info] 12: `, `[info] [12]: ` or `@12: `
    pub fn time_stamp(&mut self) -> Option<u64> {
        self.skip("[info] ");
        let _ = self.skip("[") || self.skip("@");
        let tick = self.tick()?;
        self.skip("]");
        self.expect(": ").map(|()| tick)
    }
}

/// The start or the end of an instruction.
#[derive(Debug, PartialEq)]
pub(super) struct Instruction<'a> {
    pub tick: u64,
    pub pc: u64,
    pub pipe: &'a [u8],
    /// The 950 numbers its instructions.
    pub id: Option<u64>,
    pub name: &'a [u8],
    /// The operands, and whatever follows them.
    pub tail: &'a [u8],
}

impl<'a> Instruction<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut text = Text(line);
        text.skip("[info] ");
        text.expect("[")?;
        let tick = text.tick()?;
        text.expect("]")?;
        text.blanks();
        text.expect("(PC: ")?;
        let pc = text.hex()?;
        text.expect(")")?;
        if text.skip("@CORE") {
            text.decimal()?;
        }
        text.blanks();
        let pipe = text.word();
        let _ = text.skip(" ISSUE") || text.skip(" IB ISSUE");
        text.blanks();
        text.expect(": (Binary: 0x")?;
        text.take(|byte| byte.is_ascii_hexdigit() || byte == b' ');
        text.expect(") ")?;
        let mut id = None;
        if text.skip("(ID: ") {
            id = Some(text.decimal()?);
            text.expect(")")?;
            text.blanks();
        }
        let name = text.take(|byte| CLASSES[usize::from(byte)] & NAME != 0);
        let tail = if text.skip("  ") || text.skip("(") { text.0 } else { &[] };
        let fits = (1..=NAME_BYTES).contains(&name.len()) && tail.len() <= DETAIL_BYTES;
        (fits && !pipe.is_empty()).then_some(Self { tick, pc, pipe, id, name, tail })
    }
}

/// Whether a line of the start log only says that an instruction left a queue.
pub(super) fn leaves_queue(line: &[u8]) -> bool {
    let kept = line.iter().rposition(|byte| !matches!(byte, b'0'..=b'9' | b' ' | b'.'));
    kept.is_some_and(|last| line[..=last].ends_with(b"poped from IQ"))
}

/// Appends the operands that start `tail`, without blanks. They need no escaping in JSON or CSV.
pub(super) fn append_detail(tail: &[u8], out: &mut Vec<u8>) {
    let mut length = out.len();
    out.resize(length + tail.len(), 0);
    for &byte in tail.iter().take_while(|&&byte| CLASSES[usize::from(byte)] & DETAIL != 0) {
        out[length] = byte;
        length += usize::from(byte != b' ');
    }
    out.truncate(length);
}

/// A line of the instruction cache's or the issue unit's log.
#[derive(Debug, PartialEq)]
pub(super) enum FrontEnd<'a> {
    /// `written` is the address as the log spells it.
    Miss {
        tick: u64,
        address: u64,
        written: &'a [u8],
        tail: &'a [u8],
    },
    Fetch {
        tick: u64,
        address: u64,
    },
    Issue {
        tick: u64,
        pc: u64,
    },
    /// These logs say much else.
    Other,
}

impl<'a> FrontEnd<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        let mut text = Text(line);
        let Some(tick) = text.time_stamp() else {
            return memmem::find(line, b"status is MISS").is_none().then_some(Self::Other);
        };
        if line.ends_with(b"status is MISS") && text.skip("icache read address is ") {
            let written = text.word();
            let address = Text(written).hex()?;
            text.expect(", ")?;
            (line.len() <= DETAIL_BYTES).then_some(Self::Miss {
                tick,
                address,
                written,
                tail: text.0,
            })
        } else if text.skip("lookup_tag is fetch req addr:") {
            Some(Self::Fetch { tick, address: text.hex()? })
        } else if text.skip("is_single_issue instr, pc:")
            || text.skip("ccu do issue success.issue isa pc :")
        {
            Some(Self::Issue { tick, pc: text.hex()? })
        } else {
            Some(Self::Other)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn each_chips_instruction_lines_give_their_fields_back(
            (tick, pc, id) in (0..LAST_TICK, any::<u64>(), prop::option::of(any::<u64>())),
            (lead, gap) in ("(\\[info\\] )?", " ?"),
            (core, pipe, issue) in ("(@CORE[0-9]{1,2} )?", "[A-Z][A-Z0-3_]{1,7}", "( ISSUE| IB ISSUE)? {0,6}"),
            (encoding, name) in ("[0-9a-f ]{8,34}", "[A-Za-z0-9_-]{1,20}"),
            (detail, in_brackets) in ("[A-Za-z0-9 ,:=/#|_\\[\\]-]{0,60}", any::<bool>()),
        ) {
            let numbered = id.map(|id| format!("(ID: {id:06}) ")).unwrap_or_default();
            let operands = if in_brackets { format!("({detail}), instr ID is: 7.") } else { format!("  {detail}") };
            let line = format!("{lead}[{tick:08}]{gap}(PC: {pc:#x}){core}{gap}{pipe}{issue}: (Binary: 0x{encoding}) {numbered}{name}{operands}");
            let read = Instruction::parse(line.as_bytes()).unwrap();
            prop_assert_eq!((read.tick, read.pc, read.id), (tick, pc, id));
            prop_assert_eq!((read.pipe, read.name), (pipe.as_bytes(), name.as_bytes()));
            let mut kept = b"before ".to_vec();
            append_detail(read.tail, &mut kept);
            prop_assert_eq!(kept, format!("before {}", detail.replace(' ', "")).into_bytes());
        }

        #[test]
        fn each_chips_misses_give_their_fields_back(tick in 0..LAST_TICK, address: u64, form in 0..3usize) {
            let stamp = [format!("[info] {tick}"), format!("[info] [{tick}]"), format!("@{tick}")];
            let (written, tail) = (format!("{address:#010x}"), "size is 0x00000080, status is MISS");
            let line = format!("{}: icache read address is {written}, {tail}", stamp[form]);
            let miss = FrontEnd::Miss { tick, address, written: written.as_bytes(), tail: tail.as_bytes() };
            prop_assert_eq!(FrontEnd::parse(line.as_bytes()), Some(miss));
            let hit = line.replace("MISS", "HIT");
            prop_assert_eq!(FrontEnd::parse(hit.as_bytes()), Some(FrontEnd::Other));
        }
    }

    #[test]
    fn numbers_and_text_past_the_limits_are_refused() {
        let line = |tick: &str, pc: &str, detail: &str| {
            let line = format!("[{tick}] (PC: 0x{pc}) VEC : (Binary: 0x00000000) VADD  {detail}");
            Instruction::parse(line.as_bytes()).is_some()
        };
        assert!(line("1", "ffffffffffffffff", &"x".repeat(DETAIL_BYTES)));
        assert!(!line("1", "10000000000000000", "") && !line(&"9".repeat(15), "0", ""));
        assert!(!line("1", "0", &"x".repeat(DETAIL_BYTES + 1)));
    }
}
