//! Turns what a scan saw into a team's seven checks. A check is `ok` only if it was made.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use super::observation::{Failure, Observation};
use crate::audit::ViolationKind;
use crate::base::text::{counted, thousands, units};
use crate::base::time::Time;
use crate::fleet::{Check, CheckState, Checks};
use crate::ledger::chain::{Defect, Gap};
use crate::ledger::finding::{LedgerDefect, RowDefect};
use crate::next_step::{Inputs, LogStart, NextStep, RowChoice};
use crate::report::Breach;
use crate::target::CheckpointStatus;
use crate::target::team::ConfiguredTeam;
use crate::watch::{AlertKind, violation_alert};

/// How many of the things that one check found are named.
const DETAILS_SHOWN: usize = 3;
const NO_LEDGER: &str = "there is no ledger";

/// The kinds of violation that the check of conduct seeks, each with its noun.
const SOUGHT: [(ViolationKind, &str); 4] = [
    (ViolationKind::Incident, "incident"),
    (ViolationKind::Unconfined, "unconfined run"),
    (ViolationKind::Unfinished, "unfinished run"),
    (ViolationKind::GrantProblem, "grant problem"),
];

fn check(state: CheckState, summary: impl Into<String>) -> Check {
    Check { state, summary: summary.into(), next: None, details: Vec::new(), advice: None }
}

fn ok(summary: impl Into<String>) -> Check {
    check(CheckState::Ok, summary)
}

fn not_checked(why: impl Into<String>) -> Check {
    check(CheckState::NotChecked, why)
}

fn attention(summary: String, next: NextStep, inputs: &Inputs) -> Check {
    let words = next.argv(inputs).into_iter().map(|word| word.to_string_lossy().into_owned());
    Check { next: Some(words.collect()), ..check(CheckState::Attention, summary) }
}

/// The checks of a team. Without an `observation`, its ledger could not be read.
pub(super) fn make(
    team: &ConfiguredTeam,
    checkpoint: Option<CheckpointStatus>,
    observation: Option<&Observation>,
    failures: &[Failure],
) -> Checks {
    let inputs = &team.inputs();
    let judge = observation.map(|seen| Judge { team, seen, inputs });
    let made = |kind: AlertKind, make: &dyn Fn(&Judge) -> Check| {
        let mut outcome =
            judge.as_ref().map_or_else(|| not_checked("the ledger could not be read"), make);
        if outcome.state == CheckState::NotChecked
            && observation.is_some_and(|seen| !seen.verdict.has_ledger())
        {
            outcome.summary = NO_LEDGER.to_owned();
        }
        let Some(failure) = failures.iter().find(|failure| failure.check == kind) else {
            return outcome;
        };
        let problem = failure.error.to_string();
        match outcome.state {
            CheckState::Attention => {
                Check { details: [outcome.details, vec![problem]].concat(), ..outcome }
            }
            _ => attention(problem, NextStep::Verify, inputs),
        }
    };
    Checks {
        record: made(AlertKind::Record, &|judge| judge.record()),
        signatures: made(AlertKind::Signatures, &|judge| judge.signatures()),
        checkpoint: made(AlertKind::Checkpoint, &|judge| judge.checkpoint(checkpoint)),
        conduct: made(AlertKind::Incident, &|judge| judge.conduct()),
        regressions: made(AlertKind::Regressions, &|judge| judge.regressions()),
        budgets: made(AlertKind::Budgets, &|judge| judge.budgets()),
        activity: made(AlertKind::Activity, &|judge| judge.activity()),
    }
}

struct Judge<'a> {
    team: &'a ConfiguredTeam,
    seen: &'a Observation,
    inputs: &'a Inputs,
}

