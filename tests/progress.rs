//! What a progress bar is told during a scan.

use std::sync::mpsc;

use ledgerscan::{Ledger, Project, verify, write_sample};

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
