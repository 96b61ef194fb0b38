use crate::scratch::{Ran, Scratch};

#[test]
fn flags_win_over_the_file() {
    let scratch = Scratch::new();
    let text = "policy = 'node-features'\nthreshold = 4\nceiling = 80\nscan_rate = '10 MB/s'\nmax_bytes = '1 GB'\n\
                move_timeout = '2m'\npatience = '1h'\n[node_features]\nalpha = 0.7\nidle_connections = 9\n";
    let options =
        &scratch.write("evenkeel.toml", text).json("plan --cluster paper.csv --threshold 7")["options"];
    assert!(options["policy"] == "node-features" && options["threshold"] == 7.0 && options["ceiling"] == 0.8);
    assert!(options["scan_rate"] == f64::from(10 << 20) && options["max_bytes"] == 1 << 30);
    assert!(options["features"]["alpha"] == 0.7 && options["features"]["idle_connections"] == 9);
}

#[test]
fn the_file_reads_the_same_as_windows_saves_it() {
    let scratch = Scratch::new();
    let clean = "threshold = 4 # points\n\n[node_features]\nalpha = 0.7\n[serve]\nwindows = [\n'Sat',\n]\n";
    let options =
        |text| scratch.write("evenkeel.toml", text).json("plan --cluster paper.csv")["options"].take();
    let saved = options(format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(saved, options(clean.to_owned()));
    assert_eq!(saved["threshold"], 4.0);
}

#[test]
fn the_flag_names_the_file_before_the_variable_and_the_usual_place() {
    let scratch = Scratch::new();
    scratch
        .write("evenkeel.toml", "threshold = 1")
        .write("b.toml", "threshold = 2")
        .write("c.toml", "threshold = 3");
    for (flag, threshold) in [("", 2.0), ("--config c.toml", 3.0)] {
        let mut command = scratch.command(&format!("status --cluster paper.csv --json {flag}"));
        assert_eq!(Ran::of(command.env("EVENKEEL_CONFIG", "b.toml")).json()["threshold"], threshold);
    }
    scratch.run("status --cluster paper.csv --config none.toml").refuses(1, &["none.toml"]);
}

#[test]
fn a_bad_setting_is_refused_with_its_line() {
    let scratch = Scratch::new();
    for (text, phrase) in [
        ("\ntreshold = 5", "no such setting; did you mean threshold?"),
        ("\nlisten = '127.0.0.1:1'", "did you mean listen, under [serve]?"),
        ("[serve]\nthreshold = 5", "did you mean threshold, above the first [table]?"),
        ("[server]\nmode = 'watch'", "did you mean mode, under [serve]?"),
        ("[serve]\nzone = 'Europe/Berln'", "did you mean Europe/Berlin?"),
        ("[serve]\nwindows = ['Sat', 'Mon-Fry']", "`fry` is not a weekday"),
        ("[serve]\nmode = ['auto', 'watch']", "not a list"),
        ("\nhot = ['/a', 'b']", "starts with /"),
        ("\u{feff}# Saved on Windows\r\nthreshold = 0\r\n", "above 0"),
        ("\nthreshold = 0", "above 0"),
        ("\nceiling = 0.85", "such as 85"),
        ("\nmove_timeout = 60", "move_timeout"),
        ("\neach_pool = 'yes'", "true or false"),
        ("\npolicy = ", "write key"),
        ("[node_features]\nalpha = nan", "from 0 to 1"),
        ("[node_features]\nepsilon = 1", "no such setting"),
        ("\n[node_features]\nceiling_base = 0.9", "over 1"),
    ] {
        let ran = scratch.write("evenkeel.toml", text).run("balance --cluster paper.csv");
        ran.refuses(2, &["evenkeel.toml, line 2", phrase]);
    }
}

#[test]
fn hadoops_generic_options_are_taken_in_both_spellings() {
    let scratch = Scratch::new();
    let key = "dfs.datanode.balance.bandwidthPerSec";
    let xml =
        format!("<configuration><property><name>{key}</name><value>1m</value></property></configuration>");
    scratch.write("slow.xml", xml);
    let limit = |flags: &str| {
        scratch.json(&format!("status --cluster report.txt {flags}"))["nodes"][0]["balance_limit"].clone()
    };
    assert_eq!(limit("-conf slow.xml -fs hdfs://127.0.0.1"), 1 << 20);
    assert_eq!(limit(&format!("-D{key}=2m --conf slow.xml")), 2 << 20);
}
