//! What runs can be summed by.

use serde::Serialize;

use crate::base::text::json_name;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Key {
    Team,
    Agent,
    Command,
    Gate,
    Hour,
    Day,
    Week,
    Month,
}

impl Key {
    pub(crate) const NAMES: [(Self, &str); 8] = [
        (Self::Team, "team"),
        (Self::Agent, "agent"),
        (Self::Command, "command"),
        (Self::Gate, "gate"),
        (Self::Hour, "hour"),
        (Self::Day, "day"),
        (Self::Week, "week"),
        (Self::Month, "month"),
    ];

    pub(crate) fn name(self) -> String {
        json_name(self)
    }

    /// How a period is spelled, for `strftime`. The spellings sort as the times do.
    pub(super) fn format(self) -> Option<&'static str> {
        match self {
            Self::Hour => Some("%Y-%m-%dT%H"),
            Self::Day => Some("%Y-%m-%d"),
            Self::Week => Some("%G-W%V"),
            Self::Month => Some("%Y-%m"),
            Self::Team | Self::Agent | Self::Command | Self::Gate => None,
        }
    }

    pub(crate) fn is_time(self) -> bool {
        self.format().is_some()
    }
}

/// Keys that go together, each once.
#[derive(Clone, Serialize)]
pub(crate) struct Keys(Vec<Key>);

impl Keys {
    /// A key that is given again counts once.
    pub(crate) fn new(given: impl IntoIterator<Item = Key>) -> Result<Self> {
        let mut keys = Self(Vec::new());
        for key in given {
            keys.0.extend((!keys.has(key)).then_some(key));
        }
        if keys.has(Key::Command) && keys.has(Key::Gate) {
            return Err(Error::usage(
                "a gate belongs to a write, and has no command; give only one of the two keys",
            ));
        }
        Ok(keys)
    }

    pub(crate) fn has(&self, key: Key) -> bool {
        self.0.contains(&key)
    }

    pub(crate) fn all(&self) -> &[Key] {
        &self.0
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(untagged)]
pub(crate) enum KeyValue {
    Text(String),
    Words(Vec<String>),
    /// That of a row without a time.
    None,
}
