//! Estimates which rows belong to a dispatch. Rows carry no dispatch's id, so they are taken to be
//! its agent's rows until that agent is dispatched again.

use std::collections::BTreeSet;

use crate::base::byte_map::ByteMap;
use crate::base::text::{clipped, counted, first_few};
use crate::error::{Error, Result};
use crate::ledger::chain::Chain;
use crate::ledger::json::string;
use crate::ledger::lines::{LineRange, LineSet};
use crate::ledger::pass::{Line, Pass, picking};
use crate::ledger::row::Action;

/// Which of the ids that start with what was `typed` is meant: the one that is just that, or else the only one.
pub(crate) fn dispatch_named<'a>(typed: &str, ids: impl Iterator<Item = &'a str>) -> Result<usize> {
    const IDS_NAMED: usize = 5;
    let mut fitting: Vec<_> = ids.enumerate().collect();
    if fitting.iter().any(|(_, id)| *id == typed) {
        fitting.retain(|(_, id)| *id == typed);
    }
    match fitting[..] {
        [(index, _)] => Ok(index),
        [] => Err(Error::not_found(format!(
            "no dispatch has an id that starts with {:?}; take one from the list of tasks",
            clipped(typed)
        ))),
        _ => Err(Error::usage(format!(
            "{} fit {:?}, such as {}; give more of the id, or a filter",
            counted(fitting.len() as u64, "task"),
            clipped(typed),
            first_few(fitting.iter().take(IDS_NAMED).map(|(_, id)| id))
        ))),
    }
}

/// The lines of the dispatches that have one id, by agent.
#[derive(Default)]
pub(super) struct DispatchLines(ByteMap<LineSet>);

impl DispatchLines {
    /// `None` if no id starts with what was `typed`. This takes a pass of its own.
    pub(super) fn find(pass: &mut Pass, typed: &str) -> Result<Option<Self>> {
        let start = string::encode(typed);
        // Each agent's ranges, each with the id of its dispatch.
        let mut ranges = ByteMap::<Vec<(String, LineRange)>>::default();
        let pick = |dispatches: &mut Vec<_>, Line { number, row, .. }: &Line| {
            if row.action() == Action::Dispatch {
                let id = row.dispatch_id().filter(|id| id.starts_with(&start)).map(string::decode);
                dispatches.push((row.agent().to_vec(), *number, id));
            }
        };
        pass.read_to_end(
            &mut Chain::default(),
            || picking(pick),
            |dispatches| {
                for (agent, line, id) in dispatches {
                    let own = ranges.entry(&agent);
                    if let Some((_, open)) = own.last_mut().filter(|(_, range)| range.is_open()) {
                        open.last = line - 1;
                    }
                    own.extend(id.map(|id| (id, LineRange { first: line, last: u64::MAX })));
                }
            },
        )?;
        let ids = BTreeSet::from_iter(ranges.values().iter().flatten().map(|(id, _)| id.as_str()));
        if ids.is_empty() {
            return Ok(None);
        }
        let (meant, mut lines) =
            (ids.iter().nth(dispatch_named(typed, ids.iter().copied())?), ByteMap::default());
        for (agent, ranges) in ranges.iter() {
            let own = ranges.iter().filter(|(id, _)| meant == Some(&id.as_str()));
            *lines.entry(agent) = LineSet::new(own.map(|(_, range)| *range));
        }
        Ok(Some(Self(lines)))
    }

    pub(super) fn has(&self, line: &Line) -> bool {
        self.0.get(line.row.agent()).is_some_and(|lines| lines.contains(line.number))
    }
}
