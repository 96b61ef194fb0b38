//! The properties in a configuration file and in the files that it includes.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use evenkeel_core::xml_limits::{self, MAX_CONFIG_BYTES, MAX_XML_DEPTH};
use roxmltree::{Document, Node, ParsingOptions};

use super::error::{ConfigError, Origin};

/// The most includes that one file may lead to.
pub const MAX_INCLUDES: usize = 1000;

pub(super) struct Property {
    pub name: String,
    pub value: String,
    pub is_final: bool,
    pub origin: Origin,
}

pub(super) fn read_file(path: &Path) -> Result<Vec<Property>, ConfigError> {
    let text = read_text(path).map_err(|error| ConfigError::new(unreadable(path, &error)))?;
    let mut reader = Reader::default();
    reader.file(path, &text)?;
    Ok(reader.properties)
}

pub(super) fn read_page(text: &str) -> Result<Vec<Property>, ConfigError> {
    let mut reader = Reader::default();
    reader.document("the configuration page", text)?;
    Ok(reader.properties)
}

fn read_text(path: &Path) -> io::Result<String> {
    io::read_to_string(File::open(path)?.take(MAX_CONFIG_BYTES as u64 + 1))
}

fn unreadable(path: &Path, error: &io::Error) -> String {
    format!("cannot read {}: {error}; it must be a UTF-8 file that this user may read", path.display())
}

/// Turns rising byte offsets into line numbers, in one pass over the text.
struct Lines<'a> {
    file: Arc<str>,
    text: &'a str,
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    fn origin(&mut self, offset: usize) -> Origin {
        let passed = self.text.as_bytes().get(self.offset..offset).unwrap_or_default();
        self.line += passed.iter().filter(|&&byte| byte == b'\n').count();
        self.offset += passed.len();
        Origin::Line { file: self.file.clone(), line: self.line }
    }
}

#[derive(Default)]
struct Reader {
    properties: Vec<Property>,
    /// The files being read, outermost first.
    open: Vec<PathBuf>,
    bytes: usize,
    includes: usize,
}

impl Reader {
    fn file(&mut self, path: &Path, text: &str) -> Result<(), ConfigError> {
        self.open.push(path.to_owned());
        self.document(&path.display().to_string(), text)?;
        self.open.pop();
        Ok(())
    }

    fn document(&mut self, file: &str, whole: &str) -> Result<(), ConfigError> {
        self.bytes += whole.len();
        if self.bytes > MAX_CONFIG_BYTES {
            let limit = MAX_CONFIG_BYTES >> 20;
            return Err(ConfigError::new(format!(
                "{file} takes the configuration past {limit} MB; check that it is the right file"
            )));
        }
        let text = whole.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']);
        let first_line = 1 + whole[..whole.len() - text.len()].matches('\n').count();
        let mut lines = Lines { file: file.into(), text, offset: 0, line: first_line };
        xml_limits::check(text)
            .map_err(|(offset, problem)| ConfigError::at(&lines.origin(offset), problem))?;

        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        let document = Document::parse_with_options(text, options).map_err(|error| {
            let origin = match error {
                roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream => {
                    lines.origin(text.trim_end().len())
                }
                _ => Origin::Line { file: file.into(), line: first_line + error.pos().row as usize - 1 },
            };
            ConfigError::at(&origin, describe(&error))
        })?;
        let root = document.root_element();
        if self.open.len() <= 1 && root.tag_name().name() != "configuration" {
            let problem = "the top element is not <configuration>; give a Hadoop configuration file";
            return Err(ConfigError::at(&lines.origin(root.range().start), problem));
        }
        self.children(document.root(), &mut lines)
    }

    fn children(&mut self, parent: Node, lines: &mut Lines) -> Result<(), ConfigError> {
        for element in parent.children().filter(Node::is_element) {
            let origin = lines.origin(element.range().start);
            match element.tag_name().name() {
                "property" => self.properties.extend(property(element, origin)),
                "include" => self.include(element, &origin, lines)?,
                _ => self.children(element, lines)?,
            }
        }
        Ok(())
    }

    fn include(&mut self, element: Node, origin: &Origin, lines: &mut Lines) -> Result<(), ConfigError> {
        let refuse = |problem: String| Err(ConfigError::at(origin, problem));
        let (Some(outermost), Some(innermost)) = (self.open.first(), self.open.last()) else {
            return refuse("a daemon's page may not include files; check the daemon's address".into());
        };
        let Some(href) = element.attribute("href") else {
            return refuse("an include names no file; give it an href".into());
        };
        let local = href.strip_prefix("file://").or(href.strip_prefix("file:")).unwrap_or(href);
        if local.contains("://") {
            return refuse("an include names a URL, and only local files are read; include a copy".into());
        }
        // Hadoop looks in its configuration folder first, and then beside the including file.
        let beside = |file: &Path| file.parent().unwrap_or(file).join(local);
        let path = Some(beside(outermost)).filter(|path| path.exists()).unwrap_or_else(|| beside(innermost));
        let real = fs::canonicalize(&path).ok();
        if real.is_some() && self.open.iter().any(|open| fs::canonicalize(open).ok() == real) {
            return refuse(format!("{} includes itself; remove this include", path.display()));
        }
        self.includes += 1;
        if self.includes > MAX_INCLUDES || self.open.len() > MAX_XML_DEPTH {
            return refuse(format!(
                "includes number over {MAX_INCLUDES} or nest over {MAX_XML_DEPTH} deep; merge the files"
            ));
        }
        match (read_text(&path), child(element, "fallback")) {
            (Ok(text), _) => self.file(&path, &text),
            (Err(error), Some(fallback)) if error.kind() != io::ErrorKind::InvalidData => {
                self.children(fallback, lines)
            }
            (Err(error), _) => refuse(unreadable(&path, &error)),
        }
    }
}

fn child<'a, 'input>(parent: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    parent.children().rfind(|child| child.tag_name().name() == name)
}

fn property(element: Node, origin: Origin) -> Option<Property> {
    let field = |name| match child(element, name) {
        Some(field) => field.children().filter(Node::is_text).filter_map(|part| part.text()).collect(),
        None => element.attribute(name).unwrap_or_default().to_owned(),
    };
    let name = Some(field("name").trim().to_owned()).filter(|name| !name.is_empty())?;
    Some(Property { name, value: field("value"), is_final: field("final") == "true", origin })
}

/// The parser's own messages quote the text, which may be part of a password.
fn describe(error: &roxmltree::Error) -> &'static str {
    use roxmltree::Error::*;
    match error {
        NoRootNode => "there is no XML here; write at least <configuration/>",
        UnclosedRootNode | UnexpectedEndOfStream => "the XML ends early; restore the rest of the file",
        UnexpectedCloseTag(..) => "a closing tag does not match the open element; correct one of them",
        UnknownEntityReference(..) | MalformedEntityReference(_) => {
            "& starts no entity that this file defines; write &amp; for the character, or use xi:include"
        }
        EntityReferenceLoop(_) => "XML entities loop or nest too deeply; write the value out",
        UnknownNamespace(..) => {
            "a prefix is not declared; for xi:, add xmlns:xi=\"http://www.w3.org/2001/XInclude\""
        }
        InvalidComment(_) => "a comment holds --, which XML forbids; remove it",
        _ => "the XML is not well formed; correct it, writing &lt; for < in a value",
    }
}
