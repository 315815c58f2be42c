//! `need` and its sub-commands.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::answers::AnswerOptions;
use super::choice::{ProjectOption, for_reading};
use super::console::{Console, Outcome};
use super::input::InputOptions;
use super::options::{
    GroupByOptions, GroupedRows, StateOption, TeamOptions, WindowOptions, team_with_brief,
};
use super::presenting::PresentOptions;
use super::values::one_of;
use crate::base::text::pretty_json;
use crate::base::time::{Day, Time, parse_milliseconds};
use crate::error::Result;
use crate::need::{self, Audience, CallLog, Register, ReviewOptions, Status, StatusChange};
use crate::target::Subject;

/// Decide from the ledger whether an agent needs an MCP server
#[derive(Args)]
#[command(after_help = "\
Examples:
  ledgerscan need reference      the whole procedure
  ledgerscan need init           start a register")]
pub(super) struct Need {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: ProjectOption,
    /// The need register, inside the project [default: mcp-needs.csv in a references folder]
    #[arg(long, value_name = "FILE", global = true, display_order = 800, hide_short_help = true)]
    register: Option<PathBuf>,
    /// The day to write into `updated` [default: today in UTC]
    #[arg(long, value_name = "DATE", global = true, display_order = 801, hide_short_help = true)]
    today: Option<Day>,
}

const ROLES: &[(Audience, &str)] =
    &[(Audience::Agent, "agent"), (Audience::Orchestrator, "orchestrator")];

#[derive(Subcommand)]
enum Command {
    /// Create the register from the brief's hints, and the procedure beside it
    #[command(after_help = "Example:\n  ledgerscan need init --dry-run")]
    Init {
        /// Print the rows, and write nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        team: TeamOptions,
    },
    /// Print the procedure as Markdown
    #[command(after_help = "Example:\n  ledgerscan need reference --for agent")]
    Reference {
        /// Print only the section for this role's prompt
        #[arg(long = "for", value_name = "ROLE", value_parser = one_of(ROLES))]
        role: Option<Audience>,
    },
    /// List the open rows
    #[command(after_help = "Example:\n  ledgerscan need list --all")]
    List {
        /// Closed rows too
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        presenting: PresentOptions,
    },
    /// Print one row whole, with its notes, its citations and the next step
    #[command(after_help = "Example:\n  ledgerscan need show N-2")]
    Show {
        /// The row's id
        id: String,
        #[command(flatten)]
        presenting: PresentOptions,
    },
    /// Record an agent's gap note
    #[command(
        after_help = "Example:\n  ledgerscan need note --agent prover --capability 'goal state' \
            --text 'I rebuild to see a goal'"
    )]
    Note {
        /// The agent that lacked something
        #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
        agent: String,
        /// What it lacked
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        capability: String,
        /// The note, which never counts as evidence
        #[arg(long, allow_hyphen_values = true)]
        text: String,
    },
    /// Measure a command of the row's agent, and add that to the row as a citation
    #[command(
        after_help = "Example:\n  ledgerscan need cite N-2 --since 2026-10-01 -- lake env lean"
    )]
    Cite {
        /// The row's id
        id: String,
        /// The words that the command starts with
        #[arg(last = true, required = true)]
        words: Vec<String>,
        #[command(flatten)]
        window: WindowOptions,
        #[command(flatten)]
        input: InputOptions,
    },
    /// Recompute every citation, and exit 3 if a row is unsupported
    #[command(after_help = "Example:\n  ledgerscan need audit")]
    Audit {
        /// The brief whose grants are set beside the register [default: the project's]
        #[arg(long, value_name = "FILE")]
        brief: Option<PathBuf>,
        #[command(flatten)]
        presenting: PresentOptions,
        #[command(flatten)]
        input: InputOptions,
    },
    /// Say which of the runner's own means would help a command, and how much at most
    #[command(after_help = "Example:\n  ledgerscan need advise --since 2w --group-by shape")]
    Advise {
        #[command(flatten)]
        presenting: PresentOptions,
        #[command(flatten)]
        state: StateOption,
        #[command(flatten)]
        rows: GroupedRows,
    },
    /// Apply the decision rule to a row
    #[command(after_help = "\
