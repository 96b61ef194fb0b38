//! Addresses where no working NameNode is.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread;

use anyhow::Result;
use evenkeel_mover::ErrorKind;

use crate::client::{Client, assert_error, only_address};

/// Passes bytes to a daemon until it is frozen. After that it accepts connections and never answers.
pub struct Relay {
    pub address: String,
    frozen: Arc<AtomicBool>,
}

impl Relay {
    pub fn to(daemon: String) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { address: listener.local_addr()?.to_string(), frozen: Arc::default() };
        let frozen = relay.frozen.clone();
        thread::spawn(move || -> Result<()> {
            for near in listener.incoming() {
                let (near, far) = (near?, TcpStream::connect(&daemon)?);
                for (from, to) in [(near.try_clone()?, far.try_clone()?), (far, near)] {
                    let frozen = frozen.clone();
                    thread::spawn(move || pass(from, to, &frozen));
                }
            }
            Ok(())
        });
        Ok(relay)
    }

    pub fn freeze(&self) {
        self.frozen.store(true, SeqCst);
    }
}

fn pass(mut from: TcpStream, mut to: TcpStream, frozen: &AtomicBool) -> std::io::Result<()> {
    let mut buffer = [0; 4096];
    while let length @ 1.. = from.read(&mut buffer)? {
        if !frozen.load(SeqCst) {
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
