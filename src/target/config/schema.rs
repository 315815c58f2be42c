//! The configuration as it is written. Each value is checked as it is read, so that an error has
//! its line.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use toml::{Spanned, Value};

use crate::audit::ViolationKind;
use crate::base::text::{clipped, nearest};
use crate::base::time::{Age, parse_milliseconds};
use crate::base::zone::Zone;
use crate::report::{Budgets, Sensitivity};
use crate::target::team::GroupBy;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub(super) store: Option<Spanned<PathText>>,
    pub(super) notify: Option<Spanned<Notify>>,
    pub(super) time_zone: Option<ZoneName>,
    pub(super) defaults: Option<Table<Settings>>,
    #[serde(default)]
    pub(super) teams: BTreeMap<Spanned<String>, Table<Settings>>,
}

/// A team's table, or `[defaults]`, which must have no `path`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Settings {
    pub(super) path: Option<Spanned<PathText>>,
    pub(super) keys: Option<Vec<Spanned<PathText>>>,
    pub(super) key_changed_after: Option<Spanned<Vec<Count>>>,
    pub(super) group_by: Option<GroupByName>,
    pub(super) silent: Option<AgeText>,
    pub(super) budgets: Option<Table<Limits>>,
    pub(super) allow: Option<Vec<KindName>>,
    pub(super) min_change: Option<MinChange>,
    pub(super) ignore_changes: Option<Vec<Words>>,
    pub(super) mask_from: Option<Spanned<PathTexts>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Limits {
    max_median_ms: Option<Milliseconds>,
    max_p95_ms: Option<Milliseconds>,
    max_failure_rate: Option<Rate>,
    max_unfinished: Option<Count>,
    max_incidents: Option<Count>,
    max_refused: Option<Count>,
    max_unconfined: Option<Count>,
}

impl From<Limits> for Budgets {
    fn from(limits: Limits) -> Self {
        Self {
            max_median_ms: limits.max_median_ms.map(|limit| limit.0),
            max_p95_ms: limits.max_p95_ms.map(|limit| limit.0),
            max_failure_rate: limits.max_failure_rate.map(|limit| limit.0),
            max_unfinished: limits.max_unfinished.map(|limit| limit.0),
            max_incidents: limits.max_incidents.map(|limit| limit.0),
            max_refused: limits.max_refused.map(|limit| limit.0),
            max_unconfined: limits.max_unconfined.map(|limit| limit.0),
        }
    }
}

/// Defines a type that is read from any value by a function, which says what is wrong otherwise.
macro_rules! checked_values {
    ($($name:ident($inner:ty) = $read:expr;)*) => {$(
        pub(super) struct $name(pub(super) $inner);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_newtype_struct(stringify!($name), Checking($read)).map(Self)
            }
        }
    )*};
}

/// It checks a value while the parser still knows where that is, which gives an item of a list its
/// own line.
struct Checking<T>(fn(&Value) -> Result<T, String>);

impl<'de, T> Visitor<'de> for Checking<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, value: D) -> Result<T, D::Error> {
        self.0(&Value::deserialize(value)?).map_err(de::Error::custom)
    }
}

checked_values! {
    PathText(String) = |value| must_be("a path in quotes", word(value));
    PathTexts(Vec<String>) = |value| {
        let paths = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        must_be("a path in quotes, or a list of them", paths.iter().map(word).collect())
    };
    Notify(Vec<String>) = |value| {
        let words = value.get(0).and_then(word).and_then(|_| Vec::deserialize(value.clone()).ok());
        must_be("a list of a program and its arguments, such as [\"page-me\", \"urgent\"]", words)
    };
    Count(u64) = |value| must_be("a whole number", count(value));
    Milliseconds(u64) = |value| {
        let length = count(value).or_else(|| parse_milliseconds(value.as_str()?).ok());
        must_be("milliseconds, or a length such as \"10m\"", length)
    };
    AgeText(Age) = |value| {
        let age = value.as_str().and_then(|text| text.parse().ok());
        must_be("an age such as \"36h\" or \"3d\"", age)
    };
    Rate(f64) = |value| {
        let rate = percentage(value).filter(|rate| (0.0..=100.0).contains(rate));
        must_be("a percentage from 0 to 100", rate)
    };
    MinChange(f64) = |value| {
        let is_in_range = |percent: &f64| Sensitivity::of_min_change(*percent).check().is_ok();
        must_be("a percentage such as 20", percentage(value).filter(is_in_range))
    };
    Words(Vec<String>) = |value| {
        let words = value.as_str().and_then(shlex::split).filter(|words| !words.is_empty());
        must_be("a command's first words, such as \"make docs\"", words)
    };
    ZoneName(Zone) = |value| {
        let name = must_be("a name in quotes, such as \"Europe/Berlin\"", value.as_str())?;
        name.parse().map_err(|error| format!("cannot be used: {error}"))
    };
    GroupByName(GroupBy) = |value| choice(value, &GroupBy::NAMES);
    KindName(ViolationKind) = |value| choice(value, &ViolationKind::NAMES);
}

fn must_be<T>(wanted: &str, read: Option<T>) -> Result<T, String> {
    read.ok_or_else(|| format!("must be {wanted}"))
}

/// Text that can be a path or a program.
fn word(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty() && !text.contains('\0')).map(String::from)
}

fn count(value: &Value) -> Option<u64> {
    value.as_integer()?.try_into().ok()
}

/// `20`, `12.5` or `"20%"`.
fn percentage(value: &Value) -> Option<f64> {
    let of_text = || value.as_str()?.strip_suffix('%')?.trim().parse().ok();
    f64::deserialize(value.clone()).ok().or_else(of_text)
}

fn choice<T: Copy>(value: &Value, choices: &[(T, &str)]) -> Result<T, String> {
    let typed = must_be("a word in quotes", value.as_str())?;
    let chosen =
        choices.iter().find(|(_, name)| name.eq_ignore_ascii_case(&typed.replace('-', "_")));
    chosen.map(|(value, _)| *value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|(_, name)| *name).collect();
        format!("cannot be {:?}; {}", clipped(typed), advice(typed, &names))
    })
}

pub(super) fn advice(typed: &str, known: &[&str]) -> String {
    match nearest(typed, known.iter().copied()) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!("use one of {}", known.join(", ")),
    }
}

/// A struct that must be written as a table. Serde would also fill one from a list, in order.
pub(super) struct Table<T>(pub(super) T);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Table<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Table(PhantomData)).map(Self)
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Table<PhantomData<T>> {
    type Value = T;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(self, keys: A) -> Result<T, A::Error> {
        T::deserialize(MapAccessDeserializer::new(keys))
    }
}
