//! An invented kernel: loops that load, compute and store, with flags between their pipes.

use fastrand::Rng;

/// Where a block runs.
#[derive(Clone, Copy)]
pub struct Place {
    pub block: u32,
    /// 0 is the cube core, and 1 and 2 are the vector cores.
    pub unit: u32,
}

impl Place {
    pub fn is_cube(self) -> bool {
        self.unit == 0
    }

    /// Never the block's own number, so that mistaking one for the other shows.
    pub fn physical_core(self) -> u32 {
        self.block + 1
    }
}

#[derive(Clone, Default)]
pub struct Instruction {
    pub pipe: &'static str,
    pub name: &'static str,
    /// `@` stands for a value that is new in each execution.
    pub operands: String,
    pub ticks: u64,
    /// The interface of the buffer, and the bytes, of a transfer to or from global memory.
    pub transfer: Option<(&'static str, u64)>,
}

impl Instruction {
    fn new(
        pipe: &'static str,
        name: &'static str,
        operands: impl Into<String>,
        ticks: u64,
    ) -> Self {
        Self { pipe, name, operands: operands.into(), ticks, transfer: None }
    }

    pub fn is_mark(&self) -> bool {
        self.operands.starts_with("SPR:LPCNT")
    }
}

/// Stretches of code in the order of their addresses, each with how often it runs in a row.
pub fn of(place: Place, loops: usize) -> Vec<(Vec<Instruction>, usize)> {
    let mut writer = Writer { random: Rng::with_seed(place.is_cube().into()), code: Vec::new() };
    writer.add("SCALAR", "MOV_XD_SPR", format!("XD:X9={:#x}, SPR:BLOCKID, ", place.block), 1);
    writer.add(
        "SCALAR",
        "MOV_XD_SPR",
        format!("XD:X10={:#x}, SPR:SUBBLOCKID, ", place.unit.saturating_sub(1)),
        1,
    );
    for half in (0..2).filter(|_| !place.is_cube()) {
        writer.add("VEC", "MOVEMASK", format!("XN:X1={:#x}, Pos:{half}, Id:@", u64::MAX), 16);
    }
    writer.mark(0x8000_0002);
    writer.scalars();
    writer.mark(0xc000_0002);
    let mut stretches = vec![(std::mem::take(&mut writer.code), 1)];
    for _ in 0..loops {
        let last = if place.is_cube() { writer.product() } else { writer.elementwise() };
        writer.scalars();
        writer.add("FC", "JUMPC", "IMM:0xffa0, ", 2);
        stretches.push((std::mem::take(&mut writer.code), writer.random.usize(2..=3 + loops)));
        writer.flag(last, "SCALAR");
        writer.add("ALL", "BAR", "PIPE:ALL, ", 1);
        stretches.push((std::mem::take(&mut writer.code), 1));
    }
    stretches
}

struct Writer {
    random: Rng,
    code: Vec<Instruction>,
}

impl Writer {
    fn add(
        &mut self,
        pipe: &'static str,
        name: &'static str,
        operands: impl Into<String>,
        ticks: u64,
    ) {
        self.code.push(Instruction::new(pipe, name, operands, ticks));
    }

    fn mark(&mut self, value: u32) {
        self.add("SCALAR", "MOV_SPR_XN", format!("SPR:LPCNT, XN:X2={value:#x}, "), 1);
        self.add("MTE2", "NOP_PIPE", "", 1);
    }

    fn scalars(&mut self) {
        for _ in 0..self.random.u8(1..=4) {
            let [to, from] = [(); 2].map(|()| self.random.u8(..28));
            let (name, kind, ticks) = [
                ("ADD_IMM", "S64", 1),
                ("MUL_IMM", "S64", 3),
                ("SUB_IMM", "S64", 1),
                ("LD_XD_XN_IMM", "B64", 22),
                ("ST_XD_XN_IMM", "B32", 5),
            ][self.random.usize(..5)];
            let operands = format!(
                "dtype:{kind}, XD:X{to}=@, XN:X{from}=0x1c6e00, IMM:{:#x}, ",
                self.random.u16(8..2048)
            );
            self.add("SCALAR", name, operands, ticks);
        }
    }

    fn flag(&mut self, from: &'static str, to: &'static str) {
        for (pipe, name) in [(from, "SET_FLAG"), (to, "WAIT_FLAG")] {
            self.add(pipe, name, format!("PIPE:{from}, TRIGGER PIPE:{to}, FLAG ID:1, "), 1);
        }
    }

    fn transfer(
        &mut self,
        pipe: &'static str,
        name: &'static str,
        interface: &'static str,
        bytes: u64,
    ) {
        self.scalars();
        let (from, to) = name["MOV_".len()..].split_once("_TO_").expect("the name says where");
        let operands = format!(
            "Src:{from}, Dst:{to}, XD:X3=0x8000, XN:X4=@, XM:X5={:#x}, id:7",
            (bytes / 32) << 16 | 1 << 4
        );
        self.code.push(Instruction {
            transfer: Some((interface, bytes)),
            ..Instruction::new(pipe, name, operands, 240 + bytes / 64)
        });
    }

    /// Each of these two returns the pipe that finishes last.
    fn elementwise(&mut self) -> &'static str {
        let repeats = 8u64 << self.random.u8(..4);
        self.transfer("MTE2", "MOV_OUT_TO_UB", "UB0WIF", repeats * 256);
        self.flag("MTE2", "VEC");
        for &name in &["VMUL", "VADD", "VMIN", "VSUB"][..self.random.usize(2..=4)] {
            self.scalars();
            let [to, left, right] = [(); 3].map(|()| self.random.u32(1..512) << 8);
            let config = repeats << 56 | 0x0808_0801_0101;
            let operands = format!(
                "XD:X6={to:#x}, XN:X7={left:#x}, XM:X8={right:#x}, XT:X11={config:#x}, Dtype:F16, Id:@"
            );
            self.add("VEC", name, operands, 20 + 2 * repeats);
        }
        self.add("VEC", "BAR", "PIPE:VEC, ", 1);
        self.flag("VEC", "MTE3");
        self.transfer("MTE3", "MOV_UB_TO_OUT", "UB0RIF", repeats * 256);
        "MTE3"
    }

    fn product(&mut self) -> &'static str {
        let fractals = 4u64 << self.random.u8(..3);
        self.transfer("MTE2", "MOV_OUT_TO_L1", "L1WIF", fractals * 1024);
        self.flag("MTE2", "MTE1");
        for to in ["L0A", "L0B"] {
            self.scalars();
            let operands = format!(
                "Src:L1, Dst:{to}, XD:X6=0, XN:X7=0x8000, XM:X8={:#x}, Dtype:B16, id:@",
                fractals << 16
            );
            self.add("MTE1", "LOAD_2D", operands, 24 + 4 * fractals);
        }
        self.flag("MTE1", "CUBE");
        self.scalars();
        self.add(
            "CUBE",
            "MMAD",
            "XD:X12=0, XN:X6=0, XM:X13=0, XT:X14=0x20020020, Dtype:F16F32, id:@",
            20 + fractals * fractals,
        );
        self.flag("CUBE", "FIXP");
        self.add(
            "FIXP",
            "FIX_L0C_TO_DST",
            "Src:L0C, Dst:OUT, XD:X15=@, XN:X12=0, XM:X16=0x2000200200, XT:X17=0x20, id:9",
            160 + 16 * fractals,
        );
        "FIXP"
    }
}
