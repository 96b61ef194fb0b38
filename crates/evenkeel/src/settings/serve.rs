//! The settings of `evenkeel serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use evenkeel_core::quantity::quoted;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::suggest::nearest;
use super::window::Schedule;
use crate::args::serve::ServeArgs;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Auto,
    Approve,
    Watch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogFormat {
    Text,
    Json,
}

#[derive(Clone)]
pub struct ServeSettings {
    pub mode: Mode,
    pub schedule: Schedule,
    /// Between looks at the cluster.
    pub interval: Duration,
    /// How far past its band a node must be to start a run, as a fraction of its tolerance.
    pub slack: f64,
    /// The wait after a run that a limit ended or that fell short.
    pub rest: Duration,
    /// The fraction of all blocks above which re-replication counts as heavy.
    pub max_under_replicated: f64,
    pub publish_weights: bool,
    /// Modelled seconds for each real one during a run; `None` for a run of about a minute.
    pub model_speed: Option<f64>,
    pub state_dir: Option<PathBuf>,
    pub keep_runs: usize,
    pub log_format: LogFormat,
    pub listen: SocketAddr,
    pub token_file: Option<PathBuf>,
    pub read_token_file: Option<PathBuf>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    pub behind_proxy: bool,
}

impl Default for ServeSettings {
    fn default() -> Self {
        Self {
            mode: Mode::Auto,
            schedule: Schedule { windows: Vec::new(), zone: TimeZone::system() },
            interval: Duration::from_secs(60),
            slack: 0.2,
            rest: Duration::from_secs(3600),
            max_under_replicated: 0.01,
            publish_weights: true,
            model_speed: None,
            state_dir: None,
            keep_runs: 200,
            log_format: LogFormat::Text,
            listen: (Ipv4Addr::LOCALHOST, 7460).into(),
            token_file: None,
            read_token_file: None,
            tls_cert: None,
            tls_key: None,
            behind_proxy: false,
        }
    }
}

impl ServeSettings {
    pub fn take_flags(&mut self, args: &ServeArgs) {
        self.listen = args.listen.unwrap_or(self.listen);
        self.mode = args.mode.unwrap_or(self.mode);
        self.log_format = args.log_format.unwrap_or(self.log_format);
        self.behind_proxy |= args.behind_proxy;
        if !args.window.is_empty() {
            self.schedule.windows.clone_from(&args.window);
        }
        if let Some(zone) = &args.zone {
            self.schedule.zone = zone.clone();
        }
        for (setting, flag) in [
            (&mut self.state_dir, &args.state_dir),
            (&mut self.token_file, &args.token_file),
            (&mut self.tls_cert, &args.tls_cert),
            (&mut self.tls_key, &args.tls_key),
        ] {
            *setting = flag.clone().or(setting.take());
        }
    }
}

impl FromStr for Mode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "approve" => Ok(Self::Approve),
            "watch" => Ok(Self::Watch),
            _ => Err("choose auto, approve or watch"),
        }
    }
}

impl FromStr for LogFormat {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            _ => Err("choose text or json"),
        }
    }
}

/// No name is looked up, so that what is exposed never depends on DNS.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = text.trim().to_lowercase();
    let port = text.strip_prefix("localhost:").unwrap_or(&text).parse::<u16>();
    let address = port.map(|port| (Ipv4Addr::LOCALHOST, port).into()).or_else(|_| text.parse());
    address.map_err(|_| "give an IP address and a port, such as 127.0.0.1:7460 or [::]:7460")
}

pub fn zone(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name.trim()).map_err(|_| {
        let known: Vec<String> = jiff::tz::db().available().map(|zone| zone.to_string()).collect();
        let remedy = match nearest(name, known.iter().map(String::as_str), '/') {
            Some(zone) => format!("did you mean {zone}?"),
            None if known.is_empty() => "install the tzdata package".to_owned(),
            None => "write one such as Europe/Berlin or UTC".to_owned(),
        };
        format!("{} is not a time zone; {remedy}", quoted(name))
    })
}
