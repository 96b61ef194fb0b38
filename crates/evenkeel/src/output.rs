//! Standard output and standard error. A reader that has gone away is never an error.

use std::io::{self, BufWriter, Write};

use anyhow::{Result, anyhow};
use parking_lot::Mutex;
use serde::Serialize;
use serde_json::json;

use crate::render::{Page, printable};
use crate::settings::serve::LogFormat;

static LOG_FORMAT: Mutex<Option<LogFormat>> = Mutex::new(None);

pub fn page(page: &Page) -> Result<()> {
    print(|out| out.write_all(page.text().as_bytes()))
}

pub fn json(document: &impl Serialize) -> Result<()> {
    print(|out| write_json(out, document))
}

pub fn write_json(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    out.write_all(b"\n")
}

/// For lines printed while blocks move, when losing the output is no reason to stop.
pub fn line(text: &str) {
    let _ = writeln!(io::stdout(), "{}", printable(text));
}

/// From now on the log is a service's: each line has its time and level.
pub fn log_as(format: LogFormat) {
    *LOG_FORMAT.lock() = Some(format);
}

/// Progress and warnings.
pub fn log(text: &str) {
    log_event("info", "message", text);
}

pub fn error(message: &str) {
    let program = if LOG_FORMAT.lock().is_some() { "" } else { "evenkeel: " };
    log_event("error", "message", &format!("{program}{}", message.replace('\n', " ")));
}

/// `event` is what a program that reads the log matches on.
pub fn log_event(level: &str, event: &str, text: &str) {
    let (time, message) = (format!("{:.3}", jiff::Timestamp::now()), printable(text));
    let line = match *LOG_FORMAT.lock() {
        None => format!("{message}\n"),
        Some(LogFormat::Text) => format!("{time} {level}: {message}\n"),
        Some(LogFormat::Json) => {
            format!("{}\n", json!({ "time": time, "level": level, "event": event, "message": message }))
        }
    };
    let _ = io::stderr().write_all(line.as_bytes());
}

fn print(write: impl FnOnce(&mut BufWriter<io::StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow!("cannot write the output: {error}; check where it is sent"))
        }
        _ => Ok(()),
    }
}
