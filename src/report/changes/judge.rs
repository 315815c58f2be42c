//! Whether two samples of one subject differ, and whether by enough to matter.

use super::change::{Change, ChangedFigure, Sensitivity, Subject};
use super::statistics::{RankTest, Rate, count, fisher_exact, quantile};
use crate::base::byte_map::ByteMap;
use crate::ledger::json::string;
use crate::next_step::RowChoice;
use crate::report::grouping::GroupName;
use crate::report::tally::Bin;
use crate::report::tally::distribution::merge_all;
use crate::report::tally::{CommandTally, Runs};

/// With fewer runs on a side, not even the clearest difference could be told from noise.
pub(super) const MIN_RUNS: u64 = 5;
/// The least change of a duration that counts. The time to start a process varies by about this
/// much.
const MIN_CHANGE_MS: u64 = 20;
/// The least change of a fraction, and of the part of the runs that lie in the slow tail.
pub(super) const MIN_FRACTION_CHANGE: f64 = 0.05;
/// By how much the odds of a failure or a refusal must change.
const MIN_ODDS_RATIO: f64 = 2.0;
/// By how much a command must outgrow the usual command to count as a loop.
const MIN_LOOP_GROWTH: f64 = 3.0;
/// The quantiles at which the slow tail may start. Each gets a test.
const TAILS: [f64; 4] = [0.76, 0.85, 0.91, 0.95];
/// How clear it must be that a tail has grown by more than the least change.
const TAIL_LEVEL: f64 = 0.002;
/// A change of duration is reported with the first of these quantiles that moved enough.
const QUANTILES: [f64; 5] = [0.5, 0.75, 0.9, 0.95, 0.25];

/// Names the subject of a change, and says which rows are its own.
#[derive(Clone)]
pub(super) struct Label {
    pub(super) subject: Subject,
    name: Vec<String>,
    rows: RowChoice,
}

impl Label {
    pub(super) fn command(agent: &str, name: GroupName) -> Self {
        let words = name.words[..name.literal_words].to_vec();
        let rows = RowChoice { agent: Some(agent.to_owned()), words, ..RowChoice::default() };
        Self { subject: Subject::Command, name: name.words, rows }
    }

    pub(super) fn gate(name: &[u8]) -> Self {
        let actions = ["apply-proposal", "stage-proposal", "apply-direct"].map(String::from);
        let rows = RowChoice { actions: actions.into(), ..RowChoice::default() };
        Self { subject: Subject::Gate, name: vec![string::decode(name)], rows }
    }

    /// The keys of `refusals` are the actions with which the agent was refused.
    pub(super) fn refusals<T>(agent: &str, refusals: &ByteMap<T>) -> Self {
        let mut actions: Vec<_> =
            refusals.iter().map(|(action, _)| string::decode(action)).collect();
        actions.sort_unstable();
        actions.truncate(5);
        let rows = RowChoice { agent: Some(agent.to_owned()), actions, ..RowChoice::default() };
        Self { subject: Subject::Refusals, name: Vec::new(), rows }
    }

    /// Turns a difference into a change. Its p-value is multiplied by the number of `tests` that
    /// were made in all (Bonferroni's correction).
    pub(super) fn change(
        &self,
        figure: ChangedFigure,
        difference: &Difference,
        tests: f64,
    ) -> Change {
        let Self { subject, name, mut rows } = self.clone();
        rows.only_failed = subject == Subject::Command && figure == ChangedFigure::FailureRate;
        if subject == Subject::Gate && figure == ChangedFigure::FailureRate {
            // The runner records a gate that failed as a refusal of the write.
            let refusals: Vec<_> =
                rows.actions.iter().map(|write| format!("{write}-refused")).collect();
            rows.actions.extend(refusals);
        }
        Change {
            subject,
            agent: rows.agent.clone(),
            name,
            figure,
            quantile: difference.quantile,
            before: difference.before,
            after: difference.after,
            worse: difference.is_worse,
            p_value: (difference.p_value * tests).min(1.0),
            cost_ms: difference.cost_ms.abs() as u64,
            onset: None,
            rows,
        }
    }
}

/// A subject's runs in some period. For refusals, `failures` are the refused requests.
#[derive(Clone, Default)]
pub(super) struct Sample {
    pub(super) failures: Rate,
    pub(super) failed_ms: u128,
    /// In ascending order.
    pub(super) durations: Vec<Bin>,
    /// All commands' runs in the same period.
    pub(super) team_runs: u64,
}

impl Sample {
    pub(super) fn of_runs(runs: &mut Runs) -> Self {
        let failures = Rate { hits: runs.failed, of: runs.count };
        Self { failures, failed_ms: runs.failed_ms, durations: runs.durations.bins(), team_runs: 0 }
    }

    pub(super) fn of_command(command: &mut CommandTally) -> Self {
        let failures = Rate { hits: command.totals().failed, of: command.count };
        Self {
            failures,
            failed_ms: command.failed_ms(),
            durations: command.durations.bins(),
            team_runs: 0,
        }
    }

