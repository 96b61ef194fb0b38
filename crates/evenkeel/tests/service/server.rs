//! A running service, and its answers.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};

use evenkeel_lab::wait_for;
use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use crate::scratch::Scratch;

pub const TOKEN: &str = "a-token-that-only-these-tests-use";
/// Markup, a script's end, a quote and a backslash. None may become anything but text.
pub const HOSTILE: &str = r#"</script><img/src=x/onerror=document.title=1>"'\{{x}}&amp;"#;

/// Holds the token, and settings with these keys under `[serve]`.
pub fn folder(serve: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("token", format!("\u{feff}{TOKEN}\r\n")).write("evenkeel.toml", settings("", serve));
    scratch
}

pub fn settings(top: &str, serve: &str) -> String {
    format!("{top}\n[serve]\nlisten = '127.0.0.1:0'\nstate_dir = 'state'\ntoken_file = 'token'\n{serve}")
}

/// A snapshot of the paper's cluster whose first host, rack and id are hostile.
pub fn write_hostile(scratch: &Scratch) {
    scratch.run("status --cluster paper.csv --save hostile.json").exits(0);
    let mut snapshot = scratch.read_json("hostile.json");
    snapshot["cluster_id"] = HOSTILE.into();
    snapshot["nodes"][0]["host"] = HOSTILE.into();
    snapshot["nodes"][0]["rack"] = format!("/{HOSTILE}\n").into();
    snapshot["notes"] = [HOSTILE].into();
    scratch.write("hostile.json", snapshot.to_string());
}

#[track_caller]
pub fn eventually(what: &str, mut done: impl FnMut() -> bool) {
    wait_for(what, || Ok(done())).unwrap();
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    #[track_caller]
    pub fn json(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

pub fn call(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Result<Answer, ureq::Error> {
    let request = headers
        .iter()
        .fold(Request::builder().method(method).uri(url), |it, &(name, value)| it.header(name, value));
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let (head, mut body) = match body {
        "" => agent.run(request.body(())?)?,
        body => agent.run(request.body(body)?)?,
    }
    .into_parts();
    let body = body.with_config().limit(u64::MAX).read_to_string()?;
    Ok(Answer { status: head.status.as_u16(), headers: head.headers, body })
}

/// Dropping it sends SIGKILL, and puts its log into the test's output.
pub struct Server {
    child: Child,
    log: Arc<Mutex<String>>,
    /// `127.0.0.1:PORT`.
    pub address: String,
}

impl Server {
    pub fn start(scratch: &Scratch, flags: &str) -> Self {
        Self::of(&mut scratch.command(&format!("serve {flags}")))
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.spawn().unwrap();
        let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let welcome = lines.next().unwrap();
        let log = Arc::new(Mutex::new(format!("{welcome}\n")));
        let kept = Arc::clone(&log);
        std::thread::spawn(move || lines.for_each(|line| kept.lock().unwrap().push_str(&(line + "\n"))));
        let port = welcome.split_once("/ and the token").and_then(|(start, _)| start.rsplit(':').next());
        Self { child, log, address: format!("127.0.0.1:{}", port.unwrap_or_else(|| panic!("{welcome}"))) }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn call(&self, method: &str, path: &str, headers: &[(&str, &str)]) -> Answer {
        call(method, &self.url(path), headers, "").unwrap()
    }

    /// With the token.
    pub fn get(&self, path: &str) -> Answer {
        self.call("GET", path, &[("authorization", &format!("Bearer {TOKEN}"))])
    }

    /// With the token.
    pub fn post(&self, path: &str) -> Answer {
        self.call("POST", path, &[("authorization", &format!("Bearer {TOKEN}"))])
    }

    pub fn status(&self) -> Value {
        self.get("/api/v1/status").json()
    }

    pub fn runs(&self) -> Vec<Value> {
        self.get("/api/v1/history").json()["runs"].as_array().unwrap().clone()
    }

    /// The status, once it has this phase.
    #[track_caller]
    pub fn reaches(&self, phase: &str) -> Value {
        let mut status = Value::Null;
        eventually(phase, || {
            status = self.status();
            status["phase"] == phase
        });
        status
    }

    #[track_caller]
    pub fn starts_moving(&self) {
        eventually("a move", || self.status()["run"]["moves"].as_u64() > Some(0));
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }

    #[track_caller]
    pub fn logs(&self, phrase: &str) {
        eventually(phrase, || self.log().contains(phrase));
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    /// Sends SIGTERM, and expects exit code 0.
    #[track_caller]
    pub fn stop(&mut self) {
        self.signal("TERM");
        eventually("the service's end", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(0));
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        println!("The service at {}:\n{}", self.address, self.log());
    }
}
