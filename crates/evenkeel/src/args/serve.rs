//! The flags of `evenkeel serve`, and `--html`.

use std::net::SocketAddr;
use std::path::PathBuf;

use clap::Args;
use jiff::tz::TimeZone;

use super::{ClusterArgs, LimitArgs, PolicyArgs};
use crate::settings::serve::{self, LogFormat, Mode};
use crate::settings::window::Window;

#[derive(Args)]
pub struct ServeArgs {
    /// The address and port of the page, the API and the metrics [default: 127.0.0.1:7460]
    #[arg(long, value_name = "ADDRESS", value_parser = serve::address)]
    pub listen: Option<SocketAddr>,
    /// Balance unasked, hold each plan for approval, or only watch [default: auto]
    #[arg(long, value_name = "auto|approve|watch")]
    pub mode: Option<Mode>,
    /// Move blocks only at these times, such as "Mon-Fri 22:00-06:00"; may be repeated [default: always]
    #[arg(long, value_name = "TIMES")]
    pub window: Vec<Window>,
    /// The windows' time zone, such as Europe/Berlin [default: this machine's]
    #[arg(long, value_name = "NAME", value_parser = serve::zone)]
    pub zone: Option<TimeZone>,
    /// Where the history and the token are kept [default: STATE_DIRECTORY, or under ~/.local/state/evenkeel]
    #[arg(long, value_name = "FOLDER")]
    pub state_dir: Option<PathBuf>,
    /// The file with the token that may pause, resume and approve [default: one is made in the state folder]
    #[arg(long, value_name = "FILE")]
    pub token_file: Option<PathBuf>,
    /// Serve over TLS with this PEM certificate chain
    #[arg(long, value_name = "FILE")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's PEM private key
    #[arg(long, value_name = "FILE")]
    pub tls_key: Option<PathBuf>,
    /// A proxy in front provides TLS. Reading then needs a token too
    #[arg(long)]
    pub behind_proxy: bool,
    /// How to write the log on standard error [default: text]
    #[arg(long, value_name = "text|json")]
    pub log_format: Option<LogFormat>,
    #[command(flatten)]
    pub cluster: ClusterArgs,
    #[command(flatten)]
    pub policy: PolicyArgs,
    #[command(flatten)]
    pub limits: LimitArgs,
}

#[derive(Args)]
pub struct HtmlArgs {
    /// Also write a self-contained HTML report to this file
    #[arg(long = "html", value_name = "FILE", id = "html")]
    pub file: Option<PathBuf>,
}
