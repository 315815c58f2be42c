//! The commands and options that results suggest to their reader.
//!
//! The library says which step comes next, and this module alone knows how that is typed. It lies
//! below `render` because warnings and error messages are released as finished text.

pub(crate) mod flag;

use std::fmt;

use crate::base::text::{clipped, shell_join};
use crate::base::time::Time;

/// How many of a command's words a suggested `log` repeats.
const MAX_WORDS: usize = 10;

/// A command to run next. It prints as it is typed.
///
/// An `id` is that of a row in the need register. Without one, only the command is named.
pub(crate) enum NextStep<'a> {
    Accept { first_line: u64, last_line: u64, needs_key: bool },
    Checkpoint,
    Compare,
    ListBudgets,
    Log { rows: &'a RowChoice, from: Option<LogStart> },
    Report,
    ApproveNeed { id: &'a str },
    CiteNeed { id: Option<&'a str> },
    DecideNeed { id: Option<&'a str> },
    ListAllNeeds,
    ReviewNeeds,
    SetNeedStatus { id: &'a str, status: &'static str },
    StartRegister,
}

/// The rows that a suggested `log` shows.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowChoice {
    pub(crate) agent: Option<String>,
    /// Any of these actions. If there are none, every action.
    pub(crate) actions: Vec<String>,
    pub(crate) only_failed: bool,
    /// The words that the rows' commands start with.
    pub(crate) words: Vec<String>,
}

/// Where a suggested `log` starts.
#[derive(Clone, Copy)]
pub(crate) enum LogStart {
    Line(u64),
    Time(Time),
}

impl fmt::Display for NextStep<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments = match *self {
            Self::Accept { first_line, last_line, needs_key } => {
                let mut lines = first_line.to_string();
                if last_line > first_line {
                    lines += &format!("-{last_line}");
                }
                let key = if needs_key { " --key-file KEY" } else { "" };
                &format!("accept {lines}{key} --reason TEXT --output FILE")
            }
            Self::Checkpoint => "checkpoint",
            Self::Compare => "compare",
            Self::ListBudgets => "check --help",
            Self::Log { rows, from } => &shell_join(log_words(rows, from)),
            Self::Report => "report",
            Self::ApproveNeed { id } => {
                &format!("need set {} --status approved --security TEXT", shell_join([id]))
            }
            Self::CiteNeed { id: None } => "need cite",
            Self::CiteNeed { id } => &format!("need cite {} -- COMMAND", shell_join(id)),
            Self::DecideNeed { id: None } => "need decide",
            Self::DecideNeed { id } => &format!("need decide {}", shell_join(id)),
            Self::ListAllNeeds => "need list --all",
            Self::ReviewNeeds => "need review",
            Self::SetNeedStatus { id, status } => {
                &format!("need set {} --status {status}", shell_join([id]))
            }
            Self::StartRegister => "need init",
        };
        write!(formatter, "ledgerscan {arguments}")
    }
}

fn log_words(rows: &RowChoice, from: Option<LogStart>) -> Vec<String> {
    // Text that has to be cut or escaped would match no row. Leaving it out only shows more rows.
    let can_be_typed = |word: &String| clipped(word) == *word && !word.contains("\\ud");

    let mut words = vec!["log".to_owned()];
    words.extend(rows.agent.iter().map(|agent| format!("--agent={agent}")));
    words.extend(rows.actions.iter().map(|action| format!("--action={action}")));
    words.retain(can_be_typed);
    if rows.only_failed {
        words.push("--failed".to_owned());
    }
    match from {
        Some(LogStart::Line(line)) => words.push(format!("--lines={line}-")),
        Some(LogStart::Time(time)) => words.push(format!("--since={time}")),
        None => {}
    }
    if rows.words.first().is_some_and(can_be_typed) {
        words.push("--".to_owned());
        words.extend(rows.words.iter().take(MAX_WORDS).cloned().take_while(can_be_typed));
    }
    words
}
