//! Reading the user's files, and saving ours.

use std::fs::{File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use evenkeel_core::{Stored, human};

use crate::output;

/// A plan of 100,000 nodes takes about 100 MB.
pub const MAX_INPUT_BYTES: u64 = 512 << 20;

pub fn unreadable(path: &Path, error: &io::Error) -> anyhow::Error {
    let name = path.display();
    match error.kind() {
        io::ErrorKind::InvalidData => anyhow!("{name} is not UTF-8 text; save it again as UTF-8"),
        _ => anyhow!("cannot read {name}: {error}; check the path and its permissions"),
    }
}

pub fn read_text(path: &Path, most_bytes: u64) -> Result<String> {
    let (name, unreadable) = (path.display(), |error| unreadable(path, &error));
    let within_limit = |bytes: u64| {
        let limit = human::bytes(most_bytes);
        ensure!(bytes <= most_bytes, "{name} is over {limit}; check that it is the right file");
        Ok(())
    };
    let file = File::open(path).map_err(unreadable)?;
    within_limit(file.metadata().map_err(unreadable)?.len())?;
    // A pipe has no size until it has been read.
    let text = io::read_to_string(file.take(most_bytes + 1)).map_err(unreadable)?;
    within_limit(text.len() as u64)?;
    Ok(text)
}

pub fn save(path: &Path, content: &impl Stored) -> Result<()> {
    save_with(path, |out| output::write_json(out, &content.labelled()))
}

pub fn save_text(path: &Path, text: &str) -> Result<()> {
    save_with(path, |out| out.write_all(text.as_bytes()))
}

/// The file is replaced whole or not at all.
fn save_with(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> Result<()> {
    let name = path.display();
    // Renaming over a device or a pipe would replace it.
    ensure!(path.is_file() || !path.exists(), "{name} is not a regular file; give a file's name");
    replace(path, write).map_err(|error| {
        anyhow!(
            "cannot save {name}: {}; check that its folder exists, is writable and has room",
            error.kind()
        )
    })
}

fn replace(path: &Path, write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>) -> io::Result<()> {
    let (path, permissions) = match path.metadata() {
        Ok(existing) => (path.canonicalize()?, existing.permissions()),
        Err(_) => (std::path::absolute(path)?, Permissions::from_mode(0o666)),
    };
    let draft =
        tempfile::Builder::new().permissions(permissions).tempfile_in(path.parent().unwrap_or(&path))?;
    let mut out = BufWriter::new(draft.as_file());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}
