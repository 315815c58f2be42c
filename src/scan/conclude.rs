//! Checks the finished chain against its head and checkpoints, and gives the verdict.

use super::chain::Chain;
use super::segment::Ending;
use super::{Checkpoint, Head, SigningKey};
use crate::input::{GIVE_UP_LENGTH, HeadFile, Snapshot};
use crate::text::counted;
use crate::verdict::{Diagnosis, Problem, SCHEMA_VERSION, Stretch, Verdict};

/// What the chain is held to.
pub(super) struct Anchors<'a> {
    pub(super) head: Option<Head>,
    pub(super) key: Option<&'a SigningKey>,
    pub(super) checkpoints: &'a [Checkpoint],
}

pub(super) fn verdict(mut chain: Chain, snapshot: Snapshot, anchors: &Anchors) -> Verdict {
    let has_ledger = snapshot.ledger.is_some();
    let read_to_the_end = chain.ending != Ending::GivenUp;
    let head_checked =
        has_ledger && read_to_the_end && !matches!(snapshot.head, HeadFile::NotGiven);
    let mut problems = match (&snapshot.head, &anchors.head) {
        (HeadFile::Missing, _) if !has_ledger => {
            Vec::from_iter(snapshot.has_dispatches.then_some(Problem::LedgerRemoved))
        }
        _ if !has_ledger => vec![Problem::LedgerMissing],
        _ if !head_checked => Vec::new(),
        (HeadFile::Missing, _) => vec![Problem::HeadMissing],
        (HeadFile::TooLarge, _) => vec![Problem::HeadTooLarge],
        (_, None) => vec![Problem::HeadUnreadable],
        (_, Some(head)) => head_problems(head, &chain, anchors.key.is_some()),
    };
    let holds = |checkpoint: &&Checkpoint| {
        checkpoint.count == 0 || chain.has_hash(checkpoint.count, checkpoint.last.as_deref())
    };
    let (held, failed): (Vec<_>, Vec<_>) = anchors.checkpoints.iter().partition(holds);
    problems.extend(failed.iter().map(|checkpoint| Problem::Checkpoint {
        name: checkpoint.name.clone(),
        count: checkpoint.count,
        rows: chain.rows,
    }));
    let pinned_lines = held
        .iter()
        .map(|checkpoint| checkpoint.count)
        .max()
        .unwrap_or(0);
    let not_in_doubt = not_in_doubt(&chain, &problems, pinned_lines);

    let head_is_signed = anchors.head.as_ref().is_some_and(|head| head.is_signed);
    let failed_rows = chain.unreadable_rows + chain.unsigned_rows + chain.bad_signatures;
    let signature_failures =
        failed_rows + u64::from(!has_ledger || (head_checked && !head_is_signed));
    let mut warnings = snapshot.warnings;
    warnings.extend(warnings_about(&chain, anchors, has_ledger));
    for problem in problems {
        chain.log.add(problem);
    }
    Verdict {
        schema_version: SCHEMA_VERSION,
        ledger: snapshot.ledger.and_then(|(source, _)| source.path),
        rows: chain.rows,
        unreadable_rows: chain.unreadable_rows,
        last_hash: chain
            .last_hash
            .filter(|_| read_to_the_end)
            .map(|hash| hash.to_string()),
        head_checked,
        signatures_verified: anchors.key.is_some() && head_checked && signature_failures == 0,
        key_source: anchors.key.map(|key| key.source.clone()),
        findings: chain.log.listed,
        findings_total: chain.log.total,
        chain_problems: chain.log.sentences,
        warnings,
        diagnosis: Diagnosis {
            has_ledger,
            ranges: chain.log.ranges,
            not_in_doubt,
            signature_failures,
            checkpoints_held: held.len(),
        },
    }
}

