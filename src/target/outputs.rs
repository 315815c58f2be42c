//! The files that no output may replace, whichever project it is about.

use std::io::Read;
use std::path::Path;

use super::config::{ConfigFile, usual_store};
use crate::base::fs::Origin;
use crate::base::text::decode;
use crate::error::{Error, Result};
use crate::ledger::chain::{KeyRing, key_folder};
use crate::ledger::input::archive::ArchiveFolder;
use crate::project::{Project, resolve};

/// Refuses an `output` that is a key, a file of an archive or one of the `configs`, that lies in a
/// store, or that belongs to a configured team's project.
pub(crate) fn check_output(output: &Path, configs: &[ConfigFile]) -> Result<()> {
    let resolved = resolve(output);
    let refuse_if = |is_so: bool, what: &str| {
        if is_so {
            Err(Error::refused(output, &format!("{what}; choose another file")))
        } else {
            Ok(())
        }
    };
    let is_in = |folder: &Path| resolved.starts_with(resolve(folder));
    let is_key = key_folder().is_some_and(|folder| is_in(&folder))
        || (resolved.is_file()
            && (is_private_key(&resolved) || KeyRing::read().files().any(|key| is_in(&key))));
    refuse_if(is_key, "it is a key, or lies among the keys")?;
    refuse_if(is_in_an_archive(&resolved), "it is part of an archive")?;

    let mut stores = Vec::from_iter(usual_store());
    for file in configs {
        refuse_if(is_in(file.path()), "it is the configuration")?;
        // One that cannot be read is the error of the commands that need it.
        let Ok(config) = file.read() else { continue };
        for team in &config.teams {
            refuse_if(team.settings.keys.iter().any(|key| is_in(key)), "it is a team's key")?;
            refuse_if(
                team.settings.mask_from.iter().any(|file| is_in(file)),
                "it is a team's mask_from",
            )?;
            stores.push(team.folder.path().to_owned());
            if resolved.is_file() {
                team.project()
                    .unwrap_or_else(|_| Project::without_files())
                    .check_output(output, &[])?;
            }
        }
        stores.push(config.store);
    }
    refuse_if(stores.iter().any(|store| is_in(store)), "that folder keeps the teams' evidence")
}

fn is_private_key(path: &Path) -> bool {
    let mut start = Vec::new();
    Origin::Found.open(path).is_ok_and(|file| file.take(64).read_to_end(&mut start).is_ok())
        && decode(&start).text.trim_start().starts_with("PRIVATE+KEY+")
}

fn is_in_an_archive(path: &Path) -> bool {
    let files =
        path.parent().filter(|_| path.is_file()).map(|folder| ArchiveFolder::new(folder).files());
    // An `index.json` by itself is anybody's.
    files.is_some_and(|files| files.len() > 1 && files.iter().any(|file| file == path))
}
