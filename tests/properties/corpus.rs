//! Replays the fuzzers' corpus.

use std::path::Path;

use ledgerscan::internals::fuzzing;

fn replay(name: &str, target: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/corpus").join(name);
    let inputs: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(inputs.len() >= 10, "{name} has only {} inputs", inputs.len());
    for input in inputs {
        println!("{}", input.display());
        target(&std::fs::read(input).unwrap());
    }
}

macro_rules! replays {
    ($($target:ident),*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), fuzzing::$target);
        }
    )*};
}

replays!(rows, hashes, scan, anchors, register, evidence, patterns, shapes, accepted, state);
