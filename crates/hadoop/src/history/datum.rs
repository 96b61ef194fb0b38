//! One view of an event in either of Avro's encodings. Unions are looked through.

use apache_avro::types::Value as Binary;
use serde_json::Value as Json;

pub(super) trait Datum: Sized {
    fn field(&self, name: &str) -> Option<&Self>;
    fn as_text(&self) -> Option<&str>;
    fn as_number(&self) -> Option<u64>;
    fn as_list(&self) -> &[Self];

    fn text(&self, name: &str) -> &str {
        self.field(name).and_then(Self::as_text).unwrap_or_default()
    }

    /// Hadoop writes 0 or -1 for a figure that it does not have.
    fn number(&self, name: &str) -> Option<u64> {
        self.field(name)?.as_number().filter(|&number| number > 0)
    }

    fn list(&self, name: &str) -> &[Self] {
        self.field(name).map_or(&[], Self::as_list)
    }
}

impl Datum for Binary {
    fn field(&self, name: &str) -> Option<&Self> {
        let Self::Record(fields) = self else { return None };
        match &fields.iter().find(|(known, _)| known == name)?.1 {
            Self::Union(_, branch) => Some(branch),
            plain => Some(plain),
        }
    }

    fn as_text(&self) -> Option<&str> {
        match self {
            Self::String(text) | Self::Enum(_, text) => Some(text),
            _ => None,
        }
    }

    fn as_number(&self) -> Option<u64> {
        match *self {
            Self::Int(number) => number.try_into().ok(),
            Self::Long(number) => number.try_into().ok(),
            _ => None,
        }
    }

    fn as_list(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }
}

impl Datum for Json {
    fn field(&self, name: &str) -> Option<&Self> {
        let value = self.get(name)?;
        // A union is an object with one key, its branch's type. No record that is read has a single field.
        value
            .as_object()
            .filter(|object| object.len() == 1)
            .map_or(Some(value), |union| union.values().next())
    }

    fn as_text(&self) -> Option<&str> {
        self.as_str()
    }

    fn as_number(&self) -> Option<u64> {
        self.as_u64()
    }

    fn as_list(&self) -> &[Self] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
