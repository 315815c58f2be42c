//! The ledgers that a result comes from.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::error::Error;
use crate::ledger::chain::Verdict;

/// It serialises as the keys of one verdict, or as `teams`.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Sources {
    One(Box<Verdict>),
    Several { teams: BTreeMap<String, TeamResult<Verdict>> },
}

/// What a job gave for one of several teams.
#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum TeamResult<T> {
    Done(T),
    Failed { error: Error },
}

impl Sources {
    /// `team` matters only if there are several.
    pub(crate) fn verdict_of(&self, team: Option<&str>) -> Option<&Verdict> {
        match self {
            Self::One(verdict) => Some(verdict),
            Self::Several { teams } => match teams.get(team?)? {
                TeamResult::Done(verdict) => Some(verdict),
                TeamResult::Failed { .. } => None,
            },
        }
    }
}
