//! Estimates which rows belong to a dispatch. Rows carry no dispatch's id, so they are taken to be
//! its agent's rows until that agent is dispatched again.

use crate::base::byte_map::ByteMap;
use crate::error::Result;
use crate::ledger::chain::Chain;
use crate::ledger::json::string;
use crate::ledger::lines::{LineRange, LineSet};
use crate::ledger::pass::{Line, Pass, picking};
use crate::ledger::row::Action;

/// The lines of the dispatches that have one id, by agent.
pub(super) struct DispatchLines(ByteMap<LineSet>);

impl DispatchLines {
    /// This takes a pass of its own.
    pub(super) fn find(pass: &mut Pass, id: &str) -> Result<Self> {
        let (id, mut ranges) = (string::encode(id), ByteMap::<Vec<LineRange>>::default());
        let pick = |dispatches: &mut Vec<_>, Line { number, row, .. }: &Line| {
            if row.action() == Action::Dispatch {
                dispatches.push((row.agent().to_vec(), *number, row.dispatch_id() == Some(&id)));
            }
        };
        pass.read_to_end(
            &mut Chain::default(),
            || picking(pick),
            |dispatches| {
                for (agent, line, is_wanted) in dispatches {
                    let own = ranges.entry(&agent);
                    if let Some(open) = own.last_mut().filter(|range| range.is_open()) {
                        open.last = line - 1;
                    }
                    own.extend(is_wanted.then_some(LineRange { first: line, last: u64::MAX }));
                }
            },
        )?;
        let mut lines = ByteMap::default();
        for (agent, ranges) in ranges.iter() {
            *lines.entry(agent) = LineSet::new(ranges.iter().copied());
        }
        Ok(Self(lines))
    }

    pub(super) fn has(&self, line: &Line) -> bool {
        self.0.get(line.row.agent()).is_some_and(|lines| lines.contains(line.number))
    }
}