An answer that is needed and missing is asked for by name.

Example:
  ledgerscan need decide N-2 --writes no --reaches-network no --trust first-party \\
      --side-effects read --threshold-ms 600000 --runner-fix yes --save")]
    Decide {
        /// The row's id
        id: String,
        /// Store the decision, status, kind and tools
        #[arg(long)]
        save: bool,
        #[command(flatten)]
        answers: AnswerOptions,
        #[command(flatten)]
        input: InputOptions,
    },
    /// Move a row to another status
    #[command(
        after_help = "Example:\n  ledgerscan need set N-2 --status retired --reason 'unused \
            since October'"
    )]
    Set {
        /// The row's id
        id: String,
        /// open, waiting, proposed, approved, built, retired or refused
        #[arg(long)]
        status: Status,
        /// Where the security review is recorded; approved and built need one
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        security: Option<String>,
        /// Why; it is appended to the decision, and retired needs one
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
    },
    /// Save a register that is in a code page again as UTF-8
    #[command(after_help = "Example:\n  ledgerscan need convert --from windows-1252")]
    Convert {
        /// Its present encoding, such as windows-1252, macintosh or windows-1251
        #[arg(long, value_name = "LABEL")]
        from: String,
    },
    /// Close out a phase: rows that grew costly, costly commands without a row, and unused grants
    #[command(after_help = "Example:\n  ledgerscan need review --since 2w --threshold-ms 600000")]
    Review {
        /// Where the window starts [default: the whole ledger]
        #[arg(long, value_name = "T")]
        since: Option<Time>,
        /// The total time from which a command is costly, in milliseconds or as in 10m
        #[arg(long, value_name = "MS", value_parser = parse_milliseconds)]
        threshold_ms: Option<u64>,
        /// A passive reader's own log of calls, for the row with this id; may be repeated
        #[arg(long = "call-log", value_name = "ID=FILE", value_parser = call_log)]
        call_logs: Vec<CallLog>,
        #[command(flatten)]
        presenting: PresentOptions,
        #[command(flatten)]
        group_by: GroupByOptions,
        #[command(flatten)]
        input: InputOptions,
    },
}

impl Need {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let mut chosen = self.project.open(console)?;
        if let Some(input) = self.command.input() {
            chosen = for_reading(chosen, input, console)?;
        } else if chosen.team.is_none() {
            // Only its masks apply, and a configuration that cannot be read stops none of these.
            let config = console.config.read_if_any().unwrap_or_default();
            chosen.settings.mask_from =
                Subject::at(chosen.project.clone(), config.as_ref()).settings.mask_from;
        }
        chosen.prepare_masks()?;
        let mut register = Register::of(&chosen.project);
        if let Some(path) = &self.register {
            register = register.file(path);
        }
        if let Some(day) = self.today {
            register = register.today(day);
        }
        self.command.run(&chosen, register, self.register, console)
    }
}

impl Command {
    /// `None` unless it reads a ledger.
    fn input(&self) -> Option<&InputOptions> {
        match self {
            Self::Cite { input, .. }
            | Self::Audit { input, .. }
            | Self::Decide { input, .. }
            | Self::Review { input, .. } => Some(input),
            Self::Advise { rows, .. } => Some(&rows.input),
            _ => None,
        }
    }

