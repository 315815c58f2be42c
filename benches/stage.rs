//! Runs one stage of the scan over a project's ledger, for `cliffs.py`, which measures the limits
//! of the design.

use std::hint::black_box;
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use ledgerscan::internals::{Backend, Stages};
use ledgerscan::{Ledger, Project, Result, render, report};

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [stage, folder] = arguments.as_slice() else { return Ok(usage()) };
    let ledger = Ledger::of(&Project::open(folder)?).memory_map(true);
    let mut stages = Stages::new(Backend::chosen()?);
    match stage.as_str() {
        "hash" => println!("{}", stages.over_chunks(&ledger, Stages::hash_lines)),
        "serial" => print_serial_shares(&ledger, &mut stages)?,
        _ => return Ok(usage()),
    }
    Ok(ExitCode::SUCCESS)
}

fn usage() -> ExitCode {
    eprintln!("usage: stage hash|serial PROJECT");
    ExitCode::from(2)
}

/// Takes as serial the cutting, and all that follows the last chunk: merging, summaries and output.
fn print_serial_shares(ledger: &Ledger, stages: &mut Stages) -> Result<()> {
    for threads in [2, 16] {
        let mut shares = Vec::new();
        for _ in 0..7 {
            let started = Instant::now();
            stages.over_chunks(ledger, |_, text| text.len());
            let cutting = started.elapsed().as_secs_f64();
            shares.push(
                (cutting + timed_report(ledger, threads)?.tail) / timed_report(ledger, 1)?.whole,
            );
        }
        shares.sort_by(f64::total_cmp);
        let share = shares[shares.len() / 2];
        let bound = 1.0 / (share + (1.0 - share) / 16.0);
        println!(
            "{threads:2} threads: {:.1}% of the one-thread time, {bound:.1} times",
            100.0 * share
        );
    }
    Ok(())
}

struct Seconds {
    whole: f64,
    /// After the last chunk.
    tail: f64,
}

fn timed_report(ledger: &Ledger, threads: usize) -> Result<Seconds> {
    let started = Instant::now();
    let last_chunk = Arc::new(Mutex::new(started));
    let noted = Arc::clone(&last_chunk);
    let ledger = ledger.clone().threads(NonZeroUsize::new(threads).expect("a thread"));
    let ledger = ledger.on_progress(move |_| *noted.lock().expect("no panic") = Instant::now());
    black_box(render::json(&report::build(&ledger, &Default::default())?));
    let tail = last_chunk.lock().expect("no panic").elapsed().as_secs_f64();
    Ok(Seconds { whole: started.elapsed().as_secs_f64(), tail })
}
