//! The configuration, and how it is read from its text.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::Serialize;
use toml_edit::{Document, Value};

use super::value::{Setting, Source};
use super::{location, names, settings};
use crate::base::text::{clipped, first_few, nearest, serialize_path};
use crate::error::{Error, Result};
use crate::next_step::{Inputs, NextStep, TeamInputs};
use crate::project::{Project, resolve};
use crate::teams::store::TeamFolder;
use crate::teams::team::{ConfiguredTeam, TeamSettings};

pub(super) const VERSION: i64 = 1;
const KEYS: [&str; 5] = ["version", "store", "notify", "defaults", "teams"];

/// The teams that someone looks after. It serialises as `team list --json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Config {
    /// The file's absolute path. It need not exist.
    #[serde(rename = "config", serialize_with = "serialize_path")]
    pub(crate) path: PathBuf,
    /// The folder that keeps each team's evidence. It need not exist.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) store: PathBuf,
    /// In name order.
    pub(crate) teams: Vec<ConfiguredTeam>,
    /// The program that gets each alert, and its arguments.
    #[serde(skip)]
    pub(in crate::teams) notify: Option<Vec<String>>,
    #[serde(skip)]
    pub(in crate::teams) defaults: TeamSettings,
    /// The file's path as it was given, if a suggested command has to repeat it.
    #[serde(skip)]
    named: Option<PathBuf>,
}

impl Config {
    /// `path` is absolute.
    pub(crate) fn parse(text: &str, path: &Path, named: Option<&Path>) -> Result<Self> {
        let source = Source { path, text };
        let document = Document::parse(text).map_err(|cause| {
            source.error(cause.span(), &format!("not valid TOML: {}", cause.message().trim()))
        })?;
        let top = Setting::all_in(source, document.as_item()).unwrap_or_default();
        let find = |name| top.iter().copied().find(|setting| setting.name() == name);
        // A later version may have keys that this one would call unknown.
        if let Some(version) = find("version")
            && version.value("1", Value::as_integer)? != VERSION
        {
            return Err(
                version.error("is not 1, so this ledgerscan cannot read the file; upgrade it")
            );
        }
        if let Some(unknown) = top.iter().find(|setting| !KEYS.contains(&setting.name())) {
            return Err(unknown.unknown(&KEYS));
        }

        let no_home = || Error::invalid(path, "there is no home folder for the store; set `store`");
        let table = |name| find(name).map_or(Ok(Vec::new()), Setting::table);
        let mut config = Self {
            path: path.to_owned(),
            store: find("store")
                .map_or_else(|| location::usual_store().ok_or_else(no_home), Setting::path)?,
            teams: Vec::new(),
            notify: find("notify").map(notify_command).transpose()?,
            defaults: settings::read(&table("defaults")?, &TeamSettings::default(), &[])?,
            named: named.map(Path::to_owned),
        };
        let mut taken = HashMap::new();
        for team in table("teams")? {
            if let Some(other) = taken.insert(team.name().to_ascii_lowercase(), team.name()) {
                return Err(team.error(&format!("differs from `{other}` only in its letter case")));
            }
            config.teams.push(config.read_team(team)?);
        }
        config.teams.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(config)
    }

    fn read_team(&self, team: Setting) -> Result<ConfiguredTeam> {
        if !names::is_valid(team.name()) {
            return Err(team.error(&format!("cannot name a team: {}", names::RULE)));
        }
        let own = team.table()?;
        let settings = settings::read(&own, &self.defaults, &["path"])?;
        let path = own.iter().find(|setting| setting.name() == "path");
        let path = path.ok_or_else(|| team.error("has no `path`; give its project's folder"))?;
        Ok(self.new_team(team.name(), path.path()?, settings))
    }

    pub(in crate::teams) fn new_team(
        &self,
        name: &str,
        path: PathBuf,
        settings: TeamSettings,
    ) -> ConfiguredTeam {
        ConfiguredTeam {
            name: name.to_owned(),
            path,
            settings,
            folder: TeamFolder::new(&self.store, name),
            config: self.path.clone(),
            named_config: self.named.clone(),
        }
    }

