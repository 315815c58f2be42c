//! Starts a register from the hints in a team's brief.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::cases::{Register, as_cell};
use super::reference::{Audience, reference};
use super::ruling::Decision;
use crate::base::fs::{Draft, JsonFile};
use crate::base::text::{clipped, csv_cell, serialize_path};
use crate::error::{Error, Result};
use crate::ledger::last_row::refuse_writing_during_a_command;
use crate::next_step::Inputs;
use crate::next_step::flag::BUILD_LOG;
use crate::project::register::{Column, RegisterRow, Sheet, lock_folder};
use crate::project::team::{ORCHESTRATOR_ONLY, Roster, Team, is_orchestrator, null_as_default};
use crate::project::{REGISTER_NAME, refuse_runner_folder};

const REFERENCE_NAME: &str = "mcp-need.reference.md";

#[derive(Deserialize)]
struct Brief {
    #[serde(default, deserialize_with = "null_as_default")]
    mcp_hints: Vec<Hint>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with \"integration\"")]
struct Hint {
    integration: String,
    trust_tier: Option<String>,
    max_side_effect: Option<String>,
    #[serde(default, deserialize_with = "null_as_default")]
    used_by_components: Vec<String>,
}

impl Hint {
    fn decision(&self) -> Decision {
        match (self.trust_tier.as_deref(), self.max_side_effect.as_deref()) {
            (_, Some("write" | "destructive")) => Decision::Refuse,
            (Some("first-party"), Some("read")) => Decision::UseRunnerPath,
            _ => Decision::DeferToSecurityReview,
        }
    }

    /// The agents on the roster that use this integration, once each and in order.
    fn agents(&self, roster: &Roster, warnings: &mut Vec<String>) -> Vec<String> {
        let mut agents = Vec::new();
        for user in
            self.used_by_components.iter().map(|user| user.trim()).filter(|user| !user.is_empty())
        {
            let is_component = roster.components.iter().any(|component| component == user);
            let agent = if is_component { Roster::expert_of(user) } else { user.to_owned() };
            if !roster.agents.contains(&agent) {
                let (integration, user) = (clipped(&self.integration), clipped(user));
                warnings.push(format!(
                    "The hint {integration:?} names {user:?}, which is not on \
                    the team's roster, so it has no row."
                ));
            } else if !is_orchestrator(&agent) && !agents.contains(&agent) {
                agents.push(agent);
            }
        }
        agents
    }
}

/// A register's first rows. It serialises as `need init --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Seeding {
    /// Where the register is, or would be.
    #[serde(serialize_with = "serialize_path")]
    pub(crate) register: PathBuf,
    /// Whether it was written. An existing register never is.
    pub(crate) created: bool,
    /// A row for each hint and each agent that would use it.
    pub(crate) rows: Vec<RegisterRow>,
    /// About the hints and the register.
    pub(crate) warnings: Vec<String>,
    #[serde(skip)]
    text: String,
}

/// The rows that [`Register::init`] would write.
///
/// It fails if the team's files cannot be read, or its write policy is not `orchestrator-only`.
pub(crate) fn seed_rows(register: &Register, team: &Team) -> Result<Seeding> {
    let brief = team.read_brief()?;
    let mut warnings = Vec::from_iter(team.brief_warning());
    warnings.extend(team.build_log_warning());
    let roster = team.read_roster()?.unwrap_or_else(|| {
        warnings.push(format!(
            "There is no build-log.json, so the roster is unknown: name it with {BUILD_LOG}."
        ));
        Roster::default()
    });
    require_write_policy(&brief, &roster)?;

    let mut text = Column::NAMES.join(",") + "\n";
    let mut ids = Vec::new();
    for hint in brief.parse::<Brief>()?.mcp_hints {
        for agent in hint.agents(&roster, &mut warnings) {
            let id = unused_id(&slug(&format!("{}-{agent}", hint.integration)), &ids);
            text += &seed_record(&id, &agent, &hint, register);
            ids.push(id);
        }
    }
    let path = path_of(register, &roster)?;
    let rows = Sheet::parse(text.as_bytes(), &path, &Inputs::default())?.rows;
    Ok(Seeding { register: path, created: false, rows, warnings, text })
}

fn require_write_policy(brief: &JsonFile, roster: &Roster) -> Result<()> {
    if roster.is_under_write_policy(brief)? {
        return Ok(());
    }
    Err(Error::invalid(
        brief.path(),
        format!(
            "the need protocol is for teams whose write_policy is {ORCHESTRATOR_ONLY:?}, \
             so nothing was written; set that, and if there is a write_policy_frameworks \
             list, put the build log's framework in it"
        ),
    ))
}

fn seed_record(id: &str, agent: &str, hint: &Hint, register: &Register) -> String {
    let decision = hint.decision();
    let mut cells: [String; Column::NAMES.len()] = Default::default();
    for (column, value) in [
        (Column::Id, id.to_owned()),
        (Column::Agent, as_cell(agent)),
        (Column::Capability, as_cell(&hint.integration)),
        (Column::Source, "brief-hint".to_owned()),
        (Column::Verified, "no".to_owned()),
        (Column::Decision, decision.to_string()),
        (Column::Status, decision.status().to_string()),
        register.updated(),
    ] {
        cells[column as usize] = csv_cell(&value, b',');
    }
    cells.join(",") + "\n"
}

fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

fn unused_id(wanted: &str, used: &[String]) -> String {
    let mut candidates =
        std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}-{number}")));
    candidates.find(|id| !used.contains(id)).expect("the numbers outlast the rows")
}

/// Where the register belongs: at the path that was named, or where one exists, or beside the build
/// log if a search would find it there, or else in `references`.
fn path_of(register: &Register, roster: &Roster) -> Result<PathBuf> {
    let project = &register.project;
    if let Some(path) = &register.path {
        return std::path::absolute(path).map_err(|cause| Error::io("create", path, cause));
    }
    let log_folder =
        std::path::absolute(&roster.path).ok().and_then(|path| path.parent()?.canonicalize().ok());
    let is_log_folder =
        |folder: &PathBuf| log_folder.is_some() && folder.canonicalize().ok() == log_folder;
    let folder = project
        .reference_folders()
        .find(is_log_folder)
        .unwrap_or_else(|| project.root().join("references"));
    Ok(project
        .reference_files(REGISTER_NAME)
        .into_iter()
        .next()
        .unwrap_or_else(|| folder.join(REGISTER_NAME)))
}

impl Register {
    /// Creates the register with its [`seed_rows`], and the procedure beside it as
    /// `mcp-need.reference.md`. A file that exists is left as it is.
    ///
    /// It fails if a file cannot be written.
    pub(crate) fn init(&self, team: &Team) -> Result<Seeding> {
        let mut seeding = seed_rows(self, team)?;
        refuse_runner_folder(Some(&self.project), &seeding.register)?;
        refuse_writing_during_a_command(&seeding.register)?;
        let entry = self.project.confine_new(&seeding.register)?;
        let _lock = lock_folder(&entry)?;
        if entry.open()?.is_some() {
            seeding.warnings.push("The register exists, and was left as it is.".to_owned());
        } else {
            Draft::holding(entry, seeding.text.as_bytes())?.create()?;
            seeding.created = true;
        }
        self.write_reference(&seeding.register)?;
        Ok(seeding)
    }

    fn write_reference(&self, register: &Path) -> Result<()> {
        let entry = self.project.confine_new(register.with_file_name(REFERENCE_NAME))?;
        if entry.is_taken() {
            return Ok(());
        }
        Draft::holding(entry, reference(Audience::Operator).as_bytes())?.create()
    }
}
