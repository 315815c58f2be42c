//! The time before a window, and what accounts for the change in cost since then.

use serde::Serialize;

use super::activity::Activity;
use crate::report::RunTotals;
use crate::report::tally::Tally;

/// The figures of the equally long time before the one that is counted.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(crate) struct Previous {
    /// What its rows add up to.
    #[serde(flatten)]
    pub(crate) activity: Activity,
    /// How much of the change in cost comes from runs that take longer than they did. It is negative
    /// if they are faster. The rest comes from the number of runs.
    #[serde(skip)]
    pub(crate) slowing_ms: i128,
}

impl Previous {
    /// Each command is set beside itself, so that more runs of a costly one do not pass for slower
    /// runs. The commands that ran on one side only are taken together, as one.
    pub(super) fn of(earlier: &Tally, later: &Tally) -> Self {
        let (mut slowing_ms, mut unmatched) = (0, [earlier.totals(), later.totals()]);
        for (name, agent) in later.agents.iter() {
            let Some(agent_before) = earlier.agents.get(name) else { continue };
            for (key, command) in agent.commands.iter() {
                let Some(command_before) = agent_before.commands.get(key) else { continue };
                let sides = [command_before.totals(), command.totals()];
                slowing_ms += slowing(sides);
                for (rest, side) in unmatched.iter_mut().zip(sides) {
                    rest.count -= side.count;
                    rest.total_ms -= side.total_ms;
                }
            }
        }
        Self { activity: Activity::of(earlier), slowing_ms: slowing_ms + slowing(unmatched) }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.activity.add(other.activity);
        self.slowing_ms += other.slowing_ms;
    }
}

/// What the later runs took beyond the earlier ones' mean.
fn slowing([earlier, later]: [RunTotals; 2]) -> i128 {
    if earlier.count == 0 {
        return 0;
    }
    let at_the_old_pace = earlier.total_ms as f64 * later.count as f64 / earlier.count as f64;
    later.total_ms as i128 - at_the_old_pace as i128
}
