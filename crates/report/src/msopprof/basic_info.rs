//! What identifies a launch, in its CSV file and on the console.

use analysis::ascend::{KernelKind, Launch, Value};
use store::dump::BasicInfo;

pub const MIX_BLOCK_DIM: &str = "Mix Block Dim";

pub type Field = (&'static str, String);

pub fn fields(launch: &Launch) -> [Field; 9] {
    listed(&launch.info, kind(launch), launch.microseconds, launch.mix_block_dim())
}

pub fn without_counters(info: &BasicInfo, microseconds: Option<f32>) -> [Field; 9] {
    listed(info, "NA", microseconds, Value::Missing)
}

fn listed(
    info: &BasicInfo,
    kind: &str,
    microseconds: Option<f32>,
    mix_block_dim: Value,
) -> [Field; 9] {
    [
        ("Op Name", short_name(&info.name).into()),
        ("Op Type", kind.into()),
        ("Task Duration(us)", Value::from(microseconds).to_string()),
        ("Block Dim", number(info.block_dim)),
        (MIX_BLOCK_DIM, mix_block_dim.to_string()),
        ("Device Id", number(info.device)),
        ("Pid", number(info.pid)),
        ("Current Freq", number(info.current_mhz)),
        ("Rated Freq", number(info.rated_mhz)),
    ]
}

pub fn kind(launch: &Launch) -> &'static str {
    launch.kind.map_or("NA", KernelKind::name)
}

fn number(value: Option<u32>) -> String {
    Value::from(value.map(u64::from)).to_string()
}

/// The identifier of `_Z<length><identifier>...`; any other symbol stays as it is.
fn short_name(symbol: &str) -> &str {
    let identifier = symbol.strip_prefix("_Z").and_then(|rest| {
        let (digits, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
        rest.get(..digits.parse().ok().filter(|&length| length > 0)?)
    });
    identifier.unwrap_or(symbol)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_cpp_functions_are_shortened() {
        assert_eq!(short_name("_Z5megakPhS__mix_aic"), "megak");
        for symbol in ["add_custom", "_ZN2ns3addEv", "_Z99short", "_Z1é", "_Z"] {
            assert_eq!(short_name(symbol), symbol);
        }
    }
}
