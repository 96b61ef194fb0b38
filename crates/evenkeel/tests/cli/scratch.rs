//! A folder to run the binary in, and what it printed.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const GB: f64 = (1u64 << 30) as f64;
pub const PAPER: &str = include_str!("fixtures/paper.csv");
pub const REPORT: &str = include_str!("fixtures/report.txt");
/// Each block has a replica outside the large new rack, which therefore cannot reach the mean.
pub const RACK_BOUND: &str = "host,count,rack,capacity,used\n\
                              a,2,/a,20 GB,16 GB\nb,2,/b,20 GB,16 GB\nc,2,/c,20 GB,16 GB\nnew,12,/new,100 GB,0\n";

pub struct Scratch(TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Scratch {
    /// Holds `paper.csv`, `report.txt`, and empty settings that hide the machine's own.
    pub fn new() -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.write("paper.csv", PAPER).write("report.txt", REPORT).write("evenkeel.toml", "");
        scratch
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
        self
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.0.path().join(name)).unwrap()).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_evenkeel"));
        command.args(line.split_whitespace()).current_dir(self.0.path()).env_clear().env("USER", "tester");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }

    pub fn json(&self, line: &str) -> Value {
        self.run(&format!("{line} --json")).exits(0).json()
    }

    /// Sends the signal once standard error has shown `cue` this many times.
    pub fn signalled(&self, line: &str, cue: &str, times: usize, signal: &str) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        let (mut log, mut err) = (BufReader::new(child.stderr.take().unwrap()), String::new());
        while err.matches(cue).count() < times {
            assert_ne!(log.read_line(&mut err).unwrap(), 0, "it ended early: {err}");
        }
        let kill = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        log.read_to_string(&mut err).unwrap();
        Ran { code: output.status.code(), out: String::from_utf8(output.stdout).unwrap(), err }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "{}{}", self.out, self.err);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// However the text is wrapped or aligned.
    #[track_caller]
    pub fn says(&self, phrase: &str) -> &Self {
        let words = self.out.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(words.contains(phrase), "no {phrase:?} in:\n{}", self.out);
        self
    }

    #[track_caller]
    pub fn fits_100_columns(&self) -> &Self {
        assert!(self.out.lines().all(|line| line.chars().count() <= 100), "{}", self.out);
        self
    }

    /// One line on standard error with these phrases, and no result.
    #[track_caller]
    pub fn refuses(&self, code: i32, phrases: &[&str]) {
        self.exits(code);
        assert_eq!((self.out.as_str(), self.err.lines().count()), ("", 1), "{self:?}");
        assert!(phrases.iter().all(|phrase| self.err.contains(phrase)), "{phrases:?} in {}", self.err);
    }
}

pub fn nodes(document: &Value) -> &[Value] {
    document["nodes"].as_array().unwrap()
}

#[track_caller]
pub fn number(value: &Value, key: &str) -> f64 {
    value[key].as_f64().unwrap_or_else(|| panic!("no number {key} in {value}"))
}
