//! Keeps a team's alerts short, and few.

use std::collections::BTreeMap;

use crate::audit::Severity;
use crate::base::shortlist::shortlist;
use crate::base::text::{counted, json_line, thousands};
use crate::target::team::ConfiguredTeam;
use crate::teams::inbox::id_of;
use crate::watch::{Alert, AlertKind};

/// The most alerts of one team at once. If there are more, the last one sums up the rest.
const MAX_ALERTS: usize = 20;
/// An alert's line is shorter than this, so that a pager takes it and a pipe holds it.
const MAX_BYTES: usize = 4000;

/// `alert` as the `notify` command gets it: with its team, an id and a severity, and short.
pub(in crate::teams) fn for_team(team: &ConfiguredTeam, mut alert: Alert) -> Alert {
    alert.team = Some(team.name.clone());
    if alert.alert != AlertKind::Started {
        let is_grave = is_about_the_record(alert.alert) || alert.alert == AlertKind::Unfinished;
        alert.severity.get_or_insert(if is_grave { Severity::High } else { Severity::Normal });
        alert.id = alert.id.or_else(|| Some(id_of(team, (alert.alert, alert.time), alert.line)));
    }
    let size = |list: &Option<Vec<String>>| {
        list.iter().flatten().map(|text| text.len() + 1).sum::<usize>()
    };
    while json_line(&alert).len() >= MAX_BYTES {
        // The message has what matters of both lists, so it is cut last.
        let (files, words) = (size(&alert.undeclared_writes), size(&alert.argv));
        if files.max(words) > 0 {
            let longer = if files > words { &mut alert.undeclared_writes } else { &mut alert.argv };
            longer.iter_mut().for_each(|list| list.truncate(list.len() / 2));
        } else if alert.agent.take().is_none() {
            let kept = alert.message.chars().count() * 3 / 4;
            alert.message =
                alert.message.chars().take(kept.saturating_sub(1)).chain(['…']).collect();
        }
    }
    alert
}

fn is_about_the_record(kind: AlertKind) -> bool {
    matches!(
        kind,
        AlertKind::Record | AlertKind::Signatures | AlertKind::Checkpoint | AlertKind::Rewritten
    )
}

/// The first few of some `alerts` in their order, the gravest among them, and one for all the others.
pub(super) fn capped(team: &ConfiguredTeam, alerts: Vec<Alert>) -> Vec<Alert> {
    let limit = if alerts.len() > MAX_ALERTS { MAX_ALERTS - 1 } else { MAX_ALERTS };
    // One that sums up others has to make room before any that says what happened.
    let class = |alert: &Alert| (alert.sums_up.is_some(), alert.severity == Some(Severity::Normal));
    let (mut first, others) = shortlist(alerts, limit, |alert| (class(alert), alert.alert));
    first.extend(summed_up(&others));
    first.into_iter().map(|alert| for_team(team, alert)).collect()
}

fn summed_up(alerts: &[Alert]) -> Option<Alert> {
    // Whoever routes alerts by their kind must not miss a finding.
    let gravest =
        alerts.iter().min_by_key(|alert| (!is_about_the_record(alert.alert), alert.severity))?;
    let mut counts = BTreeMap::new();
    for alert in alerts {
        for (kind, count) in alert.sums_up.clone().unwrap_or_else(|| [(alert.alert, 1)].into()) {
            *counts.entry(kind).or_default() += count;
        }
    }
    let parts: Vec<_> = counts
        .iter()
        .map(|(kind, count)| format!("{} {}", thousands(*count), kind.name()))
        .collect();
    let message = format!("{}: {}", counted(counts.values().sum(), "more alert"), parts.join(", "));
    let time = alerts.iter().map(|alert| alert.time).max()?;
    Some(Alert {
        severity: gravest.severity,
        line: gravest.line,
        sums_up: Some(counts),
        ..Alert::new(gravest.alert, message, time)
    })
}
