//! Hadoop's own ResourceManager, through the Java driver in `real/`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use evenkeel_sim::yarn::{Place, Resources};
use serde_json::{Value, json};

use crate::case::{Case, Job};
use crate::play::{Manager, News, TASK_PRIORITY};

pub struct Real {
    java: Child,
    replies: BufReader<ChildStdout>,
    pace: Duration,
    step_ends: Instant,
}

fn pair(size: Resources) -> [u64; 2] {
    [size.memory_mb, size.vcores]
}

fn succeed(command: &mut Command) {
    assert!(command.status().expect("this needs a JDK and Maven").success(), "{command:?} failed");
}

impl Real {
    pub fn launch(sources: &Path) -> Self {
        let work = Path::new(env!("CARGO_TARGET_TMPDIR")).join("resource-manager");
        let listing = work.join("classpath");
        let output = format!("-Dmdep.outputFile={}", listing.display());
        succeed(Command::new("mvn").args(["-q", "dependency:build-classpath", &output]).current_dir(sources));
        let classpath = format!("{}:{}", work.display(), std::fs::read_to_string(listing).unwrap());
        let files = ["Driver.java", "SteppedManager.java"];
        succeed(
            Command::new("javac").args(["-cp", &classpath, "-d"]).arg(&work).args(files).current_dir(sources),
        );
        // With a hosts file of its own, Java sends no query to DNS.
        let (hosts, name) = (work.join("hosts"), Command::new("hostname").output().unwrap().stdout);
        std::fs::write(&hosts, [b"127.0.0.1 localhost ", &name[..]].concat()).unwrap();
        let mut java = Command::new("java")
            .arg(format!("-Djdk.net.hosts.file={}", hosts.display()))
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", &classpath, "Driver"])
            .arg(&work)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(java.stdout.take().unwrap());
        Self { java, replies, pace: Duration::ZERO, step_ends: Instant::now() }
    }

    fn call(&mut self, order: Value) -> Value {
        self.java.stdin.as_mut().unwrap().write_all(format!("{order}\n").as_bytes()).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap_or_else(|_| panic!("the driver failed on {order}"))
    }

    /// Starts a new ResourceManager, and returns Hadoop's version.
    pub fn start(&mut self, case: &Case) -> String {
        let mut settings = case.files.yarn_site.clone();
        settings.extend(case.files.capacity_scheduler.clone());
        let nodes = case
            .nodes
            .iter()
            .map(|node| json!({"size": pair(node.size), "rack": node.rack, "label": node.label}));
        let reply = self.call(json!({
            "do": "start",
            "settings": settings,
            "fair": case.files.fair_scheduler.as_deref().unwrap_or("<allocations/>"),
            "labels": case.labels.iter().map(|label| (&label.name, label.exclusive)).collect::<Vec<_>>(),
            "nodes": nodes.collect::<Vec<_>>(),
        }));
        (self.pace, self.step_ends) = (case.pace.unwrap_or_default(), Instant::now());
        reply["hadoop"].as_str().unwrap().to_owned()
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        drop(self.java.stdin.take());
        self.java.wait().ok();
    }
}

impl Manager for Real {
    fn submit(&mut self, job: &Job) {
        let Job { queue, user, priority, label, .. } = job;
        let size = pair(job.master);
        self.call(json!({"do": "submit", "queue": queue, "user": user, "priority": priority, "label": label, "size": size}));
    }

    fn heartbeats(&mut self, ended_by_node: &[Vec<usize>]) {
        self.call(json!({"do": "heartbeats", "ended": ended_by_node}));
        // A late step still leaves Hadoop's threads some time.
        self.step_ends = (self.step_ends + self.pace).max(Instant::now() + self.pace / 2);
        std::thread::sleep(self.step_ends.saturating_duration_since(Instant::now()));
    }

    fn collect(&mut self, app: usize) -> News {
        serde_json::from_value(self.call(json!({"do": "collect", "app": app}))).unwrap()
    }

    fn ask(&mut self, app: usize, job: &Job, asks: &[(Place, u32)]) {
        let asks = asks.iter().map(|(place, count)| match place {
            Place::Host(host) => json!({"host": host, "count": count}),
            Place::Rack(rack) => json!({"rack": rack, "count": count}),
            Place::Any => json!({"count": count}),
        });
        let (asks, size): (Vec<Value>, _) = (asks.collect(), pair(job.task));
        self.call(json!({"do": "ask", "app": app, "priority": TASK_PRIORITY, "size": size, "label": job.label, "asks": asks}));
    }

    fn finish(&mut self, app: usize) {
        self.call(json!({"do": "finish", "app": app}));
    }
}
