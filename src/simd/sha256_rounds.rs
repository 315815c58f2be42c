//! The SHA-256 compression function (FIPS 180-4, section 6.2.2), written once for any vector width.
//!
//! It is a macro because a trait method cannot be a safe `#[target_feature]` function. The file
//! that expands it supplies `Vector`, `splat`, `add`, `xor3`, `rotate`, `shift`, `choose` and
//! `majority`.

/// The round constants, sixteen rounds to a row.
pub(super) static ROUND_CONSTANTS: [[u32; 16]; 4] = [
    [
        0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
        0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
        0x9bdc06a7, 0xc19bf174,
    ],
    [
        0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc,
        0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147,
        0x06ca6351, 0x14292967,
    ],
    [
        0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e,
        0x92722c85, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624,
        0xf40e3585, 0x106aa070,
    ],
    [
        0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f,
        0x682e6ff3, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb,
        0xbef9a3f7, 0xc67178f2,
    ],
];

macro_rules! define_sha256_rounds {
    ($features:literal) => {
        /// Advances `state` by the block whose big-endian words are `schedule`.
        #[inline]
        #[target_feature(enable = $features)]
        fn sha256_rounds(state: &mut [Vector; 8], mut schedule: [Vector; 16]) {
            let [first, later @ ..] = &super::sha256_rounds::ROUND_CONSTANTS;
            let mut working = *state;
            sixteen_times!(STEP => round(&mut working, schedule[STEP], first[STEP]));
            for constants in later {
                sixteen_times!(STEP => {
                    schedule[STEP] = next_word::<STEP>(&schedule);
                    round(&mut working, schedule[STEP], constants[STEP]);
                });
            }
            for (word, change) in state.iter_mut().zip(working) {
                *word = add(*word, change);
            }
        }

        #[inline]
        #[target_feature(enable = $features)]
        fn round(working: &mut [Vector; 8], word: Vector, constant: u32) {
            let [a, b, c, d, e, f, g, h] = *working;
            let sigma0 = xor3(rotate(a, 2), rotate(a, 13), rotate(a, 22));
            let sigma1 = xor3(rotate(e, 6), rotate(e, 11), rotate(e, 25));
            let input = add(h, add(word, splat(constant)));
            let t1 = add(add(input, choose(e, f, g)), sigma1);
            let t2 = add(sigma0, majority(a, b, c));
            *working = [add(t1, t2), a, b, c, add(d, t1), e, f, g];
        }

        /// The word that replaces `schedule[STEP]`, the oldest of the ring.
        #[inline]
        #[target_feature(enable = $features)]
        fn next_word<const STEP: usize>(schedule: &[Vector; 16]) -> Vector {
            let early = schedule[(STEP + 1) % 16];
            let late = schedule[(STEP + 14) % 16];
            let sigma0 = xor3(rotate(early, 7), rotate(early, 18), shift(early, 3));
            let sigma1 = xor3(rotate(late, 17), rotate(late, 19), shift(late, 10));
            add(add(schedule[STEP], sigma0), add(schedule[(STEP + 9) % 16], sigma1))
        }
    };
}

/// Unrolls by hand: with constant indices the schedule stays in registers.
macro_rules! sixteen_times {
    ($step:ident => $body:expr) => {
        sixteen_times!(@ $step, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    (@ $step:ident, $body:expr, $($value:literal)*) => {
        $({
            const $step: usize = $value;
            $body;
        })*
    };
}
