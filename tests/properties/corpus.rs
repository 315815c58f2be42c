//! Replays the fuzzer's corpus.

use std::path::Path;

use ledgerscan::internals::fuzzing::TARGETS;

#[test]
fn every_target_passes_on_its_corpus() {
    let corpus = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/corpus");
    // `fuzz/run` takes the targets' names from these folders.
    assert_eq!(corpus.read_dir().unwrap().count(), TARGETS.len());
    for (name, target) in TARGETS {
        let entries = corpus.join(name).read_dir().unwrap();
        let inputs: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        assert!(!inputs.is_empty(), "{name} has no input");
        for input in inputs {
            println!("{}", input.display());
            target(&std::fs::read(input).unwrap());
        }
    }
}
