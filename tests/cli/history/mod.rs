//! Archives, seals and proofs.

mod archiving;
mod faults;
mod proofs;
mod reading;

use std::fs;

use ledgerscan::Project;
use ledgerscan::internals::archive_at_once;
use serde_json::Value;

use crate::support::*;

const ARCHIVE: &str = "archive --to ../archive";
const VERIFY: &str = "verify --archive ../archive";
const DISPATCHES: &str = ".agentteams/dispatches.jsonl";

/// So many runs of `command`, which tells one ledger from another.
fn runs(command: &str, count: u64) -> Vec<Value> {
    (0..count).map(|number| run(command, 1000 + number)).collect()
}

fn kinds(verdict: &Value) -> Value {
    each(&verdict["findings"], "kind")
}

impl Scratch {
    /// Two segments of 30 and 20 rows, and a live ledger of 10.
    fn with_history() -> Self {
        let scratch = Self::new();
        for (command, count) in [("one", 30), ("two", 20)] {
            scratch.fill(&runs(command, count));
            scratch.archive();
        }
        scratch.fill(&runs("three", 10));
        scratch
    }

    fn archive(&self) {
        let ledger = ledgerscan::Ledger::of(&Project::open(&self.root).unwrap());
        assert!(archive_at_once(&ledger, &self.home.path().join("archive")).ok);
    }

    fn remove(&self, name: &str) {
        fs::remove_file(self.root.join(name)).unwrap();
    }

    fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    /// The bytes that `zstd -d` gives for a segment.
    fn unpacked(&self, number: u64) -> Vec<u8> {
        zstd::decode_all(&self.bytes(&segment(number))[..]).unwrap()
    }
}

fn segment(number: u64) -> String {
    format!("../archive/{number:06}.jsonl.zst")
}
