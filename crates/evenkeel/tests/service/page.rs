//! The service's page in Chromium.

use std::fmt::Write;

use crate::browser::{Browser, ENTER, PAGE_DOWN, RIGHT};
use crate::server::{HOSTILE, Server, TOKEN, folder, write_hostile};

/// Racks of 40 or 20 in a scatter of fills, with one in seven new and empty.
fn table_of(nodes: usize) -> String {
    let mut table = "host,rack,capacity,used\n".to_owned();
    for node in 0..nodes {
        let rack = node / if nodes > 1000 { 40 } else { 20 };
        let used = if rack % 7 == 6 { 0 } else { 36 + node * 37 % 23 + rack * 13 % 5 * 6 };
        writeln!(table, "dn{node},/rack{rack},100 GB,{used} GB").unwrap();
    }
    table
}

#[test]
fn an_operator_approves_pauses_and_resumes_by_keyboard_alone() {
    let (scratch, browser) = (folder("mode = 'approve'\nmodel_speed = 25"), Browser::start());
    let mut server = Server::start(&scratch, "--cluster paper.csv");
    browser.open(&server.url("/"));
    browser.shows("#phase", "A plan awaits approval");
    browser.shows("#plan", "Forecast (modelled)");
    browser.tab_to("map");
    browser.press(&[PAGE_DOWN, RIGHT].concat());
    for fact in ["PC4", "/rack2", "22.40 GB (56%)", "3.5 GHz"] {
        browser.shows("#node", fact);
    }
    browser.screenshots("9");

    browser.tab_to("approve");
    browser.press(ENTER);
    browser.shows("#ask", "Give the token");
    browser.press(&format!("not-the-token{ENTER}"));
    browser.shows("#ask", "That token was refused");
    assert!(server.runs().is_empty());
    browser.press(&format!("{TOKEN}{ENTER}"));
    browser.shows("#progress", "/s, about");
    browser.screenshots("9-moving");

    browser.tab_to("pause");
    browser.press(ENTER);
    browser.shows("#history", "it was paused");
    browser.shows("#phase", "Paused");
    // The button was redrawn, and still has the focus.
    browser.press(ENTER);
    browser.shows("#phase", "Balanced");
    browser.shows("#history", "Done.");
    browser.shows("#plan", "Every node is inside its band");
    assert_eq!(browser.text("#node h3"), "PC4");

    let background = |scheme| {
        browser.prefer(scheme);
        browser.eval("getComputedStyle(document.body).backgroundColor")
    };
    assert_ne!(background("dark"), background("light"));
    server.stop();
    browser.shows("#trouble", "does not answer");
    browser.assert_clean();
}

#[test]
fn behind_a_token_the_page_signs_in_and_hostile_names_stay_text() {
    let (scratch, browser) = (folder("behind_proxy = true"), Browser::start());
    write_hostile(&scratch);
    scratch.write("state/history.json", include_str!("fixtures/history-1.json"));
    let server = Server::start(&scratch, "--cluster hostile.json");
    browser.open(&server.url("/"));
    assert_eq!(browser.text("#map"), "");
    browser.click("#sign-in");
    browser.press(&format!("{TOKEN}{ENTER}"));
    browser.shows("#rows", HOSTILE);
    browser.click("#row-0");
    for place in ["#node h3", "#node dl", "#map figcaption", "#plan"] {
        browser.shows(place, HOSTILE);
    }
    browser.click("#history summary");
    browser.shows("#history", "3 × the replica is pinned; the last: <img src=x");
    browser.screenshots("hostile");
    assert_eq!(browser.eval("document.title"), "Paused · evenkeel");
    assert_eq!(browser.eval("location.href + document.cookie + localStorage.length"), server.url("/0"));
    browser.assert_clean();
}

#[test]
fn every_node_of_a_large_cluster_is_on_the_map_and_can_be_found() {
    let (scratch, browser) = (folder("mode = 'watch'"), Browser::start());
    for nodes in [200, 10_000] {
        let server = Server::start(scratch.write("large.csv", table_of(nodes)), "--cluster large.csv");
        server.reaches("drifted");
        browser.open(&server.url("/"));
        let shapes =
            "[...document.querySelectorAll('#map path')].map(it => it.getAttribute('d')).join('').split('M')";
        assert_eq!(browser.eval(&format!("{shapes}.length - 1")), nodes);
        assert!(browser.eval("document.querySelectorAll('*').length").as_u64() < Some(5000));
        browser.screenshots(&nodes.to_string());

        let first = browser.text("#node h3");
        browser.click("#map figure:nth-child(3) svg");
        assert_ne!(browser.text("#node h3"), first);
        browser.shows("#node dl", &browser.text("#map figure:nth-child(3) bdi"));
        browser.click("#find");
        browser.press("DN121");
        assert_eq!(browser.text("#node h3"), "dn121");
        browser.assert_clean();
    }
}