    /// Fails if the agents of some team could write to the configuration or the store.
    pub(super) fn check_placement(&self) -> Result<()> {
        let projects: HashMap<_, _> =
            self.teams.iter().map(|team| (resolve(&team.path), team)).collect();
        let store = resolve(&self.store);
        let mut places = vec![("configuration", self.path.clone()), ("store", self.store.clone())];
        // An agent could also replace a link on the way.
        for (what, path) in places.clone() {
            places.extend(path.ancestors().map(|step| (what, resolve(step))));
        }
        places.extend(self.teams.iter().map(|team| ("store", store.join(&team.name))));
        for (what, place) in places {
            if let Some(team) = place.ancestors().find_map(|folder| projects.get(folder)) {
                let problem = format!(
                    "the {what} lies inside {}, the project of the team {}, whose agents could \
                     rewrite it; move it outside",
                    team.path.display(),
                    team.name
                );
                return Err(Error::invalid(&self.path, problem));
            }
        }
        Ok(())
    }

    /// The team of this name, in any letter case.
    ///
    /// It fails if there is none. The message suggests the nearest name.
    pub(crate) fn team(&self, name: &str) -> Result<&ConfiguredTeam> {
        self.require_team()?;
        self.teams.iter().find(|team| team.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names = || self.teams.iter().map(|team| team.name.as_str());
            let advice = match nearest(name, names()) {
                Some(meant) => format!("did you mean {meant:?}?"),
                None => format!("choose among {}", first_few(names())),
            };
            Error::not_found(format!("no team is called {:?}; {advice}", clipped(name)))
        })
    }

    /// The teams of these names, or all if there are no names. Each comes once, in name order.
    ///
    /// It fails if no team is configured.
    pub(crate) fn chosen(&self, names: &[String]) -> Result<Vec<&ConfiguredTeam>> {
        self.require_team()?;
        let named: Vec<_> = names.iter().map(|name| self.team(name)).collect::<Result<_>>()?;
        let is_chosen = |team: &&ConfiguredTeam| {
            names.is_empty() || named.iter().any(|other| other.name == team.name)
        };
        Ok(self.teams.iter().filter(is_chosen).collect())
    }

    /// The team whose project this is, if any.
    pub(crate) fn team_of(&self, project: &Project) -> Option<&ConfiguredTeam> {
        self.teams.iter().find(|team| team.is_at(project.root()))
    }

    /// [`Project::check_output`] for every team. It also refuses their keys, their folders in the
    /// store, and the configuration.
    ///
    /// It fails if writing `output` would harm one of those.
    pub(crate) fn check_output(&self, output: &Path) -> Result<()> {
        let resolved = resolve(output);
        Project::without_files().check_output(output, std::slice::from_ref(&self.path))?;
        for team in &self.teams {
            if resolved.starts_with(resolve(team.folder.path())) {
                return Err(Error::refused(
                    output,
                    "that folder keeps a team's evidence; choose another",
                ));
            }
            let project = team.project().unwrap_or_else(|_| Project::without_files());
            project.check_output(output, &team.settings.keys)?;
        }
        Ok(())
    }

    fn require_team(&self) -> Result<()> {
        if !self.teams.is_empty() {
            return Ok(());
        }
        Err(Error::not_found(format!(
            "there is no team in {}; add the projects under a folder with `{}`",
            self.path.display(),
            NextStep::AddTeams.typed(&self.inputs())
        )))
    }

    /// What a suggested command must repeat to read this configuration.
    pub(crate) fn inputs(&self) -> Inputs {
        Inputs::of_team(TeamInputs { name: String::new(), config: self.named.clone() })
    }
}

/// A program without a `/` is sought on the `PATH`. Any other is a path of the configuration.
fn notify_command(notify: Setting) -> Result<Vec<String>> {
    let wanted = "a list of a program and its arguments, such as [\"page-me\", \"urgent\"]";
    let mut words = notify.list(wanted, |word| word.as_str().map(String::from))?;
    let Some(program) = words.first_mut().filter(|program| !program.is_empty()) else {
        return Err(notify.error(&format!("must be {wanted}")));
    };
    if program.contains('/') {
        let path = notify.value(wanted, |list| notify.path_in(list.as_array()?.get(0)?))?;
        *program = path.to_string_lossy().into_owned();
    }
    Ok(words)
}
