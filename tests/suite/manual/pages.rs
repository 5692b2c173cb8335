//! Reads the manual's Markdown.

use std::fs;
use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::harness::workspace;

#[derive(Default)]
pub struct Page {
    /// From the workspace, such as `docs/tracing.md`.
    pub name: String,
    /// The language and the text of each.
    pub blocks: Vec<(String, String)>,
    pub inline_code: Vec<String>,
    pub links: Vec<String>,
    pub headings: Vec<String>,
}

pub fn all() -> Vec<Page> {
    let files = fs::read_dir(workspace().join("docs")).unwrap();
    let names = files.map(|it| format!("docs/{}", it.unwrap().file_name().display()));
    let mut names =
        Vec::from_iter(names.filter(|it| it.ends_with(".md")).chain(["README.md".into()]));
    names.sort();
    names.iter().map(|name| Page::read(name)).collect()
}

impl Page {
    pub fn read(name: &str) -> Self {
        let mut page = Self { name: name.into(), ..Self::default() };
        let (markdown, mut text) = (fs::read_to_string(page.path()).unwrap(), String::new());
        let mut language = String::new();
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    let CodeBlockKind::Fenced(given) = kind else {
                        panic!("{name}: fence its code")
                    };
                    (language, text) = (given.to_string(), String::new());
                }
                Event::End(TagEnd::CodeBlock) => page.blocks.push((language.clone(), text.clone())),
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::End(TagEnd::Heading(_)) => page.headings.push(text.clone()),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string())
                }
                Event::Text(more) => text += &more,
                Event::Code(code) => {
                    text += &code;
                    page.inline_code.push(code.to_string());
                }
                _ => {}
            }
        }
        page
    }

    pub fn path(&self) -> PathBuf {
        workspace().join(&self.name)
    }

    /// The lines of its shell blocks that are commands, and its inline code.
    pub fn command_texts(&self) -> impl Iterator<Item = &str> {
        let lines = self.blocks.iter().flat_map(|(language, text)| {
            text.lines().filter_map(move |line| match language.as_str() {
                "sh" => Some(line),
                "console" => line.strip_prefix("$ "),
                _ => None,
            })
        });
        lines.chain(self.inline_code.iter().map(String::as_str))
    }
}
