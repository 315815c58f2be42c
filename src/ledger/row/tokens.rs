//! Validates one canonical string, number or word. Each function gives the position after it.

use std::ops::Range;

use super::index::IndexedText;
use super::schema::Types;
use crate::ledger::json::{is_canonical_float, string};

/// 2^53, the largest amount.
const MAX_AMOUNT: &[u8] = b"9007199254740992";

/// Validates the string whose opening quote is at `at`.
#[inline(always)]
pub(super) fn string_end(source: &IndexedText, at: usize) -> Option<usize> {
    let stop = source.next_stop(at + 1);
    if *source.text.get(stop)? == b'"' {
        return Some(stop + 1);
    }
    escaped_string_end(source, stop)
}

#[cold]
fn escaped_string_end(source: &IndexedText, mut stop: usize) -> Option<usize> {
    while *source.text.get(stop)? != b'"' {
        stop = source.next_stop(stop + string::canonical_escape_length(&source.text[stop..])?);
    }
    Some(stop + 1)
}

/// Any value but a string, list or object.
#[inline(always)]
pub(super) fn scalar_end(text: &[u8], at: usize) -> Option<(usize, Types)> {
    let rest = text.get(at..)?;
    let digits = leading_digits(rest);
    let is_short_amount = (1..MAX_AMOUNT.len()).contains(&digits)
        && (rest[0] != b'0') | (digits == 1)
        && !matches!(rest.get(digits), Some(b'.' | b'e'));
    if is_short_amount {
        return Some((at + digits, Types::INTEGER.and_if(true, Types::AMOUNT)));
    }
    if rest.starts_with(b"false") {
        return Some((at + "false".len(), Types::BOOL));
    }
    let (length, types) = other_scalar(rest)?;
    Some((at + length, types))
}

#[cold]
fn other_scalar(rest: &[u8]) -> Option<(usize, Types)> {
    if rest.starts_with(b"true") {
        return Some(("true".len(), Types::BOOL));
    }
    let words = ["null", "NaN", "Infinity", "-Infinity"];
    if let Some(word) = words.iter().find(|word| rest.starts_with(word.as_bytes())) {
        return Some((word.len(), Types::OTHER));
    }
    let in_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e');
    let number = &rest[..rest.iter().take_while(in_number).count()];
    let magnitude = number.strip_prefix(b"-").unwrap_or(number);
    if !magnitude.iter().all(u8::is_ascii_digit) {
        return is_canonical_float(number).then_some((number.len(), Types::OTHER));
    }
    if matches!(magnitude, [] | [b'0', ..]) && number != b"0" {
        return None;
    }
    let is_amount = number == magnitude && (number.len(), number) <= (MAX_AMOUNT.len(), MAX_AMOUNT);
    Some((number.len(), Types::INTEGER.and_if(is_amount, Types::AMOUNT)))
}

/// The number of digits that start `text`. It tests eight bytes at once, because a loop would
/// mispredict the length of nearly every number.
#[inline(always)]
fn leading_digits(text: &[u8]) -> usize {
    if let Some(eight) = text.first_chunk() {
        let values = u64::from_le_bytes(*eight) ^ 0x3030_3030_3030_3030;
        // A carry out of one byte can only disturb the bytes after the first that is no digit.
        let above_nine =
            (values.wrapping_add(0x7676_7676_7676_7676) | values) & 0x8080_8080_8080_8080;
        if above_nine != 0 {
            return above_nine.trailing_zeros() as usize / 8;
        }
    }
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

/// The value of digits that were validated as an amount, or `None` for an empty range.
#[inline(always)]
pub(super) fn amount(text: &[u8], digits: Range<usize>) -> Option<u64> {
    let length = digits.len();
    if length == 0 {
        return None;
    }
    if length <= 8
        && let Some(eight) = text[..digits.end].last_chunk()
    {
        // The length is unpredictable, so there is no loop. The eight bytes that end with the
        // digits are masked, and neighbours are joined into two digits, then four, then eight.
        let ones = u64::from_le_bytes(*eight) & (0x0f0f_0f0f_0f0f_0f0f << (64 - 8 * length));
        let pairs = (ones.wrapping_mul(10) + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        return Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff);
    }
    let add_digit =
        |value: u64, digit: &u8| value.wrapping_mul(10).wrapping_add(u64::from(digit & 15));
    Some(text[digits].iter().fold(0, add_digit))
}

/// The position after `expected`, if that is at `at`.
#[inline(always)]
pub(super) fn after(text: &[u8], at: usize, expected: &[u8]) -> Option<usize> {
    let end = at + expected.len();
    (text.get(at..end)? == expected).then_some(end)
}
