//! An item for each episode of the last seven days that earned a task a flag. An acknowledgement covers it
//! up to a line, so one that goes on is news again.

use std::collections::HashSet;

use super::item::{OpenItem, digest_of};
use super::observation::Observation;
use crate::audit::Severity;
use crate::base::text::clipped;
use crate::fleet::CheckName;
use crate::ledger::json::string;
use crate::next_step::NextStep;
use crate::work::tasks::{Episode, Flag};

/// The items that the rows up to `line` make.
pub(super) fn items(seen: &Observation, line: u64) -> impl Iterator<Item = OpenItem> {
    seen.episodes.iter().flatten().filter_map(move |episode| item(seen, episode, line))
}

/// The items that there were when one of these `lines` was their last.
pub(super) fn items_ending_at(seen: &Observation, lines: &HashSet<u64>) -> Vec<OpenItem> {
    let mut items = Vec::new();
    for episode in seen.episodes.iter().flatten() {
        let own =
            lines.iter().filter(|line| (episode.first.line..episode.last.line).contains(line));
        items.extend(own.filter_map(|line| item(seen, episode, *line)));
    }
    items
}

fn item(seen: &Observation, episode: &Episode, line: u64) -> Option<OpenItem> {
    let (agent, last_line) = (string::decode(&episode.agent), episode.last.line.min(line));
    let key = digest_of((episode.flag, &agent, episode.origin.line, episode.origin.time));
    let is_covered = seen
        .acknowledged
        .of(key)
        .iter()
        .any(|(through, cover)| cover.always || *through >= last_line);
    if is_covered || episode.flagged_at > Some(line) {
        return None;
    }
    let when = episode
        .last
        .time
        .map(|time| format!(", on {}", seen.day_in_words(time)))
        .unwrap_or_default();
    let summary = format!("{} {}{when}", clipped(&agent), episode.in_words());
    let mut open = OpenItem::new(&seen.team, CheckName::Tasks, &episode.flag.name(), key, summary);
    (open.item.count, open.item.first_line, open.item.last_line) =
        (episode.count, Some(episode.first.line), Some(last_line));
    open.item.id = open.id_in(seen, ());
    if episode.flag == Flag::DeletedToPass {
        open.item.severity = Severity::High;
    }
    open.suggest(
        &seen.team,
        NextStep::Tasks { id: episode.task.as_deref().map(string::decode).as_deref() },
    );
    let (flag, pinned_line) = (Some(episode.flag), Some(last_line));
    Some(OpenItem { episode: seen.acknowledged.episode(key, ()), flag, pinned_line, ..open })
}
