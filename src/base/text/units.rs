//! Times, sizes and shares as people read them.

use super::encoding::owned_text;

/// `1234567` as `1,234,567`.
pub(crate) fn thousands(number: impl Into<u128>) -> String {
    let digits = number.into().to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 row`, `1,200 rows`.
pub(crate) fn counted(count: u64, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", thousands(count))
}

pub(crate) fn duration(milliseconds: impl Into<u128>) -> String {
    let mut text = Vec::new();
    push_duration(&mut text, milliseconds.into());
    owned_text(text)
}

/// Appends what [`duration`] gives.
pub(crate) fn push_duration(out: &mut Vec<u8>, milliseconds: u128) {
    let Ok(milliseconds @ ..360_000_000) = u32::try_from(milliseconds) else {
        return out.extend(format!("{}h", thousands(milliseconds / 3_600_000)).bytes());
    };
    let mut push = |number: u32, least_digits: usize, unit: &[u8]| {
        out.extend_from_slice(if least_digits == 2 && number < 10 { b"0" } else { b"" });
        out.extend(itoa::Buffer::new().format(number).bytes().chain(unit.iter().copied()));
    };
    let seconds = milliseconds / 1000;
    let ((large, large_unit), (small, digits, small_unit)) = match seconds {
        0 => return push(milliseconds, 1, b"ms"),
        1..60 => ((seconds, b"."), (milliseconds % 1000 / 100, 1, b"s")),
        60..3600 => ((seconds / 60, b"m"), (seconds % 60, 2, b"s")),
        _ => ((seconds / 3600, b"h"), (seconds / 60 % 60, 2, b"m")),
    };
    push(large, 1, large_unit);
    push(small, digits, small_unit);
}

/// `3 runs in 1m05s`, or `3 runs` if they took no time that is known.
pub(crate) fn time_in_runs(milliseconds: u128, runs: u64) -> String {
    match milliseconds {
        0 => counted(runs, "run"),
        _ => format!("{} in {}", counted(runs, "run"), duration(milliseconds)),
    }
}

pub(crate) fn size(bytes: impl Into<u128>) -> String {
    let bytes = bytes.into();
    let units = [("TB", 1_000_000_000_000), ("GB", 1_000_000_000), ("MB", 1_000_000), ("kB", 1000)];
    match units.into_iter().find(|(_, scale)| bytes >= *scale) {
        Some((unit, scale)) => {
            format!("{}.{} {unit}", thousands(bytes / scale), bytes % scale * 10 / scale)
        }
        None => format!("{bytes} B"),
    }
}

pub(crate) fn share(part: u128, whole: u128) -> String {
    match (part * 200).checked_div(whole) {
        None => "-".to_owned(),
        Some(0) if part > 0 => "<1%".to_owned(),
        Some(half_percents) => format!("{}%", half_percents.div_ceil(2)),
    }
}

/// [`share`] for a fraction.
pub(crate) fn percent(fraction: f64) -> String {
    const STEPS: u128 = 1_000_000;
    share((fraction * STEPS as f64).ceil() as u128, STEPS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_change_at_their_limits() {
        let times =
            [999_u64, 1000, 59_999, 60_000, 3_599_999, 3_600_000, 3_600_000_000].map(duration);
        assert_eq!(times, ["999ms", "1.0s", "59.9s", "1m00s", "59m59s", "1h00m", "1,000h"]);
        assert_eq!([999_u64, 1000, 5_250_000].map(size), ["999 B", "1.0 kB", "5.2 MB"]);
        assert_eq!(
            [share(0, 0), share(1, 999), share(2, 3), share(3, 3)],
            ["-", "<1%", "67%", "100%"]
        );
    }
}
