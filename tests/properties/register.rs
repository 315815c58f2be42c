use ledgerscan::internals::{assert_evidence_round_trips, assert_register_round_trips};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::strategies::{mutated, seeded};

const STORED: &[u8] = include_bytes!("../../corpora/stored/register-1.csv");
const PIECES: &[&str] = &[
    "note: ",
    "\"",
    "\\",
    "; ",
    ",",
    "lines ",
    "L",
    "1",
    "25",
    "-",
    "–",
    " @",
    "00112233445566778899aabbccddeeff",
    " [\"a\"]",
    " x2 3 ms",
    "=",
    "'",
    "\t",
    "\n",
    "\r",
    " ",
    "é",
    "\u{202e}",
];

fn awkward_text() -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn edits_read_back_and_disturb_nothing(bytes in mutated(Just(STORED.to_vec())), text in awkward_text()) {
        assert_register_round_trips(&bytes, &text);
    }

    #[test]
    fn citations_and_notes_read_back(text in awkward_text()) {
        assert_evidence_round_trips(&text);
    }
}
