//! Makes C++ names fit, by giving up what says least first.

use std::collections::HashMap;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The width of a name that shares its line with a sentence, or goes to a log.
pub const BRIEF: usize = 60;

const GAP: &str = "...";

/// Each within `width` columns. Names that differ still do, as far as the width allows.
pub fn names(names: &[&str], width: usize) -> Vec<String> {
    let mut short: Vec<_> = names.iter().map(|it| name(it, width)).collect();
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (index, name) in short.iter().enumerate() {
        alike.entry(name.clone()).or_default().push(index);
    }
    for group in alike.values().filter(|group| group.iter().any(|&it| names[it] != names[group[0]]))
    {
        let mut plain: Vec<_> = group.iter().map(|&it| (unqualified(names[it]), it)).collect();
        if plain.iter().all(|(text, _)| *text == plain[0].0) {
            plain = group.iter().map(|&it| (names[it].into(), it)).collect();
        }
        plain.sort();
        let distinct: Vec<_> = plain.chunk_by(|a, b| a.0 == b.0).collect();
        for (at, same) in distinct.iter().enumerate() {
            let neighbours =
                [at.wrapping_sub(1), at + 1].into_iter().filter_map(|it| distinct.get(it));
            let shared = neighbours.map(|other| shared_words(&same[0].0, &other[0].0)).max();
            for (text, index) in same.iter().filter(|(_, it)| names[*it].width() > width) {
                short[*index] = around(text, shared.unwrap_or(0), width);
            }
        }
    }
    short
}

pub fn name(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.into();
    }
    let mut text = unqualified(name);
    if text.width() > width {
        text = without_parameters(&text).into();
    }
    // The outermost arguments stay: in PyTorch's kernels they name the operation.
    for depth in (1..=4).rev() {
        if text.width() > width {
            text = collapsed(&text, depth);
        }
    }
    cut(&text, width)
}

/// Without namespaces and the usual return type.
fn unqualified(name: &str) -> String {
    let (number, name) =
        name.split_at(name.find(|it: char| !"0123456789. ".contains(it)).unwrap_or(0));
    let name = name.trim_start_matches("void ").replace("(anonymous namespace)::", "");
    let pieces = name.split_inclusive("::");
    let bare = pieces.map(|it| it.strip_suffix("::").map_or(it, |it| it.trim_end_matches(is_word)));
    [number].into_iter().chain(bare).collect()
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn without_parameters(name: &str) -> &str {
    let mut depth = 0;
    let opening = name.char_indices().rev().find(|&(_, character)| {
        depth += i32::from(character == ')') - i32::from(character == '(');
        depth == 0
    });
    // With a blank before it, a bracket belongs to a sentence.
    match opening {
        Some((at @ 1.., '(')) if !name[..at].ends_with(' ') => &name[..at],
        _ => name,
    }
}

/// Leaves out the lists of template arguments that lie inside `kept` others.
fn collapsed(name: &str, kept: usize) -> String {
    let mut depth = 0usize;
    let shown = name.chars().filter(|&character| {
        depth += usize::from(character == '<');
        let is_shown = depth <= kept;
        depth = depth.saturating_sub(usize::from(character == '>'));
        is_shown
    });
    shown.collect::<String>().replace(" >", ">")
}

/// The bytes of the whole words that both start with.
fn shared_words(a: &str, b: &str) -> usize {
    let same = a.chars().zip(b.chars()).take_while(|(a, b)| a == b);
    let same = &a[..same.map(|(it, _)| it.len_utf8()).sum()];
    const LONGEST_LEAD: usize = 8;
    let word_start = same.trim_end_matches(is_word).len();
    word_start.max(same.floor_char_boundary(same.len().saturating_sub(LONGEST_LEAD)))
}

/// The start of the text, then what follows `at`.
fn around(text: &str, at: usize, width: usize) -> String {
    let (head, tail) = text.split_at(at);
    let head = cut(head, width - tail.width().min(width * 3 / 5));
    cut(&(head + tail), width)
}

pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut used = GAP.len();
    let kept = text.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used <= width
    });
    kept.chain(GAP.chars().take(width)).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ADD: &str = "void at::native::(anonymous namespace)::elementwise<4, at::native::Add<float>, \
                       std::array<char*, 3ul> >(int, at::native::Add<float>)";

    #[test]
    fn what_says_least_goes_first() {
        assert_eq!(name(ADD, 200), ADD);
        assert_eq!(
            name(ADD, 70),
            "elementwise<4, Add<float>, array<char*, 3ul> >(int, Add<float>)"
        );
        assert_eq!(name(ADD, 50), "elementwise<4, Add<float>, array<char*, 3ul> >");
        assert_eq!(name(ADD, 30), "elementwise<4, Add, array>");
        assert_eq!(name(&format!("12. {ADD}"), 25), "12. elementwise<4, Add...");
    }

    #[test]
    fn names_that_differ_late_stay_apart() {
        let half = ADD.replace("float", "c10::Half");
        let gemm = |tile| format!("sm90_xmma_gemm_f16f16_f16f32_f32_nn_n_tilesize{tile}");
        assert_eq!(
            names(&[ADD, &half, &gemm("128x64"), &gemm("128x256"), "add", "add"], 28),
            [
                "elementwi...float>, array...",
                "elementwi...Half>, array<...",
                "sm90_xmma_gemm_...size128x64",
                "sm90_xmma_gemm...size128x256",
                "add",
                "add"
            ]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_fits(texts in prop::collection::vec("[a<>(): 1.é核]{0,30}", 0..5), width in 0..25usize) {
            let texts: Vec<_> = texts.iter().map(String::as_str).collect();
            prop_assert!(names(&texts, width).iter().all(|it| it.width() <= width));
        }
    }
}
