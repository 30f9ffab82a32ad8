//! The page around the figures: the verdict, the facts, sections and tables.

use std::collections::HashMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use nn_model::Summary;
use nn_model::summary::TextTable;

use crate::chart::{Drawing, HALF};

/// The page may load nothing, so it shows the same offline and tells nobody that it was opened.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub(crate) struct Figure {
    /// Names its anchor and its saved file.
    id: &'static str,
    title: String,
    /// How to read it.
    caption: String,
    drawing: Drawing,
}

impl Figure {
    pub(crate) fn new(
        id: &'static str,
        title: impl Into<String>,
        caption: impl Into<String>,
        drawing: Drawing,
    ) -> Self {
        Self { id, title: title.into(), caption: caption.into(), drawing }
    }

    fn render(&self, id: &str) -> Markup {
        html! {
            figure id=(id) class=[(self.drawing.size[0] > HALF[0] + 1.0).then_some("wide")] {
                figcaption { h3 { (self.title) } p { (self.caption) } }
                (self.drawing.to_svg(&self.id.replace('-', " ")))
            }
        }
    }
}

#[derive(Default)]
pub(crate) struct Page {
    /// What sort of report it is.
    pub(crate) kind: String,
    pub(crate) title: String,
    /// The result in plain words.
    pub(crate) verdict: String,
    /// Whether the verdict is a warning.
    pub(crate) is_doubtful: bool,
    /// The main numbers, each with what it is.
    pub(crate) scores: Vec<(String, String)>,
    pub(crate) summary: Summary,
    pub(crate) sections: Vec<(&'static str, Vec<Figure>)>,
}

impl Page {
    pub(crate) fn score(&mut self, value: impl Into<String>, meaning: impl Into<String>) {
        self.scores.push((value.into(), meaning.into()));
    }

    /// Adds a section, unless it has no figures.
    pub(crate) fn section(
        &mut self,
        heading: &'static str,
        figures: impl IntoIterator<Item = Figure>,
    ) {
        let figures: Vec<Figure> = figures.into_iter().collect();
        if !figures.is_empty() {
            self.sections.push((heading, figures));
        }
    }

    pub(crate) fn render(&self) -> String {
        let mut uses = HashMap::new();
        let mut unique =
            |id: &'static str| match *uses.entry(id).and_modify(|n| *n += 1).or_insert(1) {
                1 => id.to_owned(),
                count => format!("{id}-{count}"),
            };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    main {
                        (self.opening())
                        @for (heading, figures) in &self.sections {
                            h2 { (heading) }
                            div.figures {
                                @for figure in figures { (figure.render(&unique(figure.id))) }
                            }
                        }
                        @if !self.summary.tables.is_empty() { h2 { "In tables" } }
                        @for table in &self.summary.tables { (render_table(table)) }
                        footer { "Made by nnbox " (env!("CARGO_PKG_VERSION")) }
                    }
                    script { (PreEscaped(include_str!("save.js"))) }
                }
            }
        };
        page.into_string()
    }

    fn opening(&self) -> Markup {
        html! {
            p.kind { (self.kind) }
            h1 { (self.title) }
            p.verdict.doubtful[self.is_doubtful] { (self.verdict) }
            div.scores {
                @for (value, meaning) in &self.scores { div { b { (value) } span { (meaning) } } }
            }
            dl { @for (label, text) in &self.summary.facts { dt { (label) } dd { (text) } } }
            @if !self.summary.notes.is_empty() {
                h3 { "Notes" }
                ul { @for note in &self.summary.notes { li { (sentence(note)) } } }
            }
        }
    }
}

fn render_table(table: &TextTable) -> Markup {
    const MOST_ROWS: usize = 200;
    const MOST_COLUMNS: usize = 31;
    let is_cut =
        table.rows.len() > MOST_ROWS + 1 || table.rows.iter().any(|row| row.len() > MOST_COLUMNS);
    let is_number =
        |cell: &String| cell.is_empty() || cell.replace([',', '%'], "").parse::<f64>().is_ok();
    let holds_numbers = |column: usize| {
        column > 0 && table.rows.iter().skip(1).filter_map(|row| row.get(column)).all(is_number)
    };
    let numeric: Vec<bool> = (0..MOST_COLUMNS).map(holds_numbers).collect();
    html! {
        div.table {
            h3 { (table.title) }
            table {
                @for (at, row) in table.rows.iter().take(MOST_ROWS + 1).enumerate() {
                    tr {
                        @for (cell, &numeric) in row.iter().zip(&numeric) {
                            @if at == 0 { th.number[numeric] { (cell) } }
                            @else { td.number[numeric] { (cell) } }
                        }
                    }
                }
            }
            @if is_cut { p.aside { "Only the first rows and columns are shown." } }
        }
    }
}

/// A remark with a capital and a full stop.
pub(crate) fn sentence(remark: &str) -> String {
    let mut letters = remark.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}
