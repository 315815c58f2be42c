//! The changes between two tallies.

use super::change::{ChangeList, ChangedFigure, Sensitivity};
use super::judge::{self, Difference, Label, MIN_RUNS, Sample};
use crate::report::grouping::GroupingRules;
use crate::report::summary::named;
use crate::report::tally::Tally;

/// A subject, and the difference in each of its figures.
type Tested = (Label, Vec<(ChangedFigure, Difference)>);

/// The changes from `before` to `after`. Both tallies lose their gates, which are joined over all
/// agents here.
pub(crate) fn between(
    before: &mut Tally,
    after: &mut Tally,
    grouping: &GroupingRules,
    sensitivity: &Sensitivity,
) -> ChangeList {
    let mut list = ChangeList::default();
    let mut tested = commands(before, after, grouping, sensitivity, &mut list);

    let mut earlier_gates = before.take_gates();
    for (name, gate) in after.take_gates().iter_mut() {
        if let Some(earlier) = earlier_gates.get_mut(name) {
            let sides = [Sample::of_runs(&mut earlier.runs), Sample::of_runs(&mut gate.runs)];
            if has_enough_runs(&sides) {
                tested.push((Label::gate(name), of_runs(&sides, sensitivity)));
            }
        }
    }
    for (name, (raw_name, agent)) in named(&mut after.agents) {
        let Some(earlier) = before.agents.get(raw_name) else { continue };
        let sides =
            [earlier, agent].map(|side| Sample::of_refusals(side.refused(), side.requests()));
        if has_enough_runs(&sides) {
            let figures = vec![(ChangedFigure::Share, judge::failures(&sides[0], &sides[1]))];
            tested.push((Label::refusals(&name, &agent.refusals), figures));
        }
    }

    let tests = tested.iter().map(|(_, figures)| figures.len()).sum::<usize>() as f64;
    for (label, figures) in tested {
        let passed =
            figures.iter().filter(|(_, difference)| difference.passes(sensitivity.alpha / tests));
        let mut changes =
            passed.map(|(figure, difference)| label.change(*figure, difference, tests)).collect();
        judge::drop_explained(&mut changes);
        list.changes.extend(changes);
    }
    list.sort();
    list
}

fn has_enough_runs(sides: &[Sample; 2]) -> bool {
    sides.iter().all(|side| side.runs() >= MIN_RUNS)
}

fn of_runs(
    [before, after]: &[Sample; 2],
    sensitivity: &Sensitivity,
) -> Vec<(ChangedFigure, Difference)> {
    vec![
        (ChangedFigure::DurationMs, judge::durations(before, after, sensitivity)),
        (ChangedFigure::FailureRate, judge::failures(before, after)),
    ]
}

/// Tests the commands that ran on both sides, and counts them in `list`. The others are new or have
/// vanished, which is no change.
fn commands(
    before: &mut Tally,
    after: &mut Tally,
    grouping: &GroupingRules,
    sensitivity: &Sensitivity,
    list: &mut ChangeList,
) -> Vec<Tested> {
    let team_runs = [before.runs(), after.runs()];
    let mut paired = Vec::new();
    for (name, (raw_name, agent)) in named(&mut after.agents) {
        for (key, command) in agent.commands.iter_mut() {
            if let Some(earlier) =
                before.agents.get_mut(raw_name).and_then(|agent| agent.commands.get_mut(key))
            {
                if earlier.count.max(command.count) < MIN_RUNS {
                    list.commands_with_too_few_runs += 1;
                    continue;
                }
                let mut sides = [Sample::of_command(earlier), Sample::of_command(command)];
                (sides[0].team_runs, sides[1].team_runs) = team_runs.into();
                paired.push((Label::command(&name, grouping.name_of(raw_name, key)), sides));
            }
        }
    }

    let runs: Vec<_> = paired.iter().map(|(_, sides)| sides.each_ref().map(Sample::runs)).collect();
    let mut tested = Vec::new();
    for (index, (label, sides)) in paired.into_iter().enumerate() {
        // A loop shows even if the command ran only once or twice before.
        let others = || [&runs[..index], &runs[index + 1..]].concat();
        let mut figures =
            vec![(ChangedFigure::Share, judge::share(&sides[0], &sides[1], 1.0, others))];
        if has_enough_runs(&sides) {
            figures.extend(of_runs(&sides, sensitivity));
            list.commands_tested += 1;
        } else {
            list.commands_with_too_few_runs += 1;
        }
        tested.push((label, figures));
    }
    tested
}
