//! Reads the reasons of refusals: the command that is not on an allowlist, and the gate that failed,
//! which counts beside those that a write went through.

use crate::ledger::json::string::{code_points, push_code_point};
use crate::ledger::row::{Action, Field, Row};

/// Calls `found` with the name, the duration and the failure of each gate that `row` records.
#[inline(always)]
pub(crate) fn gate_runs<'a>(row: &Row<'a>, mut found: impl FnMut(&'a [u8], Option<u64>, bool)) {
    match row.action() {
        Action::ApplyProposal | Action::Write(_) => {
            for gate in row.gates() {
                found(gate.name, gate.duration_ms, gate.failed());
            }
        }
        Action::Refused => {
            if let Some(name) = row.raw_str(Field::Reason).and_then(refusing_gate) {
                found(name, None, true);
            }
        }
        _ => {}
    }
}

/// The NAME in a reason that starts `gate NAME refused the proposed content (exit N)`. The runner
/// records a gate that failed in no other way.
fn refusing_gate(reason: &[u8]) -> Option<&[u8]> {
    const AFTER_NAME: &[u8] = b" refused the proposed content (exit ";
    let rest = reason.strip_prefix(b"gate ")?;
    let is_end_of_name = |at: &usize| {
        let Some(exit) = rest[*at..].strip_prefix(AFTER_NAME) else { return false };
        let unsigned = exit.strip_prefix(b"-").unwrap_or(exit);
        let digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
        *at > 0 && digits > 0 && unsigned.get(digits) == Some(&b')')
    };
    memchr::memchr_iter(b' ', rest).find(is_end_of_name).map(|end| &rest[..end])
}

/// An allowlist's reason starts with Python's `repr` of the command. Writes its first `limit` words
/// as `"a", "b"`. `None` for any other reason, or one cut short.
///
/// `reason` and the words are in canonical form.
pub(crate) fn refused_words(reason: &[u8], limit: usize, words: &mut Vec<u8>) -> Option<()> {
    words.clear();
    let mut rest = reason.strip_prefix(b"[")?;
    let (mut count, mut kept_length) = (0, 0);
    while !rest.starts_with(b"]") {
        if count > 0 {
            rest = rest.strip_prefix(b", ")?;
            words.extend_from_slice(b", ");
        }
        words.push(b'"');
        rest = copy_literal(rest, words)?;
        words.push(b'"');
        count += 1;
        if count <= limit {
            kept_length = words.len();
        }
    }
    words.truncate(kept_length);
    let owner = rest.strip_prefix(b"] is not on ")?;
    // Searching from the name's first space nearly always matches at once.
    let after_name = &owner[memchr::memchr(b' ', owner)?..];
    let ending = b" command allowlist";
    after_name.windows(ending.len()).any(|text| text == ending).then_some(())
}

/// Copies the content of the Python string literal that starts `text`, and gives what follows it.
fn copy_literal<'a>(text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let quote: &[u8] = if text.starts_with(b"'") { b"'" } else { br#"\""# };
    let mut rest = text.strip_prefix(quote)?;
    loop {
        let plain = rest.iter().take_while(|byte| !matches!(byte, b'\'' | b'\\')).count();
        out.extend_from_slice(&rest[..plain]);
        rest = &rest[plain..];
        if let Some(after) = rest.strip_prefix(quote) {
            return Some(after);
        }
        if let Some(escape) = rest.strip_prefix(br"\\") {
            rest = copy_python_escape(escape, out)?;
        } else {
            // An apostrophe, or the start of a JSON escape whose other bytes are plain.
            let length = if *rest.first()? == b'\'' { 1 } else { 2 };
            out.extend_from_slice(rest.get(..length)?);
            rest = &rest[length..];
        }
    }
}

/// Copies the character that a Python escape stands for. `text` starts after its backslash.
fn copy_python_escape<'a>(text: &'a [u8], out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let hex = |digits: usize| {
        let add_digit =
            |value: u32, digit: &u8| Some(value * 16 + char::from(*digit).to_digit(16)?);
        let value = text.get(1..=digits)?.iter().try_fold(0, add_digit)?;
        (value <= 0x10_ffff).then_some((value, 1 + digits))
    };
    let (code_point, length) = match text {
        [b'\\', b'\\' | b'"', ..] => (code_points(text).next()?, 2),
        [b'\'', ..] => (b'\''.into(), 1),
        [b'n', ..] => (b'\n'.into(), 1),
        [b'r', ..] => (b'\r'.into(), 1),
        [b't', ..] => (b'\t'.into(), 1),
        [b'x', ..] => hex(2)?,
        [b'u', ..] => hex(4)?,
        [b'U', ..] => hex(8)?,
        _ => return None,
    };
    push_code_point(out, code_point);
    Some(&text[length..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ledger::json::{Json, string};

    fn words_of(reason: &str, limit: usize) -> Option<Vec<String>> {
        let mut words = Vec::new();
        refused_words(&string::encode(reason), limit, &mut words).map(|()| Json::words(&words))
    }

    #[test]
    fn python_literals_are_decoded() {
        let reason = r#"['a b', "it's", 'say "x" \'y\'', 'C:\\t\n\x1b\u202e\U000e0041', 'é🚀', 'caf\udce9', '] is'] is not on x's command allowlist; no"#;
        let words = [
            "a b",
            "it's",
            "say \"x\" 'y'",
            "C:\\t\n\x1b\u{202e}\u{e0041}",
            "é🚀",
            r"caf\udce9",
            "] is",
        ];
        assert_eq!(words_of(reason, 9).unwrap(), words);
        assert_eq!(words_of(reason, 2).unwrap(), words[..2]);
        assert_eq!(words_of("[] is not on x's command allowlist", 3), Some(vec![]));
    }

    #[test]
    fn a_gate_is_named_only_by_a_whole_reason() {
        let reason = b"gate type check refused the proposed content (exit -9)";
        assert_eq!(refusing_gate(reason), Some(&b"type check"[..]));
        assert!((0..reason.len()).all(|length| refusing_gate(&reason[..length]).is_none()));
        assert_eq!(refusing_gate(b"gate  refused the proposed content (exit 1)"), None);
        assert_eq!(refusing_gate(b"gate a refused the proposed content (exit )"), None);
    }

    #[test]
    fn a_reason_cut_anywhere_is_left_out() {
        let reason = r"['git', 'a\x1b'] is not on x's command allowlist";
        for length in 0..reason.len() {
            assert_eq!(words_of(&reason[..length], 1), None, "{length}");
        }
    }
}
