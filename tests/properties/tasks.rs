//! `tasks`, `stats` and `review` against their twins.

use ledgerscan::internals::{Tuning, assert_tasks_agree};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::strategies::seeded;

/// Each script draws from its own few events and subjects, and repeats some rows, so that streaks come about.
fn script() -> impl Strategy<Value = Vec<u8>> {
    let rows = (1..=32_u8, 1..=32_u8).prop_flat_map(|(events, subjects)| {
        let event = prop_oneof![5 => 0..events, 1 => 0..32_u8];
        let row = (event, 0..subjects, any::<u8>(), prop_oneof![4 => Just(1), 1 => 2..7_usize]);
        vec(
            row.prop_map(|(event, subject, detail, times)| [event, subject, detail].repeat(times)),
            0..70,
        )
    });
    (any::<u8>(), rows).prop_map(|(choice, rows)| [vec![choice], rows.concat()].concat())
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn tasks_stats_and_review_equal_their_twins(script in script(), seed in any::<u64>()) {
        assert_tasks_agree(&script, Tuning::from_seed(seed));
    }
}
