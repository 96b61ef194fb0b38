//! The `evenkeel` command.

mod args;
mod commands;
mod exit;
mod files;
mod html;
mod in_use;
mod inputs;
mod measuring;
mod output;
mod progress;
mod render;
mod service;
mod session;
mod settings;
mod signals;
mod source;

use args::{Command, Typed};
use exit::Exit;

fn main() {
    let words: Vec<_> = std::env::args_os().collect();
    let wants_json = words.iter().any(|word| word == "--json");
    let exit = match Typed::parse(words) {
        Ok(typed) => run(&typed).unwrap_or_else(|error| Exit::after(&error, wants_json)),
        Err(mistake) => mistake.report(wants_json),
    };
    exit.now()
}

fn run(typed: &Typed) -> anyhow::Result<Exit> {
    match &typed.command {
        Command::Demo(args) => commands::demo::run(args),
        Command::Status(args) => commands::status::run(args),
        Command::Plan(args) => commands::plan::run(args, typed),
        Command::Apply(args) => commands::apply::run(args),
        Command::Balance(args) => commands::balance::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::Rules(args) => commands::rules::run(args),
        Command::Probe(args) => commands::probe::run(args),
        Command::Publish(args) => commands::publish::run(args),
        Command::Simulate(args) => commands::simulate::run(args),
        Command::Labels(args) => commands::labels::run(args),
        Command::Serve(args) => commands::serve::run(args),
        Command::Generate(args) => commands::generate::run(args),
        Command::Balancer(args) => Ok(commands::balancer::run(args)),
    }
}