    pub(super) fn of_refusals(refused: u64, requests: u64) -> Self {
        Self { failures: Rate { hits: refused, of: requests }, ..Self::default() }
    }

    pub(super) fn joined<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let (mut all, mut lists) = (Self::default(), Vec::new());
        for part in parts {
            all.failures =
                Rate { hits: all.failures.hits + part.failures.hits, of: all.runs() + part.runs() };
            all.failed_ms += part.failed_ms;
            all.team_runs += part.team_runs;
            lists.push(part.durations.clone());
        }
        Self { durations: merge_all(lists), ..all }
    }

    pub(super) fn runs(&self) -> u64 {
        self.failures.of
    }

    pub(super) fn share(&self) -> Rate {
        Rate { hits: self.runs(), of: self.team_runs }
    }

    /// The mean duration, with the slowest twentieth capped so that timeouts do not decide it.
    fn usual_ms(&self) -> f64 {
        let cap = quantile(&self.durations, 0.95);
        let total: f64 =
            self.durations.iter().map(|bin| bin.value.min(cap) as f64 * bin.count as f64).sum();
        total / count(&self.durations).max(1) as f64
    }
}

/// How a figure differs between two samples.
#[derive(Clone, Copy)]
pub(super) struct Difference {
    pub(super) before: f64,
    pub(super) after: f64,
    pub(super) quantile: Option<f64>,
    pub(super) is_worse: bool,
    /// Not yet adjusted for other subjects and figures.
    pub(super) p_value: f64,
    pub(super) is_large: bool,
    pub(super) cost_ms: f64,
}

impl Difference {
    pub(super) const NONE: Self = Self {
        before: 0.0,
        after: 0.0,
        quantile: None,
        is_worse: false,
        p_value: 1.0,
        is_large: false,
        cost_ms: 0.0,
    };

    pub(super) fn passes(&self, level: f64) -> bool {
        self.is_large && self.p_value <= level
    }

    fn of_rates(before: Rate, after: Rate) -> Self {
        let (low, high) =
            if before.fraction() < after.fraction() { (before, after) } else { (after, before) };
        let has_odds_changed = high.hits as f64 * low.misses() as f64
            >= MIN_ODDS_RATIO * low.hits as f64 * high.misses() as f64;
        Self {
            before: before.fraction(),
            after: after.fraction(),
            is_worse: after.fraction() > before.fraction(),
            p_value: fisher_exact(before, after),
            is_large: has_odds_changed && high.fraction() - low.fraction() >= MIN_FRACTION_CHANGE,
            ..Self::NONE
        }
    }
}

/// The difference in the fraction of runs that failed, or of requests that were refused.
pub(super) fn failures(before: &Sample, after: &Sample) -> Difference {
    let difference = Difference::of_rates(before.failures, after.failures);
    let failing = if difference.is_worse { after } else { before };
    let further_runs = (difference.after - difference.before) * after.runs() as f64;
    Difference {
        cost_ms: further_runs * failing.failed_ms as f64 / failing.failures.hits.max(1) as f64,
        ..difference
    }
}

/// A command's share of all runs.
///
/// When one command loops, every other share falls. So it must also have outgrown the usual one of
/// the `others`, each given by its runs before and after. `spread` is by how much more than chance
/// the share varies from day to day.
pub(super) fn share(
    before: &Sample,
    after: &Sample,
    spread: f64,
    others: impl FnOnce() -> Vec<[u64; 2]>,
) -> Difference {
    // Dividing the counts by `spread` makes the test as unsure as the days vary.
    let thinned = |rate: Rate| Rate {
        hits: (rate.hits as f64 / spread).round() as u64,
        of: (rate.of as f64 / spread).round() as u64,
    };
    let mut difference = Difference::of_rates(before.share(), after.share());
    difference.p_value = fisher_exact(thinned(before.share()), thinned(after.share()));
    if !difference.is_large {
        return difference;
    }
    // A fall is judged as a rise with time running backwards.
    let growth = |[earlier, later]: [u64; 2]| {
        let (from, to) = if difference.is_worse { (earlier, later) } else { (later, earlier) };
        to as f64 / from as f64
    };
    let mut growths: Vec<_> =
        others().into_iter().filter(|runs| !runs.contains(&0)).map(growth).collect();
    growths.sort_by(f64::total_cmp);
    let its_growth = growth([before.runs(), after.runs()]);
    // With only one other command, a rise of this one looks the same as a fall of the other. It is
    // taken for a loop only if this one's count rose by more than the other's fell.
    difference.is_large = match growths[..] {
        [] => false,
        [other] => its_growth >= MIN_LOOP_GROWTH * other && its_growth * other > 1.0,
        _ => its_growth >= MIN_LOOP_GROWTH * growths[growths.len() / 2],
    };
    let expected_runs = before.runs() as f64 * after.share().misses() as f64
        / before.share().misses().max(1) as f64;
    Difference { cost_ms: (after.runs() as f64 - expected_runs) * after.usual_ms(), ..difference }
}

