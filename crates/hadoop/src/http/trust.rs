//! The certificates that HTTPS trusts: those in `ssl-client.xml`'s truststore, else the system's.

use std::io::Read;

use p12_keystore::{KeyStore, KeyStoreEntry, Pkcs12ImportPolicy};
use prost::bytes::Buf;
use rustls::RootCertStore;

use super::HttpError;
use crate::config::Configuration;

/// The JDK's own truststore is under 200 KiB.
const MAX_STORE_BYTES: u64 = 16 << 20;
const JKS_VERSION_2: [u8; 8] = [0xFE, 0xED, 0xFE, 0xED, 0, 0, 0, 2];

pub struct Truststore {
    path: String,
    password: String,
}

impl Truststore {
    pub fn configured(configuration: &Configuration) -> Option<Self> {
        let path = configuration.get("ssl.client.truststore.location").filter(|path| !path.is_empty())?;
        Some(Self { path, password: configuration.get("ssl.client.truststore.password").unwrap_or_default() })
    }

    fn certificates(&self) -> Result<Vec<Vec<u8>>, String> {
        let mut bytes = Vec::new();
        std::fs::File::open(&self.path)
            .and_then(|file| file.take(MAX_STORE_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|error| error.to_string())?;
        if bytes.len() as u64 > MAX_STORE_BYTES {
            return Err(format!("it is over {} MiB", MAX_STORE_BYTES >> 20));
        }
        // Java reads both formats under either type name, so the configured type says nothing.
        if let Some(entries) = bytes.strip_prefix(&JKS_VERSION_2) {
            return jks_certificates(entries).ok_or_else(|| "it is cut short".into());
        }
        let store = KeyStore::from_pkcs12(&bytes, &self.password, Pkcs12ImportPolicy::Relaxed)
            .map_err(|_| "it is neither JKS nor PKCS12, or the password is wrong")?;
        let certificates = store.entries().filter_map(|(_, entry)| match entry {
            KeyStoreEntry::Certificate(certificate) => Some(certificate),
            KeyStoreEntry::PrivateKeyChain(chain) => chain.certs().first(),
            _ => None,
        });
        Ok(certificates.map(|certificate| certificate.as_der().to_vec()).collect())
    }
}

pub fn roots(truststore: Option<&Truststore>) -> Result<RootCertStore, HttpError> {
    let mut roots = RootCertStore::empty();
    match truststore {
        Some(store) => {
            let certificates = store.certificates().map_err(|cause| {
                HttpError::Refused(format!(
                    "the truststore {} in ssl-client.xml is unusable: {cause}",
                    store.path
                ))
            })?;
            roots.add_parsable_certificates(certificates.into_iter().map(Into::into))
        }
        None => roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs),
    };
    Ok(roots)
}

/// What Java trusts in a JKS file: each certificate entry, and the first certificate of each key.
/// They are stored in clear, so no password is needed.
fn jks_certificates(mut rest: &[u8]) -> Option<Vec<Vec<u8>>> {
    const PRIVATE_KEY: u32 = 1;
    fn short_field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = rest.try_get_u16().ok()?;
        rest.split_off(..usize::from(length))
    }
    fn long_field<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = rest.try_get_u32().ok()?;
        rest.split_off(..length as usize)
    }
    let mut certificates = Vec::new();
    for _ in 0..rest.try_get_u32().ok()? {
        let kind = rest.try_get_u32().ok()?;
        let _alias = short_field(&mut rest)?;
        let _created = rest.try_get_u64().ok()?;
        let mut chain_length = 1;
        if kind == PRIVATE_KEY {
            let _key = long_field(&mut rest)?;
            chain_length = rest.try_get_u32().ok()?;
        }
        for position in 0..chain_length {
            let _format = short_field(&mut rest)?;
            let certificate = long_field(&mut rest)?;
            if position == 0 {
                certificates.push(certificate.to_vec());
            }
        }
    }
    Some(certificates)
}
