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

pub fn stripe(policy: &CodePolicy) -> Option<Stripe> {
    let schema = policy.schema.as_ref()?;
    Some(Stripe {
        data: schema.data.try_into().ok()?,
        parity: schema.parity.try_into().ok()?,
        cell: policy.cell_bytes?,
    })
}
