//! A change in words.

use super::change::{Change, ChangedFigure, Stretch, Stretches, Subject, dated};
use crate::base::text::{clipped, clipped_command, units};

impl Change {
    /// The title and the figures together, without a full stop.
    pub(crate) fn sentence(&self) -> String {
        format!("{}: {}", self.title(), self.figures())
    }

    /// What changed, as in "make (prover) takes longer".
    pub(crate) fn title(&self) -> String {
        let (agent, name) =
            (clipped(self.agent.as_deref().unwrap_or_default()), clipped_command(&self.name));
        let subject = match self.subject {
            Subject::Command => format!("{name} ({agent})"),
            Subject::Gate => format!("the gate {name}"),
            Subject::Refusals => agent,
            Subject::Team => "the team".to_owned(),
        };
        let [if_worse, if_better] = match (self.figure, self.subject) {
            (ChangedFigure::DurationMs, Subject::Team) => [
                "takes longer for most commands, as on another machine",
                "takes less time for most commands, as on another machine",
            ],
            (ChangedFigure::DurationMs, _) => ["takes longer", "takes less time"],
            (ChangedFigure::FailureRate, _) => ["fails more often", "fails less often"],
            (ChangedFigure::Share, Subject::Refusals) => {
                ["is refused more often", "is refused less often"]
            }
            (ChangedFigure::Share, _) => ["runs far more often", "runs far less often"],
            (ChangedFigure::TimeShare, _) => ["is new, and takes much of the time"; 2],
        };
        format!("{subject} {}", if self.worse { if_worse } else { if_better })
    }

    /// Which rows the figures are of, if that is not all on either side.
    pub(crate) fn stretches_in_words(&self) -> Option<String> {
        let Stretches { before, after, is_by_day } = self.stretches?;
        let [before, after] = [before, after].map(|Stretch { since, until }| {
            let [since, until] = [since, until].map(|time| time.map(|time| dated(time, is_by_day)));
            let since = since.unwrap_or_else(|| "the start".to_owned());
            until.map_or_else(
                || format!("from {since} on"),
                |until| format!("from {since} until {until}"),
            )
        });
        Some(format!("the first figure is of its rows {before}, and the second of those {after}"))
    }

    /// By how much, since when, and at what cost.
    pub(crate) fn figures(&self) -> String {
        let Self { before, after, .. } = *self;
        let percents = format!("{:.0}% → {:.0}%", 100.0 * before, 100.0 * after);
        let mut text = match (self.quantile, self.figure, self.subject) {
            (Some(quantile), ..) => {
                let name = if quantile == 0.5 {
                    "median".to_owned()
                } else {
                    format!("p{:.0}", 100.0 * quantile)
                };
                let percent = if before > 0.0 {
                    format!(" ({:+.0}%)", 100.0 * (after / before - 1.0))
                } else {
                    String::new()
                };
                format!(
                    "{name} {} → {}{percent}",
                    units::duration(before as u64),
                    units::duration(after as u64)
                )
            }
            (None, ChangedFigure::FailureRate, _) => format!("{percents} of its runs"),
            (None, ChangedFigure::TimeShare, _) => format!("{percents} of the time of all runs"),
            (None, _, Subject::Refusals) => format!("{percents} of its requests"),
            (None, ..) => format!("{percents} of all runs"),
        };
        if self.of_one_argv {
            text += " with one set of arguments";
        }
        if let Some(onset) = &self.onset {
            let manner = if self.gradual { " gradually" } else { "" };
            text += &format!("{manner} since {}", onset.in_words(onset.time));
        }
        if self.cost_ms > 0 {
            text += &format!(
                ", which {} {}",
                if self.worse { "cost" } else { "saved" },
                units::duration(self.cost_ms)
            );
        }
        text
    }
}
