//! Addresses where no working NameNode is.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use evenkeel_mover::ErrorKind;

use crate::client::{Client, assert_error, only_address};

/// Passes bytes to a daemon until it is frozen. After that it accepts connections and never answers.
pub struct Relay {
    pub address: String,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    frozen: AtomicBool,
    delay_millis: AtomicU64,
}

impl Relay {
    pub fn to(daemon: String) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { address: listener.local_addr()?.to_string(), state: Arc::default() };
        let state = relay.state.clone();
        thread::spawn(move || -> Result<()> {
            for near in listener.incoming() {
                let (near, far) = (near?, TcpStream::connect(&daemon)?);
                for (from, to) in [(near.try_clone()?, far.try_clone()?), (far, near)] {
                    let state = state.clone();
                    thread::spawn(move || pass(from, to, &state));
                }
            }
            Ok(())
        });
        Ok(relay)
    }

    pub fn freeze(&self) {
        self.state.frozen.store(true, SeqCst);
    }

    /// From now on, bytes take this long in each direction.
    pub fn slow_down(&self, delay: Duration) {
        self.state.delay_millis.store(delay.as_millis() as u64, SeqCst);
    }
}

fn pass(mut from: TcpStream, mut to: TcpStream, state: &State) -> std::io::Result<()> {
    let mut buffer = [0; 4096];
    while let length @ 1.. = from.read(&mut buffer)? {
        thread::sleep(Duration::from_millis(state.delay_millis.load(SeqCst)));
        if !state.frozen.load(SeqCst) {
            to.write_all(&buffer[..length])?;
        }
    }
    to.shutdown(Shutdown::Both)
}

#[test]
fn a_port_that_is_silent_or_hangs_up_gives_one_line() -> Result<()> {
    let silent = TcpListener::bind("127.0.0.1:0")?;
    let uri = format!("hdfs://{}", silent.local_addr()?);
    assert_error(Client::open(only_address(&uri)), ErrorKind::Unreachable, "no answer");

    let rude = TcpListener::bind("127.0.0.1:0")?;
    let uri = format!("hdfs://{}", rude.local_addr()?);
    thread::spawn(move || rude.incoming().for_each(drop));
    assert_error(Client::open(only_address(&uri)), ErrorKind::Unreachable, &uri);
    Ok(())
}
