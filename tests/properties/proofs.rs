//! Seals and proofs are those of RFC 6962, and nothing else verifies.

use ledgerscan::internals::{
    Tuning, assert_only_the_truth_verifies, assert_proofs_agree, known_proofs, mend,
};
use ledgerscan::proof::{self, Extent, SigningKey};
use ledgerscan::{Ledger, Time};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::strategies::{mutated, seeded};

/// So many short rows that are chained and signed, each on its day of October if it has one.
fn ledger_of(days: impl Iterator<Item = Option<u8>>) -> Vec<u8> {
    let time = |day| format!(", \"time\": \"2026-10-{day:02}T00:00:00+00:00\"");
    let row = |day: Option<u8>| {
        format!("{{\"mac\": \"\", \"prev\": \"\"{}}}\n", day.map(time).unwrap_or_default())
    };
    mend(days.map(row).collect::<String>().as_bytes(), |_| true)
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn for_any_lines_and_counts(
        text in mutated((1..150_usize).prop_map(|rows| ledger_of(std::iter::repeat_n(None, rows)))),
        (old, count, seed) in any::<(usize, usize, u64)>(),
    ) {
        prop_assume!(text.starts_with(b"{"));
        let ledger = Tuning::from_seed(seed).apply(Ledger::from_bytes(&text[..]));
        assert_proofs_agree(&ledger, &text, old, count);
    }

    #[test]
    fn a_seal_ends_before_the_first_row_that_is_late(
        days in vec(proptest::option::of(1..29_u8), 1..60),
        (day, seed) in (20..30_u8, any::<u64>()),
    ) {
        let ledger = Tuning::from_seed(seed).apply(Ledger::from_bytes(ledger_of(days.iter().copied())));
        let count = days.iter().take_while(|own| own.is_none_or(|own| own < day)).count();
        let until: Time = format!("2026-10-{day}").parse().unwrap();
        let key = SigningKey::generate("example.org/test").unwrap();
        let seal = |extent| proof::seal(&ledger, &key, extent).unwrap().text.unwrap();
        prop_assert_eq!(seal(Extent::Until(until)), seal(Extent::Count(count as u64)));
    }

    #[test]
    fn a_changed_proof_says_nothing_untrue(text in mutated(select(known_proofs()).prop_map(String::into_bytes))) {
        assert_only_the_truth_verifies(&text);
    }
}

#[test]
fn chunks_of_several_thousand_lines_fold_alike() {
    let text = ledger_of(std::iter::repeat_n(None, 5003));
    for (old, count) in [(0, 5003), (2048, 4096), (1024, 4097), (3333, 5003), (5002, 5003)] {
        assert_proofs_agree(&Ledger::from_bytes(&text[..]), &text, old, count);
    }
}

#[test]
fn every_true_proof_verifies_and_none_with_a_line_less_or_more() {
    for proof in known_proofs() {
        assert!(assert_only_the_truth_verifies(proof.as_bytes()), "{proof}");
        let lines: Vec<_> = proof.split_inclusive('\n').collect();
        // The last line is the signature, which may be repeated.
        for place in 0..lines.len() - 1 {
            let without = [&lines[..place], &lines[place + 1..]].concat().concat();
            let twice = [&lines[..=place], &lines[place..]].concat().concat();
            // Without its first line, a proof that has no hash is just its seal.
            let is_seal = without.starts_with('\n');
            assert_eq!(assert_only_the_truth_verifies(without.as_bytes()), is_seal, "{without}");
            assert!(!assert_only_the_truth_verifies(twice.as_bytes()), "{twice}");
        }
    }
}
