//! Finds in the ledger which of the runner's own means would help a command.

mod figures;
mod glob;
mod habits;
mod refusals;
mod steps;

pub(crate) use figures::{Advice, AdvisedCommand, Fix, FixKind, SuggestedEntry};
pub(super) use habits::Habits;
use refusals::Refusals;
pub(super) use steps::StepPicker;

use crate::error::Result;
use crate::ledger::Ledger;
use crate::ledger::pass;
use crate::project::team::Team;
use crate::report::grouping::Admission;
use crate::report::{self, Counting, Measured, Report, ReportOptions, Settings};

/// Checks a ledger, and says which commands a gate, something pre-built or a wider allowlist entry
/// would help. The protocol asks for that before any server. It needs no register.
///
/// The team's brief, if it has one, says which commands read standard input. The filter chooses the
/// runs that are counted, and all other runs and writes still lie between them.
///
/// It fails if there is neither a ledger nor a finding, or the ledger or a brief cannot be read.
pub(crate) fn advise(ledger: &Ledger, counting: &Counting, team: &Team) -> Result<Advice> {
    let admission = read_admission(team)?;
    let (settings, mut habits) = (Settings::new(counting, None)?, Habits::default());
    let new_job =
        || (Refusals::new(&settings.filter), StepPicker::new(settings.rules(), admission.as_ref()));
    let (mut verdict, refusals) =
        pass::fold_and_stream(ledger, new_job, |steps| habits.extend(steps))?;
    verdict.require_ledger(ledger.project().root())?;
    verdict.warnings.extend(settings.warnings(&refusals.agents, &habits.exhausted_patterns));
    let (commands, entries) = (habits.commands(&settings.grouping), refusals.entries());
    Ok(Advice { verdict, commands, entries, filter: counting.filter.clone() })
}

/// [`report::build`], and in the same pass the commands of [`advise`].
///
/// There is no advice with a saved state, since it takes every row. Nor is there any if the team's
/// brief cannot be read, which need not stop a report.
pub(crate) fn report_and_advise(
    ledger: &Ledger,
    options: &ReportOptions,
    team: &Team,
) -> Result<(Report, Option<Vec<AdvisedCommand>>)> {
    let (None, Ok(admission)) = (&options.state, read_admission(team)) else {
        return Ok((report::build(ledger, options)?, None));
    };
    let mut commands = Vec::new();
    let report = report::build_by(ledger, options, |settings| {
        let mut habits = Habits::default();
        let new_picker = || StepPicker::new(settings.rules(), admission.as_ref());
        let measured =
            Measured::scan_along(ledger, settings, new_picker, |steps| habits.extend(steps))?;
        commands = habits.commands(&settings.grouping);
        Ok(measured)
    })?;
    Ok((report, Some(commands)))
}

pub(super) fn read_admission(team: &Team) -> Result<Option<Admission>> {
    team.read_any_brief()?.as_ref().map(Admission::of).transpose()
}
