//! Block tokens and encryption keys, which a balancer signs for itself with the NameNode's key.

use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel_mover::ClusterError;
use hmac::{EagerHash, Hmac, KeyInit, Mac};

use crate::config::Configuration;
use crate::proto::{BlockKeys, Token};
use crate::settings::misconfigured;

pub const ALGORITHM_KEY: &str = "hadoop.security.secret-manager.key-generator.algorithm";

/// The cluster does not say which one it uses, so our configuration must.
#[derive(Clone, Copy)]
pub struct Algorithm {
    pub name: &'static str,
    sign: fn(&[u8], &[u8]) -> Vec<u8>,
}

const ALGORITHMS: [Algorithm; 5] = [
    Algorithm { name: "HmacSHA1", sign: hmac::<sha1::Sha1> },
    Algorithm { name: "HmacSHA224", sign: hmac::<sha2::Sha224> },
    Algorithm { name: "HmacSHA256", sign: hmac::<sha2::Sha256> },
    Algorithm { name: "HmacSHA384", sign: hmac::<sha2::Sha384> },
    Algorithm { name: "HmacSHA512", sign: hmac::<sha2::Sha512> },
];

fn hmac<D: EagerHash>(key: &[u8], message: &[u8]) -> Vec<u8> {
    let mac = Hmac::<D>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().to_vec()
}

impl Algorithm {
    /// Hadoop before 3.5 ignores the key.
    pub fn of(configuration: &Configuration, hadoop_version: &str) -> Result<Self, ClusterError> {
        let mut numbers = hadoop_version.split('.').map(|part| part.parse::<u32>().unwrap_or(0));
        let configurable = (numbers.next(), numbers.next()) >= (Some(3), Some(5));
        let Some(name) = configuration.get(ALGORITHM_KEY).filter(|_| configurable) else {
            return Ok(ALGORITHMS[0]);
        };
        ALGORITHMS.into_iter().find(|known| name.eq_ignore_ascii_case(known.name)).ok_or_else(|| {
            misconfigured(format!(
                "{ALGORITHM_KEY} is {name:?}. evenkeel signs with HmacSHA1, 224, 256, 384 or 512."
            ))
        })
    }
}

/// A user name and password for the SASL handshake.
pub struct Secret {
    pub user: String,
    pub password: String,
}

impl Secret {
    pub fn of(token: &Token) -> Self {
        Self {
            user: BASE64_STANDARD.encode(&token.identifier),
            password: BASE64_STANDARD.encode(&token.password),
        }
    }
}

pub struct Signer {
    pub pool_id: String,
    pub keys: BlockKeys,
    pub algorithm: Algorithm,
}

impl Signer {
    /// Allows these of Hadoop's access modes on one block. It is empty where tokens are off.
    pub fn token(&self, block_id: u64, modes: &[&str]) -> Token {
        if !self.keys.enabled {
            return Token::default();
        }
        let expiry =
            jiff::Timestamp::now().as_millisecond().saturating_add_unsigned(self.keys.token_lifetime);
        // Hadoop's Writable form, ending after the modes, is the one that every version reads.
        let mut identifier = Vec::new();
        put_vlong(&mut identifier, expiry);
        put_vlong(&mut identifier, self.key_id().into());
        let no_user = -1_i32;
        identifier.extend(no_user.to_be_bytes());
        identifier.extend((self.pool_id.len() as u32).to_be_bytes());
        identifier.extend(self.pool_id.as_bytes());
        put_vlong(&mut identifier, block_id.cast_signed());
        put_vlong(&mut identifier, modes.len() as i64);
        for mode in modes {
            put_vlong(&mut identifier, mode.len() as i64);
            identifier.extend(mode.as_bytes());
        }
        Token {
            password: self.sign(&identifier),
            identifier,
            kind: "HDFS_BLOCK_TOKEN".into(),
            service: String::new(),
        }
    }

    /// For a cluster that sets `dfs.encrypt.data.transfer`.
    pub fn encryption_secret(&self) -> Secret {
        let nonce: [u8; 8] = rand::random();
        Secret {
            user: format!("{} {} {}", self.key_id(), self.pool_id, BASE64_STANDARD.encode(nonce)),
            password: BASE64_STANDARD.encode(self.sign(&nonce)),
        }
    }

    fn key_id(&self) -> i32 {
        self.keys.current.id.cast_signed()
    }

    fn sign(&self, message: &[u8]) -> Vec<u8> {
        (self.algorithm.sign)(self.keys.current.secret(), message)
    }
}

/// Hadoop's variable-length integer, which is not protobuf's.
fn put_vlong(out: &mut Vec<u8>, value: i64) {
    if (-112..=127).contains(&value) {
        return out.push(value as u8);
    }
    let (magnitude, marker) = if value < 0 { (!value, -120) } else { (value, -112) };
    let skipped = magnitude.leading_zeros() as usize / 8;
    out.push((marker - (8 - skipped) as i32) as u8);
    out.extend(&magnitude.to_be_bytes()[skipped..]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_take_hadoops_form() {
        let cases: [(i64, &[u8]); 5] = [
            (127, &[0x7F]),
            (-112, &[0x90]),
            (256, &[0x8E, 1, 0]),
            (-113, &[0x87, 0x70]),
            (i64::MIN, &[0x80, 0x7F, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF]),
        ];
        for (value, expected) in cases {
            let mut out = Vec::new();
            put_vlong(&mut out, value);
            assert_eq!(out, expected, "{value}");
        }
    }
}
