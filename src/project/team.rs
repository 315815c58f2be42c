//! A team on disk: its brief and its build log.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use super::root::{BRIEFS, BUILD_LOG_NAME, Project};
use crate::base::fs::{JsonFile, Origin};
use crate::error::{Error, Remedy, Result};
use crate::next_step::flag::{BRIEF, FRAMEWORK};

pub(crate) const EXPERT_SUFFIX: &str = "-expert";
pub(crate) const ORCHESTRATOR_ONLY: &str = "orchestrator-only";

/// Where a team's brief and build log are. Each job reads only the keys that it needs.
#[derive(Clone, Debug)]
pub struct Team {
    project: Project,
    brief: Option<PathBuf>,
    build_log: Option<PathBuf>,
    framework: Option<String>,
}

/// The agents that were generated, and for which framework.
#[derive(Default, Deserialize)]
pub(crate) struct Roster {
    #[serde(skip)]
    pub(crate) path: PathBuf,
    pub(crate) framework: Option<String>,
    write_policy: Option<String>,
    #[serde(default, rename = "agent_slug_list", deserialize_with = "null_as_default")]
    pub(crate) agents: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) components: Vec<String>,
}

/// The keys of a brief that say who may write.
#[derive(Deserialize)]
struct WritePolicy {
    write_policy: Option<String>,
    write_policy_frameworks: Option<Vec<String>>,
}

impl Team {
    /// The project's team. The brief is the first of `.agentteams/brief.json`, `brief.json` and
    /// `.github/agents/_build-description.json`. The build logs are in the `references` folders.
    pub fn of(project: &Project) -> Self {
        Self { project: project.clone(), brief: None, build_log: None, framework: None }
    }

    /// Reads this brief instead.
    #[must_use]
    pub fn brief(self, path: impl Into<PathBuf>) -> Self {
        Self { brief: Some(path.into()), ..self }
    }

    /// Reads this build log instead.
    #[must_use]
    pub(crate) fn build_log(self, path: impl Into<PathBuf>) -> Self {
        Self { build_log: Some(path.into()), ..self }
    }

    /// Takes this framework's build log, if the project has several. Without it, the one under the
    /// write policy is taken, or else the first.
    #[must_use]
    pub(crate) fn for_framework(self, framework: impl Into<String>) -> Self {
        Self { framework: Some(framework.into()), ..self }
    }

    /// The framework in the build log, if there is a build log and it names one.
    ///
    /// It fails if a build log cannot be read.
    pub(crate) fn framework(&self) -> Result<Option<String>> {
        Ok(self.read_roster()?.and_then(|roster| roster.framework))
    }

    /// The brief that is used, if there is one.
    pub(crate) fn brief_path(&self) -> Option<PathBuf> {
        let mut candidates = self.project.paths_of(&BRIEFS);
        self.brief.clone().or_else(|| candidates.find(|path| path.symlink_metadata().is_ok()))
    }

    /// A warning if the brief that was found is likely to be a stub.
    pub(crate) fn brief_warning(&self) -> Option<String> {
        let stub = self.brief_path()?;
        if self.brief.is_some() || !stub.ends_with(BRIEFS[2]) {
            return None;
        }
        Some(format!(
            "The brief is {}, which is often a stub without the write policy and the allowlists. \
             Name the real one with {BRIEF}.",
            stub.display()
        ))
    }

    /// A warning if there are several build logs, and no framework says which is meant.
    pub(crate) fn build_log_warning(&self) -> Option<String> {
        let (rosters, chosen) = (self.read_rosters().ok()?, self.read_roster().ok()??);
        let is_as_asked = self.framework.is_some() && self.framework == chosen.framework;
        if rosters.len() < 2 || is_as_asked {
            return None;
        }
        let frameworks: Vec<_> =
            rosters.iter().map(|roster| roster.framework.as_deref().unwrap_or("?")).collect();
        Some(format!(
            "There are several build logs ({}), and {} is used. Choose one with {FRAMEWORK}.",
            frameworks.join(", "),
            chosen.path.display()
        ))
    }

    pub(crate) fn project(&self) -> &Project {
        &self.project
    }

    pub(crate) fn read_brief(&self) -> Result<JsonFile> {
        let Some(path) = self.brief_path() else {
            let message =
                format!("{} has no {}", self.project.root().display(), BRIEFS.join(" and no "));
            return Err(Error::not_found(message).with_remedy(Remedy::NameBrief));
        };
        JsonFile::read(&path, if self.brief.is_some() { Origin::Named } else { Origin::Found })
    }

    pub(crate) fn is_brief_named(&self) -> bool {
        self.brief.is_some()
    }

    /// The brief, for a job that can do without one. One that was named must exist.
    pub(crate) fn read_any_brief(&self) -> Result<Option<JsonFile>> {
        self.brief_path().map(|_| self.read_brief()).transpose()
    }

    /// The roster of each build log.
    pub(crate) fn read_rosters(&self) -> Result<Vec<Roster>> {
        let (paths, origin) = match &self.build_log {
            Some(path) => (vec![path.clone()], Origin::Named),
            None => (self.project.reference_files(BUILD_LOG_NAME), Origin::Found),
        };
        let read = |path: PathBuf| {
            let roster = JsonFile::read(&path, origin)?.parse()?;
            Ok(Roster { path, ..roster })
        };
        paths.into_iter().map(read).collect()
    }

    /// The roster of the framework that was asked for, or else the one under the write policy, or
    /// else the first. `None` if there is no build log.
    pub(crate) fn read_roster(&self) -> Result<Option<Roster>> {
        let mut rosters = self.read_rosters()?;
        if rosters.len() < 2 {
            return Ok(rosters.pop());
        }
        let asked_for =
            |roster: &Roster| self.framework.is_some() && roster.framework == self.framework;
        let under_policy = || {
            let brief = self
                .read_brief()
                .unwrap_or_else(|_| JsonFile::new(self.project.root(), "{}".to_owned()));
            rosters.iter().position(|roster| roster.is_under_write_policy(&brief).unwrap_or(false))
        };
        let chosen = rosters.iter().position(asked_for).or_else(under_policy);
        Ok(Some(rosters.swap_remove(chosen.unwrap_or(0))))
    }
}

impl Roster {
    pub(crate) fn expert_of(component: &str) -> String {
        format!("{component}{EXPERT_SUFFIX}")
    }

    /// The policy that holds for `framework`: the strict one if the brief or this build log has it.
    pub(crate) fn write_policy(
        &self,
        brief: &JsonFile,
        framework: Option<&str>,
    ) -> Result<Option<String>> {
        let WritePolicy { write_policy, write_policy_frameworks } = brief.parse()?;
        let is_same_framework = self.framework.is_none() || self.framework.as_deref() == framework;
        if is_same_framework && self.write_policy.as_deref() == Some(ORCHESTRATOR_ONLY) {
            return Ok(self.write_policy.clone());
        }
        let brief_applies = write_policy_frameworks
            .is_none_or(|listed| listed.iter().any(|name| Some(name.as_str()) == framework));
        Ok(if brief_applies { write_policy } else { None })
    }

    pub(crate) fn is_under_write_policy(&self, brief: &JsonFile) -> Result<bool> {
        Ok(self.write_policy(brief, self.framework.as_deref())?.as_deref()
            == Some(ORCHESTRATOR_ONLY))
    }
}

pub(crate) fn is_orchestrator(agent: &str) -> bool {
    matches!(agent, "orchestrator" | "bridge-orchestrator")
}

/// For keys where null means the same as absent.
pub(crate) fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
