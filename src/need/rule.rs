//! The decision rule: a pure function of the agent, the measured cost and the operator's answers.

use super::answers::{Answers, SideEffects, Trust};
use super::ruling::{Decision, Question, Ruling};
use crate::base::text::printable;
use crate::error::{Error, Result};
use crate::project::team::is_orchestrator;

pub(super) fn has_wildcard(tools: &str) -> bool {
    tools.contains(['*', '?', '['])
}

/// Whether a register's `decision` cell, which may go on in free text, says that there is to be none.
pub(super) fn rules_out_a_server(decision: &str) -> bool {
    let decision = decision.to_uppercase();
    [Decision::Refuse, Decision::UseCli].iter().any(|own| decision.starts_with(&own.to_string()))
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
    walk_questions(agent, cost_ms, answers).map_err(|error| {
        let message = error.to_string();
        let mut later = unanswered_flags(answers);
        later.retain(|flag| !message.contains(flag));
        if later.is_empty() {
            return error;
        }
        Error::usage(format!("{message}. Later questions may need {}", later.join(", ")))
    })
}

/// In the order of the questions.
fn unanswered_flags(answers: &Answers) -> Vec<&'static str> {
    let flags = [
        (answers.writes.is_none(), "--writes"),
        (answers.reaches_network.is_none(), "--reaches-network"),
        (answers.trust.is_none(), "--trust"),
        (answers.side_effects.is_none(), "--side-effects"),
        (answers.threshold_ms.is_none(), "--threshold-ms"),
        (answers.runner_fix.is_none(), "--runner-fix"),
        (answers.runs_code.is_none(), "--runs-code"),
        (answers.passive_read.is_none() && answers.runs_code != Some(true), "--passive-read"),
        (answers.tools.is_empty(), "--tools"),
    ];
    flags.into_iter().filter(|(is_open, _)| *is_open).map(|(_, flag)| flag).collect()
}

fn walk_questions(agent: &str, cost_ms: Option<u128>, answers: &Answers) -> Result<Ruling> {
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
        let why = "The server is not known to be both first-party and read-only, so security \
            reviews it first.";
        return settled(Decision::DeferToSecurityReview, Q2, why);
    }
    if let Some(why) = why_not_costly(cost_ms, answers.threshold_ms) {
        return settled(Decision::UseRunnerPath, Q3, &why);
    }
    let question = "Would a broader allowlist entry, a gate or something pre-built bring the \
        cost below the threshold?";
    if needed(answers.runner_fix, Q4, question, "--runner-fix yes|no")? {
        let why =
            "A runner-path fix would do. Make it, then measure again with `ledgerscan compare`.";
        return settled(Decision::UseRunnerPath, Q4, why);
    }
    if needed(answers.runs_code, Q5, "Does the server run code?", "--runs-code yes|no")? {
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
    let has_effects =
        matches!(answers.side_effects, Some(SideEffects::Write | SideEffects::Destructive));
    if has_effects || answers.reaches_network == Some(true) {
        return Ok(true);
    }
    let reaching = "Would the server reach a third party from the agent's side?";
    Ok(needed(answers.writes, Question::Q1, "Would the server write?", "--writes yes|no")?
        || needed(answers.reaches_network, Question::Q1, reaching, "--reaches-network yes|no")?)
}

fn needs_review(answers: &Answers) -> Result<bool> {
    if answers.side_effects == Some(SideEffects::Unknown) {
        return Ok(true);
    }
    let (trust_flag, effects_flag) = (
        "--trust first-party|third-party|unknown",
        "--side-effects read|write|destructive|unknown",
    );
    Ok(needed(answers.trust, Question::Q2, "Is the server first-party?", trust_flag)?
        != Trust::FirstParty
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
    let names = answers.tools.iter().flat_map(|tools| tools.split([';', ','])).map(str::trim);
    let tools: Vec<String> =
        names.filter(|name| !name.is_empty()).map(|name| printable(name).into_owned()).collect();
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
    Ok(Ruling { tools, ..Ruling::new(decision, Some(question), why) })
}

#[cfg(test)]
mod tests {
    use super::Decision::*;
    use super::Question::*;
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
