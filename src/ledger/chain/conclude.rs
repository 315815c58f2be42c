//! Checks a chain against its head, its checkpoints and its accepted findings, and gives the verdict.

use super::defect_log::{DefectRange, SHOWN_RANGES};
use super::verdict::{Diagnosis, SCHEMA_VERSION};
use super::{
    AcceptedFinding, AcceptedFindings, Chain, Checkpoint, Ending, Head, Keys, Pin, Stretch, Verdict,
};
use crate::base::text::counted;
use crate::ledger::finding::{FindingKind, LedgerDefect};
use crate::ledger::input::{GIVE_UP_LENGTH, HeadFile, Snapshot};
use crate::next_step::flag::KEY_FILE;

/// What a ledger is held to, besides its own links and head.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectations {
    pub(crate) keys: Keys,
    pub(crate) checkpoints: Vec<Checkpoint>,
    pub(crate) accepted: AcceptedFindings,
}

impl Expectations {
    /// The lines whose hashes the checkpoints pin.
    pub(crate) fn checkpoint_lines(&self) -> impl Iterator<Item = u64> {
        let pins = self.checkpoints.iter().flat_map(|checkpoint| &checkpoint.pins);
        self.checkpoints.iter().map(|checkpoint| checkpoint.count).chain(pins.flat_map(Pin::lines))
    }
}

/// `head` is the snapshot's head, if that could be parsed.
pub(crate) fn verdict(
    chain: &Chain,
    snapshot: &Snapshot,
    head: Option<&Head>,
    expected: &Expectations,
) -> Verdict {
    let has_ledger = snapshot.text.is_some();
    let read_to_the_end = chain.ending != Ending::GivenUp;
    let head_checked =
        has_ledger && read_to_the_end && !matches!(snapshot.head, HeadFile::NotGiven);
    let last_key = expected.keys.in_order.last();
    let head_is_signed =
        last_key.map(|key| head.is_some_and(|head| head.is_signed_with(&key.hmac)));
    let mut defects = match (&snapshot.head, head) {
        (HeadFile::Missing, _) if !has_ledger => {
            Vec::from_iter(snapshot.has_dispatches.then_some(LedgerDefect::LedgerRemoved))
        }
        _ if !has_ledger => vec![LedgerDefect::LedgerMissing],
        _ if !head_checked => Vec::new(),
        (HeadFile::Missing, _) => vec![LedgerDefect::HeadMissing],
        (HeadFile::TooLarge, _) => vec![LedgerDefect::HeadTooLarge],
        (_, None) => vec![LedgerDefect::HeadUnreadable],
        (_, Some(head)) => head_defects(head, chain, head_is_signed),
    };
    let held = check_checkpoints(chain, &expected.checkpoints, &mut defects);
    let pins = check_acceptances(chain, &expected.accepted, &mut defects);
    let pinned_lines = held.iter().map(|checkpoint| checkpoint.count).max().unwrap_or(0);
    let findings_total = chain.log.total + defects.len() as u64;
    let (in_doubt, mut not_in_doubt) = split_by_doubt(chain, &defects, pinned_lines);
    not_in_doubt.retain(|_| findings_total > 0);

    let accepted = accepted_findings(chain, &expected.accepted);
    let accepted_unreadable =
        accepted.iter().filter(|own| own.finding.kind == FindingKind::UnreadableRow).count();
    let counts = &chain.counts;
    let head_failed = !has_ledger || (head_checked && head_is_signed != Some(true));
    let signature_failures = counts.unreadable - accepted_unreadable as u64
        + counts.unsigned
        + counts.bad_signatures
        + u64::from(head_failed);

    let listed = chain.log.listed.iter().map(|&(line, defect)| DefectRange {
        defect,
        first: line,
        last: line,
    });
    let row_findings = listed.clone().map(|row| row.defect.finding(row.first));
    let row_sentences = listed.map(|row| row.sentence());
    // A defect of the whole ledger says more than one of a row, and so takes its place.
    let shown_ranges = chain.log.ranges.iter().take(SHOWN_RANGES.saturating_sub(defects.len()));
    Verdict {
        schema_version: SCHEMA_VERSION,
        ledger: snapshot.path.clone(),
        rows: chain.rows(),
        unreadable_rows: counts.unreadable,
        last_hash: chain.hash_of(chain.rows()).map(|hash| hash.to_string()),
        head_checked,
        signatures_verified: last_key.is_some() && head_checked && signature_failures == 0,
        key_source: expected.keys.source(),
        findings: row_findings.chain(defects.iter().map(LedgerDefect::finding)).collect(),
        findings_total,
        accepted,
        in_doubt,
        not_in_doubt,
        rows_not_reread: 0,
        chain_problems: row_sentences.chain(defects.iter().map(LedgerDefect::sentence)).collect(),
        warnings: [
            snapshot.warnings.clone(),
            chain_warnings(chain, head, has_ledger),
            key_warnings(chain, head, &expected.keys),
        ]
        .concat(),
        diagnosis: Diagnosis {
            has_ledger,
            row_defects: shown_ranges.copied().collect(),
            ledger_defects: defects.into_iter().take(SHOWN_RANGES).collect(),
            signature_failures,
            signed_lines: (0..=u8::MAX)
                .zip(&expected.keys.in_order)
                .map(|(index, key)| (key.source.clone(), counts.signed_lines.get(&index).copied()))
                .collect(),
            key_may_have_changed: key_may_have_changed(chain),
            checkpoints_held: held.len(),
            pins,
            last_time: chain
                .time_of(chain.rows())
                .or_else(|| chain.time_of(chain.rows().saturating_sub(1))),
            last_full_scan: None,
        },
    }
}

