//! The operator's answers to the decision rule, as options.

use clap::{Args, ValueEnum};

use crate::base::time::parse_milliseconds;
use crate::need::{Answers, SideEffects, Trust};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum YesNo {
    Yes,
    No,
}

#[derive(Clone, Copy, ValueEnum)]
enum TrustAnswer {
    FirstParty,
    ThirdParty,
    Unknown,
}

#[derive(Clone, Copy, ValueEnum)]
enum EffectsAnswer {
    Read,
    Write,
    Destructive,
    Unknown,
}

#[derive(Args)]
#[command(next_help_heading = "Answers")]
pub(super) struct AnswerOptions {
    /// Q1: would the server write?
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    writes: Option<YesNo>,
    /// Q1: would it reach a third party from the agent's side?
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    reaches_network: Option<YesNo>,
    /// Q2: who makes it?
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    trust: Option<TrustAnswer>,
    /// Q1 and Q2: the most that its tools do
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    side_effects: Option<EffectsAnswer>,
    /// Q3: the cost from which a server is worth considering, in milliseconds or as in 10m
    #[arg(long, value_name = "MS", value_parser = parse_milliseconds)]
    threshold_ms: Option<u64>,
    /// Q4: would a broader allowlist entry, a gate or something pre-built bring the cost below it?
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    runner_fix: Option<YesNo>,
    /// Q5: does the server run code?
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    runs_code: Option<YesNo>,
    /// Q6: does it only read what is on disk?
    #[arg(long, value_name = "ANSWER", ignore_case = true)]
    passive_read: Option<YesNo>,
    /// Q5 and Q6: the exact tool names, separated by ;
    #[arg(long, value_name = "NAMES")]
    tools: Vec<String>,
}

impl From<AnswerOptions> for Answers {
    fn from(options: AnswerOptions) -> Self {
        let is_yes = |answer: Option<YesNo>| answer.map(|answer| answer == YesNo::Yes);
        Self {
            writes: is_yes(options.writes),
            reaches_network: is_yes(options.reaches_network),
            trust: options.trust.map(|answer| match answer {
                TrustAnswer::FirstParty => Trust::FirstParty,
                TrustAnswer::ThirdParty => Trust::ThirdParty,
                TrustAnswer::Unknown => Trust::Unknown,
            }),
            side_effects: options.side_effects.map(|answer| match answer {
                EffectsAnswer::Read => SideEffects::Read,
                EffectsAnswer::Write => SideEffects::Write,
                EffectsAnswer::Destructive => SideEffects::Destructive,
                EffectsAnswer::Unknown => SideEffects::Unknown,
            }),
            threshold_ms: options.threshold_ms,
            runner_fix: is_yes(options.runner_fix),
            runs_code: is_yes(options.runs_code),
            passive_read: is_yes(options.passive_read),
            tools: options.tools,
        }
    }
}
