//! Counts incidents, and keeps the latest.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::Merge;
use crate::ledger::json::{Json, string};
use crate::ledger::pass::Line;
use crate::ledger::row::Field;
use crate::report::figures::{Incident, Incidents};

const KEPT: usize = 100;

/// An incident's fields in canonical form. When it is displaced, a later one reuses its buffers.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Kept {
    line: u64,
    time: Vec<u8>,
    agent: Vec<u8>,
    words: Vec<u8>,
    undeclared_writes: Vec<u8>,
    survivors_killed: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct IncidentLog {
    count: u64,
    latest: VecDeque<Kept>,
}

impl IncidentLog {
    #[cold]
    pub(super) fn add(&mut self, line: &Line, words: &[u8]) {
        self.count += 1;
        let displaced = if self.latest.len() == KEPT { self.latest.pop_front() } else { None };
        let mut kept = displaced.unwrap_or_default();
        let field = |field| line.row.get(field).map_or(&[][..], |value| value.0);
        kept.line = line.number;
        field(Field::Time).clone_into(&mut kept.time);
        line.row.agent().clone_into(&mut kept.agent);
        words.clone_into(&mut kept.words);
        field(Field::UndeclaredWrites).clone_into(&mut kept.undeclared_writes);
        kept.survivors_killed = line.row.failures().survivors;
        self.latest.push_back(kept);
    }

    pub(super) fn figures(&self) -> Incidents {
        let text = |value: Json| value.text();
        let incident = |kept: &Kept| Incident {
            line: kept.line,
            time: Json(&kept.time).raw_str().map(string::decode),
            agent: string::decode(&kept.agent),
            argv: Json::words(&kept.words),
            undeclared_writes: Json(&kept.undeclared_writes).items().map(text).collect(),
            survivors_killed: kept.survivors_killed,
        };
        Incidents { count: self.count, latest: self.latest.iter().map(incident).collect() }
    }
}

impl Merge for IncidentLog {
    fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.latest.extend(other.latest);
        self.latest.make_contiguous().sort_by_key(|kept| kept.line);
        self.latest.drain(..self.latest.len().saturating_sub(KEPT));
    }
}
