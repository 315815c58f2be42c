//! Switches a cache off while it costs more than it saves.

use super::CacheLimits;

/// The failures in a row that cause no pause, since a cache misses until it has learned.
const TOLERATED_FAILURES: u32 = 3;

/// Decides for each batch whether a cache is tried.
///
/// After the fourth batch in a row in which the cache did not pay, one batch is left out. After
/// the fifth two are, then four, and so on up to the longest pause. One batch in which it pays
/// ends all that.
pub(crate) struct Backoff {
    /// The batches that are still to be left out.
    pause: u32,
    longest_pause: u32,
    failures: u32,
}

impl Backoff {
    /// Starts with the pause of the warm-up.
    pub(crate) fn new(limits: CacheLimits) -> Self {
        Self { pause: limits.warm_up, longest_pause: limits.longest_pause, failures: 0 }
    }

    /// Call it once for each batch.
    pub(crate) fn should_try(&mut self) -> bool {
        let is_paused = self.pause > 0;
        self.pause -= u32::from(is_paused);
        !is_paused
    }

    /// Notes how a batch went in which the cache was tried.
    pub(crate) fn record(&mut self, has_paid: bool) {
        self.failures = if has_paid { 0 } else { self.failures.saturating_add(1) };
        if let Some(doublings) = self.failures.checked_sub(TOLERATED_FAILURES + 1) {
            self.pause = 2_u32.saturating_pow(doublings).min(self.longest_pause);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `x` for each batch that is tried, and `.` for each that is left out.
    fn tries(backoff: &mut Backoff, batches: usize, has_paid: bool) -> String {
        let mut marks = String::new();
        for _ in 0..batches {
            let is_tried = backoff.should_try();
            if is_tried {
                backoff.record(has_paid);
            }
            marks.push(if is_tried { 'x' } else { '.' });
        }
        marks
    }

    #[test]
    fn pauses_double_up_to_the_limit_and_end_with_a_success() {
        let limits = CacheLimits { warm_up: 2, longest_pause: 4, ..CacheLimits::USUAL };
        let mut backoff = Backoff::new(limits);
        assert_eq!(tries(&mut backoff, 18, false), "..xxxx.x..x....x..");
        assert_eq!(tries(&mut backoff, 5, true), "..xxx");
        assert_eq!(tries(&mut backoff, 6, false), "xxxx.x");
    }
}
