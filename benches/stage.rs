//! Runs one stage of the scan over a project's ledger, once and on one thread, for the scripts
//! that count instructions and that measure the limit of reading and hashing.

use std::process::ExitCode;

use ledgerscan::internals::{Backend, Stages};
use ledgerscan::{Ledger, Project};

fn main() -> Result<ExitCode, ledgerscan::Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let (stage, folder): (fn(&mut Stages, &[u8]) -> usize, _) = match arguments.as_slice() {
        [stage, folder] if stage == "hash" => (Stages::hash_lines, folder),
        [stage, folder] if stage == "scan" => (Stages::scan_rows, folder),
        _ => {
            eprintln!("usage: stage hash|scan PROJECT");
            return Ok(ExitCode::from(2));
        }
    };
    let ledger = Ledger::of(&Project::open(folder)?).memory_map(true);
    println!("{}", Stages::new(Backend::chosen()?).over_chunks(&ledger, stage));
    Ok(ExitCode::SUCCESS)
}
