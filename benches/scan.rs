//! Criterion benchmarks of hashing, row scanning and the whole pass, on a synthetic ledger.
#![allow(missing_docs)]

use std::hint::black_box;
use std::num::NonZeroUsize;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ledgerscan::internals::{Backend, KEY, Stages};
use ledgerscan::report::{self, Grouping, ReportOptions};
use ledgerscan::{KeySource, Keys, Ledger, Project, Team};
use tempfile::TempDir;

/// About one chunk, which stays in the cache.
const STAGE_ROWS: u64 = 500;
const PASS_ROWS: u64 = 100_000;

fn sample(rows: u64) -> (TempDir, Project, Vec<u8>) {
    let folder = TempDir::new().unwrap();
    let project = ledgerscan::write_sample(&folder, rows, 1).unwrap();
    let text = std::fs::read(project.root().join(".agentteams/proposal-ledger.jsonl")).unwrap();
    (folder, project, text)
}

fn hashing(criterion: &mut Criterion) {
    let (_, _, text) = sample(STAGE_ROWS);
    let mut group = criterion.benchmark_group("hashing");
    group.throughput(Throughput::Bytes(text.len() as u64));
    for backend in Backend::available() {
        let mut stages = Stages::new(backend);
        group.bench_function(backend.name(), |bencher| {
            bencher.iter(|| stages.hash_lines(black_box(&text)))
        });
    }
}

fn scanning(criterion: &mut Criterion) {
    let (_, _, canonical) = sample(STAGE_ROWS);
    let compact = String::from_utf8_lossy(&canonical).replace("\": ", "\":").into_bytes();
    let mut group = criterion.benchmark_group("scanning");
    let mut stages = Stages::new(Backend::available()[0]);
    for (name, text) in [("canonical", canonical), ("other-spelling", compact)] {
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(name, |bencher| bencher.iter(|| stages.scan_rows(black_box(&text))));
    }
}

fn whole_pass(criterion: &mut Criterion) {
    let (_folder, project, text) = sample(PASS_ROWS);
    let ledger = Ledger::of(&project).memory_map(true).threads(NonZeroUsize::MIN);
    let mut group = criterion.benchmark_group("pass");
    group.throughput(Throughput::Bytes(text.len() as u64)).sample_size(20);

    let allowlist = Grouping::Allowlist(Team::of(&project));
    for (name, grouping) in
        [("prefix", Grouping::Prefix), ("shape", Grouping::Shape), ("allowlist", allowlist)]
    {
        let mut options = ReportOptions::default();
        options.counting.grouping = grouping;
        group.bench_function(format!("report-by-{name}"), |bencher| {
            bencher.iter(|| report::build(&ledger, &options).unwrap())
        });
    }
    let keyed = ledger.keys(Keys::find([KeySource::Bytes(KEY.to_vec())]).unwrap());
    group.bench_function("keyed-verify", |bencher| {
        bencher.iter(|| ledgerscan::verify(&keyed, &Default::default()).unwrap())
    });
}

criterion_group!(benches, hashing, scanning, whole_pass);
criterion_main!(benches);
