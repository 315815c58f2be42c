//! The inside of a canonical JSON string, between its quotes.
//!
//! Python's strings may hold lone surrogates, so text passes through here as code points
//! (`u32`), not as `char`.

use std::cmp::Ordering;

use crate::base::text::owned_text;

/// Whether a canonical string holds this byte as itself.
#[inline]
fn is_plain(byte: u8) -> bool {
    (byte != b'"') & (byte != b'\\') & (0x20..0x7f).contains(&byte)
}

/// How many bytes at the start of `text` are plain.
#[inline]
pub(crate) fn plain_length(text: &[u8]) -> usize {
    // It tests eight bytes at once, by making the top bit of each byte say "not plain". A borrow or
    // a carry can spill into the next byte, but only from a byte that is not plain. So the lowest
    // bit that is set is always right.
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let (words, rest) = text.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let equal = |byte| (word ^ each(byte)).wrapping_sub(each(1));
        let outside_range = word | word.wrapping_sub(each(0x20)) | word.wrapping_add(each(1));
        let stops = (outside_range | equal(b'"') | equal(b'\\')) & each(0x80);
        if stops != 0 {
            return 8 * index + stops.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + rest.iter().take_while(|byte| is_plain(**byte)).count()
}

/// Appends the canonical form of one code point.
pub(crate) fn push_code_point(out: &mut Vec<u8>, code_point: u32) {
    let short = match u8::try_from(code_point) {
        Ok(byte) if is_plain(byte) => return out.push(byte),
        Ok(byte @ (b'"' | b'\\')) => byte,
        Ok(b'\n') => b'n',
        Ok(b'\r') => b'r',
        Ok(b'\t') => b't',
        Ok(0x08) => b'b',
        Ok(0x0c) => b'f',
        _ if code_point > 0xffff => {
            push_unit(out, 0xd800 + ((code_point - 0x1_0000) >> 10));
            return push_unit(out, 0xdc00 + (code_point & 0x3ff));
        }
        _ => return push_unit(out, code_point),
    };
    out.extend_from_slice(&[b'\\', short]);
}

fn push_unit(out: &mut Vec<u8>, unit: u32) {
    out.extend_from_slice(b"\\u");
    out.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[(unit >> shift) as usize & 15]));
}

/// Appends the canonical form of `text`, without quotes.
#[inline]
pub(crate) fn push_text(out: &mut Vec<u8>, mut text: &str) {
    loop {
        let (plain, rest) = text.split_at(plain_length(text.as_bytes()));
        out.extend_from_slice(plain.as_bytes());
        let Some(character) = rest.chars().next() else {
            return;
        };
        push_code_point(out, character.into());
        text = &rest[character.len_utf8()..];
    }
}

/// Appends `text` as a canonical string.
#[inline]
pub(crate) fn push_quoted(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    push_text(out, text);
    out.push(b'"');
}

/// Appends canonical text as a string that any parser accepts: a lone surrogate becomes text.
#[inline]
pub(crate) fn push_strict(out: &mut Vec<u8>, canonical: &[u8]) {
    if memchr::memchr(b'\\', canonical).is_some() {
        return push_quoted(out, &decode(canonical));
    }
    out.push(b'"');
    out.extend_from_slice(canonical);
    out.push(b'"');
}

/// The canonical form of `text`, without quotes.
pub(crate) fn encode(text: &str) -> Vec<u8> {
    let mut encoded = Vec::new();
    push_text(&mut encoded, text);
    encoded
}

/// The canonical form of a list of words, without brackets: `"a", "b"`.
pub(crate) fn encode_words(words: &[String]) -> Vec<u8> {
    let quoted: Vec<_> =
        words.iter().map(|word| [b"\"", &encode(word)[..], b"\""].concat()).collect();
    quoted.join(&b", "[..])
}

