//! The parts of a host's name.

use std::net::{IpAddr, Ipv6Addr};

pub(super) fn is_glob(host: &str) -> bool {
    host.contains(['*', '?'])
}

pub(super) fn is_address(host: &str) -> bool {
    host.parse::<IpAddr>().is_ok()
}

/// `dn1:9866`, `[::1]:9866` and `::1`, as a name and any port.
pub(super) fn split_port(host: &str) -> (&str, Option<&str>) {
    let (name, port) = match host.rsplit_once(':') {
        Some((name, port)) if !host.ends_with(']') && host.parse::<Ipv6Addr>().is_err() => (name, Some(port)),
        _ => (host, None),
    };
    let unbracketed = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    (unbracketed.filter(|name| is_address(name)).unwrap_or(name), port)
}

/// `dn1` for `dn1.example.com`.
pub(super) fn short_name(name: &str) -> Option<&str> {
    name.split_once('.').map(|(short, _)| short).filter(|_| !is_address(name))
}

/// The number takes the place of a `*`, or else ends the name's first part: `dn3.example.com`.
pub(super) fn numbered(host: &str, number: usize) -> String {
    let end_of_first_part = || host.split_at(host.find(['.', ':']).unwrap_or(host.len()));
    let (before, after) = host.split_once('*').unwrap_or_else(end_of_first_part);
    format!("{before}{number}{after}")
}

/// The error reads on from the host.
pub(super) fn check(host: &str) -> Result<(), &'static str> {
    let (name, port) = split_port(host);
    let allowed = |c: char| c.is_alphanumeric() || "-._*?".contains(c) || (c == ':' && is_glob(name));
    if !is_address(name) && (name.is_empty() || !name.chars().all(allowed)) {
        return Err("is not a host; write one name or address, or a glob with * and ?");
    }
    match port {
        Some(port) if !is_glob(port) && port.parse::<u16>().is_err() => {
            Err("has a bad port; write host:port")
        }
        _ => Ok(()),
    }
}
