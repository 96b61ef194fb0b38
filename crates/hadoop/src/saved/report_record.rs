//! One node's lines in a report.

use evenkeel_core::quantity::quoted;
use evenkeel_core::{Node, NodeState};

use super::report::SAVE_AGAIN;
use super::{SavedError, admin_state, node_at, one_disk};

pub(super) const CAPACITY: &str = "Configured Capacity";
const USED: &str = "DFS Used";
const REMAINING: &str = "DFS Remaining";
const STATUS: &str = "Decommission Status";
const HOST: &str = "Hostname";
const RACK: &str = "Rack";
const UPGRADE_DOMAIN: &str = "Upgrade domain";
const CONNECTIONS: &str = "Xceivers";
const BLOCKS: &str = "Num of Blocks";
const LAST_CONTACT: &str = "Last contact";
const KEYS: [&str; 10] =
    [CAPACITY, USED, REMAINING, STATUS, HOST, RACK, UPGRADE_DOMAIN, CONNECTIONS, BLOCKS, LAST_CONTACT];

/// A line of the form `key: value`.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub line: usize,
    pub key: &'a str,
    pub value: &'a str,
}

impl Field<'_> {
    pub fn is(&self, key: &str) -> bool {
        self.key.eq_ignore_ascii_case(key)
    }

    /// The exact figure in `1024 (1 KB)`.
    pub fn bytes(&self) -> Result<u64, SavedError> {
        let figure = self.value.split('(').next().unwrap_or_default();
        figure.trim().parse().map_err(|_| self.error("is not a number of bytes"))
    }

    pub fn error(&self, problem: &str) -> SavedError {
        let text = quoted(&format!("{}: {}", self.key, self.value));
        SavedError(format!("line {}: {text} {problem}; {SAVE_AGAIN}", self.line))
    }
}

pub(super) struct Record<'a> {
    pub name: Field<'a>,
    fields: Vec<Field<'a>>,
}

impl<'a> Record<'a> {
    pub fn new(name: Field<'a>) -> Self {
        Self { name, fields: Vec::with_capacity(KEYS.len()) }
    }

    pub fn add(&mut self, field: Field<'a>) -> Result<(), SavedError> {
        if KEYS.iter().any(|key| field.is(key)) {
            if self.get(field.key).is_some() {
                return Err(
                    field.error("belongs to no node, so the report is cut, or a second one follows it")
                );
            }
            self.fields.push(field);
        }
        Ok(())
    }

    pub fn to_node(&self) -> Result<Node, SavedError> {
        let need = |key| {
            self.get(key).ok_or_else(|| self.name.error(&format!("has no `{key}`, so its record is cut")))
        };
        let (capacity, used, remaining) = (need(CAPACITY)?, need(USED)?, need(REMAINING)?);
        // It follows the figures in every version, so it shows that none of them lost digits.
        need(LAST_CONTACT)?;
        let state = match self.get(STATUS) {
            Some(status) => {
                admin_state(status.value).ok_or_else(|| status.error("is not a state that Hadoop has"))?
            }
            None => NodeState::InService,
        };
        let (address, looked_up) = match self.name.value.split_once('(') {
            Some((address, name)) => (address.trim(), Some(name.trim_end_matches(')').trim())),
            None => (self.name.value, None),
        };
        if address.is_empty() {
            return Err(self.name.error("has no address"));
        }
        let text = |key| self.get(key).map(|field| field.value);
        Ok(Node {
            state,
            storage: one_disk(capacity.bytes()?, used.bytes()?, remaining.bytes()?),
            upgrade_domain: text(UPGRADE_DOMAIN).map(str::to_owned),
            connections: text(CONNECTIONS).and_then(|count| count.parse().ok()),
            blocks: text(BLOCKS).and_then(|count| count.parse().ok()),
            ..node_at(address, text(HOST).or(looked_up), text(RACK))
        })
    }

    fn get(&self, key: &str) -> Option<&Field<'a>> {
        self.fields.iter().find(|field| field.is(key))
    }
}
