//! The operator's answers to the decision rule, as options.

use clap::Args;

use super::values::one_of;
use crate::base::time::parse_milliseconds;
use crate::need::{Answers, SideEffects, Trust};

const YES_NO: &[(bool, &str)] = &[(true, "yes"), (false, "no")];
const TRUST: &[(Trust, &str)] = &[
    (Trust::FirstParty, "first-party"),
    (Trust::ThirdParty, "third-party"),
    (Trust::Unknown, "unknown"),
];
const EFFECTS: &[(SideEffects, &str)] = &[
    (SideEffects::Read, "read"),
    (SideEffects::Write, "write"),
    (SideEffects::Destructive, "destructive"),
    (SideEffects::Unknown, "unknown"),
];

#[derive(Args)]
#[command(next_help_heading = "Answers")]
pub(super) struct AnswerOptions {
    /// Q1: would the server write?
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(YES_NO))]
    writes: Option<bool>,
    /// Q1: would it reach a third party from the agent's side?
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(YES_NO))]
    reaches_network: Option<bool>,
    /// Q2: who makes it?
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(TRUST))]
    trust: Option<Trust>,
    /// Q1 and Q2: the most that its tools do
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(EFFECTS))]
    side_effects: Option<SideEffects>,
    /// Q3: the cost from which a server is worth considering, in milliseconds or as in 10m
    #[arg(long, value_name = "MS", value_parser = parse_milliseconds)]
    threshold_ms: Option<u64>,
    /// Q4: would a broader allowlist entry, a gate or something pre-built bring the cost below it?
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(YES_NO))]
    runner_fix: Option<bool>,
    /// Q5: does the server run code?
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(YES_NO))]
    runs_code: Option<bool>,
    /// Q6: does it only read what is on disk?
    #[arg(long, value_name = "ANSWER", ignore_case = true, value_parser = one_of(YES_NO))]
    passive_read: Option<bool>,
    /// Q5 and Q6: the exact tool names, separated by ;
    #[arg(long, value_name = "NAMES")]
    tools: Vec<String>,
}

impl From<AnswerOptions> for Answers {
    fn from(options: AnswerOptions) -> Self {
        Self {
            writes: options.writes,
            reaches_network: options.reaches_network,
            trust: options.trust,
            side_effects: options.side_effects,
            threshold_ms: options.threshold_ms,
            runner_fix: options.runner_fix,
            runs_code: options.runs_code,
            passive_read: options.passive_read,
            tools: options.tools,
        }
    }
}
