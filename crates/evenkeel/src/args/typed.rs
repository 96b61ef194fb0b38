//! From words to a command and back, with Hadoop's spellings of flags.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches};

use super::{Cli, Command};
use crate::exit::{Exit, usage};
use crate::render::shell_word;

const STOCK_COMMAND: &str = "balancer";

pub struct Typed {
    pub command: Command,
    matches: ArgMatches,
}

/// Words that make no command. Asking for help is among them.
pub struct Mistake {
    error: clap::Error,
    /// The command whose help to point to.
    command: Option<String>,
}

impl Typed {
    pub fn parse(words: Vec<OsString>) -> Result<Self, Mistake> {
        let cli = Cli::command();
        let command = words.get(1).and_then(|name| cli.find_subcommand(name));
        let name = command.map(|command| command.get_name().to_owned());
        let words = match command {
            Some(command) if command.get_name() == STOCK_COMMAND => respell_stock(words, command),
            _ => words.into_iter().map(respell_generic).collect(),
        };
        let parsed = cli
            .try_get_matches_from(words)
            .and_then(|matches| Ok(Self { command: Cli::from_arg_matches(&matches)?.command, matches }));
        parsed.map_err(|error| Mistake { error, command: name })
    }

    /// A line for the shell that runs `command` with each typed flag that it also takes.
    pub fn repeated_as(&self, command: &str, operand: Option<&str>) -> String {
        let mut words: Vec<String> =
            ["evenkeel", command].into_iter().chain(operand).map(shell_word).collect();
        let cli = Cli::command();
        let flags = cli.find_subcommand(command).into_iter().flat_map(clap::Command::get_arguments);
        let typed = self.matches.subcommand().map_or(&self.matches, |(_, typed)| typed);
        for flag in flags {
            let id = flag.get_id().as_str();
            let Ok(Some(values)) = typed.try_get_raw(id) else { continue };
            if typed.value_source(id) != Some(ValueSource::CommandLine) {
                continue;
            }
            for value in values {
                let value = value.to_string_lossy();
                match flag.get_long() {
                    Some(long) if flag.get_action().takes_values() => {
                        words.extend([format!("--{long}"), shell_word(&value)]);
                    }
                    Some(long) => words.push(format!("--{long}")),
                    None => words.extend(["-D".to_owned(), shell_word(&without_secret(&value))]),
                }
            }
        }
        words.join(" ")
    }
}

/// Output is often kept in logs.
fn without_secret(definition: &str) -> String {
    let key = definition.split_once('=').map_or(definition, |(key, _)| key);
    let is_secret = ["passw", "secret", "credential"].iter().any(|word| key.to_lowercase().contains(word));
    if is_secret { format!("{key}=...") } else { definition.to_owned() }
}

fn respell_generic(word: OsString) -> OsString {
    match word.to_str() {
        Some(flag @ ("-conf" | "-fs" | "-help")) => format!("-{flag}").into(),
        _ => word,
    }
}

/// `-excludeSource` becomes `--exclude-source`, and `-f FILE` becomes `@FILE`.
fn respell_stock(words: Vec<OsString>, command: &clap::Command) -> Vec<OsString> {
    let letters = |name: &str| name.replace('-', "").to_lowercase();
    let flags = || command.get_arguments().filter_map(clap::Arg::get_long).chain(["help"]);
    let mut respelt = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        let name = word.to_str().filter(|word| word.starts_with('-')).map(letters).unwrap_or_default();
        respelt.push(if let Some(flag) = flags().find(|flag| letters(flag) == name) {
            format!("--{flag}").into()
        } else if let Some(file) = words.next_if(|_| name == "f") {
            OsString::from_iter(["@".into(), file])
        } else {
            word
        });
    }
    respelt
}

impl Mistake {
    pub fn report(self, json: bool) -> Exit {
        let wrong =
            if self.command.as_deref() == Some(STOCK_COMMAND) { Exit::StockUsage } else { Exit::Usage };
        if !self.error.use_stderr()
            || self.error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        {
            let _ = self.error.print();
            return if self.error.use_stderr() { wrong } else { Exit::Done };
        }
        let text = self.error.to_string();
        let paragraphs = text.trim_start_matches("error: ").split("\n\n");
        let mut parts: Vec<String> = paragraphs
            .filter(|part| !part.starts_with("Usage:") && !part.starts_with("For more information"))
            .map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "))
            .collect();
        parts.push(format!("see `evenkeel {}--help`", self.command.map_or(String::new(), |name| name + " ")));
        Exit::after(&usage(parts.join("; ")), json);
        wrong
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    #[test]
    fn every_command_in_the_manual_is_understood() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
        let pages = pages.filter(|page| page.extension().is_some_and(|end| end == "md"));
        let mut commands = 0;
        for page in pages.chain([root.join("README.md")]) {
            let text = fs::read_to_string(&page).unwrap().replace("\\\n", "");
            let code = text.split("```").skip(1).step_by(2).flat_map(str::lines);
            for line in code.filter(|line| line.starts_with("evenkeel ")) {
                let words = shlex::split(line).unwrap().into_iter().map(Into::into).collect();
                if let Err(mistake) = Typed::parse(words) {
                    panic!("{}: {line}\n{}", page.display(), mistake.error);
                }
                commands += 1;
            }
        }
        assert!(commands > 30, "{commands}");
    }
}
