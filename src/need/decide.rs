//! Applies the rule to a row, with its cost measured afresh.

use serde::Serialize;

use super::audit::CaseSet;
use super::cases::Register;
use super::{Answers, Decision, Ruling, rule};
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::project::register::{Column, Edit, RegisterFile, RegisterRow};

/// The outcome of [`Register::decide`]. It serialises as `need decide --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Decided {
    /// The row's id.
    pub id: String,
    /// `None` if the ledger has a finding.
    #[serde(flatten)]
    pub ruling: Option<Ruling>,
    /// The time of the runs that the row cites, each counted once. `None` unless it is supported.
    pub cost_ms: Option<u128>,
    /// Whether the ruling was stored.
    pub saved: bool,
    /// The ledger's verdict.
    pub chain: Verdict,
    /// About the register and the row.
    pub warnings: Vec<String>,
}

impl Register {
    /// Measures a row's citations again and applies the [`rule`]. Nothing is written.
    ///
    /// # Errors
    ///
    /// If there is no such row, the rule lacks an answer, or a file cannot be read.
    pub fn decide(&self, ledger: &Ledger, id: &str, answers: &Answers) -> Result<Decided> {
        let file = self.read()?;
        decide_row(&file, self.find_row(&file, id)?, ledger, answers)
    }

    /// [`Self::decide`], and stores `decision`, `status`, `kind` and `tools`. The warnings have any
    /// text of the operator's that those cells held.
    ///
    /// # Errors
    ///
    /// As [`Self::decide`], and if the register cannot be saved.
    pub fn decide_and_save(&self, ledger: &Ledger, id: &str, answers: &Answers) -> Result<Decided> {
        let before = self.read()?;
        before.sheet.require_whole(before.path())?;
        let index = self.find_row(&before, id)?;
        let mut decided = decide_row(&before, index, ledger, answers)?;
        let Some(ruling) = &decided.ruling else {
            return Ok(decided);
        };
        let inputs = [Column::Agent, Column::Evidence, Column::Verified];
        let (file, index) = self.read_after_scan(&before.sheet.rows[index], &inputs)?;
        let cells = vec![
            (Column::Decision, ruling.decision.to_string()),
            (Column::Status, ruling.status.to_string()),
            (Column::Kind, ruling.kind.map(|kind| kind.to_string()).unwrap_or_default()),
            (Column::Tools, ruling.tools.join(";")),
        ];
        // This may be the last copy of that text, and only the first warnings are shown.
        decided.warnings.splice(..0, replaced_text(&file.sheet.rows[index], &cells));
        self.save(file, Edit { row: Some(index), cells })?;
        decided.warnings.extend(self.running_command_warning());
        Ok(Decided { saved: true, ..decided })
    }
}

/// A warning for each cell of `row` that `cells` replace, with its whole text. What an earlier ruling
/// stored is left out, except for the tools, which the operator chose.
fn replaced_text(row: &RegisterRow, cells: &[(Column, String)]) -> Vec<String> {
    let mut warnings = Vec::new();
    for (column, new) in cells {
        let old = row.cell(*column);
        let is_stored_by = |decision: Decision| match column {
            Column::Decision => old == decision.to_string(),
            Column::Status => old == decision.status().name(),
            Column::Kind => decision.kind().is_some_and(|kind| old == kind.to_string()),
            _ => false,
        };
        if !old.is_empty() && old != new && !Decision::ALL.into_iter().any(is_stored_by) {
            warnings.push(format!("The row's {} cell was replaced. It held: {old}", column.name()));
        }
    }
    warnings
}

fn decide_row(
    file: &RegisterFile,
    index: usize,
    ledger: &Ledger,
    answers: &Answers,
) -> Result<Decided> {
    let case_set = CaseSet::new(&file.sheet.rows[index..=index], None);
    let (measured, ()) = case_set.measure(ledger, || ())?;
    // Its tools, status and decision are about to be replaced, so only its evidence is judged.
    let audited = case_set.cases[0].judge_evidence(&measured, Vec::new());
    let mut decided = Decided {
        id: audited.id,
        ruling: None,
        cost_ms: None,
        saved: false,
        chain: measured.verdict,
        warnings: file.warnings.clone(),
    };
    if decided.chain.is_consistent() {
        decided.ruling = Some(rule(&audited.agent, audited.cost_ms, answers)?);
        decided.cost_ms = audited.cost_ms;
        for reason in audited.reasons {
            decided.warnings.push(format!("The row is unsupported: {reason}."));
        }
    }
    Ok(decided)
}
