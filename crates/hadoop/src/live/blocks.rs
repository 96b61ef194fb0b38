//! Turns the NameNode's parallel lists into replicas.

use evenkeel_core::{Replica, Stripe};

use super::directory::Directory;
use crate::proto::{CodePolicy, storage_type};

/// `None` if a node has not been shown in a snapshot, or a group's location lacks its index.
pub fn replicas<'a, C: FromIterator<Replica>>(
    directory: &Directory,
    uuids: impl Iterator<Item = &'a str>,
    storage_types: &[i32],
    indices: Option<&[u8]>,
) -> Option<C> {
    let replica = |(position, uuid)| {
        Some(Replica {
            node: directory.shown(uuid)?,
            storage: storage_type(storage_types.get(position).copied()),
            index: indices.map_or(Some(0), |indices| indices.get(position).copied())?,
        })
    };
    uuids.enumerate().map(replica).collect()
}

/// Hadoop sends only the id of a policy that is built in.
fn built_in(id: u32) -> Option<Stripe> {
    let (data, parity) = match id {
        1 | 3 => (6, 3),
        2 => (3, 2),
        4 => (2, 1),
        5 => (10, 4),
        _ => return None,
    };
    Some(Stripe { data, parity, cell: 1 << 20 })
}

pub fn stripe(policy: &CodePolicy) -> Option<Stripe> {
    let Some(schema) = &policy.schema else { return built_in(policy.id) };
    Some(Stripe {
        data: schema.data.try_into().ok()?,
        parity: schema.parity.try_into().ok()?,
        cell: policy.cell_bytes?,
    })
}
