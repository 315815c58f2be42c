//! One row in one line, as a person would tell it.

use super::record::command_line;
use crate::base::text::{cut, listed, units};
use crate::ledger::conduct::Fate;
use crate::ledger::json::{Json, string};
use crate::ledger::lines::Numbering;
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Confinement, Field, Gate, Row, WriteAction};

/// The row has been masked. `fate` matters only for a start.
pub(super) fn narrate(line: &Line, fate: Fate, numbering: Numbering) -> String {
    let row = &line.row;
    let time = line.time.map_or("-".to_owned(), |time| time.for_people());
    let mut text = format!(
        "{:>7}  {time:<19}  {}  {}",
        line.number,
        cut(&string::decode(row.agent())),
        what_happened(row, fate)
    );
    for detail in details(row) {
        text.extend(["; ", &detail]);
    }
    if let Some(why) = [Field::Reason, Field::Purpose, Field::Rationale]
        .into_iter()
        .find_map(|field| text_of(row, field))
    {
        text.extend([" — ", &why]);
    }
    text + &numbering.aside(line.number, line.number) + "\n"
}

fn text_of(row: &Row, field: Field) -> Option<String> {
    match row.raw_str(field)? {
        [] => None,
        text => Some(cut(&string::decode(text))),
    }
}

fn what_happened(row: &Row, fate: Fate) -> String {
    let command = row.argv().map(|argv| format!("`{}`", cut(&command_line(argv))));
    let dispatch = || row.dispatch_id().map(|id| format!("as {}", cut(&string::decode(id))));
    let subject = command.or_else(|| text_of(row, Field::Path)).or_else(dispatch);
    let action = text_of(row, Field::Action).unwrap_or_else(|| "(no action)".to_owned());
    let verb = match row.action() {
        Action::RunStart => "started",
        Action::Run | Action::RunTimeout => "ran",
        Action::ApplyProposal => "wrote",
        Action::Write(WriteAction::StageProposal) => "staged a change to",
        Action::Write(WriteAction::ApplyStaged) => "applied a staged change to",
        Action::Write(WriteAction::ApplyDirect) => "wrote directly to",
        Action::Write(WriteAction::DeleteProposal) => "deleted",
        Action::Write(WriteAction::RejectStaged) => "had a staged change rejected:",
        Action::Write(WriteAction::ExpireStaged) => "let a staged change expire:",
        Action::Refused => &format!("was refused ({})", action.trim_end_matches("-refused")),
        Action::Dispatch => "was dispatched",
        Action::Other if action == "direct-grants-loaded" => "the runner loaded its direct grants",
        Action::Other => &action,
    };
    let mut text = subject.map_or(verb.to_owned(), |subject| format!("{verb} {subject}"));
    text.extend(row.amount(Field::Bytes).map(|bytes| format!(" ({})", units::size(bytes))));
    let duration = row.amount(Field::DurationMs).map(units::duration);
    text += &match (row.action(), fate, duration) {
        (Action::RunStart, Fate::NeverFinished, _) => ", which never finished".to_owned(),
        (Action::RunStart, Fate::PerhapsRunning, _) => {
            ", which is perhaps still running".to_owned()
        }
        (Action::RunTimeout, _, Some(duration)) => format!(", which timed out after {duration}"),
        (Action::RunTimeout, _, None) => ", which timed out".to_owned(),
        (_, _, Some(duration)) => format!(" in {duration}"),
        (_, _, None) => String::new(),
    };
    text
}

fn details(row: &Row) -> Vec<String> {
    let failures = row.failures();
    let mut details = Vec::new();
    if failures.exit
        && let Some(exit) = row.get(Field::Exit)
    {
        details.push(format!("failed with exit {}", cut(&exit.text())));
    }
    if failures.undeclared_writes
        && let Some(paths) = row.get(Field::UndeclaredWrites)
    {
        details.push(format!("undeclared writes: {}", listed(paths.items().map(Json::text))));
    }
    if failures.survivors {
        details.push("left processes behind, which were killed".to_owned());
    }
    match row.confinement() {
        Confinement::OnlyAllowlist => details.push("unconfined, outside any sandbox".to_owned()),
        Confinement::OnlyWasm => details.push("unconfined, so only wasmtime bounded it".to_owned()),
        Confinement::Sandbox | Confinement::Unknown => {}
    }
    if let Some(problems) = row.grant_problems() {
        details.push(format!("grant problems: {}", listed(problems.items().map(Json::text))));
    }
    let gate = |gate: Gate| {
        let time =
            gate.duration_ms.map(|ms| format!(" {}", units::duration(ms))).unwrap_or_default();
        format!(
            "{}{time}{}",
            string::decode(gate.name),
            if gate.failed() { " (failed)" } else { "" }
        )
    };
    if row.gates().next().is_some() {
        details.push(format!("gates: {}", listed(row.gates().map(gate))));
    }
    if row.unconfined_gates().next().is_some() {
        let names = listed(row.unconfined_gates().map(|(gate, _)| string::decode(gate)));
        details.push(format!("unconfined gates: {names}"));
    }
    details
}
