//! `sample`.

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use super::values::at_least_one;
use clap::Args;

use super::console::{Console, Outcome};
use crate::error::Result;
use crate::project::Project;
use crate::render::{self, printable};
use crate::sample;
use crate::sample::Trouble;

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
    #[arg(long, value_name = "S", default_value_t = 1, hide_short_help = true)]
    seed: u64,
    /// Make one command slower, three fifths of the way through
    #[arg(long)]
    regression: bool,
    /// Also write the files that the ledger records, and a few troubles for `audit` and `files` to find
    #[arg(long, conflicts_with = "regression")]
    misconduct: bool,
    /// End with a night's tasks on a git branch, for `tasks`, `stats` and `review`. It needs git
    #[arg(long, conflicts_with_all = ["regression", "misconduct"])]
    night: bool,
    /// Write five projects instead: one sound, one with incidents, one slower, one torn and one
    /// wiped, with a configuration of their own for `status`
    #[arg(long, conflicts_with_all = ["regression", "misconduct", "night"])]
    fleet: bool,
}

impl Sample {
    pub(super) fn run(self, console: &Console) -> Result<Outcome> {
        let Self { folder, rows, seed, regression, misconduct, night, fleet } = self;
        let trouble = [
            (regression, Trouble::Regression),
            (misconduct, Trouble::Misconduct),
            (night, Trouble::BadNight),
        ];
        let trouble =
            trouble.into_iter().find_map(|(is_chosen, trouble)| is_chosen.then_some(trouble));
        console.before_writing(&folder)?;
        match (fleet, trouble) {
            (true, _) => sample::write_sample_fleet(&folder, rows.get(), seed)?,
            (_, Some(trouble)) => {
                drop(sample::write_troubled_sample(&folder, rows.get(), seed, trouble)?)
            }
            _ => drop(sample::write_sample(&folder, rows.get(), seed)?),
        }
        let project = Project::open(&folder)?;
        console.print(&if console.json {
            render::json(&serde_json::json!({
                "project": project.root().to_string_lossy(),
                "rows": rows,
                "seed": seed,
            }))
        } else {
            let what =
                if fleet { "five synthetic projects" } else { &format!("{rows} synthetic rows") };
            let mut text =
                format!("Wrote {what} to {}\nTry:\n", printable(&folder.to_string_lossy()));
            for command in things_to_try(&folder, fleet, trouble) {
                text += &format!("  ledgerscan {command}\n");
            }
            text
        })?;
        Ok(Outcome::Done)
    }
}

fn things_to_try(folder: &Path, is_fleet: bool, trouble: Option<Trouble>) -> Vec<String> {
    // Such a name would be taken for an option.
    let starts_with_dash = folder.as_os_str().as_encoded_bytes().starts_with(b"-");
    let folder = &if starts_with_dash { Path::new(".").join(folder) } else { folder.to_owned() };
    let word = Path::new;
    if is_fleet {
        let config = &folder.join("ledgerscan.toml");
        let commands = [
            [word("status"), word("--config"), config],
            [word("fleet"), folder, word("--changes")],
        ];
        return commands.map(render::shell_command).into();
    }
    let jobs: &[&str] = match trouble {
        Some(Trouble::Regression) => &["changes"],
        Some(Trouble::Misconduct) => &["audit", "files", "need advise"],
        Some(Trouble::BadNight) => &["tasks", "stats", "review main"],
        _ => &["report"],
    };
    let (project, key) = (word("--project"), &folder.join("sample.key"));
    let on_project = |job: &&str| format!("{job} {}", render::shell_command([project, folder]));
    let verify = render::shell_command([word("verify"), project, folder, word("--key-file"), key]);
    jobs.iter().map(on_project).chain([verify]).collect()
}