/// `is_signed` is `None` without a key.
fn head_defects(head: &Head, chain: &Chain, is_signed: Option<bool>) -> Vec<LedgerDefect> {
    use LedgerDefect::{
        DebrisAfterHead, HeadBehind, HeadCount, HeadLast, HeadSignature, LinesLost, Truncated,
    };
    let (rows, last) = (chain.rows(), head.last.as_deref());
    let ends_alike = chain.has_hash(rows, last);
    let matches_line =
        |line| chain.has_hash(line, last) || (line == 0 && last.is_none_or(str::is_empty));
    let is_debris_after = |line| {
        chain.doubt.is_some_and(|doubt| (doubt.first, doubt.last) == (line + 1, rows))
            && chain.log.total == rows - line
            && chain
                .log
                .ranges
                .iter()
                .all(|range| range.defect.kind() == FindingKind::UnreadableRow)
    };
    let count_defect = match head.count {
        Some(counted) if counted == rows => None,
        Some(counted) if counted > rows && ends_alike => Some(LinesLost { counted, rows }),
        Some(counted) if counted > rows => Some(Truncated { counted, rows }),
        Some(counted) if matches_line(counted) && is_debris_after(counted) => {
            Some(DebrisAfterHead { counted, rows })
        }
        Some(counted) if matches_line(counted) => Some(HeadBehind { counted, rows }),
        counted => Some(HeadCount { counted, rows }),
    };
    let explained = !matches!(count_defect, None | Some(HeadCount { .. }));
    let last_defect = (rows > 0 && !ends_alike).then_some(HeadLast { explained });
    let signature_defect = (is_signed == Some(false)).then_some(HeadSignature);
    [count_defect, last_defect, signature_defect].into_iter().flatten().collect()
}

/// Gives the checkpoints that hold, and adds a defect for each of the others.
fn check_checkpoints<'a>(
    chain: &Chain,
    checkpoints: &'a [Checkpoint],
    defects: &mut Vec<LedgerDefect>,
) -> Vec<&'a Checkpoint> {
    let mut held = Vec::new();
    for checkpoint in checkpoints {
        let count = checkpoint.count;
        let failed_end =
            (count > 0 && !chain.has_hash(count, checkpoint.last.as_deref())).then_some(count);
        let failed_pin = checkpoint.pins.iter().find(|pin| !chain.holds(pin));
        match failed_end.or(failed_pin.map(|pin| changed_line(chain, pin))) {
            Some(line) => defects.push(LedgerDefect::Checkpoint {
                name: checkpoint.name.clone(),
                line,
                rows: chain.rows(),
            }),
            None => held.push(checkpoint),
        }
    }
    held
}

/// Which of the two lines of a cut that does not hold is to blame.
fn changed_line(chain: &Chain, pin: &Pin) -> u64 {
    pin.line - u64::from(chain.hash_of(pin.line) == Some(pin.hash))
}

/// Gives the cuts of the entries that hold, and adds a defect for each of the others.
fn check_acceptances(
    chain: &Chain,
    accepted: &AcceptedFindings,
    defects: &mut Vec<LedgerDefect>,
) -> Vec<Pin> {
    let mut pins: Vec<_> = accepted.entries().iter().map(|entry| entry.pin()).collect();
    pins.dedup();
    let (held, failed): (Vec<_>, Vec<_>) = pins.into_iter().partition(|pin| chain.holds(pin));
    defects.extend(
        failed.iter().map(|pin| LedgerDefect::Acceptance { line: pin.line, rows: chain.rows() }),
    );
    held
}

