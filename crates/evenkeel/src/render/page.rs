//! Text on its way to the user. Every line passes here, and loses its control characters.

use std::collections::HashSet;

use super::table::Table;
use super::{WIDTH, printable};

#[derive(Default)]
pub struct Page {
    text: String,
    parts: Vec<Part>,
}

/// What a page says, before it is wrapped and aligned. The HTML reports are made from these.
pub enum Part {
    Line(String),
    Prose(String),
    Item(String),
    Note(String),
    Table(Table),
}

impl Page {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn line(&mut self, text: &str) {
        self.parts.push(Part::Line(text.to_owned()));
        self.put(text);
    }

    pub(super) fn table(&mut self, table: &Table) {
        self.parts.push(Part::Table(table.clone()));
    }

    pub(super) fn put(&mut self, text: &str) {
        self.text.push_str(printable(text).trim_end());
        self.text.push('\n');
    }

    /// Ends a paragraph.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    pub fn prose(&mut self, text: &str) {
        self.parts.push(Part::Prose(text.to_owned()));
        self.wrap("", "", text);
    }

    pub fn item(&mut self, text: &str) {
        self.parts.push(Part::Item(text.to_owned()));
        self.wrap("  ", "    ", text);
    }

    /// Each once, in order.
    pub fn notes<'a>(&mut self, notes: impl IntoIterator<Item = &'a String>) {
        let mut seen = HashSet::new();
        for note in notes {
            if seen.is_empty() {
                self.gap();
            }
            if seen.insert(note) {
                self.parts.push(Part::Note(note.clone()));
                self.wrap("Note: ", "      ", note);
            }
        }
    }

    fn wrap(&mut self, first_indent: &str, indent: &str, text: &str) {
        let mut line = first_indent.to_owned();
        for word in text.split_whitespace() {
            if line.len() > indent.len() && line.chars().count() + word.chars().count() > WIDTH {
                self.put(&line);
                line = indent.to_owned();
            }
            line.push_str(word);
            line.push(' ');
        }
        self.put(&line);
    }
}
