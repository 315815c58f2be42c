//! Checks what the register claims against the ledger.

use std::collections::HashMap;

use serde::Serialize;

use super::cases::{Register, as_key};
use super::evidence::{self, Evidence};
use super::grants::{disagreements, from_brief};
use super::meter::{Probe, Probes, Readings};
use super::rule::{has_wildcard, skipped_steps};
use crate::audit::objections;
use crate::base::text::{clipped, counted};
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::{Bookmark, Verdict};
use crate::ledger::scan::{Analyses, Analysis, scan};
use crate::project::register::{Column, RegisterRow};
use crate::report::grouping::Admission;

/// Whether the ledger bears a row out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Support {
    /// It is labelled verified, it has a citation, and all its citations hold.
    Supported,
    /// It is labelled verified and that is not so, or it has a wildcard in `tools`, a repeated id,
    /// or a grant that skipped the protocol.
    Unsupported,
    /// It is not labelled verified.
    Unclaimed,
}

/// One row's audit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AuditedRow {
    /// The row's id.
    pub id: String,
    pub(crate) agent: String,
    /// The row's line in the register.
    pub(crate) line: u64,
    /// Whether the ledger bears it out.
    pub verdict: Support,
    pub(crate) reasons: Vec<String>,
    /// The time of the runs that a supported row cites, each counted once.
    pub cost_ms: Option<u128>,
}

/// The outcome of [`Register::audit`]. It serialises as `need audit --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// Whether there is neither a finding nor an unsupported row.
    pub ok: bool,
    /// The ledger's verdict. With a finding, no row is judged.
    pub chain: Verdict,
    /// Every row, closed ones too, in file order.
    pub rows: Vec<AuditedRow>,
    /// About the register, and where it disagrees with the brief's grants.
    pub(crate) warnings: Vec<String>,
}

/// A register row with its evidence read.
pub(super) struct Case<'a> {
    pub(super) row: &'a RegisterRow,
    pub(super) items: Vec<Evidence>,
    is_id_repeated: bool,
}

/// A register's cases, and what must be measured to judge them.
pub(super) struct CaseSet<'a> {
    pub(super) cases: Vec<Case<'a>>,
    probes: Probes,
}

/// What one scan measured.
pub(super) struct Measurements<'a> {
    pub(super) verdict: Verdict,
    pub(super) meter: Readings<'a>,
}

impl<'a> CaseSet<'a> {
    pub(super) fn new(rows: &'a [RegisterRow], since: Option<Time>) -> Self {
        let mut uses: HashMap<String, usize> = HashMap::new();
        for row in rows {
            *uses.entry(as_key(row.id())).or_default() += 1;
        }
        let case = |row: &'a RegisterRow| Case {
            row,
            items: evidence::parse(row.cell(Column::Evidence)),
            is_id_repeated: !row.id().is_empty() && uses[&as_key(row.id())] > 1,
        };
        let cases: Vec<_> = rows.iter().map(case).collect();
        let probes =
            Probes::new(cases.iter().map(|case| (case.row.agent(), case.items.as_slice())), since);
        Self { cases, probes }
    }

    /// Also measures each day.
    pub(super) fn by_day(mut self) -> Self {
        self.probes.is_by_day = true;
        self
    }

    /// Measures all cases in one scan, which the `others` share.
    pub(super) fn measure<'s>(
        &'s self,
        ledger: &'s Ledger,
        others: &Analyses,
    ) -> Result<Measurements<'s>> {
        let (meter, mut ledger) =
            (Analysis::of(self.probes.job(&ledger.expected.accepted)), ledger.clone());
        ledger
            .expected
            .bookmarks
            .extend(self.cases.iter().flat_map(Case::probes).map(|probe| probe.lines.last));
        let verdict = scan(&ledger, None, None, &[others, &[&meter]].concat())?;
        let meter = Readings { probes: &self.probes, sums: meter.finish() };
        Ok(Measurements { verdict, meter })
    }
}

