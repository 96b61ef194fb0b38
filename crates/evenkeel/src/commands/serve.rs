//! `evenkeel serve`. This thread answers signals; one more keeps the cluster, and another serves the page.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use evenkeel_mover::Interrupt;

use crate::args::serve::ServeArgs;
use crate::exit::Exit;
use crate::inputs::Inputs;
use crate::service::{self, Access, Shared, Store, Warning, Web};
use crate::{output, signals};

const SIGNAL_PERIOD: Duration = Duration::from_millis(200);

pub fn run(args: &ServeArgs) -> Result<Exit> {
    let hangup = signals::catch_hangup()?;
    args.log_format.into_iter().for_each(output::log_as);
    let inputs = read_inputs(args)?;
    let settings = &inputs.settings.serve;
    let store = Store::at(&inputs, args.cluster.cluster.as_deref())?;
    let access = Access::read(settings, store.folder())?;
    let shared = Arc::new(Shared::new(&inputs, store)?);
    let web = Web::start(settings.listen, access, Arc::clone(&shared))?;
    signals::catch()?;
    output::log_as(settings.log_format);
    output::log_event("info", "started", &web.welcome());

    let keeper = thread::spawn({
        let shared = Arc::clone(&shared);
        move || service::keep(inputs, &shared)
    });
    while signals::interrupt() == Interrupt::None {
        ensure!(!keeper.is_finished(), "the service has stopped by a fault of its own; start it again");
        if hangup.swap(false, Ordering::Relaxed) {
            // Each refusal is logged, even a repeated one.
            shared.warn(Warning::Reload, None);
            let refusal = reload(args, &web, &shared).err();
            shared.warn(Warning::Reload, refusal.map(|error| format!("The old settings stay: {error:#}")));
        }
        signals::sleep(SIGNAL_PERIOD);
    }
    output::log_event("info", "stopping", "Stopping: no new move starts.");
    // Outside a run it holds nothing, and may be waiting on a NameNode that never answers.
    while shared.stop() && !keeper.is_finished() {
        thread::sleep(SIGNAL_PERIOD);
    }
    Ok(Exit::Done)
}

pub fn read_inputs(args: &ServeArgs) -> Result<Inputs> {
    let mut inputs = Inputs::read(&args.cluster)?;
    inputs.settings.take_policy(&args.policy)?;
    inputs.settings.take_limits(&args.limits);
    inputs.settings.serve.take_flags(args);
    Ok(inputs)
}

/// Reads everything before it changes anything.
fn reload(args: &ServeArgs, web: &Web, shared: &Shared) -> Result<()> {
    let inputs = read_inputs(args)?;
    let settings = &inputs.settings.serve;
    let seen = shared.state().look.clone();
    if let Some(look) = seen {
        inputs.add_hardware(&mut look.snapshot.clone())?;
    }
    let folder = Store::at(&inputs, args.cluster.cluster.as_deref())?.folder().to_owned();
    ensure!(folder == shared.store.folder(), "the state folder has changed, which needs a restart");
    web.reload(settings, &folder)?;
    output::log_as(settings.log_format);
    shared.reload(inputs);
    output::log_event("info", "reloaded", "Reloaded the settings.");
    Ok(())
}
