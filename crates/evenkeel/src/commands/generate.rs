//! `evenkeel generate`: what packages ship beside the binary.

use std::path::Path;
use std::{fs, io};

use anyhow::{Result, anyhow};
use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use crate::args::Cli;
use crate::args::publish::GenerateArgs;
use crate::exit::Exit;

pub fn run(args: &GenerateArgs) -> Result<Exit> {
    write(&args.folder).map_err(|error| {
        anyhow!("cannot write in {}: {error}; give another folder", args.folder.display())
    })?;
    Ok(Exit::Done)
}

fn write(folder: &Path) -> io::Result<()> {
    let (manual, completions) = (folder.join("man"), folder.join("completions"));
    fs::create_dir_all(&manual)?;
    fs::create_dir_all(&completions)?;
    clap_mangen::generate_to(Cli::command(), manual)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut Cli::command(), "evenkeel", &mut script);
        fs::write(completions.join(shell.file_name("evenkeel")), script)?;
    }
    Ok(())
}