/// The UTF-16 unit and the length of the escape that starts `text`, in any valid spelling.
pub(crate) fn read_escape(text: &[u8]) -> Option<(u32, usize)> {
    let byte = match text.strip_prefix(b"\\")? {
        [byte @ (b'"' | b'\\' | b'/'), ..] => *byte,
        [b'n', ..] => b'\n',
        [b'r', ..] => b'\r',
        [b't', ..] => b'\t',
        [b'b', ..] => 0x08,
        [b'f', ..] => 0x0c,
        [b'u', digits @ ..] => {
            let add_digit = |unit, digit: &u8| Some(unit << 4 | char::from(*digit).to_digit(16)?);
            return Some((digits.get(..4)?.iter().try_fold(0, add_digit)?, 6));
        }
        _ => return None,
    };
    Some((byte.into(), 2))
}

/// The length of the escape that starts `text`, if Python would have spelled it so.
#[inline]
pub(crate) fn canonical_escape_length(text: &[u8]) -> Option<usize> {
    let Some(&[b'\\', b'u', a, b, c, d]) = text.first_chunk() else {
        let is_short = matches!(text, [b'\\', b'"' | b'\\' | b'n' | b'r' | b't' | b'b' | b'f', ..]);
        return is_short.then_some(2);
    };
    // Whether a digit is a letter is unpredictable, so the tests are joined without branches.
    let is_hex = |digit: u8| (digit.wrapping_sub(b'0') < 10) | (digit.wrapping_sub(b'a') < 6);
    let has_shorter_spelling = [a, b] == *b"00"
        && matches!([c, d], [b'0', b'8' | b'9' | b'a' | b'c' | b'd'] | [b'2'..=b'7', _])
        && [c, d] != *b"7f";
    (is_hex(a) & is_hex(b) & is_hex(c) & is_hex(d) & !has_shorter_spelling).then_some(6)
}

/// Whether all of `text` may stand between the quotes of a canonical string.
pub(crate) fn is_canonical(mut text: &[u8]) -> bool {
    loop {
        text = &text[plain_length(text)..];
        match canonical_escape_length(text) {
            Some(length) => text = &text[length..],
            None => return text.is_empty(),
        }
    }
}

/// The code points of canonical text. A pair of surrogates is one code point.
pub(crate) fn code_points(mut rest: &[u8]) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || take_code_point(&mut rest))
}

#[inline]
fn take_code_point(rest: &mut &[u8]) -> Option<u32> {
    let first = *rest.first()?;
    let (unit, length) = read_escape(rest).unwrap_or((first.into(), 1));
    *rest = &rest[length..];
    if (0xd800..0xdc00).contains(&unit)
        && let Some((low @ 0xdc00..0xe000, length)) = read_escape(rest)
    {
        *rest = &rest[length..];
        return Some(0x1_0000 + ((unit - 0xd800) << 10) + (low - 0xdc00));
    }
    Some(unit)
}

/// The text, with each lone surrogate as six characters such as `\udce9`.
pub(crate) fn decode(canonical: &[u8]) -> String {
    let mut text = Vec::with_capacity(canonical.len());
    push_decoded(&mut text, canonical);
    owned_text(text)
}

/// Appends what [`decode`] gives.
#[inline]
pub(crate) fn push_decoded(out: &mut Vec<u8>, mut canonical: &[u8]) {
    loop {
        let (plain, rest) = canonical.split_at(plain_length(canonical));
        out.extend_from_slice(plain);
        canonical = rest;
        let Some(code_point) = take_code_point(&mut canonical) else { return };
        match char::from_u32(code_point) {
            Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            None => push_unit(out, code_point),
        }
    }
}

/// Python's order of strings, which is by code point.
#[inline]
pub(crate) fn compare(left: &[u8], right: &[u8]) -> Ordering {
    for (ours, theirs) in left.iter().zip(right) {
        if *ours == b'\\' || *theirs == b'\\' {
            return code_points(left).cmp(code_points(right));
        }
        if ours != theirs {
            return ours.cmp(theirs);
        }
    }
    left.len().cmp(&right.len())
}
