//! Calls to whichever ResourceManager is active.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use evenkeel_mover::{ClusterError, ErrorKind};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};

use super::{CALL_TIMEOUT, FAILOVER_WAIT};
use crate::LiveOptions;
use crate::config::{Configuration, WebAddress};
use crate::events::Events;
use crate::http::{Answer, Call, DaemonSettings, Http, Site};
use crate::rpc::Login;
use crate::text::one_line;

const CSRF_KEY: &str = "yarn.resourcemanager.webapp.rest-csrf.custom-header";
/// A node takes up to 3 KiB of the largest page.
const MAX_PAGE_BYTES: usize = 512 << 20;
const RETRY_PAUSE: Duration = Duration::from_millis(500);
/// How a standby that knows of no active one starts a page, at times with the status 200.
const NO_ACTIVE: [&str; 2] = ["Can not find any active RM", "There is no active RM"];

pub struct Link {
    pub addresses: Vec<WebAddress>,
    pub timeout: Duration,
    pub failover_wait: Duration,
    /// The position of the one that last answered.
    active: Cell<usize>,
    http: Http,
    /// Who we say we are, to a server that takes our word.
    user: String,
    csrf_header: HeaderName,
    runtime: Option<Runtime>,
}

impl Link {
    pub fn new(
        configuration: &Configuration,
        options: &LiveOptions,
        addresses: Vec<WebAddress>,
    ) -> Result<Self, ClusterError> {
        let login = Login::new(configuration, options, Events::channel().0)?;
        let csrf_header = HeaderName::try_from(configuration.get(CSRF_KEY).unwrap_or("X-XSRF-Header".into()))
            .map_err(|_| configuration.invalid(CSRF_KEY, "is no header's name; correct it"))?;
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| {
            ClusterError::new(ErrorKind::Other, format!("No socket can open: {error}. Check `ulimit -n`."))
        })?;
        let user = std::env::var("HADOOP_USER_NAME").ok().filter(|name| !name.is_empty());
        Ok(Self {
            addresses,
            timeout: CALL_TIMEOUT,
            failover_wait: FAILOVER_WAIT,
            active: Cell::new(0),
            http: Http::new(configuration, Arc::new(login))?,
            user: user.or_else(|| whoami::username().ok()).unwrap_or_default(),
            csrf_header,
            runtime: Some(runtime),
        })
    }

    pub fn read<T: DeserializeOwned>(&self, path: &str) -> Result<T, ClusterError> {
        self.parse(self.get(path)?)
    }

    pub fn get(&self, path: &str) -> Result<Answer, ClusterError> {
        self.ask_active(&self.call(&format!("/ws/v1/cluster/{path}")))
    }

    pub fn parse<T: DeserializeOwned>(&self, answer: Answer) -> Result<T, ClusterError> {
        serde_json::from_slice(&self.accepted(answer)?).map_err(|error| {
            let (site, cause) = (self.site(self.active.get()), one_line(&error.to_string()));
            let message =
                format!("{site} does not answer as a ResourceManager ({cause}). Check the address.");
            ClusterError::new(ErrorKind::Other, message)
        })
    }

    /// May be sent again after a failover, so it must do no harm twice.
    pub fn write(&self, method: Method, path: &str, xml: String) -> Result<(), ClusterError> {
        let mut call = Call { method, body: Some(xml), ..self.call(&format!("/ws/v1/cluster/{path}")) };
        call.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/xml"));
        self.accepted(self.ask_active(&call)?).map(drop)
    }

    /// A standby serves its own, so call this after another call has found the active one.
    pub fn daemon_settings(&self) -> Option<DaemonSettings> {
        self.parse(self.ask(self.active.get(), &self.call("/conf?format=json")).ok()?).ok()
    }

    fn call(&self, path: &str) -> Call {
        let joint = if path.contains('?') { '&' } else { '?' };
        let path = format!("{path}{joint}user.name={}", utf8_percent_encode(&self.user, NON_ALPHANUMERIC));
        let mut call = Call { most_bytes: MAX_PAGE_BYTES, ..Call::get(path) };
        call.headers.insert(self.csrf_header.clone(), HeaderValue::from_static("evenkeel"));
        call
    }

    fn site(&self, position: usize) -> Site {
        let web = &self.addresses[position];
        Site::new(web.secure, web.address.clone())
    }

    fn ask(&self, position: usize, call: &Call) -> Result<Answer, String> {
        let runtime = self.runtime.as_ref().ok_or("closed")?;
        let answer = runtime.block_on(self.http.send(&self.site(position), call, self.timeout));
        answer.map_err(|error| error.to_string())
    }

    /// Tries each address in turn, so a redirect leads only to one that was named, and no login goes elsewhere.
    fn ask_active(&self, call: &Call) -> Result<Answer, ClusterError> {
        let (started, count) = (Instant::now(), self.addresses.len());
        loop {
            let (mut failures, mut may_take_over) = (Vec::new(), false);
            for position in (0..count).map(|turn| (self.active.get() + turn) % count) {
                let failure = match self.ask(position, call) {
                    Ok(answer) if is_from_standby(&answer) => {
                        may_take_over |= count > 1;
                        match answer.location.and_then(|url| url.parse::<WebAddress>().ok()) {
                            Some(active) => {
                                format!("it redirects to {}", Site::new(active.secure, active.address))
                            }
                            None => "it is a standby".to_owned(),
                        }
                    }
                    Ok(answer) => {
                        self.active.set(position);
                        return Ok(answer);
                    }
                    Err(failure) => failure,
                };
                failures.push(format!("{}: {failure}", self.site(position)));
            }
            if !may_take_over || started.elapsed() >= self.failover_wait {
                let message = format!(
                    "No active ResourceManager answers ({}). Start one, or check the addresses in yarn-site.xml.",
                    failures.join("; ")
                );
                return Err(ClusterError::new(ErrorKind::Unreachable, message));
            }
            std::thread::sleep(RETRY_PAUSE);
        }
    }

    fn accepted(&self, answer: Answer) -> Result<Vec<u8>, ClusterError> {
        let (site, status) = (self.site(self.active.get()), answer.status);
        let (kind, remedy) = match status.as_u16() {
            200..300 => return Ok(answer.body),
            401 | 403 => (ErrorKind::Denied, "Log in as a user that yarn.admin.acl lists"),
            400 | 404 => (ErrorKind::Configuration, "Correct that, and try again"),
            _ => (ErrorKind::Other, "See its log"),
        };
        let cause = cause_in(&answer.body).unwrap_or_else(|| format!("HTTP {status}"));
        Err(ClusterError::new(kind, format!("The ResourceManager {site} refuses: {cause}. {remedy}.")))
    }
}

/// Does not wait for a thread that is stuck on DNS or the KDC.
impl Drop for Link {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn is_from_standby(answer: &Answer) -> bool {
    answer.status.is_redirection() || NO_ACTIVE.iter().any(|words| answer.body.starts_with(words.as_bytes()))
}

/// The message of a `RemoteException` or of a plain page, without the names of Java's classes.
fn cause_in(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct Failure {
        message: Option<String>,
        #[serde(rename = "RemoteException")]
        inner: Option<Box<Failure>>,
    }
    let text = match serde_json::from_slice::<Failure>(body) {
        Ok(failure) => failure.inner.map_or(failure.message, |inner| inner.message)?,
        Err(_) => String::from_utf8_lossy(body).into_owned(),
    };
    let line = one_line(&text);
    let words: Vec<&str> = line.split(' ').filter(|word| !word.ends_with("Exception:")).collect();
    Some(words.join(" ")).filter(|cause| !cause.is_empty() && !cause.starts_with('<'))
}
