//! How much a part of a pattern asks of the matcher, so that no count can make it ask too much.

/// A repetition that would unroll to more sets than this is left to the backtracking matcher,
/// which counts instead.
const MAX_UNROLLED: u64 = 1000;
/// The most characters that a pattern may demand. No word is this long, and beyond it `fancy-regex`
/// could overflow when it multiplies lengths.
const MAX_LENGTH: u64 = u32::MAX as u64;

/// The size of a part of a pattern. The default is that of an anchor, which consumes no character.
#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// How many sets it unrolls to.
    unrolled: u64,
    /// How many characters it demands, with its alternatives added up.
    length: u64,
}

impl Size {
    pub(super) const CHARACTER: Self = Self { unrolled: 1, length: 1 };

    pub(super) fn can_consume(self) -> bool {
        self.unrolled > 0
    }

    pub(super) fn plus(self, other: Self) -> Result<Self, String> {
        Self { unrolled: self.unrolled + other.unrolled, length: self.length + other.length }
            .checked()
    }

    /// The size of a repetition, and whether it must be left to the backtracking matcher.
    pub(super) fn repeated(self, least: u32, most: Option<u32>) -> Result<(Self, bool), String> {
        let copies = most.unwrap_or(least.max(1));
        let unrolled = self.unrolled.saturating_mul(copies.into());
        let must_backtrack = unrolled > MAX_UNROLLED;
        let size = Self {
            unrolled: if must_backtrack { self.unrolled } else { unrolled },
            length: self.length * u64::from(least),
        };
        Ok((size.checked()?, must_backtrack))
    }

    /// The same size, but so large that a repetition of it goes to the backtracking matcher, where
    /// each round counts towards the limit. An atomic group needs that, because it could otherwise
    /// match the empty string any number of times for free.
    pub(super) fn never_unrolled(self) -> Self {
        if self.can_consume() { Self { unrolled: MAX_UNROLLED, ..self } } else { self }
    }

    /// The size of a reference back to a group of this size.
    pub(super) fn referred_to(self) -> Self {
        Self { unrolled: MAX_UNROLLED, ..self }
    }

    fn checked(self) -> Result<Self, String> {
        if self.length > MAX_LENGTH {
            return Err(format!("its repetitions demand more than {MAX_LENGTH} characters"));
        }
        Ok(self)
    }
}
