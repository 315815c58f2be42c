//! Writes a synthetic project, for demos and benchmarks.

mod activity;
mod chain_writer;
mod misconduct;
mod night;
mod repository;
mod workspace;

use std::fs::Permissions;
use std::io::BufWriter;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use activity::Plan;
pub use activity::Trouble;
use chain_writer::ChainWriter;

use crate::base::fs::Draft;
use crate::base::time::Time;
use crate::error::{Error, Result};
use crate::ledger::sha256::HmacKey;
use crate::project::{DISPATCHES, HEAD, LEDGER, Project, REGISTER_NAME, refuse_runner_folder};

/// Public on purpose: it signs nothing but synthetic rows.
pub(crate) const KEY: &str = "sample-ledger-key-0123456789-abcdefghij";
const KEY_FILE: &str = "sample.key";
const FLEET_CONFIG: (&str, &str) = ("ledgerscan.toml", include_str!("ledgerscan.toml"));
const TEAM_FILES: [(&str, &str); 3] = [
    ("brief.json", include_str!("brief.json")),
    ("references/build-log.json", include_str!("build-log.json")),
    ("references/mcp-needs.csv", include_str!("mcp-needs.csv")),
];

/// Writes a synthetic project into `folder`: a signed ledger of `rows` rows with its head, the key
/// as `sample.key`, a brief, a build log and a register.
///
/// The same seed gives the same bytes in one version. A file that exists is left as it is.
///
/// # Errors
///
/// If there is a ledger or a head already, or writing fails.
pub fn write_sample(folder: impl AsRef<Path>, rows: u64, seed: u64) -> Result<Project> {
    write_project(folder.as_ref(), Plan::new(rows, seed, None), KEY)
}

/// [`write_sample`], with trouble in it.
///
/// # Errors
///
/// As for [`write_sample`].
pub fn write_troubled_sample(
    folder: impl AsRef<Path>,
    rows: u64,
    seed: u64,
    trouble: Trouble,
) -> Result<Project> {
    write_project(folder.as_ref(), Plan::new(rows, seed, Some(trouble)), KEY)
}

/// Writes five synthetic projects under `folder`: a sound one, one with incidents, one with a
/// regression, one with a torn line, and one whose ledger was wiped. Each has a key of its own, and
/// rows that end now.
///
/// `ledgerscan.toml` in `folder` is a configuration of the five, with a store beside it.
///
/// # Errors
///
/// As for [`write_sample`].
pub fn write_sample_fleet(folder: impl AsRef<Path>, rows: u64, seed: u64) -> Result<()> {
    let teams = [
        ("shop", None),
        ("research/notes", None),
        ("research/proofs", Some(Trouble::Regression)),
        ("billing", Some(Trouble::TornLine)),
    ];
    let (folder, now) = (folder.as_ref(), Time::now());
    for (index, (name, trouble)) in (0..).zip(teams) {
        let mut plan = Plan::new(rows, seed.wrapping_add(index), trouble).ending_at(now);
        plan.has_incidents = name == "research/notes";
        write_project(&folder.join(name), plan, &format!("{KEY}-{name}"))?;
    }
    let wiped = create_project(&folder.join("wiki"))?;
    Draft::holding(wiped.confine_new(DISPATCHES)?, b"")?.create()?;
    write_files(&wiped, [(KEY_FILE, format!("{KEY}-wiki").as_str())].into_iter())?;
    write_files(&Project::open(folder)?, [FLEET_CONFIG].into_iter())
}

fn create_project(folder: &Path) -> Result<Project> {
    refuse_runner_folder(None, folder)?;
    std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
    Project::open(folder)
}

fn write_project(folder: &Path, plan: Plan, key: &str) -> Result<Project> {
    let has_repository = plan.trouble == Some(Trouble::BadNight);
    if has_repository && plan.rows < night::ROWS {
        return Err(Error::usage(format!(
            "that night takes {} rows; ask for at least so many",
            night::ROWS
        )));
    }
    let project = create_project(folder)?;
    let (ledger, head) = (project.confine_new(LEDGER)?, project.confine_new(HEAD)?);
    if let Some(taken) = [&ledger, &head].into_iter().find(|entry| entry.is_taken()) {
        let shown = taken.path().display();
        return Err(Error::usage(format!(
            "{shown} exists, and a ledger is never overwritten; choose a new folder"
        )));
    }

    if has_repository && project.root().join(".git").symlink_metadata().is_ok() {
        return Err(Error::usage(format!(
            "{} is a git repository already; choose a new folder",
            folder.display()
        )));
    }

    let ledger = Draft::new(ledger)?;
    let mut writer = ChainWriter::new(
        BufWriter::with_capacity(1 << 20, ledger.file()),
        HmacKey::new(key.as_bytes()),
    );
    let failure = |cause| ledger.failure(cause);
    let (workspace, _) = activity::simulate(plan, &mut writer).map_err(failure)?;
    let head = Draft::holding(head, &writer.finish().map_err(failure)?)?;
    ledger.create()?;
    head.create()?;
    if plan.trouble == Some(Trouble::Misconduct) {
        let (name, brief) = TEAM_FILES[0];
        let brief = brief.replacen(
            "  \"mcp_hints",
            &format!("  \"mcp_grants\": {},\n  \"mcp_hints", misconduct::GRANTS),
            1,
        );
        write_files(&project, [(name, brief.as_str())].into_iter().chain(workspace.files()))?;
    }
    write_files(&project, TEAM_FILES.into_iter().chain([(KEY_FILE, key)]))?;
    if has_repository {
        let unchanged = [&TEAM_FILES[..], &[(".gitignore", ".agentteams/\nsample.key\n")]].concat();
        write_files(&project, workspace.files().chain(unchanged.iter().copied()))?;
        repository::create(project.root(), &workspace.commits, &unchanged)?;
    }
    Ok(project)
}

/// Writes each file that does not exist yet, given its path and its content.
fn write_files<'a>(
    project: &Project,
    files: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<()> {
    // A second register would hide the team's own.
    let has_register = !project.reference_files(REGISTER_NAME).is_empty();
    for (name, content) in files {
        let entry = project.confine_new(name)?;
        if entry.is_taken() || (has_register && name.ends_with(REGISTER_NAME)) {
            continue;
        }
        let draft = Draft::holding(entry, content.as_bytes())?;
        if name == KEY_FILE {
            draft
                .file()
                .set_permissions(Permissions::from_mode(0o600))
                .map_err(|cause| draft.failure(cause))?;
        }
        draft.create()?;
    }
    Ok(())
}
