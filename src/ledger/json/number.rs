//! Floats as Python's `repr` spells them.

use smallvec::SmallVec;

pub(super) type FloatText = SmallVec<[u8; 32]>;

/// The shortest digits that read back as `value`, with an exponent below 1e-4 and from 1e16.
pub(super) fn format_float(value: f64) -> FloatText {
    if value.is_infinite() {
        let word = if value > 0.0 { "Infinity" } else { "-Infinity" };
        return word.as_bytes().into();
    }
    // Ryu breaks ties as Python does, which the standard library does not. It differs only in
    // how it writes an exponent, and in writing none from 1e-5.
    let mut buffer = ryu::Buffer::new();
    let shortest = buffer.format_finite(value.abs());
    let mut text = FloatText::new();
    let mut push = |parts: &[&str]| text.extend(parts.iter().flat_map(|part| part.bytes()));
    if value.is_sign_negative() {
        push(&["-"]);
    }
    if let Some(digits) = shortest.strip_prefix("0.0000") {
        let (first, rest) = digits.split_at(1);
        push(&[first, if rest.is_empty() { "" } else { "." }, rest, "e-05"]);
    } else if let Some((mantissa, exponent)) = shortest.split_once('e') {
        let (sign, digits) = exponent.strip_prefix('-').map_or(("+", exponent), |rest| ("-", rest));
        push(&[mantissa, "e", sign, if digits.len() == 1 { "0" } else { "" }, digits]);
    } else {
        push(&[shortest]);
    }
    text
}

/// The canonical form of a JSON number that has a fraction or an exponent.
pub(super) fn reformat_float(text: &[u8]) -> Option<FloatText> {
    let copy = FloatText::from_slice(text);
    Some(format_float(std::str::from_utf8(&copy).ok()?.parse().ok()?))
}

/// Whether Python would write the float that `text` means as exactly `text`.
pub(crate) fn is_canonical_float(text: &[u8]) -> bool {
    is_short_decimal(text) || reformat_float(text).is_some_and(|canonical| *canonical == *text)
}

/// Whether `text` is canonical without the need to parse it. No two decimals of up to 15 digits
/// become the same float. So such a decimal is that float's shortest text, provided that it has no
/// spare zero and is not so small that Python would use an exponent.
fn is_short_decimal(text: &[u8]) -> bool {
    let magnitude = text.strip_prefix(b"-").unwrap_or(text);
    let whole_digits = magnitude.iter().take_while(|byte| byte.is_ascii_digit());
    let (whole, [b'.', fraction @ ..]) = magnitude.split_at(whole_digits.count()) else {
        return false;
    };
    whole.len() + fraction.len() <= f64::DIGITS as usize
        && fraction.iter().all(u8::is_ascii_digit)
        && matches!(whole, [_] | [b'1'..=b'9', ..])
        && matches!(fraction, [_] | [.., b'1'..=b'9'])
        && !magnitude.starts_with(b"0.0000")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_are_spelled_as_python_does() {
        for (written, python) in [
            ("1.50", "1.5"),
            ("1e2", "100.0"),
            ("-0.0", "-0.0"),
            ("0.0001", "0.0001"),
            ("0.00001", "1e-05"),
            ("-0.0000123", "-1.23e-05"),
            ("1.5E-7", "1.5e-07"),
            ("1e15", "1000000000000000.0"),
            ("1e16", "1e+16"),
            ("123456789012345678.0", "1.2345678901234568e+17"),
            ("5e-324", "5e-324"),
            ("2.98023223876953125e-8", "2.9802322387695312e-08"),
            ("-1e999", "-Infinity"),
        ] {
            assert_eq!(
                *reformat_float(written.as_bytes()).unwrap(),
                *python.as_bytes(),
                "{written}"
            );
        }
    }
}
