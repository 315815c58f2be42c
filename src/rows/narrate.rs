//! One row in one line, as a person would tell it.

use super::command::push_command;
use crate::base::text::{cut_from, listed, push_listed, units};
use crate::ledger::conduct::Fate;
use crate::ledger::json::{Json, string};
use crate::ledger::lines::Numbering;
use crate::ledger::pass::Line;
use crate::ledger::row::{Action, Confinement, Field, Gate, Row, WriteAction};

/// Appends the line. The row has been masked, and `fate` matters only for a start.
pub(super) fn narrate(line: &Line, fate: Fate, numbering: Numbering, out: &mut Vec<u8>) {
    let (row, mut digits) = (&line.row, itoa::Buffer::new());
    let (mut text, number) = (Sentence(out), digits.format(line.number));
    text.say(&"       "[number.len().min(7)..]).say(number).say("  ");
    match line.time {
        Some(time) => time.push_for_people(text.0),
        None => text.0.extend_from_slice(b"-                  "),
    }
    text.say("  ").field(row.agent()).say("  ");
    text.what_happened(row, fate);
    text.details(row);
    if let Some(why) = [Field::Reason, Field::Purpose, Field::Rationale]
        .into_iter()
        .find_map(|field| text_of(row, field))
    {
        text.say(" — ").field(why);
    }
    text.say(&numbering.aside(line.number, line.number)).say("\n");
}

#[inline(always)]
fn text_of<'a>(row: &Row<'a>, field: Field) -> Option<&'a [u8]> {
    row.raw_str(field).filter(|text| !text.is_empty())
}

struct Sentence<'a>(&'a mut Vec<u8>);

impl Sentence<'_> {
    /// Our own words.
    #[inline(always)]
    fn say(&mut self, words: &str) -> &mut Self {
        self.0.extend_from_slice(words.as_bytes());
        self
    }

    /// A row's text, which is in canonical form.
    fn field(&mut self, canonical: &[u8]) -> &mut Self {
        let start = self.0.len();
        string::push_decoded(self.0, canonical);
        cut_from(self.0, start);
        self
    }

    fn what_happened(&mut self, row: &Row, fate: Fate) {
        self.verb(row);
        if let Some(argv) = row.argv() {
            let start = self.say(" `").0.len();
            push_command(self.0, argv);
            cut_from(self.0, start);
            self.say("`");
        } else if let Some(path) = text_of(row, Field::Path) {
            self.say(" ").field(path);
        } else if let Some(id) = row.dispatch_id() {
            self.say(" as ").field(id);
        }
        if let Some(bytes) = row.amount(Field::Bytes) {
            self.say(" (").say(&units::size(bytes)).say(")");
        }
        let duration = row.amount(Field::DurationMs);
        let (ending, duration) = match (row.action(), fate, duration) {
            (Action::RunStart, Fate::NeverFinished, _) => (", which never finished", None),
            (Action::RunStart, Fate::PerhapsRunning, _) => {
                (", which is perhaps still running", None)
            }
            (Action::RunTimeout, _, Some(_)) => (", which timed out after ", duration),
            (Action::RunTimeout, _, None) => (", which timed out", None),
            (_, _, Some(_)) => (" in ", duration),
            (_, _, None) => ("", None),
        };
        self.say(ending);
        duration.into_iter().for_each(|ms| units::push_duration(self.0, ms.into()));
    }

    fn verb(&mut self, row: &Row) -> &mut Self {
        let action = text_of(row, Field::Action).unwrap_or(b"(no action)");
        let words = match row.action() {
            Action::RunStart => "started",
            Action::Run | Action::RunTimeout => "ran",
            Action::ApplyProposal => "wrote",
            Action::Write(WriteAction::StageProposal) => "staged a change to",
            Action::Write(WriteAction::ApplyStaged) => "applied a staged change to",
            Action::Write(WriteAction::ApplyDirect) => "wrote directly to",
            Action::Write(WriteAction::DeleteProposal) => "deleted",
            Action::Write(WriteAction::RejectStaged) => "had a staged change rejected:",
            Action::Write(WriteAction::ExpireStaged) => "let a staged change expire:",
            Action::Refused => {
                return self
                    .say("was refused (")
                    .field(action.strip_suffix(b"-refused").unwrap_or(action))
                    .say(")");
            }
            Action::Dispatch => "was dispatched",
            Action::Other if action == b"direct-grants-loaded" => {
                "the runner loaded its direct grants"
            }
            Action::Other => return self.field(action),
        };
        self.say(words)
    }

    fn details(&mut self, row: &Row) {
        let failures = row.failures();
        if failures.exit
            && let Some(exit) = row.get(Field::Exit)
        {
            self.say("; failed with exit ").field(exit.0);
        }
        if failures.undeclared_writes
            && let Some(paths) = row.get(Field::UndeclaredWrites)
        {
            self.say("; undeclared writes: ").say(&listed(paths.items().map(Json::text)));
        }
        if failures.survivors {
            self.say("; left processes behind, which were killed");
        }
        self.say(match row.confinement() {
            Confinement::OnlyAllowlist => "; unconfined, outside any sandbox",
            Confinement::OnlyWasm => "; unconfined, so only wasmtime bounded it",
            Confinement::Sandbox | Confinement::Unknown => "",
        });
        if let Some(problems) = row.grant_problems() {
            self.say("; grant problems: ").say(&listed(problems.items().map(Json::text)));
        }
        if row.gates().next().is_some() {
            push_listed(self.say("; gates: ").0, row.gates(), push_gate);
        }
        if row.may_have_unconfined_gate() && row.unconfined_gates().next().is_some() {
            self.say("; unconfined gates: ")
                .say(&listed(row.unconfined_gates().map(|(gate, _)| string::decode(gate))));
        }
    }
}

fn push_gate(out: &mut Vec<u8>, gate: Gate) {
    let start = out.len();
    string::push_decoded(out, gate.name);
    if let Some(ms) = gate.duration_ms {
        out.push(b' ');
        units::push_duration(out, ms.into());
    }
    out.extend_from_slice(if gate.failed() { b" (failed)" } else { b"" });
    cut_from(out, start);
}
