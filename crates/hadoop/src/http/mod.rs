//! The daemons' web pages, over HTTP or HTTPS, with SPNEGO where they ask for it.

mod pages;
mod trust;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel_mover::ClusterError;
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderValue};
use reqwest::{Client, StatusCode};
use rustls::RootCertStore;
use serde::de::DeserializeOwned;

use trust::Truststore;

use crate::config::Configuration;
use crate::rpc::Login;
use crate::settings::misconfigured;
use crate::text::one_line;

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
        let page = tokio::time::timeout(timeout, self.get(site, path))
            .await
            .map_err(|_| HttpError::Unanswered(format!("no answer in {} s", timeout.as_secs())))??;
        serde_json::from_slice(&page).map_err(|_| HttpError::Refused("the page is not Hadoop's".into()))
    }

    async fn get(&self, site: &Site, path: &str) -> Result<Vec<u8>, HttpError> {
        let client = self.client(site.secure)?;
        let url = format!("{}://{}{path}", if site.secure { "https" } else { "http" }, site.address);
        let request = || client.get(&url).header(ACCEPT, "application/json");
        let mut response = request().send().await?;
        if response.status() == StatusCode::UNAUTHORIZED && self.login.uses_kerberos() {
            response = request().header(AUTHORIZATION, self.negotiate(&site.host).await?).send().await?;
        }
        match response.status() {
            status if status.is_success() => {}
            status if status.is_server_error() => {
                return Err(HttpError::Unanswered(format!("HTTP {status}")));
            }
            status => return Err(HttpError::Refused(format!("HTTP {status}"))),
        }
        let mut page = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if page.len() + chunk.len() > MAX_PAGE_BYTES {
                return Err(HttpError::Refused(format!("the page is over {} MiB", MAX_PAGE_BYTES >> 20)));
            }
            page.extend_from_slice(&chunk);
        }
        Ok(page)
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
