//! The daemons' web pages, over HTTP or HTTPS, with SPNEGO where they ask for it.

mod pages;
mod trust;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel_mover::ClusterError;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Client, Method, StatusCode};
use rustls::RootCertStore;
use serde::de::DeserializeOwned;

pub use pages::DaemonSettings;
use trust::Truststore;

use crate::config::Configuration;
use crate::rpc::Login;
use crate::settings::misconfigured;
use crate::text::{host_of, one_line};

/// A `/conf` page is about 200 KiB.
const MAX_PAGE_BYTES: usize = 16 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, thiserror::Error)]
pub enum HttpError {
    /// Asking again later may work.
    #[error("{0}")]
    Unanswered(String),
    #[error("{0}")]
    Refused(String),
}

impl From<reqwest::Error> for HttpError {
    fn from(error: reqwest::Error) -> Self {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        Self::Unanswered(one_line(&cause.to_string()))
    }
}

/// One daemon's web server.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    secure: bool,
    /// `host:port`.
    address: String,
    /// The host in the server's Kerberos principal.
    host: String,
}

impl Site {
    pub fn new(secure: bool, address: String) -> Self {
        Self { secure, host: host_of(&address).to_owned(), address }
    }
}

impl std::fmt::Display for Site {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}://{}", if self.secure { "https" } else { "http" }, self.address)
    }
}

pub struct Call {
    pub method: Method,
    /// With its query.
    pub path: String,
    pub headers: HeaderMap,
    pub body: Option<String>,
    pub most_bytes: usize,
}

impl Call {
    pub fn get(path: impl Into<String>) -> Self {
        let headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        Self { method: Method::GET, path: path.into(), headers, body: None, most_bytes: MAX_PAGE_BYTES }
    }
}

pub struct Answer {
    pub status: StatusCode,
    /// Where a redirect points. It is never followed here.
    pub location: Option<String>,
    pub body: Vec<u8>,
}

pub struct Http {
    login: Arc<Login>,
    https_only: bool,
    prefers_https: bool,
    truststore: Option<Truststore>,
    plain: OnceLock<Result<Client, HttpError>>,
    /// Built on first use, since most clusters never need the certificates.
    secure: OnceLock<Result<Client, HttpError>>,
}

impl Http {
    pub fn new(configuration: &Configuration, login: Arc<Login>) -> Result<Self, ClusterError> {
        let policy = configuration.get("dfs.http.policy").unwrap_or_default().to_uppercase();
        if !matches!(policy.as_str(), "" | "HTTP_ONLY" | "HTTPS_ONLY" | "HTTP_AND_HTTPS") {
            return Err(misconfigured(format!(
                "dfs.http.policy is {policy:?}. Use HTTP_ONLY, HTTPS_ONLY or HTTP_AND_HTTPS."
            )));
        }
        Ok(Self {
            login,
            https_only: policy == "HTTPS_ONLY",
            prefers_https: policy.contains("HTTPS"),
            truststore: Truststore::configured(configuration),
            plain: OnceLock::new(),
            secure: OnceLock::new(),
        })
    }

    /// Chooses between a daemon's two addresses as `dfs.http.policy` allows.
    pub fn site(&self, host: &str, http: Option<String>, https: Option<String>) -> Result<Site, HttpError> {
        let (secure, address) = match (http.filter(|_| !self.https_only), https) {
            (Some(_), Some(https)) if self.prefers_https => (true, https),
            (Some(http), _) => (false, http),
            (None, Some(https)) => (true, https),
            (None, None) if self.https_only => {
                return Err(HttpError::Refused("no HTTPS address is known".into()));
            }
            (None, None) => return Err(HttpError::Refused("no web address is known".into())),
        };
        Ok(Site { secure, address, host: host.to_owned() })
    }

    pub async fn get_json<T: DeserializeOwned>(
        &self,
        site: &Site,
        path: &str,
        timeout: Duration,
    ) -> Result<T, HttpError> {
        let answer = self.send(site, &Call::get(path), timeout).await?;
        match answer.status {
            status if status.is_success() => serde_json::from_slice(&answer.body)
                .map_err(|_| HttpError::Refused("the page is not Hadoop's".into())),
            status if status.is_server_error() => Err(HttpError::Unanswered(format!("HTTP {status}"))),
            status => Err(HttpError::Refused(format!("HTTP {status}"))),
        }
    }

    /// The server's answer, whatever its status.
    pub async fn send(&self, site: &Site, call: &Call, timeout: Duration) -> Result<Answer, HttpError> {
        tokio::time::timeout(timeout, self.exchange(site, call))
            .await
            .map_err(|_| HttpError::Unanswered(format!("no answer in {} s", timeout.as_secs())))?
    }

    async fn exchange(&self, site: &Site, call: &Call) -> Result<Answer, HttpError> {
        let client = self.client(site.secure)?;
        let url = format!("{site}{}", call.path);
        let send = |token: Option<HeaderValue>| {
            let mut request = client.request(call.method.clone(), &url).headers(call.headers.clone());
            request = request.headers(token.into_iter().map(|token| (AUTHORIZATION, token)).collect());
            match &call.body {
                Some(body) => request.body(body.clone()).send(),
                None => request.send(),
            }
        };
        // A server that wants a login may hang up on a long body before its challenge can be read.
        let token = match call.body {
            Some(_) if self.login.uses_kerberos() => self.negotiate(&site.host).await.ok(),
            _ => None,
        };
        let mut response = send(token).await?;
        if response.status() == StatusCode::UNAUTHORIZED && self.login.uses_kerberos() {
            response = send(Some(self.negotiate(&site.host).await?)).await?;
        }
        let location = response.headers().get(LOCATION).and_then(|it| it.to_str().ok()).map(str::to_owned);
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > call.most_bytes {
                return Err(HttpError::Refused(format!("the page is over {} MiB", call.most_bytes >> 20)));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Answer { status: response.status(), location, body })
    }

    async fn negotiate(&self, host: &str) -> Result<HeaderValue, HttpError> {
        let failed = |error: &dyn std::error::Error| HttpError::Unanswered(one_line(&error.to_string()));
        let token = self.login.spnego_token(host).await.map_err(|error| failed(&error))?;
        let mut header = HeaderValue::try_from(format!("Negotiate {}", BASE64_STANDARD.encode(token)))
            .map_err(|error| failed(&error))?;
        header.set_sensitive(true);
        Ok(header)
    }

    fn client(&self, secure: bool) -> Result<Client, HttpError> {
        let client = if secure {
            self.secure.get_or_init(|| build_client(trust::roots(self.truststore.as_ref())?))
        } else {
            self.plain.get_or_init(|| build_client(RootCertStore::empty()))
        };
        client.clone()
    }
}

fn build_client(roots: RootCertStore) -> Result<Client, HttpError> {
    #[allow(deprecated, reason = "ring lacks only post-quantum key exchange, and is far lighter to build")]
    let provider = rustls::crypto::ring::default_provider();
    let tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .map_err(|error| HttpError::Refused(error.to_string()))?
        .with_root_certificates(roots)
        .with_no_client_auth();
    Ok(Client::builder()
        .tls_backend_preconfigured(tls)
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .pool_max_idle_per_host(0)
        .connect_timeout(CONNECT_TIMEOUT)
        .build()?)
}
