//! The `--html` reports, opened from disk in Chromium.

use crate::browser::{Browser, PAGE_DOWN};
use crate::scratch::Scratch;
use crate::server::{HOSTILE, write_hostile};

#[test]
fn each_report_stands_alone_and_keeps_hostile_names_as_text() {
    let (scratch, reports, browser) = (Scratch::new(), tempfile::tempdir().unwrap(), Browser::start());
    write_hostile(&scratch);
    let open = |line: &str, phrases: &[&str]| {
        let name = line.split(' ').next().unwrap();
        let file = reports.path().join(format!("{name}.html"));
        let ran = scratch.run(&format!("{line} --json --html {}", file.display()));
        assert!(ran.json().is_object() && ran.err.contains("Saved the report"), "{ran:?}");
        browser.open(&format!("file://{}", file.display()));
        let text = browser.text("main");
        assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{phrases:?} in {text}");
        assert_eq!(browser.eval("getComputedStyle(document.querySelector('header')).display"), "flex");
        assert_eq!(browser.eval("performance.getEntriesByType('resource').length"), 0);
        browser.screenshots(name);
        browser.assert_clean();
    };
    open("status --cluster hostile.json", &[HOSTILE, "outside their bands", "37.80 GB"]);
    open("plan --cluster hostile.json", &[HOSTILE, "Forecast (modelled)", "gives "]);
    browser.tab_to("map");
    browser.press(PAGE_DOWN);
    assert_eq!(browser.text("#node h3"), "PC2");
    open("check --cluster hostile.json -D dfs.replication=1", &[HOSTILE, "would be lost", "LOST WITH"]);
    let simulate =
        format!("simulate --cluster paper.csv --seeds 2 --scheduler fair --workload grep:1GB,id={HOSTILE}");
    open(&format!("{simulate} --workload grep:1GB,queue=<img/src=x>"), &["<img/src=x>", "modelled"]);
    assert!(browser.eval("document.querySelectorAll('.chart rect').length").as_u64() > Some(1));
    scratch.run("status --cluster paper.csv --html no/such/folder.html").refuses(1, &["cannot save"]);
}
