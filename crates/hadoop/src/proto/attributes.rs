//! Extended attributes, and the rename that makes a set of them visible at once.

use prost::Message;

#[derive(Clone, PartialEq, Message)]
pub struct Attribute {
    #[prost(int32, required, tag = "1")]
    pub namespace: i32,
    #[prost(string, required, tag = "2")]
    pub name: String,
    #[prost(bytes, tag = "3")]
    pub value: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Attributes {
    #[prost(message, repeated, tag = "1")]
    pub attributes: Vec<Attribute>,
}

#[derive(Clone, PartialEq, Message)]
pub struct SetAttribute {
    #[prost(string, required, tag = "1")]
    pub path: String,
    #[prost(message, required, tag = "2")]
    pub attribute: Attribute,
    #[prost(uint32, required, tag = "3")]
    pub flags: u32,
}

#[derive(Clone, PartialEq, Message)]
pub struct Rename {
    #[prost(string, required, tag = "1")]
    pub from: String,
    #[prost(string, required, tag = "2")]
    pub to: String,
}
