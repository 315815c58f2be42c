//! The meter's zones and running sums, against adding up the rows one by one.

use std::fs;

use ledgerscan::internals::{KEY, Tuning, appended};
use ledgerscan::need::Register;
use ledgerscan::{Filter, Ledger, LineRange, Project};
use serde_json::json;

fn words(random: &mut fastrand::Rng, count: usize) -> Vec<String> {
    (0..count).map(|_| random.char('x'..='y').to_string()).collect()
}

#[test]
fn overlapping_citations_count_each_run_once() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let runs: Vec<_> =
            (1..=80_u64).map(|line| (line, words(&mut random, 3), random.u64(..1000))).collect();
        let rows = runs.iter().map(|(_, argv, ms)| {
            json!({"action": "run-request", "agent": "a", "argv": argv, "duration_ms": ms})
                .to_string()
        });
        let ledger = Tuning::from_seed(seed).apply(Ledger::from_bytes(appended(b"", rows, KEY).0));

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("register.csv");
        let typed = random.u64(1..70);
        fs::write(
            &path,
            format!(
                "id,agent,verified,evidence,status\n0,a,yes,lines {typed}-{},open\n1,a,no,,open\n",
                typed + 9
            ),
        )
        .unwrap();
        let register = Register::of(&Project::open(&folder).unwrap()).file(&path);
        let mut cited = [vec![(typed..=typed + 9, Vec::new())], Vec::new()];
        for step in 0..8 {
            let (lines, prefix) =
                (random.u64(1..40)..=random.u64(40..=80), words(&mut random, 1 + step % 3));
            let mut window = Filter::default();
            window.lines = LineRange::new(*lines.start(), *lines.end());
            if register.cite(&ledger, &(step % 2).to_string(), &prefix, &window).is_ok() {
                cited[step % 2].push((lines, prefix));
            }
        }
        for (row, cited) in register.audit(&ledger).unwrap().rows.iter().zip(cited) {
            let counted = runs.iter().filter(|(line, argv, _)| {
                cited.iter().any(|(lines, prefix)| lines.contains(line) && argv.starts_with(prefix))
            });
            assert_eq!(
                row.cost_ms,
                Some(counted.map(|(.., ms)| u128::from(*ms)).sum()),
                "seed {seed}"
            );
        }
    }
}
