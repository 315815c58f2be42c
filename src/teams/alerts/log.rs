//! Which of a team's alerts have been raised, and which of those still wait to be sent.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::base::secret::{always_masked, swept, thoroughly};
use crate::base::text::{counted, thousands};
use crate::base::time::Time;
use crate::ledger::chain::{Bookmark, Defect};
use crate::ledger::conduct::{Deed, RowViolation};
use crate::ledger::sha256::Digest;
use crate::target::store::{self, Stored};
use crate::teams::known_change::{self, KnownChange};
use crate::teams::observation::{Failure, Observation};
use crate::watch::{Alert, AlertKind, violation_alert};

/// The most alerts of one team at once. If there are more, the last one sums up the rest.
const MAX_ALERTS: usize = 20;

/// It is a stored format.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(in crate::teams) struct AlertLog {
    /// The conduct up to this line has been raised, and so have `changes`.
    pub(in crate::teams) through: Option<Bookmark>,
    changes: Vec<KnownChange>,
    /// The findings, errors, breaches and silences that were raised and have not ended. One that ends
    /// is forgotten, and so is raised again if it comes back.
    standing: BTreeSet<String>,
    /// Oldest first.
    pub(super) unsent: Vec<Alert>,
}

impl Stored for AlertLog {
    const FILE: &'static str = store::ALERTS;
}

/// An alert about a condition that lasts, with what tells it from others.
struct Condition {
    key: String,
    alert: Alert,
}

impl Condition {
    fn new(kind: AlertKind, which: &str, message: &str, now: Time) -> Self {
        Self {
            key: format!("{} {which}", kind.name()),
            alert: Alert::new(kind, swept(message).into_owned(), now),
        }
    }
}

impl AlertLog {
    /// Returns the alerts that are new, gravest first, and remembers that they were raised.
    ///
    /// Unless the scan `is_conclusive`, a condition that it does not show may still stand.
    pub(in crate::teams) fn take_in(
        &mut self,
        team: &str,
        observation: Option<&Observation>,
        failures: &[Failure],
        is_conclusive: bool,
    ) -> Vec<Alert> {
        let raised = || {
            let mut log = self.clone();
            (log.raise(team, observation, failures, is_conclusive), log)
        };
        let alerts;
        (alerts, *self) = always_masked(|| thoroughly(raised));
        alerts
    }

    fn raise(
        &mut self,
        team: &str,
        observation: Option<&Observation>,
        failures: &[Failure],
        is_conclusive: bool,
    ) -> Vec<Alert> {
        let now = observation.map_or_else(Time::now, |seen| seen.now);
        let mut grave: Vec<_> =
            failures.iter().map(|failure| error_condition(failure, now)).collect();
        grave.extend(observation.iter().flat_map(|seen| finding_conditions(seen)));
        let lesser = observation.map(figure_conditions).unwrap_or_default();

        let stood = self.standing.clone();
        if is_conclusive && failures.is_empty() {
            self.standing.clear();
        }
        self.standing.extend(grave.iter().chain(&lesser).map(|condition| condition.key.clone()));
        let new = |conditions: Vec<Condition>| {
            conditions
                .into_iter()
                .filter(|condition| !stood.contains(&condition.key))
                .map(|condition| condition.alert)
        };

        let mut batch = Batch::default();
        new(grave).for_each(|alert| batch.push(alert));
        if let Some(seen) = observation {
            self.take_in_rows(seen, &mut batch);
        }
        new(lesser).for_each(|alert| batch.push(alert));
        batch.into_alerts(team, now)
    }

    /// Raises the conduct and the changes that are new.
    fn take_in_rows(&mut self, seen: &Observation, batch: &mut Batch) {
        // A ledger that is missing or empty may yet come back as it was.
        let Some(end) = seen.end() else { return };
        let sent = self.through.filter(|sent| seen.verdict.holds(*sent));
        if sent.is_none() {
            self.changes.clear();
        }
        let (mut deeds, raised_before) = (HashSet::new(), batch.count());
        for violation @ RowViolation { line, agent, deed, .. } in seen.open_violations() {
            let is_first_of_its_like =
                matches!(deed, Deed::Incident { .. } | Deed::Unfinished { .. })
                    || deeds.insert((agent, deed));
            if is_first_of_its_like && sent.is_none_or(|sent| line > sent.line) {
                batch.push_violation(violation, seen);
            }
        }
        let changes = known_change::unknown(&seen.regressions, &self.changes);
        let known: Vec<_> =
            changes.iter().map(|change| KnownChange::new(change, seen.verdict.rows)).collect();
        for change in changes {
            let alert = Alert::new(
                AlertKind::Regressions,
                swept(&change.sentence()).into_owned(),
                seen.now,
            );
            batch.push(Alert { line: change.onset.as_ref().map(|onset| onset.line), ..alert });
        }
        self.changes.extend(known);
        // Rows that raised nothing will raise nothing next time either, so they cost no write.
        if batch.count() > raised_before || (sent.is_none() && self.through.is_some()) {
            self.through = Some(end);
        }
    }