    /// `named` is the register's file, if that was named.
    fn run(
        self,
        chosen: &Subject,
        register: Register,
        named: Option<PathBuf>,
        console: &Console,
    ) -> Result<Outcome> {
        let project = &chosen.project;
        let done = |presented: Result<()>| presented.map(|()| Outcome::Done);
        match self {
            Self::Init { dry_run: true, team } => {
                done(console.present(&need::seed_rows(&register, &team.team(project))?))
            }
            Self::Init { team, .. } => done(console.present(&register.init(&team.team(project))?)),
            Self::Reference { role } => done(print_reference(role, console)),
            Self::Convert { from } => done(console.present(&register.convert(&from)?)),
            Self::Show { id, presenting } => {
                let output = presenting.open_for(project, named.as_slice(), console)?;
                done(presenting.write(&register.show(&id)?, output, console))
            }
            Self::List { all, presenting } => {
                let output = presenting.open_for(project, named.as_slice(), console)?;
                let mut listing = register.list()?;
                listing.rows.retain(|row| all || row.is_open());
                done(presenting.write(&listing, output, console))
            }
            Self::Note { agent, capability, text } => {
                done(console.present(&register.note(&agent, &capability, &text)?))
            }
            Self::Set { id, status, security, reason } => done(
                console.present(&register.set(&id, &StatusChange { status, security, reason })?),
            ),
            Self::Cite { id, words, window, input } => {
                let cited = register.cite(&input.ledger(chosen)?, &id, &words, &window.filter())?;
                console.present(&cited).map(|()| Outcome::of(&cited.chain))
            }
            Self::Advise { presenting, state, rows } => {
                let (ledger, inputs) =
                    (rows.input.ledger(chosen)?, rows.files_and(named.iter().chain(&state.state)));
                let (output, state) =
                    (presenting.open(&[&ledger], &inputs, console)?, state.path(console)?);
                let advice =
                    need::advise(&ledger, &rows.counting(chosen), &rows.team(project), state)?;
                drop(ledger);
                let outcome = output.judge(console, &advice.verdict, true);
                presenting.write(&advice, output, console).map(|()| outcome)
            }
            Self::Audit { brief, presenting, input } => {
                let output =
                    presenting.open(&[], &input.files_and(named.iter().chain(&brief)), console)?;
                let audit = register
                    .team(team_with_brief(project, &brief))
                    .audit(&output.sparing(input.ledger(chosen)?)?)?;
                let outcome = output.judge(console, &audit.chain, audit.ok);
                presenting.write(&audit, output, console).map(|()| outcome)
            }
            Self::Decide { id, save, answers, input } => {
                let decide = if save { Register::decide_and_save } else { Register::decide };
                let decided = decide(&register, &input.ledger(chosen)?, &id, &answers.into())?;
                console.present(&decided).map(|()| Outcome::of(&decided.chain))
            }
            Self::Review { since, threshold_ms, call_logs, presenting, group_by, input } => {
                let read =
                    call_logs.iter().map(|log| &log.path).chain(&named).chain(&group_by.brief);
                let output = presenting.open(&[], &input.files_and(read), console)?;
                let options = ReviewOptions {
                    since,
                    threshold_ms,
                    grouping: group_by.grouping(chosen),
                    call_logs,
                };
                let review = register
                    .team(group_by.team(project))
                    .review(&output.sparing(input.ledger(chosen)?)?, &options)?;
                let outcome = output.judge(console, &review.chain, true);
                presenting.write(&review, output, console).map(|()| outcome)
            }
        }
    }
}

fn call_log(text: &str) -> Result<CallLog, &'static str> {
    let parts = text.split_once('=').filter(|(id, file)| !id.is_empty() && !file.is_empty());
    parts
        .map(|(id, file)| CallLog::new(id, file))
        .ok_or("give a row's id and a file, as in N-2=calls.jsonl")
}

fn print_reference(role: Option<Audience>, console: &Console) -> Result<()> {
    let markdown = need::reference(role.unwrap_or(Audience::Operator));
    if console.json {
        return console.print(&pretty_json(&serde_json::json!({"markdown": markdown})));
    }
    console.print(markdown)
}
