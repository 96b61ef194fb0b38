//! One block pool: its NameNodes, and what we keep of their answers.

use std::sync::Arc;

use evenkeel_mover::ClusterError;
use parking_lot::Mutex;

use super::keys::KeyRing;
use super::lease::Lease;
use super::listing::Codes;
use super::merge::NameNodeClock;
use super::placement::NameNodePage;
use crate::backoff::Backoff;
use crate::config::{Configuration, Nameservice};
use crate::datanode::{Algorithm, TransferSecurity};
use crate::events::Events;
use crate::http::{Http, HttpError, Site};
use crate::namenode::NameService;
use crate::proto::ServerDefaults;
use crate::rpc::Login;
use crate::settings::misconfigured;
use crate::text::host_of;

pub struct Pool {
    pub service: NameService,
    pub id: String,
    pub cluster_id: String,
    pub version: String,
    pub defaults: ServerDefaults,
    pub lists_from_standby: bool,
    /// A fault here stops moves, but not observation.
    pub transfer: Result<(TransferSecurity, Algorithm), ClusterError>,
    pub keys: KeyRing,
    pub codes: Codes,
    pub lease: Lease,
    pub clock: Mutex<NameNodeClock>,
    pub page: NameNodePage,
    pub gauges_backoff: Backoff,
}

impl Pool {
    pub async fn open(
        described: Nameservice,
        configuration: &Configuration,
        login: &Arc<Login>,
        events: &Events,
    ) -> Result<Self, ClusterError> {
        let service = NameService::connect(described, login, events.clone()).await?;
        let answers = async {
            // Only a NameNode answers this, and only to a superuser.
            service.upgrade_is_finalized().await?;
            tokio::try_join!(service.namespace(), service.server_defaults())
        };
        let (namespace, defaults) = answers.await.map_err(|error| {
            if !error.is("UnsupportedOperationException") {
                return service.explain(error);
            }
            misconfigured(format!(
                "{} is a Router, and balancing needs the NameNodes behind it. Give their addresses, or list \
                 their nameservices in dfs.internal.nameservices.",
                service.uri
            ))
        })?;
        let transfer =
            TransferSecurity::new(configuration, login.uses_kerberos(), defaults.encrypt_transfer())
                .and_then(|security| Ok((security, Algorithm::of(configuration, &namespace.version)?)));
        Ok(Self {
            service,
            id: namespace.pool_id,
            cluster_id: namespace.storage.cluster_id,
            version: namespace.version,
            defaults,
            lists_from_standby: configuration.get_bool("dfs.ha.allow.stale.reads")? == Some(true)
                || configuration.get_bool("dfs.namenode.get-blocks.check.operation")? == Some(false),
            transfer,
            keys: KeyRing::default(),
            codes: Codes::default(),
            lease: Lease::default(),
            clock: Mutex::default(),
            page: NameNodePage::default(),
            gauges_backoff: Backoff::default(),
        })
    }

    /// The active NameNode's web server.
    pub fn site(&self, http: &Http) -> Result<Site, HttpError> {
        let address = &self.service.active().address;
        let host = host_of(address.https.as_ref().or(address.http.as_ref()).unwrap_or(&address.rpc));
        http.site(host, address.http.clone(), address.https.clone())
    }
}
