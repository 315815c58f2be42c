//! What the regression checks know of a ledger: each command's, gate's and agent's runs over time.
//!
//! A streak of failures depends on the order of the rows, so this is not counted like a tally, on
//! each thread apart. Each thread's [`Recorder`] only picks out a few facts of each row. One
//! [`TimeSeries`] then takes those in line order, so it is the same for any number of threads, and
//! wherever a saved state was cut.

mod bucket;
mod recorder;
mod track;
mod width;

use std::collections::BTreeSet;

pub(crate) use bucket::Bucket;
use bucket::Run;
use recorder::{Event, Kind};
pub(crate) use recorder::{Events, Recorder};
use serde::{Deserialize, Serialize};
pub(crate) use track::Track;
pub(crate) use width::{BucketStart, Resolution, Width};

use crate::base::byte_map::ByteMap;
use crate::base::time::TimeRange;

/// An agent's commands that have run only once are forgotten whenever there are this many. Its
/// memory then stays bounded even if no command ever repeats.
const MAX_ONE_OFFS: usize = 16_384;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct TimeSeries {
    /// By name in canonical form. No agent's record depends on another's rows, so a filter can drop
    /// some afterwards.
    pub(crate) agents: ByteMap<AgentSeries>,
    /// The allowlist patterns that ran out of steps on some word.
    pub(crate) exhausted_patterns: BTreeSet<String>,
}

/// The maps' keys are in canonical form.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct AgentSeries {
    pub(crate) times: TimeRange,
    pub(crate) resolution: Resolution,
    pub(crate) commands: ByteMap<Track>,
    pub(crate) gates: ByteMap<Track>,
    /// The runs of all its commands together.
    pub(crate) runs: Track,
    /// All that it asked for. A request that was refused counts as one that failed.
    pub(crate) requests: Track,
    /// The actions with which it was refused.
    pub(crate) refusals: ByteMap<()>,
    /// How many of `commands` have run only once.
    one_offs: usize,
    /// How many such commands were forgotten.
    pub(crate) forgotten: u64,
    /// The time that those took.
    pub(crate) forgotten_ms: u64,
}

impl TimeSeries {
    /// Takes in the rows that follow those that it has.
    pub(crate) fn extend(&mut self, events: Events) {
        let mut indices = Vec::new();
        for (name, times) in events.agents.iter() {
            let index = self.agents.index_or_add(name, AgentSeries::default);
            self.agents.values_mut()[index].times.merge(*times);
            indices.push(index);
        }
        for event in &events.list {
            let agent = &mut self.agents.values_mut()[indices[event.agent]];
            agent.add(event, &events.names[event.name]);
        }
        self.exhausted_patterns.extend(events.exhausted_patterns);
    }
}

impl AgentSeries {
    fn add(&mut self, event: &Event, name: &[u8]) {
        let run = &event.run;
        let start = self.resolution.place(run.time);
        let width = self.resolution.width();
        let request = |failed| Run { failed, duration_ms: None, ..*run };
        match event.kind {
            Kind::Run { argv } => {
                let command = self.commands.entry(name);
                command.add(run, Some(argv), start, width);
                match command.runs {
                    1 => self.one_offs += 1,
                    2 => self.one_offs -= 1,
                    _ => {}
                }
                if self.one_offs >= MAX_ONE_OFFS.max(self.commands.values().len() / 2) {
                    self.forget_one_offs();
                }
                self.runs.add(run, None, start, width);
                self.requests.add(&request(false), None, start, width);
            }
            Kind::Gate => self.gates.entry(name).add(run, Some(0), start, width),
            Kind::Write => self.requests.add(&request(false), None, start, width),
            Kind::Refusal => {
                self.refusals.entry(name);
                self.requests.add(&request(true), None, start, width);
            }
        }
    }

    fn forget_one_offs(&mut self) {
        self.commands.retain(|_, command| {
            if command.runs == 1 {
                self.forgotten += 1;
                self.forgotten_ms = self.forgotten_ms.saturating_add(command.total_ms);
            }
            command.runs > 1
        });
        self.one_offs = 0;
    }
}
