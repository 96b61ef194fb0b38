//! The protobuf messages that we exchange with Hadoop, with only the fields that we use.
//!
//! Many calls take or give a message of one field. prost encodes a bare `String`, `bool` or
//! integer as such a message, but leaves out a zero, so those serve only for replies and for
//! requests that are never zero or empty. Messages that hold secrets have no `Debug`.

mod attributes;
mod blocks;
mod files;
mod namespace;
mod nodes;
mod transfer;

use evenkeel_core::StorageType;
use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType, message, skip_field};
use prost::{DecodeError, Message};

pub use self::{attributes::*, blocks::*, files::*, namespace::*, nodes::*, transfer::*};

/// A reply whose first field is the message that matters.
#[derive(Default)]
pub struct Wrapped<M>(pub Option<M>);

impl<M: Message + Default> Message for Wrapped<M> {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        if let Some(inner) = &self.0 {
            message::encode(1, inner, buffer);
        }
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), DecodeError> {
        match tag {
            1 => message::merge(wire_type, self.0.get_or_insert_default(), buffer, context),
            _ => skip_field(wire_type, tag, buffer, context),
        }
    }

    fn encoded_len(&self) -> usize {
        self.0.as_ref().map_or(0, |inner| message::encoded_len(1, inner))
    }

    fn clear(&mut self) {
        self.0 = None;
    }
}

const STORAGE_TYPES: [(i32, StorageType); 6] = [
    (1, StorageType::Disk),
    (2, StorageType::Ssd),
    (3, StorageType::Archive),
    (4, StorageType::RamDisk),
    (5, StorageType::Provided),
    (6, StorageType::Nvdimm),
];

/// An absent type is a disk. One newer than we know counts as provided, which is never balanced.
pub fn storage_type(number: Option<i32>) -> StorageType {
    let number = number.unwrap_or(1);
    STORAGE_TYPES.iter().find(|known| known.0 == number).map_or(StorageType::Provided, |known| known.1)
}

pub fn storage_number(kind: StorageType) -> i32 {
    STORAGE_TYPES.iter().find(|known| known.1 == kind).map_or(1, |known| known.0)
}
