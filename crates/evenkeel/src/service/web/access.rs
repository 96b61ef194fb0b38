//! Who may read, and who may command. There are no cookies, so a browser lends no authority to another site.

use std::io::Write;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, Request};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio_rustls::TlsAcceptor;

use crate::exit::usage;
use crate::files;
use crate::settings::serve::ServeSettings;

const MAX_FILE_BYTES: u64 = 1 << 20;
const TOKEN_LETTERS: std::ops::RangeInclusive<usize> = 16..=1024;

/// Only a digest is kept, so that comparing takes the same time for any guess.
struct Token([u8; 32]);

impl Token {
    fn of(text: &str) -> Self {
        Self(Sha256::digest(text).into())
    }

    fn read(file: &Path) -> Result<Self> {
        let text = files::read_text(file, MAX_FILE_BYTES)?;
        let token = text.trim_start_matches('\u{feff}').trim();
        if !TOKEN_LETTERS.contains(&token.len()) || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(usage(format!(
                "{} holds no token; put in one word of 16 to 1024 ASCII characters, such as `openssl rand -hex 32` prints",
                file.display()
            )));
        }
        Ok(Self::of(token))
    }

    fn matches(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Right {
    None,
    Read,
    Command,
}

pub struct Access {
    pub token_file: PathBuf,
    pub tls: Option<TlsAcceptor>,
    token: Token,
    read_token: Option<Token>,
    /// Only this machine can connect, so reading needs no token.
    is_local: bool,
    behind_proxy: bool,
}

impl Access {
    pub fn read(settings: &ServeSettings, state_dir: &Path) -> Result<Self> {
        let is_loopback = settings.listen.ip().to_canonical().is_loopback();
        let tls = match (&settings.tls_cert, &settings.tls_key) {
            (Some(chain), Some(key)) => Some(tls(chain, key)?),
            (None, None) if is_loopback || settings.behind_proxy => None,
            (None, None) => {
                return Err(usage(format!(
                    "{} can be reached from other machines, so it needs TLS; give --tls-cert and --tls-key, \
                     or --behind-proxy if a proxy provides it",
                    settings.listen
                )));
            }
            _ => {
                return Err(usage("TLS needs a certificate and its key; give both --tls-cert and --tls-key"));
            }
        };
        let token_file = settings.token_file.clone().map_or_else(|| made_token(state_dir), Ok)?;
        let (token, read_token) =
            (Token::read(&token_file)?, settings.read_token_file.as_deref().map(Token::read).transpose()?);
        ensure!(
            !read_token.as_ref().is_some_and(|read| read.matches(&token)),
            usage("read_token_file holds the token that may command; give it one of its own")
        );
        let behind_proxy = settings.behind_proxy;
        Ok(Self { token_file, tls, token, read_token, is_local: is_loopback && !behind_proxy, behind_proxy })
    }

    pub fn right(&self, headers: &HeaderMap) -> Right {
        let offered = text(headers, "authorization").and_then(|value| value.split_once(' '));
        let offered = offered.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        match offered.map(|(_, token)| Token::of(token.trim())) {
            Some(token) if self.token.matches(&token) => Right::Command,
            Some(token) if self.read_token.as_ref().is_some_and(|read| read.matches(&token)) => Right::Read,
            _ if self.is_local => Right::Read,
            _ => Right::None,
        }
    }

    /// Why a request is refused whatever token it has.
    pub fn objection<B>(&self, request: &Request<B>) -> Option<&'static str> {
        let header = |name| text(request.headers(), name);
        let host = header("host").unwrap_or_default();
        // Another site can point a name of its own at this machine, and its pages then count as ours.
        if self.is_local && !is_loopback_name(host) {
            return Some(
                "this service answers only to localhost; behind a proxy, start it with --behind-proxy",
            );
        }
        let site = header("sec-fetch-site");
        let is_link = request.method() == Method::GET
            && request.uri().path() == "/"
            && header("sec-fetch-dest") == Some("document");
        let is_own =
            |origin: &str| origin.split_once("://").is_some_and(|(_, name)| name.eq_ignore_ascii_case(host));
        // A proxy may rewrite the host, and then only the browser knows whose page it is.
        let is_vouched_for = self.behind_proxy && site == Some("same-origin");
        let is_foreign = site.is_some_and(|site| !matches!(site, "same-origin" | "none") && !is_link)
            || header("origin").is_some_and(|origin| !is_own(origin) && !is_vouched_for);
        is_foreign.then_some("another site's page may not use this service")
    }
}

/// A header that is not text counts as empty, never as absent.
fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

fn is_loopback_name(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|ip| ip.to_canonical().is_loopback())
    })
}

/// Readable by its owner alone. An instance that starts at the same time finds it whole or not at all.
fn made_token(state_dir: &Path) -> Result<PathBuf> {
    let file = state_dir.join("token");
    let make = || {
        let mut draft = tempfile::NamedTempFile::new_in(state_dir)?;
        writeln!(draft, "{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>())?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&file).map_err(|error| error.error)
    };
    match (!file.exists()).then(make) {
        Some(Err(error)) if !file.exists() => Err(anyhow!(
            "cannot make {}: {}; give --token-file, or a --state-dir that can be written",
            file.display(),
            error.kind()
        )),
        _ => Ok(file),
    }
}

fn tls(chain_file: &Path, key_file: &Path) -> Result<TlsAcceptor> {
    let pem = |file| files::read_text(file, MAX_FILE_BYTES).map(|text| text.replace('\u{feff}', ""));
    let chain: Option<Vec<_>> =
        CertificateDer::pem_slice_iter(pem(chain_file)?.as_bytes()).map(Result::ok).collect();
    let chain = chain.filter(|chain| !chain.is_empty());
    let chain = chain
        .ok_or_else(|| usage(format!("{} holds no certificate; save it as PEM", chain_file.display())))?;
    // The parser's own message can quote a line of the key.
    let key = PrivateKeyDer::from_pem_slice(pem(key_file)?.as_bytes()).map_err(|_| {
        usage(format!("{} holds no private key; save it as PEM, without a password", key_file.display()))
    })?;
    #[allow(deprecated, reason = "the one provider that is built in")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(chain, key)
        .map_err(|error| {
            usage(format!("cannot use {}: {error}; give the certificate's own key", key_file.display()))
        })?;
    Ok(Arc::new(config).into())
}
