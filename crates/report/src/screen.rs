//! Lays tables out for a terminal of some width.

use unicode_width::UnicodeWidthStr;

use crate::shorten;

const BETWEEN: usize = 2;
/// Below this, a name says too little.
const NARROWEST_NAME: usize = 24;
const NARROWEST_TEXT: usize = 8;
/// The columns to give up, in this order, before a table is continued below itself.
const EXPENDABLE: [&str; 3] = ["max", "min", "p95"];

#[derive(Clone, Copy, Default)]
pub struct Screen {
    /// Absent for a file or a pipe.
    pub width: Option<usize>,
    pub longest_name: Option<usize>,
    pub colour: bool,
}

/// The number is the terminal's.
#[derive(Clone, Copy)]
pub(crate) enum Ink {
    Bold = 1,
    Red = 31,
    Green = 32,
    Yellow = 33,
}

impl Screen {
    /// A name on the left and figures on the right; nothing if there are no rows.
    pub(crate) fn table(self, header: &[&str], rows: Vec<Vec<String>>) -> String {
        self.inked_table(header, rows, |_| None)
    }

    /// `ink` is given the index of a row.
    pub(crate) fn inked_table(
        self,
        header: &[&str],
        rows: Vec<Vec<String>>,
        ink: impl Fn(usize) -> Option<Ink>,
    ) -> String {
        if rows.is_empty() {
            return String::new();
        }
        let column = |index: usize| {
            let cells = rows.iter().map(move |row| row.get(index).map_or("", String::as_str));
            Vec::from_iter([header[index]].into_iter().chain(cells))
        };
        let names = column(0);
        let mut figures: Vec<_> = (1..header.len()).map(column).collect();
        let wanted = widest(&names).min(self.longest_name.unwrap_or(usize::MAX));
        let width = self.width.unwrap_or(usize::MAX);
        let room = width.saturating_sub(wanted.min(NARROWEST_NAME));
        for title in EXPENDABLE {
            if span(&figures) > room {
                figures.retain(|column| column[0] != title);
            }
        }
        let (mut blocks, mut rest) = (Vec::new(), &figures[..]);
        while blocks.is_empty() || !rest.is_empty() {
            let fitting = (2..=rest.len()).take_while(|&count| span(&rest[..count]) <= room).last();
            let shown;
            (shown, rest) = rest.split_at(fitting.unwrap_or(rest.len().min(1)));
            let names = shorten::names(&names, wanted.min(width.saturating_sub(span(shown))));
            blocks.push(self.lines(&names, shown, &ink));
        }
        blocks.join("\n")
    }

    fn lines(
        self,
        names: &[String],
        figures: &[Vec<&str>],
        ink: impl Fn(usize) -> Option<Ink>,
    ) -> String {
        let (name_width, widths) = (widest(names), figures.iter().map(|column| widest(column)));
        let widths: Vec<_> = widths.collect();
        let line = |(row, name): (usize, &String)| {
            let mut line = name.clone() + &" ".repeat(name_width - name.width());
            for (column, width) in figures.iter().zip(&widths) {
                line += &" ".repeat(BETWEEN + width - column[row].width());
                line += column[row];
            }
            self.paint(line.trim_end(), row.checked_sub(1).map_or(Some(Ink::Bold), &ink)) + "\n"
        };
        names.iter().enumerate().map(line).collect()
    }

    /// For columns that may be text anywhere. Those are cut to fit, the widest first.
    pub(crate) fn sheet(
        self,
        header: Vec<String>,
        mut rows: Vec<Vec<String>>,
        is_text: &[bool],
    ) -> String {
        rows.insert(0, header);
        let width_of = |index| {
            rows.iter().filter_map(|row| row.get(index)).map(|it: &String| it.width()).max()
        };
        let mut widths: Vec<_> =
            (0..is_text.len()).map(|index| width_of(index).unwrap_or(0)).collect();
        let whole: usize = widths.iter().map(|width| width + BETWEEN).sum();
        for _ in self.width.unwrap_or(usize::MAX)..whole.saturating_sub(BETWEEN) {
            let texts = widths
                .iter_mut()
                .zip(is_text)
                .filter(|(width, text)| **text && **width > NARROWEST_TEXT);
            let Some(widest) = texts.map(|it| it.0).max() else { break };
            *widest -= 1;
        }
        let line = |(index, row): (usize, &Vec<String>)| {
            let cells =
                row.iter().zip(widths.iter().zip(is_text)).map(|(cell, (&width, &is_text))| {
                    let cell = shorten::cut(cell, width);
                    let blanks = " ".repeat(width - cell.width());
                    if is_text { cell + &blanks } else { blanks + &cell }
                });
            let line = Vec::from_iter(cells).join(&" ".repeat(BETWEEN));
            self.paint(line.trim_end(), (index == 0).then_some(Ink::Bold)) + "\n"
        };
        rows.iter().enumerate().map(line).collect()
    }

    pub(crate) fn paint(self, text: &str, ink: Option<Ink>) -> String {
        match ink.filter(|_| self.colour) {
            Some(ink) => format!("\x1b[{}m{text}\x1b[0m", ink as u8),
            None => text.into(),
        }
    }
}

fn widest(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().map(|cell| cell.as_ref().width()).max().unwrap_or(0)
}

fn span(columns: &[Vec<&str>]) -> usize {
    columns.iter().map(|column| BETWEEN + widest(column)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_shrink_then_spare_columns_go_then_the_table_continues() {
        let at = |width| {
            let row =
                ["ns::a_kernel_with_quite_a_long_name(int)", "10.00 ms", "2.00 us", "3.00 us"];
            let screen = Screen { width, ..Screen::default() };
            screen.table(&["kernel", "total", "median", "p95"], vec![row.map(String::from).into()])
        };
        let rows = |width| Vec::from_iter(at(width).lines().skip(1).step_by(3).map(String::from));
        assert_eq!(
            rows(None),
            ["ns::a_kernel_with_quite_a_long_name(int)  10.00 ms  2.00 us  3.00 us"]
        );
        assert_eq!(rows(Some(60)), ["a_kernel_with_quite_a_long_name  10.00 ms  2.00 us  3.00 us"]);
        assert_eq!(rows(Some(45)), ["a_kernel_with_quite_a_l...  10.00 ms  2.00 us"]);
        assert_eq!(
            rows(Some(36)),
            ["a_kernel_with_quite_a_l...  10.00 ms", "a_kernel_with_quite_a_lo...  2.00 us"]
        );
        assert!((12..80).all(|width| at(Some(width)).lines().all(|line| line.len() <= width)));
    }
}
