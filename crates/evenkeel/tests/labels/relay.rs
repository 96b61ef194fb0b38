//! Stands between evenkeel and the lab's ResourceManager, to stop a run at a chosen change.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

#[derive(Default)]
struct Trap {
    /// Each change has two points: just before the ResourceManager makes it, and just after.
    points_to_pass: Option<usize>,
    /// The connection that will get no answer.
    held: Option<TcpStream>,
    changes: usize,
}

pub struct Relay {
    pub url: String,
    trap: Arc<Mutex<Trap>>,
}

impl Relay {
    pub fn to(address: String) -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let relay = Self { url: format!("http://{}", listener.local_addr()?), trap: Arc::default() };
        let trap = relay.trap.clone();
        // A client that is killed breaks its connection, which is no failure here.
        std::thread::spawn(move || {
            listener.incoming().flatten().for_each(|client| drop(pass(client, &address, &trap)))
        });
        Ok(relay)
    }

    pub fn stop_at(&self, point: Option<usize>) {
        *self.trap.lock() = Trap { points_to_pass: point, ..Trap::default() };
    }

    pub fn has_stopped_a_run(&self) -> bool {
        self.trap.lock().held.is_some()
    }

    /// Since [`stop_at`](Self::stop_at).
    pub fn changes(&self) -> usize {
        self.trap.lock().changes
    }
}

impl Trap {
    fn springs(&mut self) -> bool {
        let springs = self.points_to_pass == Some(0);
        self.points_to_pass = self.points_to_pass.and_then(|points| points.checked_sub(1));
        springs
    }
}

fn pass(mut client: TcpStream, address: &str, trap: &Mutex<Trap>) -> io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(&client), String::new());
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head)? > 0 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let (is_change, mut trap) = (!head.starts_with("GET"), trap.lock());
    if is_change && trap.springs() {
        trap.held = Some(client);
        return Ok(());
    }
    let (mut server, mut answer) = (TcpStream::connect(address)?, Vec::new());
    server.write_all(&[head.replacen("\r\n", "\r\nConnection: close\r\n", 1).as_bytes(), &body].concat())?;
    server.read_to_end(&mut answer)?;
    trap.changes += usize::from(is_change);
    if is_change && trap.springs() {
        trap.held = Some(client);
        return Ok(());
    }
    client.write_all(&answer)
}
