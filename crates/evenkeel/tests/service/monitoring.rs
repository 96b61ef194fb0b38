//! The metrics, the alert rules and the dashboard, as Prometheus's own tool judges them.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::server::{Server, folder, write_hostile};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../monitoring");

#[track_caller]
fn promtool(words: &str, input: &str) {
    let mut command = Command::new("promtool");
    command
        .args(words.split(' '))
        .current_dir(FOLDER)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().expect("promtool, which comes with Prometheus, must be on the PATH");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

#[test]
fn promtool_accepts_the_metrics_and_every_query_names_real_ones() {
    let scratch = folder("model_speed = 1000");
    write_hostile(&scratch);
    let server = Server::start(&scratch, "--cluster hostile.json --policy utilization");
    server.logs("Moved ");
    let metrics = server.get("/metrics").body;
    promtool("check metrics", &metrics);
    assert!(metrics.lines().all(|line| line.starts_with('#') || line.starts_with("evenkeel_")), "{metrics}");
    assert!(metrics.contains(r#">\"'\\{{x}}&amp;\n"} "#), "{metrics}");
    assert!(
        metrics.contains(&format!("\nevenkeel_moves_total {}\n", server.runs()[0]["moves"])),
        "{metrics}"
    );

    promtool("check rules alerts.yml", "");
    promtool("test rules alerts.test.yml", "");
    let [rules, dashboard] = ["alerts.yml", "grafana-dashboard.json"]
        .map(|it| std::fs::read_to_string(format!("{FOLDER}/{it}")).unwrap());
    let panels = serde_json::from_str::<Value>(&dashboard).unwrap()["panels"].take();
    let queries = panels.as_array().unwrap().iter().flat_map(|panel| panel["targets"].as_array().unwrap());
    let as_rule = |(at, query): (usize, &Value)| json!({ "record": format!("panel{at}"), "expr": query["expr"].as_str().unwrap().replace("$__rate_interval", "5m") });
    let as_rules = json!({ "groups": [{ "name": "panels", "rules": queries.enumerate().map(as_rule).collect::<Vec<_>>() }] });
    promtool("check rules /dev/stdin", &as_rules.to_string());
    let both = rules + &dashboard;
    for name in
        both.split(|it: char| !it.is_ascii_lowercase() && it != '_').filter(|it| it.starts_with("evenkeel_"))
    {
        assert!(metrics.contains(&format!("# TYPE {name} ")), "{name}");
    }
}
