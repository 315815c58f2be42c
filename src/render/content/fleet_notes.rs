//! What a format that is only data should say on the side, of a fleet or of a status.

use super::fleet::{self, verdicts};
use super::status;
use crate::base::text::clipped;
use crate::fleet::{Fleet, FleetProject};

const ERRORS_SHOWN: usize = 50;

/// What a format that has no room for it should say on the side. Nothing if all is plainly well.
pub(crate) fn fleet_notes(fleet: &Fleet) -> Vec<String> {
    let mut verdicts = verdicts(fleet).into_iter();
    let has_remarks =
        verdicts.any(|verdict| !verdict.accepted.is_empty() || verdict.rows_not_reread() > 0);
    if fleet.ok && fleet.warnings.is_empty() && !has_remarks {
        return Vec::new();
    }
    let warnings = fleet.warnings.iter().map(|warning| format!("warning: {warning}"));
    let error_of = |project: &FleetProject| {
        Some(format!("{}: {}", clipped(&project.name), project.error.as_ref()?))
    };
    let errors = fleet.projects.iter().filter_map(error_of).take(ERRORS_SHOWN);
    let (headline, coverage) = if fleet.has_checks() {
        (status::headline(fleet), status::coverage(fleet))
    } else {
        (fleet::headline(fleet), fleet::coverage(fleet))
    };
    [headline].into_iter().chain(coverage).chain(errors).chain(warnings).collect()
}
