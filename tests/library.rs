//! What only callers of the library can reach.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use ledgerscan::{
    ErrorKind, Filter, Fold, Ledger, Project, Row, Time, fold_rows, report, verify, write_sample,
};
use serde_json::{Value, json};

fn team() -> Project {
    Project::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("corpora/team")).unwrap()
}

/// Each row's line, its JSON, and what its methods say.
#[derive(Default)]
struct Rows(Vec<(u64, Value, Value)>);

impl Fold for Rows {
    fn visit(&mut self, row: Row) {
        let told = json!({"exit": row.exit(), "path": row.path(), "hash": row.hash()});
        self.0.push((row.line(), row.to_json().parse().unwrap(), told));
    }

    fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

#[test]
fn a_row_gives_its_exit_its_path_and_the_hash_that_the_next_row_repeats() {
    let (_, Rows(mut rows)) =
        fold_rows(&Ledger::of(&team()), &Filter::default(), Rows::default).unwrap();
    rows.sort_by_key(|(line, ..)| *line);
    assert_eq!(rows.len(), 900);
    for ((_, row, told), (_, next, _)) in rows.iter().zip(&rows[1..]) {
        assert_eq!(*told, json!({"exit": row["exit"], "path": row["path"], "hash": next["prev"]}));
    }
}

#[test]
fn a_missing_ledger_can_be_told_from_a_sound_one() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::of(&Project::open(&folder).unwrap());
    let error = fold_rows(&ledger, &Filter::default(), Rows::default).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    let verdict = report::build(&ledger, &Default::default()).unwrap().verdict;
    assert!(verdict.is_consistent() && !verdict.has_ledger());
}

#[test]
fn a_time_converts_to_a_system_time_and_back() {
    let time: Time = "1970-01-02T00:00:00.25Z".parse().unwrap();
    let system_time = SystemTime::UNIX_EPOCH + Duration::from_millis(86_400_250);
    assert_eq!(SystemTime::from(time), system_time);
    assert_eq!(Time::try_from(system_time).unwrap(), time);
    let early: Time = "1969-12-31T23:59:59Z".parse().unwrap();
    assert_eq!(SystemTime::from(early) + Duration::from_secs(1), SystemTime::UNIX_EPOCH);
    assert!(Time::try_from(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 40)).is_err());
}

#[test]
fn progress_comes_in_steps_up_to_the_length_of_the_ledger() {
    let folder = tempfile::tempdir().unwrap();
    write_sample(&folder, 5000, 1).unwrap();
    let path = folder.path().join(".agentteams/proposal-ledger.jsonl");
    let length = path.metadata().unwrap().len();

    let (sender, receiver) = mpsc::channel();
    let ledger = Ledger::of(&Project::open(&folder).unwrap())
        .on_progress(move |progress| sender.send(progress).unwrap());
    verify(&ledger, &Default::default()).unwrap();

    let steps: Vec<_> = receiver.try_iter().collect();
    assert!(steps.iter().all(|step| step.total_bytes == Some(length)));
    assert!(steps.iter().any(|step| step.bytes < length));
    assert_eq!(steps.iter().map(|step| step.bytes).max(), Some(length));
}
