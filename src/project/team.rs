//! A team on disk: its brief and its build log.

use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::base::fs::{JsonFile, Origin};
use crate::error::{Error, Remedy, Result};
use crate::project::Project;

const BRIEFS: [&str; 2] = ["brief.json", ".github/agents/_build-description.json"];
const BUILD_LOG: &str = "build-log.json";
pub(crate) const ORCHESTRATOR_ONLY: &str = "orchestrator-only";

/// Where a team's brief and build log are. Each job reads only the keys that it needs.
#[derive(Clone, Debug)]
pub struct Team {
    project: Project,
    brief: Option<PathBuf>,
    build_log: Option<PathBuf>,
}

/// The agents that were generated, and for which framework.
#[derive(Default, Deserialize)]
pub(crate) struct Roster {
    pub(crate) framework: Option<String>,
    #[serde(default, rename = "agent_slug_list", deserialize_with = "null_as_default")]
    pub(crate) agents: Vec<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub(crate) components: Vec<String>,
}

/// The brief's say on who may write.
#[derive(Deserialize)]
pub(crate) struct WritePolicy {
    write_policy: Option<String>,
    write_policy_frameworks: Option<Vec<String>>,
}

impl Team {
    /// The project's team. The brief is `brief.json`, or else
    /// `.github/agents/_build-description.json`; the build log is in a `references` folder.
    pub fn of(project: &Project) -> Self {
        Self { project: project.clone(), brief: None, build_log: None }
    }

    /// Reads this brief instead.
    #[must_use]
    pub fn brief(self, path: impl Into<PathBuf>) -> Self {
        Self { brief: Some(path.into()), ..self }
    }

    /// Reads this build log instead.
    #[must_use]
    pub fn build_log(self, path: impl Into<PathBuf>) -> Self {
        Self { build_log: Some(path.into()), ..self }
    }

    /// The framework in the build log, if there is a build log and it names one.
    pub fn framework(&self) -> Result<Option<String>> {
        Ok(self.read_roster()?.and_then(|roster| roster.framework))
    }

    pub(crate) fn project(&self) -> &Project {
        &self.project
    }

    pub(crate) fn read_brief(&self) -> Result<JsonFile> {
        if let Some(path) = &self.brief {
            return JsonFile::read(path, Origin::Named);
        }
        let root = self.project.root();
        match BRIEFS.iter().map(|name| root.join(name)).find(|path| path.symlink_metadata().is_ok())
        {
            Some(path) => JsonFile::read(&path, Origin::Found),
            None => Err(Error::not_found(format!(
                "{} has no {}",
                root.display(),
                BRIEFS.join(" and no ")
            ))
            .with_remedy(Remedy::NameBrief)),
        }
    }

    pub(crate) fn build_log_path(&self) -> Option<PathBuf> {
        self.build_log
            .clone()
            .or_else(|| self.project.reference_files(BUILD_LOG).into_iter().next())
    }

    /// `None` if there is no build log.
    pub(crate) fn read_roster(&self) -> Result<Option<Roster>> {
        let origin = if self.build_log.is_some() { Origin::Named } else { Origin::Found };
        self.build_log_path().map(|path| JsonFile::read(&path, origin)?.parse()).transpose()
    }
}

impl Roster {
    pub(crate) fn expert_of(component: &str) -> String {
        format!("{component}-expert")
    }
}

impl WritePolicy {
    /// The policy that holds for `framework`.
    pub(crate) fn for_framework(&self, framework: Option<&str>) -> Option<&str> {
        let applies = match &self.write_policy_frameworks {
            Some(frameworks) => frameworks.iter().any(|own| Some(own.as_str()) == framework),
            None => true,
        };
        self.write_policy.as_deref().filter(|_| applies)
    }
}

/// For keys where null means the same as absent.
pub(crate) fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: Deserialize<'de> + Default,
{
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}