impl Case<'_> {
    pub(super) fn probes(&self) -> Vec<Probe<'_>> {
        self.items.iter().filter_map(Probe::of).collect()
    }

    pub(super) fn judge(&self, measured: &Measurements) -> AuditedRow {
        let row = self.row;
        let mut reasons = Vec::new();
        if self.is_id_repeated {
            reasons.push("another row has the same id".to_owned());
        }
        if has_wildcard(row.cell(Column::Tools)) {
            reasons.push("tools has a wildcard, and a grant names exact tools".to_owned());
        }
        reasons.extend(skipped_steps(row));
        self.judge_evidence(measured, reasons)
    }

    /// Judges the row's citations. `reasons` are the objections to the row that are already known.
    pub(super) fn judge_evidence(
        &self,
        measured: &Measurements,
        mut reasons: Vec<String>,
    ) -> AuditedRow {
        let row = self.row;
        if row.is_labelled_verified() {
            if self.items.iter().all(|item| matches!(item, Evidence::Note(_))) {
                reasons.push(
                    "it is labelled verified, and its evidence cites no ledger line".to_owned(),
                );
            }
            reasons.extend(
                self.items.iter().filter_map(|item| measured.objection_to(item, row.agent())),
            );
        }
        let verdict = match (reasons.is_empty(), row.is_labelled_verified()) {
            (false, _) => Support::Unsupported,
            (true, true) => Support::Supported,
            (true, false) => Support::Unclaimed,
        };
        AuditedRow {
            id: row.id().to_owned(),
            agent: row.agent().to_owned(),
            line: row.line(),
            verdict,
            reasons,
            cost_ms: (verdict == Support::Supported)
                .then(|| measured.meter.measure(row.agent(), &self.probes()).total_ms),
        }
    }
}

impl Measurements<'_> {
    /// Why a citation does not hold, if it does not.
    fn objection_to(&self, item: &Evidence, agent: &str) -> Option<String> {
        if let Evidence::Malformed(text) = item {
            return Some(format!("the citation `{}` cannot be read", clipped(text)));
        }
        let probe = Probe::of(item)?;
        let lines = probe.lines;
        let Some(Bookmark { hash, .. }) = self.verdict.bookmark(lines.last) else {
            if !self.verdict.has_ledger() {
                return Some(format!("{lines}: there is no ledger"));
            }
            let rows = counted(self.verdict.rows, "row");
            return Some(format!("{lines}: past the end of the ledger, which has {rows}"));
        };
        let measure = self.meter.measure(agent, &[probe]);
        let Evidence::Pinned(citation) = item else {
            return (measure.runs + measure.writes == 0)
                .then(|| format!("{lines}: no run or write of {} is there", clipped(agent)));
        };
        if !hash.to_string().starts_with(&citation.hash) {
            return Some(format!(
                "{lines}: line {} has another hash than was cited, so history was rewritten",
                lines.last
            ));
        }
        let holds = measure.runs > 0
            && (measure.runs, measure.total_ms) == (citation.count, citation.total_ms);
        (!holds).then(|| {
            let (cited, found) = (counted(citation.count, "run"), counted(measure.runs, "run"));
            format!(
                "{lines}: it cites {cited} and {} ms, and the ledger has {found} and {} ms",
                citation.total_ms, measure.total_ms
            )
        })
    }
}

impl Register {
    /// Recomputes every row's citations, in one scan. With no ledger at all, no citation holds.
    /// Where the brief's grants and the register disagree, or the runner would not accept the brief, that
    /// is a warning.
    ///
    /// # Errors
    ///
    /// If the register is missing or has a damaged row, or it or the ledger cannot be read.
    pub fn audit(&self, ledger: &Ledger) -> Result<Audit> {
        let file = self.read()?;
        if let Some(damage) = &file.sheet.damage {
            return Err(Error::invalid(
                file.path(),
                format!("{damage}. It could hide a grant, so no row was audited"),
            ));
        }
        let mut warnings = file.warnings.clone();
        let of_brief = from_brief(&self.team, &mut warnings, |brief| {
            let refused = objections(&self.team, brief, Some(&Admission::of(brief)?))?;
            Ok([refused, disagreements(&file.sheet.rows, &brief.parse()?)].concat())
        })?;
        warnings.extend(of_brief.into_iter().flatten());
        let case_set = CaseSet::new(&file.sheet.rows, None);
        let measured = case_set.measure(ledger, &[])?;
        let is_sound = measured.verdict.is_consistent();
        let mut rows = Vec::new();
        if is_sound {
            rows.extend(case_set.cases.iter().map(|case| case.judge(&measured)));
        }
        Ok(Audit {
            ok: is_sound && rows.iter().all(|row| row.verdict != Support::Unsupported),
            chain: measured.verdict,
            rows,
            warnings,
        })
    }
}
