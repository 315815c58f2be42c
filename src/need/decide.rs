//! Applies the rule to a row, with its cost measured afresh.

use serde::Serialize;

use super::audit::CaseSet;
use super::cases::Register;
use super::{Answers, Ruling, rule};
use crate::base::text::clipped;
use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::project::register::{Column, Edit, RegisterFile, Status};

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

    /// [`Self::decide`], and stores `decision`, `status`, `kind` and `tools`.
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
        let row = &file.sheet.rows[index];
        if let Some(status @ (Status::Approved | Status::Built | Status::Retired)) = row.status() {
            let [decision, tools] =
                [Column::Decision, Column::Tools].map(|column| clipped(row.cell(column)));
            decided.warnings.push(format!(
                "The row was {status}, with decision {decision:?} and \
                tools {tools:?}. Those were replaced."
            ));
        }
        let cells = vec![
            (Column::Decision, ruling.decision.to_string()),
            (Column::Status, ruling.status.to_string()),
            (Column::Kind, ruling.kind.map(|kind| kind.to_string()).unwrap_or_default()),
            (Column::Tools, ruling.tools.join(";")),
        ];
        self.save(file, Edit { row: Some(index), cells })?;
        decided.warnings.extend(self.running_command_warning());
        Ok(Decided { saved: true, ..decided })
    }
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
