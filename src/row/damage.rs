//! Why a line is unreadable.

use crate::json::{Canonicalizer, Fault, Json};

/// What happened to a line. When several fit, it is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    TooLong,
    Blank,
    NulBytes,
    InvalidUtf8,
    TooDeep,
    LoneCarriageReturns,
    Fused,
    Torn,
    ConflictMarker,
    NotJson,
}

/// Looks closer at a line that failed to parse with `fault`.
pub(super) fn diagnose(line: &[u8], fault: Fault, parser: &mut Canonicalizer) -> Damage {
    const CONFLICT_MARKERS: [&[u8]; 4] = [b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||"];
    let content = line.trim_ascii();
    match fault {
        _ if content.is_empty() => Damage::Blank,
        _ if memchr::memchr(0, line).is_some() => Damage::NulBytes,
        Fault::InvalidUtf8 => Damage::InvalidUtf8,
        Fault::TooDeep => Damage::TooDeep,
        Fault::MoreFollows(next) if line[..next].ends_with(b"\r") => Damage::LoneCarriageReturns,
        Fault::MoreFollows(next) => match parser.leading_object(&line[next..]) {
            Ok(_) => Damage::Fused,
            _ if ends_in_whole_row(content, parser) => Damage::Fused,
            Err(Fault::StopsShort) => Damage::Torn,
            Err(_) => Damage::NotJson,
        },
        _ if content[0] == b'{' && ends_in_whole_row(content, parser) => Damage::Fused,
        Fault::StopsShort => Damage::Torn,
        _ if CONFLICT_MARKERS
            .iter()
            .any(|marker| line.starts_with(marker)) =>
        {
            Damage::ConflictMarker
        }
        _ => Damage::NotJson,
    }
}

/// A row has a `prev`, which tells it from a nested object at which a torn row happens to stop.
fn ends_in_whole_row(line: &[u8], parser: &mut Canonicalizer) -> bool {
    start_of_last_object(line)
        .filter(|start| *start > 0)
        .and_then(|start| parser.object(&line[start..]).ok())
        .is_some_and(|object| Json(object).get("prev").is_some())
}

/// Matches the final `}` by walking backwards, which a tear earlier in the line cannot mislead.
fn start_of_last_object(line: &[u8]) -> Option<usize> {
    if !line.ends_with(b"}") {
        return None;
    }
    let is_escaped = |at: usize| {
        line[..at]
            .iter()
            .rev()
            .take_while(|byte| **byte == b'\\')
            .count()
            % 2
            == 1
    };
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
