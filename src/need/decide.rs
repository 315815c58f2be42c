//! Applies the rule to a row, with its cost measured afresh.

use serde::Serialize;

use super::advice::{AdvisedCommand, Advising, Fix};
use super::audit::{Case, CaseSet};
use super::cases::Register;
use super::rule::asks_for_runner_fix;
use super::{Answers, Decision, Question, Ruling, rule};
use crate::audit::Brief;
use crate::base::secret::masked_for_keeping;
use crate::base::text::{cut, masked_command};
use crate::error::{Error, Result};
use crate::ledger::Ledger;
use crate::ledger::chain::Verdict;
use crate::ledger::scan::Analysis;
use crate::project::register::{Column, Edit, RegisterFile, RegisterRow};
use crate::project::team::Team;
use crate::report::{Counting, Settings};

/// The outcome of [`Register::decide`]. It serialises as `need decide --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Decided {
    pub(crate) id: String,
    /// `None` if the ledger has a finding.
    #[serde(flatten)]
    pub(crate) ruling: Option<Ruling>,
    /// The time of the runs that the row cites, each counted once. `None` unless it is supported.
    pub(crate) cost_ms: Option<u128>,
    /// If Q4 settled it, what the runner's own means could do for the row's commands.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) advice: Vec<AdvisedCommand>,
    /// Whether the ruling was stored.
    pub(crate) saved: bool,
    pub(crate) chain: Verdict,
    /// About the register and the row.
    pub(crate) warnings: Vec<String>,
}

impl Register {
    /// Measures a row's citations again and applies the [`rule`]. Nothing is written.
    ///
    /// It fails if there is no such row, the rule lacks an answer, or a file cannot be read.
    pub(crate) fn decide(&self, ledger: &Ledger, id: &str, answers: &Answers) -> Result<Decided> {
        let file = self.read()?;
        decide_row(&file, self.find_row(&file, id)?, ledger, answers)
    }

    /// [`Self::decide`], and stores `decision`, `status`, `kind` and `tools`. The warnings have any
    /// text of the operator's that those cells held.
    ///
    /// It fails if the register cannot be saved.
    pub(crate) fn decide_and_save(
        &self,
        ledger: &Ledger,
        id: &str,
        answers: &Answers,
    ) -> Result<Decided> {
        let before = self.read()?;
        before.sheet.require_whole(before.path())?;
        let index = self.find_row(&before, id)?;
        let mut decided = decide_row(&before, index, ledger, answers)?;
        let Some(ruling) = &decided.ruling else {
            return Ok(decided);
        };
        let inputs = [Column::Agent, Column::Evidence, Column::Verified];
        let (file, index) = self.read_after_scan(&before.sheet.rows[index], &inputs)?;
        let tools: Vec<_> = ruling.tools.iter().map(|tool| masked_for_keeping(tool)).collect();
        let cells = vec![
            (Column::Decision, ruling.decision.to_string()),
            (Column::Status, ruling.status.to_string()),
            (Column::Kind, ruling.kind.map(|kind| kind.to_string()).unwrap_or_default()),
            (Column::Tools, tools.join(";")),
        ];
        // This may be the last copy of that text, and only the first warnings are shown.
        decided.warnings.splice(..0, replaced_text(&file.sheet.rows[index], &cells));
        self.save(file, Edit { row: Some(index), cells })?;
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
    let (settings, team) = (Settings::new(&Counting::default(), None)?, Team::of(ledger.project()));
    // The fixes only inform an answer, so a brief that cannot be read does not stop the rule.
    let may_reach_q4 = answers.threshold_ms.is_some() && answers.runner_fix != Some(false);
    let brief = may_reach_q4.then(|| Brief::of(&team).unwrap_or_default()).flatten();
    let brief = brief.as_ref();
    let habits =
        Analysis::if_any(may_reach_q4.then(|| Advising { rules: settings.rules(), brief }));
    let measured = case_set.measure(ledger, &[&habits])?;
    let mut advice = habits.finish().commands(&settings.grouping, brief);
    advice.retain(|command| !command.fixes.is_empty() && is_about(&case_set.cases[0], command));
    // Its tools, status and decision are about to be replaced, so only its evidence is judged.
    let audited = case_set.cases[0].judge_evidence(&measured, Vec::new());
    let mut decided = Decided {
        id: audited.id,
        ruling: None,
        cost_ms: None,
        advice: Vec::new(),
        saved: false,
        chain: measured.verdict,
        warnings: file.warnings.clone(),
    };
    if decided.chain.is_consistent() {
        let ruling = match rule(&audited.agent, audited.cost_ms, answers) {
            Err(question) if asks_for_runner_fix(&audited.agent, audited.cost_ms, answers) => {
                return Err(Error::usage(format!("{question}. {}", advice_in_words(&advice))));
            }
            ruling => ruling?,
        };
        if ruling.question == Some(Question::Q4) {
            decided.advice = advice;
        }
        decided.ruling = Some(ruling);
        decided.cost_ms = audited.cost_ms;
        for reason in audited.reasons {
            decided.warnings.push(format!("The row is unsupported: {reason}."));
        }
    }
    Ok(decided)
}

/// Whether a case cites runs of this command. A typed citation names none, and so may mean any.
fn is_about(case: &Case, command: &AdvisedCommand) -> bool {
    let overlaps =
        |words: &[String]| words.starts_with(&command.prefix) || command.prefix.starts_with(words);
    case.row.agent() == command.agent && case.probes().iter().any(|probe| overlaps(probe.words))
}

fn advice_in_words(advice: &[AdvisedCommand]) -> String {
    const COMMANDS_SHOWN: usize = 3;
    if advice.is_empty() {
        return "The ledger shows no such fix for the cited commands.".to_owned();
    }
    let in_words = |command: &AdvisedCommand| {
        let fixes: Vec<_> = command.fixes.iter().map(Fix::in_words).collect();
        format!(
            "For `{}`, the ledger suggests {}",
            cut(&masked_command(&command.prefix)),
            fixes.join(" Or ")
        )
    };
    advice.iter().take(COMMANDS_SHOWN).map(in_words).collect::<Vec<_>>().join(" ")
}
