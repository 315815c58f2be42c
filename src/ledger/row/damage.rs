//! Why a line is unreadable.

use crate::ledger::finding::RowDefect;
use crate::ledger::json::{Canonicalizer, Json};

/// Finds the cause of a line that is not one JSON object. `found` is what the parser said of it. If
/// several causes fit, the earliest in [`RowDefect`] wins.
pub(super) fn diagnose(line: &[u8], found: RowDefect, parser: &mut Canonicalizer) -> RowDefect {
    const CONFLICT_MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"];
    let content = line.trim_ascii();
    if content.is_empty() {
        return RowDefect::Blank;
    }
    if memchr::memchr(0, line).is_some() {
        return RowDefect::NulBytes;
    }
    let is_conflict_marker = CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker));
    // A line that starts with a whole object and goes on is always reported as `NotJson`.
    let leading =
        if found == RowDefect::NotJson { parser.leading_object(line) } else { Err(found) };
    match leading {
        Err(defect @ (RowDefect::InvalidUtf8 | RowDefect::TooDeep)) => defect,
        Ok(next) if line[..next].ends_with(b"\r") => RowDefect::LoneCarriageReturns,
        Ok(next) => match parser.leading_object(&line[next..]) {
            Ok(_) => RowDefect::Fused,
            _ if ends_in_whole_row(content, parser) => RowDefect::Fused,
            Err(RowDefect::Torn) => RowDefect::Torn,
            Err(_) => RowDefect::NotJson,
        },
        _ if content.starts_with(b"{") && ends_in_whole_row(content, parser) => RowDefect::Fused,
        Err(RowDefect::Torn) => RowDefect::Torn,
        _ if is_conflict_marker => RowDefect::ConflictMarker,
        _ => RowDefect::NotJson,
    }
}

/// Whether a whole row ends `line`, with something before it. It must have a `prev`, since a torn
/// row may happen to stop at the end of a nested object.
fn ends_in_whole_row(line: &[u8], parser: &mut Canonicalizer) -> bool {
    start_of_last_object(line)
        .filter(|start| *start > 0)
        .and_then(|start| parser.object(&line[start..]).ok())
        .is_some_and(|object| Json(object).get("prev").is_some())
}

/// Finds the `{` that matches the final `}`. It walks backwards, because a tear earlier in the line
/// may have left a string open.
fn start_of_last_object(line: &[u8]) -> Option<usize> {
    if !line.ends_with(b"}") {
        return None;
    }
    let is_escaped =
        |at: usize| line[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
    let (mut depth, mut in_string) = (0_isize, false);
    for at in memchr::memrchr3_iter(b'"', b'{', b'}', line) {
        match line[at] {
            b'"' if !is_escaped(at) => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Some(at);
        }
    }
    None
}
