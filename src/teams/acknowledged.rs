//! Lists the acknowledgements, and takes one back. Neither reads a ledger.

use serde::Serialize;

use super::inbox::{Acknowledgement, Acknowledgements};
use crate::base::text::clipped;
use crate::base::time::Day;
use crate::error::{Error, Result};
use crate::next_step::NextStep;
use crate::target::config::Config;
use crate::target::team::ConfiguredTeam;

/// It serialises as `ack --list --json`, and as `ack --undo ID --json`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct AcknowledgementList {
    /// By team, and then the oldest first.
    pub(crate) acknowledgements: Vec<ListedAcknowledgement>,
    /// Whether they have just been taken back.
    #[serde(skip)]
    pub(crate) are_undone: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct ListedAcknowledgement {
    pub(crate) id: String,
    pub(crate) team: String,
    pub(crate) summary: String,
    pub(crate) reason: String,
    pub(crate) date: Day,
    pub(crate) always: bool,
}

impl ListedAcknowledgement {
    fn of(entry: &Acknowledgement, team: &ConfiguredTeam) -> Self {
        let (id, summary, always) = (entry.id(team), entry.summary(), entry.is_standing());
        Self {
            id,
            team: team.name.clone(),
            summary,
            reason: entry.reason.clone(),
            date: entry.date,
            always,
        }
    }
}

fn read(team: &ConfiguredTeam) -> Result<Acknowledgements> {
    team.folder.require_not_lost()?;
    team.settings.prepare_masks()?;
    team.folder.read()
}

/// Those of the teams with these `names`, or of all.
pub(crate) fn list_acknowledgements(
    config: &Config,
    names: &[String],
) -> Result<AcknowledgementList> {
    let mut acknowledgements = Vec::new();
    for team in config.chosen(names)? {
        acknowledgements
            .extend(read(team)?.entries.iter().map(|entry| ListedAcknowledgement::of(entry, team)));
    }
    Ok(AcknowledgementList { acknowledgements, are_undone: false })
}

/// Takes back what has this `id`, so that its item counts again.
pub(crate) fn undo_acknowledgement(
    config: &Config,
    names: &[String],
    id: &str,
) -> Result<AcknowledgementList> {
    let mut first_error = None;
    for team in config.chosen(names)? {
        match read(team) {
            Ok(stored) if stored.entries.iter().any(|entry| entry.id(team) == id) => {
                let _lock = team.folder.lock()?;
                let mut stored: Acknowledgements = team.folder.read()?;
                let undone = stored.entries.extract_if(.., |entry| entry.id(team) == id);
                let acknowledgements =
                    undone.map(|entry| ListedAcknowledgement::of(&entry, team)).collect();
                team.folder.draft(&stored)?.replace()?;
                return Ok(AcknowledgementList { acknowledgements, are_undone: true });
            }
            read => first_error = first_error.or(read.err()),
        }
    }
    let list = NextStep::ListAcknowledgements.typed(&config.inputs());
    Err(first_error.unwrap_or_else(|| {
        Error::not_found(format!("no acknowledgement has the id {}; see `{list}`", clipped(id)))
    }))
}
