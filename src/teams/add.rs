//! Adds the projects under some folders to the configuration, each with its key.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::text::{clipped, counted, serialize_path};
use crate::error::{Error, Result};
use crate::fleet::find_projects;
use crate::ledger::chain::{KEY_FOLDER, KeyRing, Keys};
use crate::ledger::pass::Pass;
use crate::ledger::verify::verify;
use crate::next_step::Inputs;
use crate::next_step::flag::NAME;
use crate::project::resolve;
use crate::target::config::{Config, ConfigFile, Editor, absolute, names};
use crate::target::team::{ConfiguredTeam, TeamSettings};
use crate::target::{Overrides, Subject, Target};

/// How [`add`] finds, names and keys the teams.
#[derive(Clone, Debug, Default)]
pub(crate) struct AddOptions {
    /// The team's name, if there is only one project. By default each is named for its folder.
    pub(crate) name: Option<String>,
    /// The files of every team's keys, oldest first. By default each gets the file in
    /// `~/.config/agentteams/keys` that signed its head.
    pub(crate) keys: Vec<PathBuf>,
    /// Globs for folders to pass over, by their relative path or their name.
    pub(crate) exclude: Vec<String>,
}

/// The outcome of [`add`]. It serialises as `team add --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Added {
    /// The configuration's absolute path.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) config: PathBuf,
    /// The team of each project that was found, in name order.
    pub(crate) teams: Vec<AddedTeam>,
    /// What is worth knowing, such as a team without a key.
    pub(crate) warnings: Vec<String>,
    #[serde(skip)]
    pub(crate) inputs: Inputs,
}

/// One team of [`Added`].
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AddedTeam {
    /// The team as it is now.
    #[serde(flatten)]
    pub(crate) team: ConfiguredTeam,
    pub(crate) outcome: Addition,
}

/// What [`add`] did for one project.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Addition {
    /// It is a new team.
    Added,
    /// It was a team without a key, and now has one.
    KeyAdded,
    /// It was a team already.
    Unchanged,
}

/// Adds the projects that [`crate::fleet::survey`] would find under `folders`. One that is a team
/// already only gets a key, if it has none.
///
/// It fails if there is no project, the name does not fit, a named key cannot be read, or the
/// configuration cannot be read or written or would lie inside a project. Nothing is changed then.
pub(crate) fn add(file: &ConfigFile, folders: &[PathBuf], options: &AddOptions) -> Result<Added> {
    let (paths, mut warnings) = find_projects(folders, &options.exclude)?;
    let finder = KeyFinder::new(&options.keys)?;
    let mut editor = Editor::open(file)?;
    let before = editor.config.clone();

    let (mut chosen, mut new_paths) = (Vec::new(), Vec::new());
    for path in &paths {
        match before.teams.iter().find(|team| team.is_at(path)) {
            Some(team) => chosen.push((team.clone(), Addition::Unchanged)),
            None => new_paths.push(path.as_path()),
        }
    }
    let names = match &options.name {
        Some(name) => vec![checked_name(name, &paths, &before)?],
        None => names::invent(&new_paths, |name, path| is_taken(name, path, &before)),
    };
    for (name, path) in names.iter().zip(new_paths) {
        editor.text.add_team(name, path)?;
        let team = before.new_team(name, path.to_owned(), before.defaults.clone());
        warnings.extend(inheritance_warning(&team, &before));
        chosen.push((team, Addition::Added));
    }

    chosen.sort_by(|(left, _), (right, _)| left.name.cmp(&right.name));
    for (team, outcome) in &mut chosen {
        let may_get_keys = *outcome == Addition::Added || team.settings.keys.is_empty();
        if may_get_keys && let Some(keys) = finder.keys_for(team, &mut warnings) {
            editor.text.set_keys(&team.name, &keys)?;
            if keys.iter().any(|key| resolve(key).starts_with(resolve(&team.path))) {
                warnings.push(format!(
                    "The key of {} lies inside its project, where its agents could sign with it.",
                    team.name
                ));
            }
            if *outcome == Addition::Unchanged {
                *outcome = Addition::KeyAdded;
            }
        }
    }

    let after = editor.edited()?;
    if chosen.iter().any(|(_, outcome)| *outcome != Addition::Unchanged) {
        editor.save()?;
    }
    let mut teams = Vec::new();
    for (team, outcome) in chosen {
        teams.push(AddedTeam { team: after.team(&team.name)?.clone(), outcome });
    }
    Ok(Added { inputs: after.inputs(), config: after.path, teams, warnings })
}

