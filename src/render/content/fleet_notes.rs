//! What a format that is only data should say on the side, of a fleet or of a status.

use super::fleet::{self, verdicts};
use super::status;
use crate::base::text::clipped;
use crate::fleet::{Fleet, FleetProject};

const ERRORS_SHOWN: usize = 50;

/// What a format that has no room for it should say on the side. Nothing if all is plainly well.
pub(crate) fn fleet_notes(fleet: &Fleet) -> Vec<String> {
    let urgent = |project: &FleetProject| {
        let warnings = project.verdict.iter().flat_map(|verdict| verdict.urgent_warnings());
        warnings.map(|warning| format!("{}: {warning}", clipped(&project.name))).collect::<Vec<_>>()
    };
    let warnings: Vec<_> =
        fleet.warnings.iter().cloned().chain(fleet.projects.iter().flat_map(urgent)).collect();
    if fleet.ok
        && warnings.is_empty()
        && verdicts(fleet).iter().all(|verdict| verdict.accepted.is_empty())
    {
        return Vec::new();
    }
    let warnings = warnings.iter().map(|warning| format!("warning: {warning}"));
    let error_of = |project: &FleetProject| {
        Some(format!("{}: {}", clipped(&project.name), project.error.as_ref()?))
    };
    let errors = fleet.projects.iter().filter_map(error_of).take(ERRORS_SHOWN);
    let (headline, coverage) = if fleet.has_checks() {
        (status::headline(fleet), vec![status::coverage(fleet)])
    } else {
        (fleet::headline(fleet), fleet::coverage(fleet))
    };
    [headline].into_iter().chain(coverage).chain(errors).chain(warnings).collect()
}
