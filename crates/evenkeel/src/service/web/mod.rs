//! The web server: bounded connections of one request each, with or without TLS.

mod access;
mod metrics;
mod routes;

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use axum::{Extension, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use parking_lot::RwLock;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;

pub use self::access::Access;
use super::Shared;
use crate::settings::serve::ServeSettings;

/// Further ones wait in the kernel's queue.
const MOST_CONNECTIONS: usize = 128;
const MOST_HEADER_BYTES: usize = 64 << 10;
/// For a handshake, and again for the headers.
const GREETING_TIME: Duration = Duration::from_secs(5);
const CONNECTION_TIME: Duration = Duration::from_secs(60);

struct Site {
    shared: Arc<Shared>,
    access: RwLock<Access>,
}

pub struct Web {
    site: Arc<Site>,
    /// As the user gave it, and as it was bound. They differ for port 0.
    asked: SocketAddr,
    bound: SocketAddr,
}

impl Web {
    pub fn start(asked: SocketAddr, access: Access, shared: Arc<Shared>) -> Result<Self> {
        let runtime =
            tokio::runtime::Builder::new_current_thread().max_blocking_threads(2).enable_all().build();
        let runtime = runtime.context("cannot start the web server")?;
        let listener = runtime
            .block_on(TcpListener::bind(asked))
            .map_err(|error| anyhow!("cannot listen on {asked}: {error}; give --listen another address"))?;
        let web = Self {
            site: Arc::new(Site { shared, access: RwLock::new(access) }),
            asked,
            bound: listener.local_addr()?,
        };
        let site = Arc::clone(&web.site);
        std::thread::spawn(move || runtime.block_on(accept(listener, site)));
        Ok(web)
    }

    pub fn welcome(&self) -> String {
        let access = self.site.access.read();
        let scheme = if access.tls.is_some() { "https" } else { "http" };
        format!(
            "The page is at {scheme}://{}/ and the token is in {}",
            self.bound,
            access.token_file.display()
        )
    }

    pub fn reload(&self, settings: &ServeSettings, state_dir: &Path) -> Result<()> {
        ensure!(settings.listen == self.asked, "`listen` has changed, which needs a restart");
        *self.site.access.write() = Access::read(settings, state_dir)?;
        Ok(())
    }
}

async fn accept(listener: TcpListener, site: Arc<Site>) {
    let (router, slots) = (routes::router(Arc::clone(&site)), Arc::new(Semaphore::new(MOST_CONNECTIONS)));
    while let Ok(slot) = Arc::clone(&slots).acquire_owned().await {
        let Ok((stream, peer)) = listener.accept().await else {
            // Most likely no file can be opened, which passes.
            tokio::time::sleep(Duration::from_millis(100)).await;
            continue;
        };
        let (router, tls) = (router.clone().layer(Extension(peer)), site.access.read().tls.clone());
        tokio::spawn(async move {
            let _ = timeout(CONNECTION_TIME, greet(stream, tls, router)).await;
            drop(slot);
        });
    }
}

async fn greet(stream: TcpStream, tls: Option<tokio_rustls::TlsAcceptor>, router: Router) {
    let Some(tls) = tls else { return answer(stream, router).await };
    if let Ok(Ok(stream)) = timeout(GREETING_TIME, tls.accept(stream)).await {
        answer(stream, router).await;
    }
}

/// A client that goes away or talks nonsense is nothing to log.
async fn answer(stream: impl AsyncRead + AsyncWrite + Unpin, router: Router) {
    let mut http = http1::Builder::new();
    http.keep_alive(false)
        .max_header_size(MOST_HEADER_BYTES)
        .timer(TokioTimer::new())
        .header_read_timeout(GREETING_TIME);
    let _ = http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)).await;
}
