//! Which handshake a DataNode's transfer port needs.

use evenkeel_mover::ClusterError;

use super::channel::Handshake;
use super::token::{Secret, Signer};
use crate::config::Configuration;
use crate::proto::Token;
use crate::settings::{Protection, misconfigured};

const SUITES_KEY: &str = "dfs.encrypt.data.transfer.cipher.suites";
const FIRST_UNPRIVILEGED_PORT: u32 = 1024;

#[derive(Clone)]
pub struct TransferSecurity {
    /// The NameNode says that all transfers are encrypted.
    encrypted: bool,
    /// The weakest protection allowed, if unprivileged ports need SASL.
    sasl: Option<Protection>,
    aes: bool,
}

impl TransferSecurity {
    pub fn new(configuration: &Configuration, kerberos: bool, encrypted: bool) -> Result<Self, ClusterError> {
        if !encrypted && configuration.get_bool("dfs.encrypt.data.transfer")? == Some(true) {
            return Err(misconfigured(
                "dfs.encrypt.data.transfer is true here, but the cluster does not encrypt transfers. Turn it on \
                 there, or off here.",
            ));
        }
        let least = Protection::listed(configuration, "dfs.data.transfer.protection")?.into_iter().min();
        // Outside tests, a secure DataNode cannot start on an unprivileged port without SASL.
        let implied = (configuration.get_bool("ignore.secure.ports.for.testing")? != Some(true))
            .then_some(Protection::Authentication);
        let sasl = least.or(implied).filter(|_| kerberos);
        let suites = configuration.get(SUITES_KEY).unwrap_or_default();
        let aes = suites == "AES/CTR/NoPadding";
        if !aes && !suites.is_empty() && (encrypted || sasl.is_some()) {
            return Err(misconfigured(format!(
                "{SUITES_KEY} is {suites:?}, which evenkeel lacks. Use AES/CTR/NoPadding."
            )));
        }
        Ok(Self { encrypted, sasl, aes })
    }

    pub(super) fn handshake(&self, signer: &Signer, token: &Token, port: u32) -> Option<Handshake> {
        let (secret, least) = if self.encrypted {
            (signer.encryption_secret(), Protection::Privacy)
        } else {
            // On a privileged port a DataNode speaks no SASL, whatever is configured.
            (Secret::of(token), self.sasl.filter(|_| signer.keys.enabled && port >= FIRST_UNPRIVILEGED_PORT)?)
        };
        Some(Handshake { secret, least, aes: self.aes })
    }
}
