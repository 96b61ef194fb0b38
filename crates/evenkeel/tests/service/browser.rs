//! Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::{call, eventually};

pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const PAGE_DOWN: &str = "\u{e00f}";
pub const RIGHT: &str = "\u{e014}";
const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --no-proxy-server --window-size=1360,1100";

pub struct Browser {
    driver: Child,
    session: String,
    _profile: TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let started = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = started.expect("chromedriver and Chromium must be on the PATH");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.replace('.', "")))
            .unwrap();
        std::thread::spawn(move || lines.for_each(drop));

        let profile = tempfile::tempdir().unwrap();
        let mut flags: Vec<String> = FLAGS.split_whitespace().map(str::to_owned).collect();
        flags.push(format!("--user-data-dir={}", profile.path().display()));
        flags.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".to_owned());
        // Chromium refuses to start as root with its sandbox.
        flags.extend((profile.path().metadata().unwrap().uid() == 0).then(|| "--no-sandbox".to_owned()));
        let mut browser =
            Self { driver, session: format!("http://127.0.0.1:{port}/session"), _profile: profile };
        let wishes =
            json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "ALL" } });
        let session = browser.send("", json!({ "capabilities": { "alwaysMatch": wishes } }));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser
    }

    #[track_caller]
    fn send(&self, path: &str, body: Value) -> Value {
        call("POST", &format!("{}{path}", self.session), &[], &body.to_string()).unwrap().json()["value"]
            .take()
    }

    pub fn open(&self, url: &str) {
        self.send("/url", json!({ "url": url }));
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.send("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// What a reader sees there; nothing if it is absent or hidden.
    pub fn text(&self, selector: &str) -> String {
        let seen = format!("[...document.querySelectorAll({selector:?})].filter(it => it.checkVisibility())");
        self.eval(&format!("{seen}.map(it => it.innerText).join(' ')")).as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn shows(&self, selector: &str, phrase: &str) {
        eventually(&format!("{phrase:?} in {selector}"), || self.text(selector).contains(phrase));
    }

    /// To whatever has the focus.
    pub fn press(&self, keys: &str) {
        let strokes =
            keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|it| json!({ "type": it, "value": key })));
        let keyboard = json!({ "type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>() });
        self.send("/actions", json!({ "actions": [keyboard] }));
    }

    #[track_caller]
    pub fn tab_to(&self, id: &str) {
        let is_reached = (0..100).any(|_| {
            self.press(TAB);
            self.eval("document.activeElement.id") == id
        });
        assert!(is_reached, "Tab never reaches {id}");
    }

    /// In its middle.
    #[track_caller]
    pub fn click(&self, selector: &str) {
        let found = self.send("/element", json!({ "using": "css selector", "value": selector }));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.send(&format!("/element/{id}/click"), json!({}));
    }

    /// `light` or `dark`.
    pub fn prefer(&self, scheme: &str) {
        let features = json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] });
        self.send("/goog/cdp/execute", json!({ "cmd": "Emulation.setEmulatedMedia", "params": features }));
    }

    /// Saves one in each scheme, if `EVENKEEL_SCREENSHOTS` names a folder.
    pub fn screenshots(&self, name: &str) {
        let Ok(folder) = std::env::var("EVENKEEL_SCREENSHOTS") else { return };
        for scheme in ["dark", "light"] {
            self.prefer(scheme);
            let picture = call("GET", &format!("{}/screenshot", self.session), &[], "").unwrap().json();
            let png = BASE64_STANDARD.decode(picture["value"].as_str().unwrap()).unwrap();
            std::fs::write(format!("{folder}/{name}-{scheme}.png"), png).unwrap();
        }
    }

    /// No script failed, no policy was broken, no markup crept in, and nothing came from elsewhere.
    #[track_caller]
    pub fn assert_clean(&self) {
        let log = self.send("/se/log", json!({ "type": "browser" }));
        let faults: Vec<&Value> =
            log.as_array().unwrap().iter().filter(|it| it["source"] != "network").collect();
        assert!(faults.is_empty(), "{faults:?}");
        assert_eq!(self.eval("document.images.length"), 0);
        let fetched = "performance.getEntriesByType('resource').map(it => it.name)";
        assert_eq!(
            self.eval(&format!("{fetched}.filter(it => !it.startsWith(location.origin + '/'))")),
            json!([])
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = call("DELETE", &self.session, &[], "");
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
