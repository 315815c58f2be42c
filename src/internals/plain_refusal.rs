//! The plain twin of the refusal parser: decoded text, one character at a time.

use super::plain_json::{Text, text};

/// The command in a reason such as `['git', 'push'] is not on AGENT's command allowlist`.
pub(super) fn refused_command(reason: &Text) -> Option<Vec<Text>> {
    let mut rest = after(reason, "[")?;
    let mut words = Vec::new();
    while after(rest, "]").is_none() {
        if !words.is_empty() {
            rest = after(rest, ", ")?;
        }
        let (word, later) = literal(rest)?;
        words.push(word);
        rest = later;
    }
    let owner = after(rest, "] is not on ")?;
    (0..owner.len()).find_map(|at| after(&owner[at..], " command allowlist")).map(|_| words)
}

/// The gate in a reason such as `gate lint refused the proposed content (exit 1): why`.
pub(super) fn refusing_gate(reason: &Text) -> Option<Text> {
    let rest = after(reason, "gate ")?;
    for length in 1..rest.len() {
        let Some(exit) = after(&rest[length..], " refused the proposed content (exit ") else {
            continue;
        };
        let number = &exit[..exit.iter().position(|point| *point == u32::from(')'))?];
        let digits = after(number, "-").unwrap_or(number);
        if !digits.is_empty() && digits.iter().all(|point| text("0123456789").contains(point)) {
            return Some(rest[..length].to_vec());
        }
    }
    None
}

fn after<'a>(rest: &'a [u32], prefix: &str) -> Option<&'a [u32]> {
    rest.strip_prefix(text(prefix).as_slice())
}

/// A Python string literal, and what follows it.
fn literal(source: &[u32]) -> Option<(Text, &[u32])> {
    let quote = ["'", "\""].into_iter().find(|quote| after(source, quote).is_some())?;
    let (mut word, mut rest) = (Text::new(), &source[1..]);
    while after(rest, quote).is_none() {
        let (code_point, length) = match after(rest, "\\") {
            Some(escape) => escaped(escape).map(|(code_point, length)| (code_point, 1 + length))?,
            None => (*rest.first()?, 1),
        };
        // JSON cannot tell a pair of surrogates from the character that they stand for.
        match (word.last_mut(), code_point) {
            (Some(high @ 0xd800..0xdc00), 0xdc00..0xe000) => {
                *high = 0x1_0000 + (*high - 0xd800) * 0x400 + code_point - 0xdc00
            }
            _ => word.push(code_point),
        }
        rest = &rest[length..];
    }
    Some((word, &rest[1..]))
}

/// What follows a backslash: the code point that it means, and its length.
fn escaped(escape: &[u32]) -> Option<(u32, usize)> {
    let digits = match char::from_u32(*escape.first()?)? {
        same @ ('\\' | '\'' | '"') => return Some((same.into(), 1)),
        'n' => return Some((10, 1)),
        'r' => return Some((13, 1)),
        't' => return Some((9, 1)),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        _ => return None,
    };
    let mut value = 0_u32;
    for digit in escape.get(1..=digits)? {
        value = value * 16 + char::from_u32(*digit)?.to_digit(16)?;
    }
    (value <= 0x10_ffff).then_some((value, 1 + digits))
}
