//! JSON that keeps its numbers digit for digit, and its keys in order.
//!
//! serde_json's `arbitrary_precision` would do the same, but it changes how every crate in a
//! program reads numbers.

use std::fmt;

use serde::de::{self, Deserializer, MapAccess};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

/// serde_json's own limit, which it does not apply to raw values.
const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub(super) enum ExactJson {
    Number(Box<RawValue>),
    List(Vec<Self>),
    Object(Members<Self>),
    Other(Value),
}

/// An object's members, in order.
#[derive(Clone, Debug)]
pub(super) struct Members<V>(pub(super) Vec<(String, V)>);

impl<V> Members<V> {
    /// Of two equal keys the last counts.
    pub(super) fn get(&self, key: &str) -> Option<&V> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    pub(super) fn set(&mut self, key: &str, value: V) {
        match self.0.iter_mut().rev().find(|(name, _)| name == key) {
            Some((_, old)) => *old = value,
            None => self.0.push((key.to_owned(), value)),
        }
    }
}

impl ExactJson {
    fn parse(raw: &RawValue, depth: usize) -> serde_json::Result<Self> {
        let text = raw.get();
        Ok(match text.as_bytes() {
            _ if depth > MAX_DEPTH => return Err(de::Error::custom("it nests more than 128 deep")),
            [b'-' | b'0'..=b'9', ..] => Self::Number(raw.to_owned()),
            [b'[', ..] => {
                let items: Vec<&RawValue> = serde_json::from_str(text)?;
                Self::List(
                    items
                        .into_iter()
                        .map(|item| Self::parse(item, depth + 1))
                        .collect::<Result<_, _>>()?,
                )
            }
            [b'{', ..] => {
                let mut members = Vec::new();
                for (key, value) in serde_json::from_str::<Members<&RawValue>>(text)?.0 {
                    members.push((key, Self::parse(value, depth + 1)?));
                }
                Self::Object(Members(members))
            }
            _ => Self::Other(serde_json::from_str(text)?),
        })
    }
}

impl<'de> Deserialize<'de> for ExactJson {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Box::<RawValue>::deserialize(deserializer)?, 1).map_err(de::Error::custom)
    }
}

impl<V: Serialize> Serialize for Members<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Members<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

impl<'de, V: Deserialize<'de>> de::Visitor<'de> for Members<V> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