fn checked_name(name: &str, paths: &[PathBuf], config: &Config) -> Result<String> {
    let [path] = paths else {
        let projects = counted(paths.len() as u64, "project");
        return Err(Error::usage(format!("{NAME} names one team, and {projects} were found")));
    };
    if !names::is_valid(name) {
        return Err(Error::usage(format!(
            "{:?} cannot name a team: {}",
            clipped(name),
            names::RULE
        )));
    }
    match config.team(name) {
        Ok(team) if !team.is_at(path) => Err(Error::usage(format!(
            "the name {} is taken by {}; choose another",
            team.name,
            team.path.display()
        ))),
        _ => Ok(name.to_owned()),
    }
}

/// Whether a team has the name, or the store has another project's history under it.
fn is_taken(name: &str, path: &Path, config: &Config) -> bool {
    let team = config.new_team(name, path.to_owned(), TeamSettings::default());
    config.team(name).is_ok() || foreign_history(&team).is_some()
}

/// The project whose checkpoint the team's folder holds, if that is another one. A project that was
/// only moved still matches its checkpoint, and so keeps it.
fn foreign_history(team: &ConfiguredTeam) -> Option<PathBuf> {
    let record = team.kept_record().ok()??;
    let owner = record.owner.project?.to_path();
    let holds = || {
        let target = Target::new(&Subject::named(team).ok()?, &Overrides::default()).ok()?;
        Some(verify(&target.ledger, &Default::default()).ok()?.checked.checkpoints_held == 1)
    };
    (!team.is_at(&owner) && holds() != Some(true)).then_some(owner)
}

/// A warning if the store has a history under the team's name, or under its folder's name, that its
/// ledger does not match.
fn inheritance_warning(team: &ConfiguredTeam, config: &Config) -> Option<String> {
    let plain_name = names::invent(&[&team.path], |_, _| false).pop()?;
    let mut names = [&team.name, &plain_name].into_iter().filter(|name| config.team(name).is_err());
    names.find_map(|name| {
        let namesake = config.new_team(name, team.path.clone(), TeamSettings::default());
        Some(format!(
            "{} holds the checkpoint of {}, which the ledger of {} does not match. If that is the same \
             project, its history was rewritten.",
            namesake.folder.path().display(),
            foreign_history(&namesake)?.display(),
            team.name
        ))
    })
}

struct KeyFinder {
    /// Absolute paths.
    named: Vec<PathBuf>,
    /// Each key of agentteams, unless some were named.
    candidates: Vec<Keys>,
}

impl KeyFinder {
    fn new(named: &[PathBuf]) -> Result<Self> {
        Keys::configured(named, &[])?;

        Ok(Self {
            named: named.iter().map(|path| absolute(path)).collect::<Result<_>>()?,
            candidates: if named.is_empty() { KeyRing::read().in_folder } else { Vec::new() },
        })
    }

    /// The keys to write for a team. `None` if it has the right ones from the defaults, or none is
    /// found.
    fn keys_for(&self, team: &ConfiguredTeam, warnings: &mut Vec<String>) -> Option<Vec<PathBuf>> {
        let ledger = team.bare_ledger().ok();
        let head = ledger.as_ref().and_then(|ledger| Pass::open(ledger).ok()?.newest_head());
        let signed = |keys: &Keys| {
            head.as_ref().is_some_and(|(head, lines_before)| keys.verify_head(head, *lines_before))
        };
        let name = &team.name;

        if let Some(newest) = self.named.last() {
            if !Keys::configured(&self.named, &[]).is_ok_and(|keys| signed(&keys)) {
                warnings.push(format!(
                    "The key in {} did not sign the head of {name}. Is it the runner's present key?",
                    newest.display()
                ));
            }
            return Some(self.named.clone());
        }
        if team.keys().is_ok_and(|keys| signed(&keys)) {
            return None;
        }
        let found =
            self.candidates.iter().find(|keys| signed(keys)).map(|keys| keys.files().to_vec());
        if found.is_none() {
            warnings.push(format!("No key in ~/{KEY_FOLDER} signed the head of {name}."));
        }
        found
    }
}