fn head_problems(head: &Head, chain: &Chain, has_key: bool) -> Vec<Problem> {
    let (rows, last) = (chain.rows, head.last.as_deref());
    let ends_alike = chain.has_hash(rows, last);
    let matches_line =
        |line| chain.has_hash(line, last) || (line == 0 && last.is_none_or(str::is_empty));
    let is_debris_after =
        |line| chain.doubt == Some(line + 1..=rows) && chain.unreadable_rows == rows - line;
    let count_problem = match head.count {
        Some(counted) if counted == rows => None,
        Some(counted) if counted > rows && ends_alike => Some(Problem::LinesLost { counted, rows }),
        Some(counted) if counted > rows => Some(Problem::Truncated { counted, rows }),
        Some(counted) if matches_line(counted) && is_debris_after(counted) => {
            Some(Problem::DebrisAfterHead { counted, rows })
        }
        Some(counted) if matches_line(counted) => Some(Problem::HeadBehind { counted, rows }),
        counted => Some(Problem::HeadCount { counted, rows }),
    };
    let explained = !matches!(count_problem, None | Some(Problem::HeadCount { .. }));
    let last_problem = (rows > 0 && !ends_alike).then_some(Problem::HeadLast { explained });
    let signature_problem = (has_key && !head.is_signed).then_some(Problem::HeadSignature);
    [count_problem, last_problem, signature_problem]
        .into_iter()
        .flatten()
        .collect()
}

/// The lines before the first doubt and after the last. `pinned_lines` match a checkpoint.
fn not_in_doubt(chain: &Chain, problems: &[Problem], pinned_lines: u64) -> Vec<Stretch> {
    let rows = chain.rows;
    let mut doubt = chain
        .doubt
        .as_ref()
        .map(|lines| (*lines.start(), *lines.end()));
    for problem in problems {
        let from = match problem {
            Problem::HeadBehind { counted, .. } => counted + 1,
            Problem::HeadLast { explained: false } => rows,
            // The count is off and no link shows where, so either the head or the whole chain was
            // redone.
            Problem::LinesLost { .. } | Problem::HeadCount { .. } if chain.doubt.is_none() => {
                pinned_lines + 1
            }
            // A rewrite keeps the chain whole, so it may start anywhere that no checkpoint pins.
            Problem::Checkpoint { .. } => pinned_lines + 1,
            _ => continue,
        };
        doubt = Some((doubt.map_or(from, |(first, _)| first.min(from)), rows));
    }
    let stretches = match doubt {
        Some((first, last)) => vec![(1, first - 1), (last + 1, rows)],
        None => vec![(1, rows)],
    };
    let stretch = |(first_line, last_line)| Stretch {
        first_line,
        last_line,
        times: chain.time_of(first_line).zip(chain.time_of(last_line)),
    };
    stretches
        .into_iter()
        .filter(|(first, last)| first <= last)
        .map(stretch)
        .collect()
}

fn warnings_about(chain: &Chain, anchors: &Anchors, has_ledger: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    let rows = chain.rows;
    match chain.ending {
        Ending::LineEnd => {}
        Ending::NoLineEnd => warnings.push(format!(
            "The last line ({rows}) has no final newline (LF), so the runner's next \
             append would fuse two rows: add one."
        )),
        Ending::GivenUp => warnings.push(format!(
            "The scan stopped in line {rows}, which had not ended after {} GiB. Nothing \
             after it was read.",
            GIVE_UP_LENGTH >> 30
        )),
    }
    if has_ledger && rows == 0 && anchors.head.is_none() {
        warnings.push("The ledger is empty, as a failed copy leaves it.".to_owned());
    }
    if let Some(line) = chain.mistyped.first_line {
        let values = counted(chain.mistyped.count, "value");
        warnings.push(format!(
            "{values} of the wrong type or range counted as absent, the first in line {line}."
        ));
    }
    if has_ledger && anchors.head.as_ref().is_some_and(|head| !head.has_mac) {
        warnings.push("The head has no mac, so anyone could have written it.".to_owned());
    }
    let good_signatures = rows - chain.unreadable_rows - chain.unsigned_rows - chain.bad_signatures;
    if let Some(key) = anchors
        .key
        .filter(|_| chain.bad_signatures > 0 && good_signatures == 0)
    {
        warnings.push(format!(
            "No row verifies, so this is probably the wrong key. It came from {}; name \
             the runner's with --key-file.",
            key.source
        ));
    }
    warnings
}