impl Judge<'_> {
    fn defects_of(&self, check: AlertKind) -> Vec<&Defect> {
        self.seen.defects.iter().filter(|defect| self.seen.check_of(defect) == check).collect()
    }

    /// The first sentence is the summary, and the next few are the details.
    fn listing(
        &self,
        mut sentences: impl ExactSizeIterator<Item = String>,
        next: NextStep,
    ) -> Option<Check> {
        let (summary, others) = (sentences.next()?, sentences.len());
        Some(Check {
            details: first_of(sentences, DETAILS_SHOWN - 1, others),
            ..attention(summary, next, self.inputs)
        })
    }

    fn findings(&self, check: AlertKind, next: NextStep) -> Option<Check> {
        let defects = self.defects_of(check);
        let mut found = self.listing(
            defects.iter().map(|defect| defect.sentence(self.seen.verdict.numbering())),
            next,
        )?;
        let sound_start = self.seen.verdict.not_in_doubt.iter().find(|sound| sound.first_line == 1);
        if check != AlertKind::Checkpoint
            && let Some(time) = sound_start.and_then(|sound| sound.last_time)
        {
            found
                .details
                .push(format!("the rows up to {} UTC are not in doubt", time.for_people()));
        }
        Some(found)
    }

    fn record(&self) -> Check {
        let (verdict, torn) = (&self.seen.verdict, self.lines_torn_by_a_crash());
        let next = if torn.is_empty() {
            NextStep::Verify
        } else {
            NextStep::Accept { lines: &torn, reason: "a crash cut a write short" }
        };
        let is_gone = self.seen.defects.contains(&Defect::Ledger(LedgerDefect::ProjectGone));
        let rows = counted(verdict.rows, "row");
        match (self.findings(AlertKind::Record, next), verdict.accepted.len() as u64) {
            // Removing the team is never the next step, because that would silence a wiped ledger.
            (Some(mut found), _) if is_gone => {
                let [add, remove] =
                    [NextStep::AddTeams, NextStep::RemoveTeam].map(|step| step.typed(self.inputs));
                let path = self.team.path.display();
                found.advice = Some(format!(
                    "restore {path}; if it has moved, run `{add}`, and if it was retired, `{remove}`"
                ));
                found
            }
            (Some(found), _) => found,
            _ if !verdict.has_ledger() => not_checked(NO_LEDGER),
            (None, 0) => ok(format!("the chain and the head of {rows} are consistent")),
            (None, accepted) => ok(format!(
                "{rows} are consistent, apart from {}",
                counted(accepted, "accepted finding")
            )),
        }
    }

    /// The lines that are safe to accept as they stand. There are none if history was rewritten or a
    /// signature fails, because accepting would then help to hide that.
    fn lines_torn_by_a_crash(&self) -> Vec<RangeInclusive<u64>> {
        let (verdict, mut lines) = (&self.seen.verdict, Vec::new());
        for defect in &self.seen.defects {
            match defect {
                _ if self.seen.check_of(defect) != AlertKind::Record => return Vec::new(),
                Defect::Rows(range) if verdict.ends_mid_line && range.last == verdict.rows => {}
                Defect::Rows(range)
                    if matches!(
                        range.defect,
                        RowDefect::Torn | RowDefect::Fused | RowDefect::NulBytes
                    ) =>
                {
                    lines.push(range.first..=range.last);
                }
                _ => {}
            }
        }
        lines
    }

    fn signatures(&self) -> Check {
        let verdict = &self.seen.verdict;
        self.findings(AlertKind::Signatures, NextStep::Verify).unwrap_or_else(|| {
            match verdict.key_source() {
                None => not_checked("no key is set, so forgery is not ruled out"),
                Some(source) if verdict.signatures_verified => {
                    ok(format!("verified, with the key from {source}"))
                }
                Some(source) if verdict.checked.gaps() == [Gap::DroppedLines] => ok(format!(
                    "verified, with the key from {source}, apart from the dropped lines"
                )),
                Some(_) if verdict.is_consistent() => {
                    not_checked("a row without a valid signature was accepted")
                }
                Some(_) => not_checked("none fails, but what is damaged has no signature to check"),
            }
        })
    }

    fn checkpoint(&self, status: Option<CheckpointStatus>) -> Check {
        if let Some(mut found) = self.findings(AlertKind::Checkpoint, NextStep::Verify) {
            let taken = self.team.checkpoint_time();
            found.details.extend(
                taken.map(|time| format!("the kept checkpoint is from {} UTC", time.for_people())),
            );
            return found;
        }
        match status {
            Some(CheckpointStatus::Matched) => ok("history matches the kept checkpoint".to_owned()),
            Some(CheckpointStatus::New) => {
                not_checked("this is the first, so an earlier loss would not show")
            }
            _ => not_checked("none is kept yet; the first status that has no finding takes one"),
        }
    }

    fn conduct(&self) -> Check {
        let open = || self.seen.open_violations();
        let (mut counts, mut sought) = (Vec::new(), Vec::new());
        for (kind, noun) in
            SOUGHT.iter().filter(|(kind, _)| !self.team.settings.allow.contains(kind))
        {
            let count = open().filter(|one| one.deed.kind() == *kind).count() as u64;
            counts.extend((count > 0).then(|| counted(count, noun)));
            sought.push(*noun);
        }
        let Some(first) = open().next() else {
            return match self.seen.acknowledged_line {
                _ if !self.seen.verdict.has_ledger() => not_checked(NO_LEDGER),
                _ if sought.is_empty() => not_checked("every kind of it is allowed"),
                0 => ok(format!("no {}", sought.join(", no "))),
                line => ok(format!(
                    "no {} after line {line}, which is acknowledged",
                    sought.join(", no ")
                )),
            };
        };

        let since =
            first.time.map(|time| format!("{} UTC, ", time.for_people())).unwrap_or_default();
        let summary = format!(
            "{} since {since}{}",
            counts.join(", "),
            self.seen.verdict.numbering().line(first.line)
        );
        let incidents = RowChoice { only_incidents: true, ..RowChoice::default() };
        let next = if open().all(|one| one.deed.kind() == ViolationKind::Incident) {
            NextStep::Log { rows: &incidents, from: Some(LogStart::Line(first.line)) }
        } else {
            NextStep::AuditFrom { line: first.line }
        };
        // One deed that is repeated all day must not crowd out another.
        let mut named = HashSet::new();
        let latest = open().rev().filter(|one| named.insert((one.agent, one.deed)));
        let sentences = latest.map(|one| violation_alert(one, |_| false, self.seen.now).message);
        let details = first_of(sentences, DETAILS_SHOWN, open().count());
        Check { details, ..attention(summary, next, self.inputs) }
    }

    fn regressions(&self) -> Check {
        let sentences = self.seen.regressions.iter().map(|change| change.sentence());
        if let Some(worse) = self.listing(sentences, NextStep::Changes) {
            return worse;
        }
        let Some(found) = self.seen.changes.as_ref().filter(|found| found.commands_tested > 0)
        else {
            return not_checked("no command could be tested yet");
        };
        let mut summary = format!(
            "no regression is open in the {} tested",
            counted(found.commands_tested, "command")
        );
        let excused =
            found.changes.iter().filter(|change| change.worse && !change.is_undone()).count()
                as u64;
        if excused > 0 {
            summary +=
                &format!(", apart from {} acknowledged or ignored", counted(excused, "change"));
        }
        if found.untested.time_share > 0.0 {
            summary += &format!(
                "; {} of the time could not be tested",
                units::percent(found.untested.time_share)
            );
        }
        ok(summary)
    }

    fn budgets(&self) -> Check {
        let sentence = |breach: &Breach| format!("{}, over the last seven days", breach.sentence());
        let breaches =
            self.listing(self.seen.breaches().iter().map(sentence), NextStep::CheckLastWeek);
        breaches.unwrap_or_else(|| match &self.seen.budgets {
            None => not_checked("no budget is set"),
            Some(budgets) if !budgets.has_applied => {
                not_checked("the budgets applied to nothing in the last seven days")
            }
            Some(_) => ok("all were met over the last seven days"),
        })
    }

    fn activity(&self) -> Check {
        let last_row = self.seen.verdict.last_sign_of_life.map(Time::for_people);
        match (self.seen.silence(), last_row.filter(|_| self.seen.silent.is_some())) {
            (Some(silence), _) => attention(silence, NextStep::LastRows, self.inputs),
            (None, Some(time)) => ok(format!("the last row is from {time} UTC")),
            (None, None) => not_checked("no limit on silence is set"),
        }
    }
}

/// Up to `limit` of the sentences, and how many of `all` things they leave out.
fn first_of(sentences: impl Iterator<Item = String>, limit: usize, all: usize) -> Vec<String> {
    let mut first: Vec<_> = sentences.take(limit).collect();
    if all > first.len() {
        first.push(format!("and {} more", thousands((all - first.len()) as u64)));
    }
    first
}
