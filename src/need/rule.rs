//! The decision rule: a pure function of the agent, the measured cost and the operator's answers.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::error::{Error, Result};
use crate::register::Status;
use crate::text::printable;

/// Who makes the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// The team's own operator.
    FirstParty,
    /// Anyone else.
    ThirdParty,
    /// Nobody has found out.
    Unknown,
}

/// The most that the server's tools do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SideEffects {
    /// They only read.
    Read,
    /// They change something.
    Write,
    /// They delete or overwrite something.
    Destructive,
    /// Nobody has found out.
    Unknown,
}

/// The operator's answers. Only those that the rule reaches are needed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Answers {
    /// Q1: would the server write?
    pub writes: Option<bool>,
    /// Q1: would it reach a third party from the agent's side?
    pub reaches_network: Option<bool>,
    /// Q2: who makes it?
    pub trust: Option<Trust>,
    /// Q1 and Q2: what do its tools do?
    pub side_effects: Option<SideEffects>,
    /// Q3: the cost from which a server is worth considering. Without one, none is.
    pub threshold_ms: Option<u64>,
    /// Q4: would a broader allowlist entry, a gate or something pre-built bring the cost below it?
    pub runner_fix: Option<bool>,
    /// Q5: does it run code?
    pub runs_code: Option<bool>,
    /// Q6: does it only read what is on disk?
    pub passive_read: Option<bool>,
    /// Q5 and Q6: the exact names of the tools to propose.
    pub tools: Vec<String>,
}

/// A question of the rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub enum Question {
    /// Is the agent an orchestrator?
    Q0,
    /// Would the server write, or reach a third party from the agent's side?
    Q1,
    /// Is its trust not first-party, or are its effects not known to be reads?
    Q2,
    /// Is there no supported citation, no threshold, or a cost below it?
    Q3,
    /// Would a broader allowlist entry, a gate or something pre-built bring it below?
    Q4,
    /// Does it run code?
    Q5,
    /// Does it only read what is on disk?
    Q6,
}

/// What to do about a need. It prints and serialises as the register spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// `USE_CLI`: an orchestrator runs commands itself.
    UseCli,
    /// `REFUSE`.
    Refuse,
    /// `DEFER_TO_SECURITY_REVIEW`.
    DeferToSecurityReview,
    /// `USE_RUNNER_PATH`: keep asking the runner.
    UseRunnerPath,
    /// `PROPOSE_KIND_1`: a passive reader beside the agent.
    ProposeKind1,
    /// `PROPOSE_KIND_3`: a server hosted by the runner.
    ProposeKind3,
}

impl Decision {
    /// The status that a row gets with this decision.
    pub fn status(self) -> Status {
        match self {
            Self::UseCli | Self::Refuse => Status::Refused,
            Self::DeferToSecurityReview => Status::Open,
            Self::UseRunnerPath => Status::Waiting,
            Self::ProposeKind1 | Self::ProposeKind3 => Status::Proposed,
        }
    }

    fn kind(self) -> Option<u8> {
        match self {
            Self::ProposeKind1 => Some(1),
            Self::ProposeKind3 => Some(3),
            _ => None,
        }
    }
}

impl fmt::Display for Decision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::UseCli => "USE_CLI",
            Self::Refuse => "REFUSE",
            Self::DeferToSecurityReview => "DEFER_TO_SECURITY_REVIEW",
            Self::UseRunnerPath => "USE_RUNNER_PATH",
            Self::ProposeKind1 => "PROPOSE_KIND_1",
            Self::ProposeKind3 => "PROPOSE_KIND_3",
        })
    }
}

