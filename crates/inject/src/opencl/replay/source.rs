//! Just enough reading of OpenCL C to show that a kernel cannot reach `printf`.

use foldhash::{HashMap, HashSet};

/// `false` wherever the text alone cannot tell: includes, pasted tokens, odd nesting.
pub fn rules_out_printf(source: &[u8], options: &[u8], kernel: &[u8]) -> bool {
    let text = String::from_utf8_lossy(source).replace("\\\r\n", "").replace("\\\n", "");
    let options = String::from_utf8_lossy(options);
    let hides_text = |text: &str| ["##", "%:", "??"].iter().any(|mark| text.contains(mark));
    if source.is_empty() || ["printf", "-include", "-imacros"].iter().any(|it| options.contains(it))
    {
        return false;
    }
    let tokens = tokens(&text);
    let includes = tokens.windows(2).any(|pair| pair[0] == "#" && pair[1].starts_with("include"));
    if includes || hides_text(&text) || hides_text(&options) {
        return false;
    }
    let kernel = String::from_utf8_lossy(kernel);
    !tokens.contains(&"printf")
        || functions(&tokens).is_some_and(|it| it.keeps_quiet(&kernel, &options))
}

/// Words, line ends and single marks, without comments and literals.
fn tokens(mut rest: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        let length = if rest.starts_with("//") {
            rest.find('\n').unwrap_or(rest.len())
        } else if let Some(comment) = rest.strip_prefix("/*") {
            comment.find("*/").map_or(rest.len(), |end| end + 4)
        } else if first == '"' || first == '\'' {
            literal_length(rest, first)
        } else {
            let word = rest.find(|it| !is_word(it)).unwrap_or(rest.len());
            let token = &rest[..word.max(first.len_utf8())];
            tokens.extend((first == '\n' || !first.is_whitespace()).then_some(token));
            token.len()
        };
        rest = &rest[length..];
    }
    tokens
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

/// An unclosed one, such as an apostrophe in `#error`, ends with its line.
fn literal_length(text: &str, quote: char) -> usize {
    let mut escaped = true;
    for (at, character) in text.char_indices() {
        if character == '\n' || (character == quote && !escaped) {
            return at + usize::from(character == quote);
        }
        escaped = character == '\\' && !escaped;
    }
    text.len()
}

#[derive(Default)]
struct Functions<'a> {
    /// The words in each function's body.
    bodies: HashMap<&'a str, Vec<&'a str>>,
    /// Words that any kernel is taken to reach: those of macros, and of bodies without a sure name.
    anywhere: Vec<&'a str>,
}

fn functions<'a>(tokens: &[&'a str]) -> Option<Functions<'a>> {
    let mut found = Functions::default();
    let (mut braces, mut parentheses) = (0usize, 0usize);
    // The words before a top-level parenthesis, since the last declaration ended.
    let (mut names, mut previous) = (Vec::new(), "");
    for line in tokens.split(|&token| token == "\n") {
        if line.first() == Some(&"#") {
            // A macro with a brace can move where a function ends.
            let count = |mark| line.iter().filter(|&&token| token == mark).count();
            (count("{") == count("}")).then_some(())?;
            found.anywhere.extend(line);
            continue;
        }
        for &token in line {
            match (token, &names[..]) {
                ("{", _) => braces += 1,
                ("}", _) => braces = braces.checked_sub(1)?,
                (_, [name]) if braces > 0 => found.bodies.entry(*name).or_default().push(token),
                _ if braces > 0 || token == "printf" => found.anywhere.push(token),
                ("(", _) => {
                    names.extend(
                        (parentheses == 0 && previous != "__attribute__").then_some(previous),
                    );
                    parentheses += 1;
                }
                (")", _) => parentheses = parentheses.checked_sub(1)?,
                _ => {}
            }
            if braces == 0 && (token == "}" || token == ";") {
                names.clear();
            }
            previous = token;
        }
    }
    (braces == 0 && parentheses == 0).then_some(found)
}

impl<'a> Functions<'a> {
    fn keeps_quiet(mut self, kernel: &'a str, options: &'a str) -> bool {
        let defined = self.bodies.contains_key(kernel);
        let (mut pending, mut seen) = (self.anywhere, HashSet::default());
        // An option such as -Dname=other can rename a function.
        let option_words = options.split(|it| !is_word(it));
        pending
            .extend(option_words.flat_map(|word| [word, word.strip_prefix('D').unwrap_or(word)]));
        pending.push(kernel);
        while let Some(word) = pending.pop() {
            if seen.insert(word) {
                pending.extend(self.bodies.remove(word).unwrap_or_default());
            }
        }
        defined && !seen.contains("printf")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn quiet(source: &str, options: &str) -> bool {
        rules_out_printf(source.as_bytes(), options.as_bytes(), b"k")
    }

    #[test]
    fn a_quiet_kernel_is_told_from_its_loud_neighbour() {
        assert!(quiet("kernel void k() { /* printf */ f(\"printf\"); } // printf", ""));
        assert!(quiet(
            "void log(int n) { printf(\"}%d\", n); }\nkernel void loud() { log(1); }\n\
             kernel __attribute__((reqd_work_group_size(1,1,1))) void k(global int *a) { a[0] = '}'; }",
            "-DN=4",
        ));
    }

    #[test]
    fn every_way_to_printf_is_seen() {
        for (source, options) in [
            ("kernel void k() { printf(\"\"); }", ""),
            ("void b() { printf(\"\"); } void a() { b(); } kernel void k() { a(); }", ""),
            ("#define SAY printf\nkernel void k() { SAY(\"\"); }", ""),
            ("kernel void k() { SAY(\"\"); }", "-DSAY=printf"),
            ("void b() { printf(\"\"); } kernel void k() { a(); }", "-Da=b"),
            ("void b() { printf(\"\"); } kernel void k() { a(); }", "-Db=a"),
            ("#define b a\nvoid b() { printf(\"\"); } kernel void k() { a(); }", ""),
            ("# include \"log.h\"\nkernel void k() { a(); }", ""),
            ("#define P(x) pri##x\nkernel void k() { P(ntf)(\"\"); }", ""),
            ("kernel void k() { pri\\\nntf(\"\"); }", ""),
            ("#define F(n) void n()\nF(a) { printf(\"\"); } kernel void k() { a(); }", ""),
            ("#define F(body) void a() { body; }\nF(printf(\"\")) kernel void k() { a(); }", ""),
            (
                "#if A\nkernel void k() {\n#else\nkernel void k(int n) {\n#endif\nprintf(\"\"); }",
                "",
            ),
            ("#error it's\nkernel void k() { printf(\"\"); }", ""),
            ("", ""),
        ] {
            assert!(!quiet(source, options), "{source} {options}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_after_a_loud_kernel_makes_it_quiet(rest in "[{}()#;/*\"'\\\\\n kaé]{0,30}") {
            let source = format!("kernel void k() {{ printf(\"\"); }} {rest}");
            prop_assert!(!quiet(&source, ""));
        }
    }
}
