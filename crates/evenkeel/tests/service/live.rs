//! Two instances on real daemons. The lab, not the service, says what moved.

use std::thread::sleep;
use std::time::Duration;

use anyhow::Result;
use evenkeel_lab::MIB;
use jiff::Timestamp;

use crate::clusters::{FAST, assert_balanced, in_two_racks, lock_exists, small};
use crate::server::{Server, eventually, folder};

const UNTIL_WINDOW: Duration = Duration::from_secs(15);

/// A zone in which it is 12:00 at this instant, so that a window can open in seconds.
fn zone_with_noon_at(time: Timestamp) -> String {
    let west = time.as_second() % 86_400 - 43_200;
    let (sign, seconds) = (if west < 0 { '-' } else { '+' }, west.abs());
    format!("LAB{sign}{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

#[test]
fn new_nodes_are_filled_in_the_window_a_pause_holds_and_the_second_instance_finishes() -> Result<()> {
    let lab = small(FAST).nodes(in_two_racks("old", 4, 6 * MIB)).start()?;
    let opens = Timestamp::from_second((Timestamp::now() + UNTIL_WINDOW).as_second())?;
    let folders = [(); 2].map(|()| folder("interval = '1s'\nwindows = '12:00-13:00'"));
    let environment = lab.client_env()?;
    let mut servers = Vec::from(folders.each_ref().map(|folder| {
        // Two blocks a second, each of which lands at once: a move's end shows when it started.
        let mut command = folder.command("serve --max-rate 256KB/s");
        Server::of(command.envs(environment.clone()).env("TZ", zone_with_noon_at(opens)))
    }));
    servers.iter().for_each(|server| drop(server.reaches("balanced")));
    lab.add_nodes(in_two_racks("new", 2, 0))?;
    let before = lab.census()?;
    eventually("a move", || lab.total_replaced().unwrap() > 0);
    assert!(Timestamp::now() >= opens, "a block moved before the window opened");

    let holder = |servers: &[Server]| {
        let mut found = None;
        eventually("a run", || {
            found = servers.iter().position(|server| server.status()["run"]["moves"].as_u64() > Some(0));
            found.is_some()
        });
        found.unwrap()
    };
    let first = holder(&servers);
    servers[1 - first].reaches("waiting_for_lock");
    servers[first].post("/api/v1/pause").json();
    sleep(Duration::from_secs(1));
    let moved = lab.total_replaced()?;
    servers[1 - first].reaches("paused");
    assert!(!lock_exists(&lab)?);
    sleep(Duration::from_secs(2));
    assert_eq!(lab.total_replaced()?, moved);

    servers[1 - first].post("/api/v1/resume").json();
    drop(servers.remove(holder(&servers)));
    let survivor = &mut servers[0];
    assert!(lock_exists(&lab)?);
    survivor.reaches("balanced");
    let last = &survivor.runs()[0];
    assert!(last["ending"] == "done" && last["moves"].as_u64() > Some(0), "{last}");
    assert_balanced(&lab, &before)?;
    assert!(!lock_exists(&lab)?);
    assert!(lab.dfs(&["-test", "-e", "/system/evenkeel/weights"])?.code == 0);
    survivor.stop();
    Ok(())
}
