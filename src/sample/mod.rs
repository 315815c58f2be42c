//! Writes a synthetic project, for demos and benchmarks.

mod activity;
mod chain_writer;

use std::fs::Permissions;
use std::io::BufWriter;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use chain_writer::ChainWriter;

use crate::base::fs::Draft;
use crate::error::{Error, Result};
use crate::ledger::sha256::HmacKey;
use crate::project::{HEAD, LEDGER, Project, REGISTER_NAME, refuse_runner_folder};

/// Public on purpose: it signs nothing but synthetic rows.
pub(crate) const KEY: &str = "sample-ledger-key-0123456789-abcdefghij";
const KEY_FILE: &str = "sample.key";
const TEAM_FILES: [(&str, &str); 3] = [
    ("brief.json", include_str!("brief.json")),
    ("references/build-log.json", include_str!("build-log.json")),
    ("references/mcp-needs.csv", include_str!("mcp-needs.csv")),
];

/// Writes a synthetic project into `folder`: a signed ledger of `rows` rows with its head, the key
/// as `sample.key`, a brief, a build log and a register.
///
/// The same seed gives the same bytes in one version. It is an error if there is a ledger or a
/// head, and any other file that exists is left as it is.
pub fn write_sample(folder: impl AsRef<Path>, rows: u64, seed: u64) -> Result<Project> {
    let folder = folder.as_ref();
    refuse_runner_folder(None, folder)?;
    std::fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))?;
    let project = Project::open(folder)?;
    let (ledger, head) = (project.confine_new(LEDGER)?, project.confine_new(HEAD)?);
    if let Some(taken) = [&ledger, &head].into_iter().find(|entry| entry.is_taken()) {
        let shown = taken.path().display();
        return Err(Error::usage(format!(
            "{shown} exists, and a ledger is never overwritten; choose a new folder"
        )));
    }

    let ledger = Draft::new(ledger)?;
    let mut writer = ChainWriter::new(
        BufWriter::with_capacity(1 << 20, ledger.file()),
        HmacKey::new(KEY.as_bytes()),
    );
    let written = activity::simulate(rows, seed, &mut writer).and_then(|()| writer.finish());
    let head = Draft::holding(head, &written.map_err(|cause| ledger.failure(cause))?)?;
    ledger.create()?;
    head.create()?;
    write_team(&project)?;
    Ok(project)
}

fn write_team(project: &Project) -> Result<()> {
    // A second register would hide the team's own.
    let has_register = !project.reference_files(REGISTER_NAME).is_empty();
    for (name, content) in TEAM_FILES.into_iter().chain([(KEY_FILE, KEY)]) {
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
