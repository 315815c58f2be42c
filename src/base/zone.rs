//! The time zone in which people read and type times. Instants in JSON and in files stay in UTC.

use std::str::FromStr;
use std::sync::OnceLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{self, TimeZone, TimeZoneDatabase};

use crate::error::{Error, Result};

/// Only the command sets it, once and before it does anything else. So for a library it is UTC.
static CHOSEN: OnceLock<Zone> = OnceLock::new();
static UTC: Zone = Zone(TimeZone::UTC);

/// It parses from an IANA name, or `local`.
#[derive(Clone, Debug)]
pub(crate) struct Zone(pub(crate) TimeZone);

impl Zone {
    pub(crate) fn chosen() -> &'static Self {
        CHOSEN.get().unwrap_or(&UTC)
    }

    pub(crate) fn choose(self) {
        CHOSEN.get_or_init(|| self);
    }

    pub(crate) fn name(&self) -> &str {
        self.0.iana_name().unwrap_or("local time")
    }

    /// Text that differs between two zones, even if neither has a name.
    pub(crate) fn fingerprint(&self) -> String {
        const HALF_A_YEAR: i64 = 183 * 86_400;
        format!("{} {:?}", self.name(), [110, 111].map(|half| self.offset_at(half * HALF_A_YEAR)))
    }

    /// How many seconds its clocks are ahead of UTC at a Unix time.
    pub(super) fn offset_at(&self, seconds: i64) -> i64 {
        let known = seconds.clamp(Timestamp::MIN.as_second(), Timestamp::MAX.as_second());
        self.0.to_offset(Timestamp::from_second(known).unwrap_or_default()).seconds().into()
    }

    /// The same when its clocks read so. A reading that comes twice is the earlier, and one that they
    /// skip counts on from before the gap.
    pub(super) fn offset_of(&self, reading: DateTime) -> i64 {
        match self.0.to_ambiguous_timestamp(reading).offset() {
            tz::AmbiguousOffset::Unambiguous { offset: before }
            | tz::AmbiguousOffset::Gap { before, .. }
            | tz::AmbiguousOffset::Fold { before, .. } => before.seconds().into(),
        }
    }
}

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::find(name, tz::db())
    }
}

impl Zone {
    fn find(name: &str, database: &TimeZoneDatabase) -> Result<Self> {
        let found = match name.to_ascii_lowercase().as_str() {
            "utc" => return Ok(UTC.clone()),
            "local" => TimeZone::try_system(),
            _ => database.get(name),
        };
        found.ok().filter(|zone| !zone.is_unknown()).map(Self).ok_or_else(|| {
            Error::usage(if database.is_definitively_empty() {
                format!("this machine has no database of time zones to find {name:?} in; install tzdata, or set TZDIR")
            } else if name.eq_ignore_ascii_case("local") {
                "this machine's time zone cannot be told; give a name such as Europe/Berlin".to_owned()
            } else {
                format!("{name:?} is no time zone; give a name such as Europe/Berlin, or local")
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_a_database_only_utc_is_known() {
        let find = |name| Zone::find(name, &TimeZoneDatabase::none());
        assert_eq!(find("UTC").unwrap().name(), "UTC");
        let message = find("Europe/Berlin").unwrap_err().to_string();
        assert!(
            message.contains("no database of time zones") && message.contains("install tzdata")
        );
    }
}
