//! What a DataNode answers to a move. Everything here is a pure function of the bytes.

use evenkeel_mover::Refusal;
use prost::Message;

use crate::proto::OperationReply;
use crate::text::{mentions, one_line};

/// The longest message that a DataNode may send. Real ones are a few hundred bytes.
pub const MAX_REPLY_BYTES: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    InProgress,
    Copied,
    Refused(Refusal, String),
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum BadReply {
    #[error("its reply is over {MAX_REPLY_BYTES} bytes")]
    TooLong,
    #[error("its reply is not Hadoop's data transfer protocol")]
    Malformed,
}

/// The first message and the number of bytes that it takes, or `None` until it is whole.
pub type Parsed<T> = Result<Option<(T, usize)>, BadReply>;

pub fn parse_reply(bytes: &[u8]) -> Parsed<Reply> {
    let Some((reply, length)) = parse_message::<OperationReply>(bytes)? else { return Ok(None) };
    // An absent status must not be read as 0, which is success.
    let status = reply.status.ok_or(BadReply::Malformed)?;
    Ok(Some((interpret(status, reply.message()), length)))
}

/// As [`parse_reply`], for any message behind a varint length.
pub(super) fn parse_message<M: Message + Default>(bytes: &[u8]) -> Parsed<M> {
    const MAX_PREFIX_BYTES: usize = 5;
    let Some(last) = bytes.iter().take(MAX_PREFIX_BYTES).position(|byte| byte & 0x80 == 0) else {
        return if bytes.len() < MAX_PREFIX_BYTES { Ok(None) } else { Err(BadReply::TooLong) };
    };
    let (prefix, rest) = bytes.split_at(last + 1);
    let length = prost::decode_length_delimiter(prefix).map_err(|_| BadReply::Malformed)?;
    if length > MAX_REPLY_BYTES {
        return Err(BadReply::TooLong);
    }
    let Some(body) = rest.get(..length) else { return Ok(None) };
    Ok(Some((M::decode(body).map_err(|_| BadReply::Malformed)?, prefix.len() + length)))
}

fn interpret(status: i32, text: &str) -> Reply {
    let (refusal, meaning) = match status {
        0 => return Reply::Copied,
        12 => return Reply::InProgress,
        2 => (Refusal::ProxyFailed, "the checksum failed"),
        4 => (Refusal::Outdated, "the target has the replica"),
        5 => (Refusal::Denied, "the block token was rejected"),
        8 => (Refusal::TargetUnreachable, "the target is restarting"),
        13 => (Refusal::Pinned, "the replica is pinned"),
        _ => (refusal_in(text), "the target gave no reason"),
    };
    let line = one_line(text);
    Reply::Refused(refusal, if line.is_empty() { meaning.to_owned() } else { line })
}

/// Most failures share one status and differ only in their words. The first match wins.
fn refusal_in(text: &str) -> Refusal {
    const PHRASES: [(Refusal, &[&str]); 7] = [
        (Refusal::Pinned, &["it's pinned"]),
        (Refusal::TargetBusy, &["Not able to receive block"]),
        (Refusal::ProxyBusy, &["Not able to copy block"]),
        (Refusal::Denied, &["access token error", "InvalidEncryptionKey", "InvalidBlockToken", "DIGEST-MD5"]),
        (Refusal::NoSpace, &["DiskOutOfSpace", "No space left", "Insufficient space"]),
        // A proxy that lacks the replica hangs up before its first reply.
        (
            Refusal::Outdated,
            &["ReplicaAlreadyExists", "ReplicaNotFound", "trying to read response", "no length prefix"],
        ),
        (
            Refusal::ProxyFailed,
            &[
                "java.net.",
                "java.nio.channels.",
                "Timeout",
                "hecksum",
                "EOF",
                "Connection reset",
                "Broken pipe",
            ],
        ),
    ];
    PHRASES
        .iter()
        .find(|(_, phrases)| mentions(text, phrases))
        .map_or(Refusal::Other, |(refusal, _)| *refusal)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn encoded(status: i32, text: &str) -> Vec<u8> {
        OperationReply { status: Some(status), message: Some(text.into()) }.encode_length_delimited_to_vec()
    }

    #[test]
    fn an_empty_message_is_not_a_success() {
        assert_eq!(parse_reply(&[0]), Err(BadReply::Malformed));
    }

    #[test]
    fn an_oversized_reply_is_refused_from_its_length_alone() {
        let reply = encoded(1, &"x".repeat(MAX_REPLY_BYTES));
        assert_eq!(parse_reply(&reply[..3]), Err(BadReply::TooLong));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_damaged_reply_stays_in_bounds_and_on_one_line(
            status in 0..15,
            text in "(?s).{0,200}",
            damage in vec(any::<(prop::sample::Index, u8)>(), 0..6),
            tail in vec(any::<u8>(), 0..20),
        ) {
            let mut bytes = [encoded(status, &text), tail].concat();
            for (position, byte) in damage {
                *position.get_mut(&mut bytes) = byte;
            }
            if let Ok(Some((reply, length))) = parse_reply(&bytes) {
                prop_assert!((1..=bytes.len()).contains(&length));
                if let Reply::Refused(_, line) = reply {
                    prop_assert!(!line.is_empty() && !line.contains(char::is_control));
                }
            }
        }

        #[test]
        fn a_reply_is_read_only_once_it_is_whole(status in 0..15, text in ".{0,200}", cut: prop::sample::Index) {
            let bytes = encoded(status, &text);
            prop_assert_eq!(parse_reply(&bytes[..cut.index(bytes.len())]), Ok(None));
            let (reply, length) = parse_reply(&[&bytes[..], &bytes].concat()).unwrap().unwrap();
            prop_assert_eq!((reply == Reply::Copied, length), (status == 0, bytes.len()));
        }
    }
}