    /// Puts alerts in line to be sent.
    pub(in crate::teams) fn queue(&mut self, alerts: Vec<Alert>) {
        let Some(Alert { team, time, .. }) = alerts.last().cloned() else { return };
        let mut batch = Batch::default();
        self.unsent.drain(..).chain(alerts).for_each(|alert| batch.push(alert));
        self.unsent = batch.into_alerts(&team.unwrap_or_default(), time);
    }
}

fn error_condition(failure: &Failure, now: Time) -> Condition {
    // The conduct's check has no alert of its own name, and what it lacks is part of the record.
    let kind = if failure.check == AlertKind::Incident { AlertKind::Record } else { failure.check };
    Condition::new(kind, "error", &failure.error.to_string(), now)
}

fn finding_conditions(seen: &Observation) -> Vec<Condition> {
    let condition = |defect: &Defect| {
        let finding = defect.finding();
        let place = finding.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        let which = finding.kind.in_words() + &place;
        let mut condition = Condition::new(
            seen.check_of(defect),
            &which,
            &defect.sentence(seen.verdict.numbering()),
            seen.now,
        );
        condition.alert.line = finding.line;
        condition
    };
    seen.defects.iter().map(condition).collect()
}

/// The breaches, and a silence.
fn figure_conditions(seen: &Observation) -> Vec<Condition> {
    let mut conditions = Vec::new();
    for breach in seen.breaches() {
        // A command can be of any length, and can hold a credential, so only its hash is kept.
        let subject = serde_json::json!([breach.figure, breach.agent, breach.prefix]).to_string();
        let which = Digest::of(subject.as_bytes()).to_string();
        let message = format!("{}, over the last seven days", breach.sentence());
        conditions.push(Condition::new(AlertKind::Budgets, &which, &message, seen.now));
    }
    if let Some(silence) = seen.silence() {
        // A team that has worked between two scans has begun another silence.
        let which = seen
            .verdict
            .last_sign_of_life
            .map_or("from the start".to_owned(), |time| format!("since {time}"));
        conditions.push(Condition::new(AlertKind::Activity, &which, &silence, seen.now));
    }
    conditions
}

/// Alerts in bounded memory: the first ones whole, and the others only counted.
#[derive(Default)]
struct Batch {
    first: Vec<Alert>,
    others: BTreeMap<AlertKind, u64>,
}

impl Batch {
    fn count(&self) -> u64 {
        self.first.len() as u64 + self.others.values().sum::<u64>()
    }

    fn push(&mut self, alert: Alert) {
        if self.first.len() < MAX_ALERTS {
            self.first.push(alert);
        } else {
            self.count_among_others(alert);
        }
    }

    fn count_among_others(&mut self, alert: Alert) {
        for (kind, count) in alert.sums_up.unwrap_or_else(|| [(alert.alert, 1)].into()) {
            *self.others.entry(kind).or_default() += count;
        }
    }

    /// It is worded only if there is room for it.
    fn push_violation(&mut self, violation: RowViolation, seen: &Observation) {
        if self.first.len() < MAX_ALERTS {
            let alert = violation_alert(violation, |_| false, seen.now);
            self.first.push(alert.with_live_line(seen.verdict.numbering()));
        } else {
            *self.others.entry(violation.deed.into()).or_default() += 1;
        }
    }

    fn into_alerts(mut self, team: &str, now: Time) -> Vec<Alert> {
        if let Some(last) = self.first.pop_if(|_| !self.others.is_empty()) {
            let (mut kind, line) = (last.alert, last.line);
            self.count_among_others(last);
            // Whoever routes alerts by their kind must not miss a finding.
            let findings = [AlertKind::Record, AlertKind::Signatures, AlertKind::Checkpoint];
            kind = findings.into_iter().find(|kind| self.others.contains_key(kind)).unwrap_or(kind);
            let parts: Vec<_> = self
                .others
                .iter()
                .map(|(kind, count)| format!("{} {}", thousands(*count), kind.name()))
                .collect();
            let message = format!(
                "{}: {}",
                counted(self.others.values().sum(), "more alert"),
                parts.join(", ")
            );
            self.first.push(Alert {
                line,
                sums_up: Some(self.others),
                ..Alert::new(kind, message, now)
            });
        }
        self.first.into_iter().map(|alert| Alert { team: Some(team.to_owned()), ..alert }).collect()
    }
}
