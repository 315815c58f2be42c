//! Sums up the projects of a fleet.

use std::collections::{BTreeMap, BTreeSet};

use super::figures::{Fleet, FleetProject, ProjectStatus, Totals};
use super::kept::Stores;
use super::schedule::Scanned;
use crate::base::text::{counted, first_few};
use crate::ledger::chain::{SCHEMA_VERSION, Topic};
use crate::next_step::Inputs;
use crate::report::{Counting, Settings};
use crate::target::CheckpointStatus;

impl Scanned {
    /// [`Self::into_fleet`], which says what is wrong with a key once and not for each project. That comes
    /// first, because the text shows only the first few warnings.
    pub(super) fn into_survey(self, counting: &Counting, warnings: Vec<String>) -> Fleet {
        let verdicts = self.projects.iter().filter_map(|project| project.verdict.as_ref());
        let of_keys: BTreeSet<_> =
            verdicts.flat_map(|verdict| verdict.warnings_about(&[Topic::Keys])).cloned().collect();
        self.into_fleet(counting, of_keys.into_iter().chain(warnings).collect())
    }

    /// `warnings` come before those that the projects give rise to together.
    pub(crate) fn into_fleet(self, counting: &Counting, mut warnings: Vec<String>) -> Fleet {
        let Self { mut projects, commands, masks } = self;
        projects.sort_by(|left, right| left.name.cmp(&right.name));
        let mut totals = Totals::default();
        for project in &projects {
            totals.add(project);
        }
        warnings.extend(copy_warnings(&projects));
        warnings.extend(new_checkpoint_warning(&projects));
        Fleet {
            masks,
            schema_version: SCHEMA_VERSION,
            ok: projects.iter().all(|project| project.status == ProjectStatus::Ok),
            group_by: counting.grouping.name(),
            items: None,
            projects,
            totals,
            commands: commands.figures(counting.min_repeats.get(), totals.previous.is_some()),
            all_commands: commands,
            folding: counting.folding(),
            warnings,
            counted: counting.filter.description(),
            inputs: Inputs::default(),
            roots: Vec::new(),
            stores: Stores::default(),
            accepted_files: Vec::new(),
        }
    }
}

impl Fleet {
    /// Warns of a filter that seems to be mistyped. All projects were scanned with `settings`.
    pub(crate) fn warn_of_the_filter(&mut self, settings: &Settings) {
        self.warnings.extend(settings.filter.suggestions());
        if self.totals.activity.runs == 0
            && let Some(filter) = &self.counted
        {
            self.warnings.push(format!("No run matches the filter ({filter})."));
        }
    }
}

/// A project that has checks says this in one of them.
fn new_checkpoint_warning(projects: &[FleetProject]) -> Option<String> {
    let is_new = |project: &&FleetProject| {
        project.checkpoint == Some(CheckpointStatus::New) && project.checks.is_none()
    };
    let new = projects.iter().filter(is_new).count() as u64;
    (new > 0).then(|| {
        format!(
            "{} had no checkpoint and got a new one, so earlier losses would not show.",
            counted(new, "project")
        )
    })
}

/// A warning for each set of projects whose ledgers start with the same line.
fn copy_warnings(projects: &[FleetProject]) -> Vec<String> {
    let mut by_first_line = BTreeMap::<_, Vec<_>>::new();
    for project in projects {
        if let Some(hash) = project.verdict.as_ref().and_then(|verdict| verdict.first_hash) {
            by_first_line.entry(hash.0).or_default().push(&project.name);
        }
    }
    let mut copies: Vec<_> = by_first_line.into_values().filter(|names| names.len() > 1).collect();
    copies.sort_unstable();
    let warning = |names| {
        format!(
            "These projects have the same first line, as worktrees and copies do, so the totals \
             count the rows that they share more than once: {}. Leave out all but one.",
            first_few(names)
        )
    };
    copies.into_iter().map(warning).collect()
}
