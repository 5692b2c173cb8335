//! The value of `--watch`.

use protocol::watch::Settings;
use store::watch::{Options, names};

const FULL_CONTENT: &str = "full-content";

#[derive(Clone)]
pub struct Watch {
    pub stored: Options,
    pub served: Settings,
}

/// `[START[:ARGUMENT]][,END][,full-content]`
pub fn parse(text: &str) -> Result<Watch, String> {
    let mut fields: Vec<_> = text.split(',').map(str::trim).collect();
    let full_content = fields.pop_if(|it| *it == FULL_CONTENT).is_some();
    let (start, end) = match fields[..] {
        [] => ("", ""),
        [start] => (start, ""),
        [start, end] => (start, end),
        _ => return Err(format!("only `{FULL_CONTENT}` may follow the end kernel")),
    };
    // The colons of a C++ name come in pairs.
    let (start, argument) = match start.rsplit_once(':').filter(|it| !it.0.ends_with(':')) {
        None => (start, None),
        Some(("", _)) => return Err("an argument needs a start kernel".into()),
        Some((start, number)) => (
            start,
            Some(number.parse().map_err(|_| format!("`{number}` is no argument's number"))?),
        ),
    };
    let [start, end] = [start, end].map(|it| (!it.is_empty()).then(|| it.to_owned()));
    let patterns = |text: &Option<String>| text.as_deref().map(names).transpose();
    let served =
        Settings { start: patterns(&start)?, argument, end: patterns(&end)?, full_content };
    Ok(Watch { stored: Options { start, argument, end, full_content }, served })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_is_optional() {
        let parts = |text| {
            let Options { start, argument, end, full_content } = parse(text).unwrap().stored;
            (start.unwrap_or_default(), argument, end.unwrap_or_default(), full_content)
        };
        assert_eq!(parts("a::b:2,c,full-content"), ("a::b".into(), Some(2), "c".into(), true));
        assert_eq!(parts("a::b"), ("a::b".into(), None, String::new(), false));
        assert_eq!(parts(",c"), (String::new(), None, "c".into(), false));
        assert_eq!(parts(",,full-content"), (String::new(), None, String::new(), true));
        assert!(["a:x,b", ":1,b", "a,b,c", "a|,b"].iter().all(|it| parse(it).is_err()));
    }
}
