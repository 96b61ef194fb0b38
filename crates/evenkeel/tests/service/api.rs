//! The service's life on a node table, through its API, its signals and its files.

use std::net::TcpListener;

use serde_json::Value;

use crate::scratch::{PAPER, nodes, number};
use crate::server::{Server, eventually, folder, settings};

const HISTORY: &str = include_str!("fixtures/history-1.json");

#[test]
fn it_balances_a_node_table_unasked_and_logs_json() {
    let scratch = folder("model_speed = 1000");
    let mut server = Server::start(&scratch, "--cluster paper.csv --log-format json");
    assert_eq!(server.reaches("balanced")["modelled"], true);
    assert_eq!(server.get("/healthz").status, 200);
    let [run] = &server.runs()[..] else { panic!("{:?}", server.runs()) };
    assert!(run["ending"] == "done" && run["nodes_outside_after"] == 0, "{run}");
    assert!((number(run, "bytes_moved") / number(run, "bytes_planned") - 1.0).abs() < 0.1, "{run}");
    for node in nodes(&server.get("/api/v1/nodes").json()) {
        let off = number(node, "used_bytes") - number(node, "target_bytes");
        assert!(off.abs() <= 0.1 * number(node, "capacity_bytes"), "{node}");
    }
    server.stop();
    server.logs("stopping");
    let event =
        |line: &str| serde_json::from_str::<Value>(line).unwrap()["event"].as_str().unwrap().to_owned();
    let events: Vec<String> = server.log().lines().map(event).filter(|it| it != "message").collect();
    assert_eq!(events, ["started", "balancing", "run_ended", "balanced", "stopping"]);
}

#[test]
fn the_plan_that_awaits_approval_is_a_file_for_apply() {
    let scratch = folder("mode = 'approve'\nmodel_speed = 1000");
    let server = Server::start(&scratch, "--cluster paper.csv");
    let id = server.reaches("awaiting_approval")["proposal"]["id"].as_str().unwrap().to_owned();
    let plan = server.get("/api/v1/plan");
    assert_eq!(plan.json()["forecast"]["modelled"], true);
    scratch.write("plan.json", plan.body).run("apply plan.json --cluster paper.csv").exits(0);
    assert_eq!(server.post("/api/v1/plans/00000000/approve").status, 409);
    assert!(server.runs().is_empty());
    server.post(&format!("/api/v1/plans/{id}/approve")).json();
    server.reaches("balanced");
}

#[test]
fn the_history_and_the_pause_outlive_the_process_and_the_history_is_bounded() {
    let scratch = folder("keep_runs = 2\nmodel_speed = 5");
    scratch.write("state/history.json", HISTORY);
    let start = || Server::start(&scratch, "--cluster paper.csv");
    let endings = |server: &Server| {
        server.runs().iter().map(|run| run["ending"].to_string()).collect::<Vec<_>>().join(" ")
    };
    let mut first = start();
    first.reaches("paused");
    assert_eq!(first.runs()[0]["refusals"]["pinned"]["count"], 3);
    first.post("/api/v1/resume").json();
    first.starts_moving();
    first.stop();

    let killed = start();
    killed.starts_moving();
    assert_eq!(killed.runs()[1]["verdict"], "Stopped: the service was told to stop.");
    drop(killed);
    let third = Server::start(&scratch, "--cluster paper.csv --mode watch");
    assert_eq!(endings(&third), r#""unfinished" "interrupted""#);
    drop(third);

    scratch.write("state/history.json", HISTORY.replace("\"version\": 1", "\"version\": 2"));
    scratch.run("serve --cluster paper.csv").refuses(1, &["history.json", "upgrade evenkeel"]);
}

#[test]
fn a_reload_takes_good_settings_and_keeps_the_old_over_bad_ones() {
    let scratch = folder("mode = 'watch'");
    let server = Server::start(&scratch, "--cluster paper.csv");
    server.reaches("drifted");
    let threshold = || server.get("/api/v1/nodes").json()["threshold"].clone();
    for (serve, refusal) in [
        ("mode = 'watch'\nslak = 5", "line 7: `serve.slak`: no such setting; did you mean slack"),
        ("read_token_file = 'paper.csv'", "paper.csv holds no token"),
    ] {
        scratch.write("evenkeel.toml", settings("threshold = 70", serve));
        server.signal("HUP");
        server.logs(refusal);
        let status = server.status();
        assert!(status["warnings"]["reload"].as_str().unwrap().starts_with("The old settings stay"));
        assert!(status["mode"] == "watch" && threshold() == 10.0);
    }
    scratch.write("evenkeel.toml", settings("threshold = 70", ""));
    scratch.write("paper.csv", format!("{PAPER}PC10,/rack3,50 GB,25 GB,2,2.2,1 GB,1.333\n"));
    server.signal("HUP");
    let status = server.reaches("balanced");
    assert!(status["mode"] == "auto" && status["warnings"]["reload"].is_null() && threshold() == 70.0);
    assert_eq!(nodes(&server.get("/api/v1/nodes").json()).len(), 10);
}

#[test]
fn an_unreachable_cluster_shows_as_such_and_is_tried_again() {
    // A NameNode that hangs up on every caller.
    let namenode = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--cluster hdfs://{}", namenode.local_addr().unwrap());
    let (calls, called) = std::sync::mpsc::channel();
    std::thread::spawn(move || namenode.incoming().try_for_each(|_| calls.send(())));
    let scratch = folder("interval = '1s'");
    let mut server = Server::start(&scratch, &flags);
    server.reaches("unreachable");
    assert!(server.get("/").body.contains("The cluster is unreachable"));
    assert!(server.get("/metrics").body.contains("\nevenkeel_cluster_reachable 0"));
    assert_eq!(["/healthz", "/api/v1/nodes"].map(|path| server.get(path).status), [503; 2]);
    called.try_iter().for_each(drop);
    eventually("another try", || called.try_recv().is_ok());
    server.stop();
}