impl Serialize for Decision {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The outcome of the [`rule`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ruling {
    /// What to do.
    pub decision: Decision,
    /// The question that settled it, or `None` if none did.
    pub question: Option<Question>,
    /// The reason, as a sentence.
    pub why: String,
    /// The status that goes with the decision.
    pub status: Status,
    /// 1 or 3, for a proposal.
    pub kind: Option<u8>,
    /// The tools of a proposal.
    pub tools: Vec<String>,
}

impl Ruling {
    fn new(decision: Decision, question: Option<Question>, why: impl Into<String>) -> Self {
        Self {
            decision,
            question,
            why: why.into(),
            status: decision.status(),
            kind: decision.kind(),
            tools: Vec::new(),
        }
    }
}

pub(super) fn is_orchestrator(agent: &str) -> bool {
    matches!(agent, "orchestrator" | "bridge-orchestrator")
}

pub(super) fn has_wildcard(tools: &str) -> bool {
    tools.contains(['*', '?', '['])
}

/// Decides one case. The first question that settles it decides.
///
/// `cost_ms` is the time of the case's supported citations, or `None` without any. An answer that
/// is needed and missing is a usage error.
///
/// ```
/// use ledgerscan::need::{Answers, Decision, Question, SideEffects, Trust, rule};
///
/// let mut answers = Answers::default();
/// answers.writes = Some(false);
/// answers.reaches_network = Some(false);
/// answers.trust = Some(Trust::FirstParty);
/// answers.side_effects = Some(SideEffects::Read);
/// answers.threshold_ms = Some(600_000);
/// let ruling = rule("prover", Some(45_000), &answers)?;
/// assert_eq!((ruling.decision, ruling.question), (Decision::UseRunnerPath, Some(Question::Q3)));
/// # Ok::<(), ledgerscan::Error>(())
/// ```
pub fn rule(agent: &str, cost_ms: Option<u128>, answers: &Answers) -> Result<Ruling> {
    use Question::{Q0, Q1, Q2, Q3, Q4, Q5, Q6};
    let settled = |decision, question, why: &str| Ok(Ruling::new(decision, Some(question), why));

    if is_orchestrator(agent) {
        return settled(
            Decision::UseCli,
            Q0,
            "An orchestrator runs commands itself, and needs no server.",
        );
    }
    if writes_or_reaches_out(answers)? {
        return settled(
            Decision::Refuse,
            Q1,
            "The server would write or reach a third party, and so bypass the runner.",
        );
    }
    if needs_review(answers)? {
        let why = "The server is not known to be both first-party and read-only, so security reviews it first.";
        return settled(Decision::DeferToSecurityReview, Q2, why);
    }
    if let Some(why) = why_not_costly(cost_ms, answers.threshold_ms) {
        return settled(Decision::UseRunnerPath, Q3, &why);
    }
    let question = "Would a broader allowlist entry, a gate or something pre-built bring the cost below the threshold?";
    if needed(answers.runner_fix, Q4, question, "--runner-fix yes|no")? {
        let why =
            "A runner-path fix would do. Make it, then measure again with `ledgerscan compare`.";
        return settled(Decision::UseRunnerPath, Q4, why);
    }
    if needed(
        answers.runs_code,
        Q5,
        "Does the server run code?",
        "--runs-code yes|no",
    )? {
        return propose(
            Decision::ProposeKind3,
            Q5,
            "The cost stands and the server runs code, so the runner would host it.",
            answers,
        );
    }
    if needed(
        answers.passive_read,
        Q6,
        "Does the server only read what is on disk?",
        "--passive-read yes|no",
    )? {
        return propose(
            Decision::ProposeKind1,
            Q6,
            "The cost stands and the server only reads, so it may run beside the agent.",
            answers,
        );
    }
    Ok(Ruling::new(
        Decision::Refuse,
        None,
        "The server neither runs code nor only reads, and no other kind is allowed.",
    ))
}

fn needed<T>(answer: Option<T>, question: Question, text: &str, flag: &str) -> Result<T> {
    answer.ok_or_else(|| Error::usage(format!("{question:?}: {text} Answer with {flag}")))
}

fn writes_or_reaches_out(answers: &Answers) -> Result<bool> {
    let has_effects = matches!(
        answers.side_effects,
        Some(SideEffects::Write | SideEffects::Destructive)
    );
    if has_effects || answers.reaches_network == Some(true) {
        return Ok(true);
    }
    let reaching = "Would the server reach a third party from the agent's side?";
    Ok(needed(
        answers.writes,
        Question::Q1,
        "Would the server write?",
        "--writes yes|no",
    )? || needed(
        answers.reaches_network,
        Question::Q1,
        reaching,
        "--reaches-network yes|no",
    )?)
}

fn needs_review(answers: &Answers) -> Result<bool> {
    if answers.side_effects == Some(SideEffects::Unknown) {
        return Ok(true);
    }
    let (trust_flag, effects_flag) = (
        "--trust first-party|third-party|unknown",
        "--side-effects read|write|destructive|unknown",
    );
    Ok(needed(
        answers.trust,
        Question::Q2,
        "Is the server first-party?",
        trust_flag,
    )? != Trust::FirstParty
        || needed(
            answers.side_effects,
            Question::Q2,
            "Are its effects known to be reads?",
            effects_flag,
        )? != SideEffects::Read)
}

fn why_not_costly(cost_ms: Option<u128>, threshold_ms: Option<u64>) -> Option<String> {
    match (cost_ms, threshold_ms) {
        (None, _) => Some(
            "The row has no supported citation. Measure it with `ledgerscan need cite`.".to_owned(),
        ),
        (Some(cost), None) => Some(format!(
            "The cost is {cost} ms, and there is no threshold. Give one with --threshold-ms."
        )),
        (Some(cost), Some(threshold)) => (cost < threshold.into())
            .then(|| format!("The cost, {cost} ms, is below the threshold of {threshold} ms.")),
    }
}

fn propose(decision: Decision, question: Question, why: &str, answers: &Answers) -> Result<Ruling> {
    let names = answers
        .tools
        .iter()
        .flat_map(|tools| tools.split([';', ',']))
        .map(str::trim);
    let tools: Vec<String> = names
        .filter(|name| !name.is_empty())
        .map(|name| printable(name).into_owned())
        .collect();
    if let Some(wildcard) = tools.iter().find(|tool| has_wildcard(tool)) {
        return Err(Error::usage(format!(
            "--tools {wildcard:?} is a wildcard; name each tool exactly"
        )));
    }
    let tools = needed(
        Some(tools).filter(|tools| !tools.is_empty()),
        question,
        "Which tools, exactly?",
        "--tools 'NAME;NAME'",
    )?;
    Ok(Ruling {
        tools,
        ..Ruling::new(decision, Some(question), why)
    })
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::Question::*;
    use super::*;

    /// A case that reaches Q5, with a cost that equals its threshold.
    fn costly() -> Answers {
        Answers {
            writes: Some(false),
            reaches_network: Some(false),
            trust: Some(Trust::FirstParty),
            side_effects: Some(SideEffects::Read),
            threshold_ms: Some(100),
            runner_fix: Some(false),
            runs_code: Some(true),
            passive_read: Some(true),
            tools: vec!["goal".to_owned()],
        }
    }

    #[test]
    fn the_first_question_that_settles_it_decides() {
        let none = Answers::default;
        for (agent, cost, answers, decision, question) in [
            ("orchestrator", None, none(), UseCli, Some(Q0)),
            ("bridge-orchestrator", Some(100), costly(), UseCli, Some(Q0)),
            (
                "a",
                None,
                Answers {
                    writes: Some(true),
                    ..none()
                },
                Refuse,
                Some(Q1),
            ),
            (
                "a",
                None,
                Answers {
                    reaches_network: Some(true),
                    ..none()
                },
                Refuse,
                Some(Q1),
            ),
            (
                "a",
                None,
                Answers {
                    side_effects: Some(SideEffects::Write),
                    ..none()
                },
                Refuse,
                Some(Q1),
            ),
            (
                "a",
                None,
                Answers {
                    side_effects: Some(SideEffects::Destructive),
                    ..costly()
                },
                Refuse,
                Some(Q1),
            ),
            (
                "a",
                None,
                Answers {
                    trust: Some(Trust::ThirdParty),
                    side_effects: None,
                    ..costly()
                },
                DeferToSecurityReview,
                Some(Q2),
            ),
            (
                "a",
                None,
                Answers {
                    trust: Some(Trust::Unknown),
                    ..costly()
                },
                DeferToSecurityReview,
                Some(Q2),
            ),
            (
                "a",
                None,
                Answers {
                    trust: None,
                    side_effects: Some(SideEffects::Unknown),
                    ..costly()
                },
                DeferToSecurityReview,
                Some(Q2),
            ),
            (
                "a",
                None,
                Answers {
                    threshold_ms: Some(0),
                    ..costly()
                },
                UseRunnerPath,
                Some(Q3),
            ),
            (
                "a",
                Some(100),
                Answers {
                    threshold_ms: None,
                    ..costly()
                },
                UseRunnerPath,
                Some(Q3),
            ),
            ("a", Some(99), costly(), UseRunnerPath, Some(Q3)),
            (
                "a",
                Some(100),
                Answers {
                    runner_fix: Some(true),
                    ..costly()
                },
                UseRunnerPath,
                Some(Q4),
            ),
            ("a", Some(100), costly(), ProposeKind3, Some(Q5)),
            (
                "a",
                Some(100),
                Answers {
                    runs_code: Some(false),
                    ..costly()
                },
                ProposeKind1,
                Some(Q6),
            ),
            (
                "a",
                Some(100),
                Answers {
                    runs_code: Some(false),
                    passive_read: Some(false),
                    ..costly()
                },
                Refuse,
                None,
            ),
        ] {
            let ruling = rule(agent, cost, &answers).unwrap();
            assert_eq!(
                (ruling.decision, ruling.question),
                (decision, question),
                "{answers:?}"
            );
        }
    }
}
