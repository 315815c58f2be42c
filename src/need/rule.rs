//! The decision rule: a pure function of the agent, the measured cost and the operator's answers.

use super::answers::{Answers, SideEffects, Trust};
use super::ruling::Question::{Q0, Q1, Q2, Q3, Q4, Q5, Q6};
use super::ruling::{Decision, Question, Ruling};
use crate::base::text::printable;
use crate::error::{Error, Result};
use crate::next_step::flag::{
    Flag, PASSIVE_READ, REACHES_NETWORK, RUNNER_FIX, RUNS_CODE, SIDE_EFFECTS, THRESHOLD_MS, TOOLS,
    TRUST, WRITES,
};
use crate::project::register::{Column, RegisterRow, Status};
use crate::project::team::is_orchestrator;

pub(super) fn has_wildcard(tools: &str) -> bool {
    tools.contains(['*', '?', '['])
}

/// Whether a register's `decision` cell says that no server is to be built. Free text may follow
/// the decision itself.
pub(super) fn rules_out_a_server(decision: &str) -> bool {
    let decision = decision.to_uppercase();
    [Decision::Refuse, Decision::UseCli].iter().any(|no| decision.starts_with(&no.to_string()))
}

/// The steps of the protocol that `row` has skipped, if it is approved or built.
pub(super) fn skipped_steps(row: &RegisterRow) -> Vec<String> {
    let Some(status @ (Status::Approved | Status::Built)) = row.status() else { return Vec::new() };
    let decision = row.cell(Column::Decision);
    // `set` appends `STATUS: REASON` to the decision, so a cell that starts so never had one.
    let is_only_a_reason =
        decision.split_once(": ").is_some_and(|(start, _)| start.parse::<Status>().is_ok());
    let has_no_tool = row.cell(Column::Tools).split(';').all(|tool| tool.trim().is_empty());
    let objections = [
        (is_orchestrator(row.agent()), "an orchestrator needs no server"),
        (rules_out_a_server(decision), "its decision rules out a server"),
        (decision.is_empty() || is_only_a_reason, "it was never decided"),
        (has_no_tool, "it names no tool"),
        (row.cell(Column::Security).trim().is_empty(), "it records no security review"),
    ];
    let applying = objections.into_iter().filter(|(applies, _)| *applies);
    applying.map(|(_, objection)| format!("it is {status}, and {objection}")).collect()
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
///
/// # Errors
///
/// If the rule reaches a question that `answers` leaves open, or an answer is invalid.
pub fn rule(agent: &str, cost_ms: Option<u128>, answers: &Answers) -> Result<Ruling> {
    walk_questions(agent, cost_ms, answers).map_err(|objection| {
        // Naming the other open answers too spares the operator a run for each.
        let open = open_answers(answers).into_iter().filter(|flag| *flag != objection.flag);
        let later: Vec<_> = open.map(|flag| flag.to_string()).collect();
        let mut message = objection.message;
        if !later.is_empty() {
            message += &format!(". Later questions may need {}", later.join(", "));
        }
        Error::usage(message)
    })
}

/// Whether the rule stops because it needs the answer to Q4.
pub(super) fn asks_for_runner_fix(agent: &str, cost_ms: Option<u128>, answers: &Answers) -> bool {
    walk_questions(agent, cost_ms, answers).is_err_and(|objection| objection.flag == RUNNER_FIX)
}

/// An answer that the rule needs, and that is missing or wrong.
struct Objection {
    flag: Flag,
    message: String,
}

/// How the operator is asked for one answer.
struct Prompt {
    text: &'static str,
    flag: Flag,
    values: &'static str,
}

impl Prompt {
    fn yes_or_no(flag: Flag, text: &'static str) -> Self {
        Self { text, flag, values: "yes|no" }
    }

    /// The answer, or an objection that asks for it as part of `question`.
    fn require<T>(self, question: Question, answer: Option<T>) -> Result<T, Objection> {
        let Self { text, flag, values } = self;
        answer.ok_or_else(|| Objection {
            flag,
            message: format!("{question:?}: {text} Answer with {flag} {values}"),
        })
    }
}

/// The answers that are not given yet, in the order of the questions.
fn open_answers(answers: &Answers) -> Vec<Flag> {
    let flags = [
        (answers.writes.is_none(), WRITES),
        (answers.reaches_network.is_none(), REACHES_NETWORK),
        (answers.trust.is_none(), TRUST),
        (answers.side_effects.is_none(), SIDE_EFFECTS),
        (answers.threshold_ms.is_none(), THRESHOLD_MS),
        (answers.runner_fix.is_none(), RUNNER_FIX),
        (answers.runs_code.is_none(), RUNS_CODE),
        (answers.passive_read.is_none() && answers.runs_code != Some(true), PASSIVE_READ),
        (answers.tools.is_empty(), TOOLS),
    ];
    flags.into_iter().filter(|(is_open, _)| *is_open).map(|(_, flag)| flag).collect()
}

fn walk_questions(
    agent: &str,
    cost_ms: Option<u128>,
    answers: &Answers,
) -> Result<Ruling, Objection> {
    let settled = |decision, question, why: &str| Ok(Ruling::new(decision, Some(question), why));

    if is_orchestrator(agent) {
        let why = "An orchestrator runs commands itself, and needs no server.";
        return settled(Decision::UseCli, Q0, why);
    }
    if writes_or_reaches_out(answers)? {
        let why = "The server would write or reach a third party, and so bypass the runner.";
        return settled(Decision::Refuse, Q1, why);
    }
    if needs_review(answers)? {
        let why = "The server is not known to be both first-party and read-only, so security \
            reviews it first.";
        return settled(Decision::DeferToSecurityReview, Q2, why);
    }
    if let Some(why) = why_not_costly(cost_ms, answers.threshold_ms) {
        return settled(Decision::UseRunnerPath, Q3, &why);
    }
    let text = "Would a broader allowlist entry, a gate or something pre-built bring the cost \
        below the threshold?";
    if Prompt::yes_or_no(RUNNER_FIX, text).require(Q4, answers.runner_fix)? {
        let why = "A runner-path fix would do. Make it, then measure again with `compare`.";
        return settled(Decision::UseRunnerPath, Q4, why);
    }
    if Prompt::yes_or_no(RUNS_CODE, "Does the server run code?").require(Q5, answers.runs_code)? {
        let why = "The cost stands and the server runs code, so the runner would host it.";
        return propose(Decision::ProposeKind3, Q5, why, answers);
    }
    let text = "Does the server only read what is on disk?";
    if Prompt::yes_or_no(PASSIVE_READ, text).require(Q6, answers.passive_read)? {
        let why = "The cost stands and the server only reads, so it may run beside the agent.";
        return propose(Decision::ProposeKind1, Q6, why, answers);
    }
    let why = "The server neither runs code nor only reads, and no other kind is allowed.";
    Ok(Ruling::new(Decision::Refuse, None, why))
}

fn writes_or_reaches_out(answers: &Answers) -> Result<bool, Objection> {
    let has_effects =
        matches!(answers.side_effects, Some(SideEffects::Write | SideEffects::Destructive));
    if has_effects || answers.reaches_network == Some(true) {
        return Ok(true);
    }
    if Prompt::yes_or_no(WRITES, "Would the server write?").require(Q1, answers.writes)? {
        return Ok(true);
    }
    let text = "Would the server reach a third party from the agent's side?";
    Prompt::yes_or_no(REACHES_NETWORK, text).require(Q1, answers.reaches_network)
}

fn needs_review(answers: &Answers) -> Result<bool, Objection> {
    if answers.side_effects == Some(SideEffects::Unknown) {
        return Ok(true);
    }
    let values = "first-party|third-party|unknown";
    let trust = Prompt { text: "Is the server first-party?", flag: TRUST, values };
    if trust.require(Q2, answers.trust)? != Trust::FirstParty {
        return Ok(true);
    }
    let values = "read|write|destructive|unknown";
    let effects = Prompt { text: "Are its effects known to be reads?", flag: SIDE_EFFECTS, values };
    Ok(effects.require(Q2, answers.side_effects)? != SideEffects::Read)
}

fn why_not_costly(cost_ms: Option<u128>, threshold_ms: Option<u64>) -> Option<String> {
    match (cost_ms, threshold_ms) {
        (None, _) => {
            Some("The row has no supported citation. Measure it with `need cite`.".to_owned())
        }
        (Some(cost), None) => Some(format!(
            "The cost is {cost} ms, and there is no threshold. Give one with {THRESHOLD_MS}."
        )),
        (Some(cost), Some(threshold)) if cost < threshold.into() => {
            Some(format!("The cost, {cost} ms, is below the threshold of {threshold} ms."))
        }
        (Some(_), Some(_)) => None,
    }
}

fn propose(
    decision: Decision,
    question: Question,
    why: &str,
    answers: &Answers,
) -> Result<Ruling, Objection> {
    let names = answers.tools.iter().flat_map(|tools| tools.split([';', ','])).map(str::trim);
    let tools: Vec<String> =
        names.filter(|name| !name.is_empty()).map(|name| printable(name).into_owned()).collect();
    if let Some(wildcard) = tools.iter().find(|tool| has_wildcard(tool)) {
        let message = format!("{TOOLS} {wildcard:?} is a wildcard; name each tool exactly");
        return Err(Objection { flag: TOOLS, message });
    }
    let prompt = Prompt { text: "Which tools, exactly?", flag: TOOLS, values: "'NAME;NAME'" };
    prompt.require(question, tools.first())?;
    Ok(Ruling { tools, ..Ruling::new(decision, Some(question), why) })
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::SideEffects::*;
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

    /// An agent, its cost, a change to the costly answers, and the outcome.
    type Case = (&'static str, Option<u128>, fn(&mut Answers), Decision, Option<Question>);

    #[rustfmt::skip]
    const CASES: [Case; 15] = [
        ("orchestrator", None, |a| *a = Answers::default(), UseCli, Some(Q0)),
        ("bridge-orchestrator", Some(100), |_| (), UseCli, Some(Q0)),
        ("x", None, |a| (a.writes, a.reaches_network) = (Some(true), None), Refuse, Some(Q1)),
        ("x", None, |a| (a.writes, a.reaches_network) = (None, Some(true)), Refuse, Some(Q1)),
        ("x", None, |a| (a.writes, a.side_effects) = (None, Some(Write)), Refuse, Some(Q1)),
        ("x", None, |a| a.side_effects = Some(Destructive), Refuse, Some(Q1)),
        ("x", None, |a| a.trust = Some(Trust::ThirdParty), DeferToSecurityReview, Some(Q2)),
        ("x", None, |a| (a.trust, a.side_effects) = (None, Some(Unknown)), DeferToSecurityReview, Some(Q2)),
        ("x", None, |a| a.threshold_ms = Some(0), UseRunnerPath, Some(Q3)),
        ("x", Some(100), |a| a.threshold_ms = None, UseRunnerPath, Some(Q3)),
        ("x", Some(99), |_| (), UseRunnerPath, Some(Q3)),
        ("x", Some(100), |a| a.runner_fix = Some(true), UseRunnerPath, Some(Q4)),
        ("x", Some(100), |_| (), ProposeKind3, Some(Q5)),
        ("x", Some(100), |a| a.runs_code = Some(false), ProposeKind1, Some(Q6)),
        ("x", Some(100), |a| (a.runs_code, a.passive_read) = (Some(false), Some(false)), Refuse, None),
    ];

    #[test]
    fn the_first_question_that_settles_it_decides() {
        for (agent, cost, change, decision, question) in CASES {
            let mut answers = costly();
            change(&mut answers);
            let ruling = rule(agent, cost, &answers).unwrap();
            assert_eq!((ruling.decision, ruling.question), (decision, question), "{answers:?}");
        }
    }
}
