//! `sample`.

use std::num::NonZeroU64;
use std::path::PathBuf;

use super::values::at_least_one;
use clap::Args;
use ledgerscan::render::{self, printable};
use ledgerscan::{Project, Result, Trouble};

use super::console::{Console, Outcome};

/// Write a synthetic, signed project, for demos and benchmarks
#[derive(Args)]
#[command(after_help = "Example:\n  ledgerscan sample demo --rows 5000 && ledgerscan report \
        --project demo")]
pub(super) struct Sample {
    /// The folder, which is created if need be. A ledger is never overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The number of rows, about 450 bytes each
    #[arg(long, value_name = "N", default_value = "5000", value_parser = at_least_one::<NonZeroU64>)]
    rows: NonZeroU64,
    /// The same seed gives the same ledger
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// Make one command slower, three fifths of the way through
    #[arg(long)]
    regression: bool,
    /// Write five projects instead: two sound, one slower, one torn and one wiped
    #[arg(long, conflicts_with = "regression")]
    fleet: bool,
}

impl Sample {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let Self { folder, rows, seed, regression, fleet } = self;
        match (fleet, regression) {
            (true, _) => ledgerscan::write_sample_fleet(&folder, rows.get(), seed)?,
            (_, true) => drop(ledgerscan::write_troubled_sample(
                &folder,
                rows.get(),
                seed,
                Trouble::Regression,
            )?),
            _ => drop(ledgerscan::write_sample(&folder, rows.get(), seed)?),
        }
        let project = Project::open(&folder)?;
        console.print(&if console.json {
            render::json(&serde_json::json!({
                "project": project.root().to_string_lossy(),
                "rows": rows,
                "seed": seed,
            }))
        } else {
            let folder = folder.to_string_lossy();
            let folder = printable(&folder);
            if fleet {
                format!(
                    "Wrote five synthetic projects to {folder}\nTry:\n  \
                     ledgerscan fleet {folder} --changes\n"
                )
            } else {
                let job = if regression { "changes" } else { "report" };
                format!(
                    "Wrote {rows} synthetic rows to {folder}\nTry:\n  \
                     ledgerscan {job} --project {folder}\n  \
                     ledgerscan verify --project {folder} --key-file {folder}/sample.key\n"
                )
            }
        })?;
        Ok(Outcome::Done)
    }
}