fn accepted_findings(chain: &Chain, accepted: &AcceptedFindings) -> Vec<AcceptedFinding> {
    let mut findings = Vec::new();
    for &(line, defect) in &chain.accepted {
        let mut entries = accepted.on_lines(line, line).iter();
        if let Some(entry) =
            entries.find(|entry| entry.kind == defect.kind() && chain.holds(&entry.pin()))
        {
            findings.push(AcceptedFinding {
                finding: defect.finding(line),
                reason: entry.reason.clone(),
                date: entry.date,
            });
        }
    }
    findings
}

/// The lines in doubt, and those before and after them. `pinned_lines` match a checkpoint.
fn split_by_doubt(
    chain: &Chain,
    defects: &[LedgerDefect],
    pinned_lines: u64,
) -> (Option<Stretch>, Vec<Stretch>) {
    let rows = chain.rows();
    let mut doubt = chain.doubt.map(|lines| (lines.first, lines.last));
    for defect in defects {
        let from = match defect {
            LedgerDefect::HeadBehind { counted, .. } => counted + 1,
            LedgerDefect::HeadLast { explained: false } => rows,
            // The count is off and no link shows where, so either the head or the whole chain was
            // redone.
            LedgerDefect::LinesLost { .. } | LedgerDefect::HeadCount { .. }
                if chain.doubt.is_none() =>
            {
                pinned_lines + 1
            }
            // A rewrite keeps the chain whole, so it may start anywhere that no checkpoint pins.
            LedgerDefect::Checkpoint { .. } | LedgerDefect::Acceptance { .. } => pinned_lines + 1,
            _ => continue,
        };
        doubt = Some((doubt.map_or(from, |(first, _)| first.min(from)), rows));
    }
    let untimed = |(first_line, last_line)| {
        (first_line <= last_line).then_some(Stretch {
            first_line,
            last_line,
            first_time: None,
            last_time: None,
        })
    };
    let timed = |stretch: Stretch| Stretch {
        first_time: chain.time_of(stretch.first_line),
        last_time: chain.time_of(stretch.last_line),
        ..stretch
    };
    let sound = match doubt {
        Some((first, last)) => vec![(1, first - 1), (last + 1, rows)],
        None => vec![(1, rows)],
    };
    (doubt.and_then(untimed), sound.into_iter().filter_map(untimed).map(timed).collect())
}

/// Whether all bad signatures come before all good ones, or after them.
fn key_may_have_changed(chain: &Chain) -> bool {
    let (Some(bad), good) = (chain.counts.badly_signed_lines, &chain.counts.signed_lines) else {
        return false;
    };
    !good.is_empty()
        && (good.values().all(|good| good.first > bad.last)
            || good.values().all(|good| good.last < bad.first))
}

fn chain_warnings(chain: &Chain, head: Option<&Head>, has_ledger: bool) -> Vec<String> {
    let mut warnings = Vec::new();
    let rows = chain.rows();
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
    if has_ledger && rows == 0 && head.is_none() {
        warnings.push("The ledger is empty, as a failed copy leaves it.".to_owned());
    }
    if let Some(line) = chain.mistyped.first_line {
        let values = counted(chain.mistyped.count, "value");
        warnings.push(format!(
            "{values} of the wrong type or range counted as absent, the first in line {line}."
        ));
    }
    if has_ledger && head.is_some_and(|head| !head.has_mac()) {
        warnings.push("The head has no mac, so anyone could have written it.".to_owned());
    }
    warnings
}

fn key_warnings(chain: &Chain, head: Option<&Head>, keys: &Keys) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some(source) = keys.source()
        && chain.counts.bad_signatures > 0
        && chain.counts.signed_lines.is_empty()
    {
        warnings.push(format!(
            "No row verifies, so this is probably the wrong key. It came from {source}; name \
             the runner's with {KEY_FILE}."
        ));
    }
    if let Some(head) = head
        && !keys.in_order.iter().any(|key| head.is_signed_with(&key.hmac))
        && let Some(signer) = keys.passed_over.iter().find(|key| head.is_signed_with(&key.hmac))
    {
        warnings.push(format!(
            "The head is signed with the key from {}, which comes later in the search and was \
             not used. If that is the runner's key, name it or remove the other.",
            signer.source
        ));
    }
    warnings.extend_from_slice(&keys.warnings);
    warnings
}
