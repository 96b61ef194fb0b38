//! Standard output and standard error. A reader that has gone away is never an error.

use std::io::{self, BufWriter, Write};

use anyhow::{Result, anyhow};
use serde::Serialize;

use crate::render::{Page, printable};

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

/// Progress and warnings.
pub fn log(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn error(message: &str) {
    log(&format!("evenkeel: {}", message.replace('\n', " ")));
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