/// The difference in duration, in whichever direction is the clearer.
pub(super) fn durations(before: &Sample, after: &Sample, sensitivity: &Sensitivity) -> Difference {
    let (earlier, later) = (&before.durations[..], &after.durations[..]);
    if count(earlier).min(count(later)) < MIN_RUNS {
        return Difference::NONE;
    }
    let rank_p = RankTest::new(earlier, later).p_value();
    let slower = slowdown(earlier, later, rank_p, sensitivity);
    let faster = slowdown(later, earlier, rank_p, sensitivity);
    let (is_worse, (p_value, fraction)) = match (slower, faster) {
        (Some(slower), Some(faster)) if faster.0 < slower.0 => (false, faster),
        (Some(slower), _) => (true, slower),
        (None, Some(faster)) => (false, faster),
        (None, None) => return Difference { p_value: rank_p, ..Difference::NONE },
    };
    Difference {
        before: quantile(earlier, fraction) as f64,
        after: quantile(later, fraction) as f64,
        quantile: Some(fraction),
        is_worse,
        p_value: p_value * (1 + TAILS.len()) as f64,
        is_large: true,
        cost_ms: (after.usual_ms() - before.usual_ms()) * count(later) as f64,
    }
}

/// If `slow` is slower than `fast` by the least change, as a whole or in its tail: the best p-value
/// for that, and the quantile that shows it.
fn slowdown(
    fast: &[Bin],
    slow: &[Bin],
    rank_p: f64,
    sensitivity: &Sensitivity,
) -> Option<(f64, f64)> {
    let with_margin = |ms: u64| {
        ((ms as f64 * (1.0 + sensitivity.min_change / 100.0)) as u64).max(ms + MIN_CHANGE_MS)
    };
    let tolerated: Vec<_> =
        fast.iter().map(|bin| Bin { value: with_margin(bin.value), ..*bin }).collect();
    let excess = |fraction: &f64| {
        (1 + quantile(slow, *fraction)) as f64 / (1 + quantile(&tolerated, *fraction)) as f64
    };
    let moved = QUANTILES.into_iter().find(|fraction| excess(fraction) >= 1.0);

    // This says that the Hodges-Lehmann estimate of the change reaches the margin. Unlike a median,
    // it does not leap when a few runs move from one mode to the other.
    let is_slower_as_a_whole = RankTest::new(&tolerated, slow).superiority() >= 0.5;
    let has_tail_grown = moved.is_some()
        && tails(&tolerated, slow).any(|(few, many)| {
            many.fraction() - few.fraction() >= MIN_FRACTION_CHANGE
                && fisher_exact(few, many) <= TAIL_LEVEL
        });
    let mut p_values = Vec::new();
    if has_tail_grown {
        for (few, many) in tails(fast, slow).filter(|(few, many)| many.fraction() > few.fraction())
        {
            p_values.push(fisher_exact(few, many));
        }
    }
    if is_slower_as_a_whole {
        p_values.push(rank_p);
    }
    let p_value = p_values.into_iter().min_by(f64::total_cmp)?;
    let nearest =
        || QUANTILES.into_iter().max_by(|left, right| excess(left).total_cmp(&excess(right)));
    Some((p_value, moved.or_else(nearest)?))
}

/// For each of [`TAILS`], taken over both samples together: how many runs of `left`, and how many
/// of `right`, are slower than that quantile.
fn tails(left: &[Bin], right: &[Bin]) -> impl Iterator<Item = (Rate, Rate)> + use<> {
    let both = merge_all(vec![left.to_vec(), right.to_vec()]);
    let above = |bins: &[Bin], start: u64| Rate {
        hits: count(&bins[bins.partition_point(|bin| bin.value <= start)..]),
        of: count(bins),
    };
    let starts = TAILS.map(|fraction| quantile(&both, fraction));
    starts.map(|start| (above(left, start), above(right, start))).into_iter()
}

/// Leaves out one subject's changes in duration that a change in failures explains. A command that
/// now fails at once has not got faster, and one that works again has not got slower.
pub(super) fn drop_explained(changes: &mut Vec<Change>) {
    const MIN_EXPLAINING_CHANGE: f64 = 0.2;
    const SAME_EVENT_SECONDS: i64 = 3 * 86_400;
    let of_failures: Vec<_> = changes
        .iter()
        .filter(|change| change.figure == ChangedFigure::FailureRate)
        .cloned()
        .collect();
    let explains = |failures: &Change, duration: &Change| {
        let onsets = failures.onset.as_ref().zip(duration.onset.as_ref());
        let could_move_it = (failures.after - failures.before).abs() >= MIN_EXPLAINING_CHANGE;
        could_move_it
            && failures.worse != duration.worse
            && onsets.is_none_or(|(ours, theirs)| {
                ours.time.seconds_since(theirs.time).abs() < SAME_EVENT_SECONDS
            })
    };
    changes.retain(|change| {
        change.figure != ChangedFigure::DurationMs
            || !of_failures.iter().any(|failures| explains(failures, change))
    });
}
