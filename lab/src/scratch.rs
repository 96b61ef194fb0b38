//! A lab's folder and ports, which are given back however the process ends.

use std::fs::{self, File};
use std::net::TcpListener;
use std::ops::Range;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

use crate::distribution::{cache_dir, run};
use crate::jvm::lock;

/// Below the ports that the kernel hands out, so that no outgoing connection takes one of ours.
const PORTS: Range<u16> = 20_000..32_000;
const PORTS_PER_LAB: u16 = 400;

/// YARN's containers outlive their NodeManager. Each leads a process group, and works in the lab's folder.
const SWEEP: &str = r#"
    for file in "$0"/yarn/nodes/*/local/nmPrivate/*/*/*.pid; do
        test -f "$file" && read -r pid < "$file" || continue
        case $(readlink "/proc/$pid/cwd") in */"${0##*/}"/*) kill -KILL "-$pid" ;; esac
    done
    rm -rf -- "$0"
"#;

pub struct Scratch {
    folder: TempDir,
    janitor: Child,
    ports: Mutex<Range<u16>>,
    _ports_lock: File,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let (ports, ports_lock) = reserve_ports()?;
        let folder = tempfile::Builder::new().prefix("evenkeel-lab-").tempdir()?;
        // It waits for its input to close, which outlives even SIGKILL. The second sweep takes what a halting JVM wrote.
        let janitor = Command::new("sh")
            .args(["-c", &format!("read -r _ {SWEEP} sleep 2 {SWEEP}")])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        Ok(Self { folder, janitor, ports: Mutex::new(ports), _ports_lock: ports_lock })
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root().join(name)
    }

    /// A new, empty folder.
    pub fn fresh_folder(&self, prefix: &str) -> Result<PathBuf> {
        Ok(tempfile::Builder::new().prefix(prefix).tempdir_in(self.root())?.keep())
    }

    pub fn port(&self) -> Result<u16> {
        lock(&self.ports)
            .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
            .context("the lab has run out of ports; use fewer than 90 nodes")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = run(Command::new("sh").args(["-c", SWEEP]).arg(self.root()));
        let _ = self.janitor.kill();
        let _ = self.janitor.wait();
    }
}

fn reserve_ports() -> Result<(Range<u16>, File)> {
    let locks = cache_dir()?.join("ports");
    fs::create_dir_all(&locks)?;
    for first in PORTS.step_by(PORTS_PER_LAB.into()) {
        let file = File::create(locks.join(first.to_string()))?;
        if file.try_lock().is_ok() {
            return Ok((first..first + PORTS_PER_LAB, file));
        }
    }
    bail!("too many labs are running; stop one")
}
