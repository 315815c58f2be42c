//! Open starts, paired chunk by chunk, against one list that is searched from its end.

use ledgerscan::internals::{KEY, Tuning, appended, unfinished_jsonl};
use ledgerscan::report::{self, ReportOptions};
use ledgerscan::{Ledger, LineRange};
use serde_json::{Value, json};

#[test]
fn a_run_closes_the_latest_like_start_and_a_refusal_the_one_just_before_it() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut rows, mut open) = (Vec::new(), Vec::new());
        // Only the beginnings of longer rows are learned.
        let length = if seed % 4 == 0 { 1 } else { 30 };
        for line in 1..=60_u64 {
            let (agent, word, is_start) =
                (random.char('a'..='b'), random.char('x'..='y'), random.bool());
            if random.u8(..5) == 0 {
                rows.push(json!({"action": "run-request-refused", "agent": agent}).to_string());
                open.retain(|own: &(_, _, _)| (own.0, own.2) != (agent, line - 1));
                continue;
            }
            let action = if is_start { "run-request-start" } else { "run-request" };
            rows.push(json!({"action": action, "agent": agent, "argv": [word.to_string().repeat(length)]}).to_string());
            if is_start {
                open.push((agent, word, line));
            } else if let Some(index) = open.iter().rposition(|own| (own.0, own.1) == (agent, word))
            {
                open.remove(index);
            }
        }
        let ledger = Tuning::from_seed(seed).apply(Ledger::from_bytes(appended(b"", rows, KEY).0));
        let window = random.u64(1..30)..=random.u64(30..=60);
        let expected: Vec<_> =
            open.iter().map(|own| own.2).filter(|line| window.contains(line)).collect();

        let mut options = ReportOptions::default();
        options.counting.filter.lines = LineRange::new(*window.start(), *window.end());
        let agents = report::build(&ledger, &options).unwrap().agents;
        assert_eq!(
            agents.values().map(|agent| agent.unfinished).sum::<u64>(),
            expected.len() as u64
        );

        let text = unfinished_jsonl(&ledger, options.counting.filter, 5);
        let shown = serde_json::Deserializer::from_str(&text)
            .into_iter::<Value>()
            .map(|row| row.unwrap()["line"].as_u64().unwrap());
        assert_eq!(shown.collect::<Vec<_>>(), expected[expected.len().saturating_sub(5)..]);
    }
}

#[test]
fn no_other_member_hides_or_feigns_a_runs_confinement() {
    let (free, sandboxed) = (json!("unconfined-opt-out"), json!("bwrap"));
    let asides = [
        json!(2),
        json!("a, "),
        json!(r#", "confined": "bwrap", "d"#),
        json!(["a", "z"]),
        json!({"a": 1, "confined": sandboxed}),
        json!({"a": 1, "confined": free, "z": 1}),
    ];
    for key in ["attempt", "b, ", "cache", "confine", "confines", "cost", "é", "zone"] {
        for (aside, confined) in asides
            .iter()
            .flat_map(|aside| [None, Some(&free), Some(&sandboxed)].map(|how| (aside, how)))
        {
            let mut row = json!({"action": "run-request", "agent": "a", "argv": ["x"], key: aside});
            confined.inspect(|how| row["confined"] = (*how).clone());
            let ledger = Ledger::from_bytes(appended(b"", [row.to_string()], KEY).0);
            let report = json!(report::build(&ledger, &ReportOptions::default()).unwrap());
            assert_eq!(
                report["conduct"]["unconfined_runs"],
                u64::from(confined == Some(&free)),
                "{row}"
            );
        }
    }
}
