//! What only callers of the library can reach.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, SystemTime};

use ledgerscan::fleet::{self, FleetOptions};
use ledgerscan::report::{self, Counting, SplitPoint};
use ledgerscan::{
    ErrorKind, Filter, Fold, KeySource, Keys, Ledger, Project, Row, Time, VerifyOptions, fold_rows,
    render, verify, write_sample,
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
#[allow(deprecated)]
fn a_missing_ledger_can_be_told_from_a_sound_one() {
    let folder = tempfile::tempdir().unwrap();
    let ledger = Ledger::of(&Project::open(&folder).unwrap());
    let error = fold_rows(&ledger, &Filter::default(), Rows::default).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::NotFound);
    let (verdict, _) = ledgerscan::fold(&ledger, &Filter::default(), Rows::default).unwrap();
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
#[allow(deprecated)]
fn a_search_that_finds_no_key_leaves_the_ledger_its_own() {
    // A program that is being emulated cannot start itself.
    if option_env!("LEDGERSCAN_UNDER_TEST").is_some() {
        return;
    }
    // The search reads the environment, so this test runs itself again in an empty one.
    if std::env::var_os("IS_ISOLATED").is_none() {
        let home = tempfile::tempdir().unwrap();
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        again.arg("a_search_that_finds_no_key").env_clear();
        let output = again.env("IS_ISOLATED", "1").env("HOME", home.path()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(printed.contains("ok. 1 passed"), "{printed}");
    }
    let keys = Keys::find([KeySource::File(team().root().join("sample.key"))]).unwrap();
    let mut options = VerifyOptions::default();
    options.key = KeySource::Search;
    assert!(verify(&Ledger::of(&team()).keys(keys), &options).unwrap().signatures_verified);
}

#[test]
fn a_fleets_metrics_have_their_figures_by_default() {
    let folders = [team().root().to_owned()];
    let fleet = fleet::survey(&folders, &Counting::default(), &FleetOptions::default()).unwrap();
    let metrics = render::fleet_prometheus(&fleet);
    assert!(metrics.contains("ledgerscan_rows_total{project=\".\"} 900"), "{metrics}");
    assert!(metrics.contains("ledgerscan_command_duration_seconds_count"), "{metrics}");
}

#[test]
#[allow(deprecated)]
fn the_deprecated_jobs_give_what_their_successors_give() {
    let (ledger, at) = (Ledger::of(&team()), SplitPoint::Line(400));
    let mut counting = Counting::default();
    counting.filter.agents = vec!["prover".to_owned()];
    let options = report::ReportOptions::from(counting.clone());
    let (mut old, mut new) = (report::CompareOptions::at(at), report::CompareLimits::default());
    (old.max_slowdown, new.max_slowdown) = (Some(0.0), Some(0.0));
    let (budgets, changes) = (Default::default(), Default::default());
    let mut of_fleet = FleetOptions::default();
    of_fleet.counting = options.clone();
    let folders = [team().root().to_owned()];

    let deprecated = json!([
        report::check(&ledger, &options, &budgets).unwrap(),
        report::changes(&ledger, &options, &changes).unwrap(),
        report::compare(&ledger, &options, &old).unwrap(),
        report::compare_with_baseline(&ledger, &ledger, &options, &old).unwrap(),
        fleet::scan(&folders, &of_fleet).unwrap(),
    ]);
    let successors = json!([
        report::check_budgets(&ledger, &counting, &budgets, None).unwrap(),
        report::find_changes(&ledger, &counting, &changes, None).unwrap(),
        report::compare_at(&ledger, at, &counting, &new).unwrap(),
        report::compare_ledgers(&ledger, &ledger, &counting, &new).unwrap(),
        fleet::survey(&folders, &counting, &FleetOptions::default()).unwrap(),
    ]);
    assert_eq!(deprecated, successors);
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
