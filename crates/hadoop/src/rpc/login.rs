//! Who we are to the cluster.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Once;

use evenkeel_mover::{ClusterError, ErrorKind, Event};

use super::kerberos::Credentials;
use super::native::{Connection, Connector, ServerPrincipal};
use super::{CallError, Protocol};
use crate::LiveOptions;
use crate::config::Configuration;
use crate::events::Events;
use crate::settings::{Protection, misconfigured};
use crate::text::host_of;

const FALLBACK: &str = "ipc.client.fallback-to-simple-auth-allowed";

pub struct Login {
    connector: Connector,
    /// `None` on an unsecured cluster.
    credentials: Option<Credentials>,
    namenode: ServerPrincipal,
    datanode: ServerPrincipal,
    events: Events,
    halt: Once,
}

impl Login {
    pub fn new(
        configuration: &Configuration,
        options: &LiveOptions,
        events: Events,
    ) -> Result<Self, ClusterError> {
        let credentials = credentials(configuration, options)?;
        let mut settings = HashMap::new();
        if credentials.is_some() {
            settings.insert("hadoop.security.authentication".into(), "kerberos".into());
            settings.insert(FALLBACK.into(), (configuration.get_bool(FALLBACK)? == Some(true)).to_string());
            let levels = Protection::listed(configuration, "hadoop.rpc.protection")?;
            if !levels.is_empty() {
                let names: Vec<_> = levels.iter().map(|level| level.name()).collect();
                settings.insert("hadoop.rpc.protection".into(), names.join(","));
            }
        }
        let (principal, keytab) = match credentials.clone() {
            Some(Credentials::Keytab { principal, path }) => (Some(principal), Some(path)),
            Some(Credentials::TicketCache { principal }) => (principal, None),
            None => (None, None),
        };
        let connector = Connector::new(settings, principal, keytab).map_err(|error| {
            misconfigured(format!("The login cannot be set up: {error}. Check the principal."))
        })?;
        Ok(Self {
            connector,
            credentials,
            namenode: server_principal(configuration, "dfs.namenode.kerberos.principal"),
            datanode: server_principal(configuration, "dfs.datanode.kerberos.principal"),
            events,
            halt: Once::new(),
        })
    }

    pub fn uses_kerberos(&self) -> bool {
        self.credentials.is_some()
    }

    pub fn can_run_out(&self) -> bool {
        matches!(self.credentials, Some(Credentials::TicketCache { .. }))
    }

    pub(super) async fn connect(&self, address: &str, protocol: Protocol) -> Result<Connection, CallError> {
        let server = if protocol == Protocol::Datanode { &self.datanode } else { &self.namenode };
        match self.connector.connect(address, protocol.name(), server.clone()).await {
            // The RPC library does not say what is wrong with the credentials, but SPNEGO does.
            Err(CallError::NoCredentials) => {
                Err(self.spnego_token(host_of(address)).await.err().unwrap_or_else(|| {
                    CallError::Transport("the Kerberos credentials were being renewed".into())
                }))
            }
            other => other.map_err(|error| self.explain(address, error)),
        }
    }

    pub async fn spnego_token(&self, host: &str) -> Result<Vec<u8>, CallError> {
        let (connector, target) = (self.connector.clone(), host.to_owned());
        let token = tokio::task::spawn_blocking(move || connector.spnego_token(&target)).await;
        token.map_err(std::io::Error::from)?.map_err(|error| self.explain(host, error))
    }

    fn explain(&self, peer: &str, error: CallError) -> CallError {
        let refused = matches!(error, CallError::Security(_)) || error.is("SaslException");
        let Some(credentials) = self.credentials.as_ref().filter(|_| refused) else { return error };
        let diagnosis = credentials.diagnose(peer, &error.to_string());
        if diagnosis.login_is_gone {
            self.halt.call_once(|| self.events.send(Event::Halt(diagnosis.error.clone())));
        }
        CallError::Explained(diagnosis.error)
    }
}

fn credentials(
    configuration: &Configuration,
    options: &LiveOptions,
) -> Result<Option<Credentials>, ClusterError> {
    let method = configuration.get("hadoop.security.authentication").unwrap_or_default().to_lowercase();
    match method.as_str() {
        "kerberos" => {}
        "" | "simple" if options.principal.is_none() && options.keytab.is_none() => return Ok(None),
        "" | "simple" => {
            return Err(misconfigured(
                "A principal or keytab was given, but hadoop.security.authentication is not kerberos. Point \
                 --cluster or HADOOP_CONF_DIR at the secure cluster's configuration folder.",
            ));
        }
        other => {
            return Err(misconfigured(format!(
                "hadoop.security.authentication is {other:?}. Set it to simple or kerberos."
            )));
        }
    }
    let enabled = configuration.get_bool("dfs.balancer.keytab.enabled")? == Some(true);
    let configured = |key| configuration.get(key).filter(|value| !value.is_empty());
    let keytab = match &options.keytab {
        Some(path) => Some(path.to_string_lossy().into_owned()),
        None if enabled => Some(configured("dfs.balancer.keytab.file").ok_or_else(|| {
            misconfigured(
                "dfs.balancer.keytab.enabled is true, but no keytab is named. Set dfs.balancer.keytab.file.",
            )
        })?),
        None => None,
    };
    let principal = (options.principal.clone())
        .or_else(|| keytab.as_ref().and_then(|_| configured("dfs.balancer.kerberos.principal")))
        .map(|principal| with_host(principal, configured("dfs.balancer.address")));
    let Some(path) = keytab else { return Ok(Some(Credentials::TicketCache { principal })) };
    check_keytab(Path::new(&path))?;
    let principal = principal.ok_or_else(|| {
        misconfigured(format!(
            "The keytab {path} comes without a principal. Give one, or set dfs.balancer.kerberos.principal."
        ))
    })?;
    Ok(Some(Credentials::Keytab { principal, path }))
}

fn check_keytab(path: &Path) -> Result<(), ClusterError> {
    std::fs::File::open(path).map(drop).map_err(|error| {
        let message =
            format!("The keytab {} cannot be read: {error}. Check its path and permissions.", path.display());
        ClusterError::new(ErrorKind::Denied, message)
    })
}

/// Fills in `_HOST`, from the balancer's configured address or else this machine's full name.
fn with_host(principal: String, address: Option<String>) -> String {
    if !principal.contains("/_HOST") {
        return principal;
    }
    let host = match address.as_deref().map(host_of) {
        None | Some("0.0.0.0") => {
            let short = local_host();
            let address = dns_lookup::lookup_host(&short).ok().and_then(|mut found| found.next());
            address.and_then(|address| dns_lookup::lookup_addr(&address).ok()).unwrap_or(short)
        }
        Some(host) => host.to_owned(),
    };
    principal.replacen("/_HOST", &format!("/{}", host.to_lowercase()), 1)
}

pub fn local_host() -> String {
    dns_lookup::get_hostname().unwrap_or_else(|_| "localhost".into())
}

/// With neither key set, the server's own word is taken, as Hadoop's default pattern does.
fn server_principal(configuration: &Configuration, key: &str) -> ServerPrincipal {
    let configured = |key: &str| configuration.get(key).filter(|_| configuration.is_set(key));
    (configured(&format!("{key}.pattern")).map(ServerPrincipal::Pattern))
        .or_else(|| configured(key).map(ServerPrincipal::Named))
        .unwrap_or_else(|| ServerPrincipal::Pattern("*".into()))
}
