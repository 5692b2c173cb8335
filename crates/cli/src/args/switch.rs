//! Options that take `on` or `off`, as msopprof's do.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction};

/// With this in scope, `#[arg(long, switch())]` declares one.
pub trait Switch {
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let words = PossibleValuesParser::new(["on", "off", "true", "false", ""]);
        self.action(ArgAction::Set)
            .value_parser(words.map(|it| it == "on" || it == "true"))
            .value_name("on|off")
            .default_value("off")
            .hide_possible_values(true)
    }
}
