//! All code for particular instruction sets, behind safe methods of [`Backend`].

#[cfg(target_arch = "x86_64")]
#[macro_use]
mod sha256_rounds;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx512;
mod portable;
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod sha_ni;

use crate::error::{Error, Result};

const BACKEND_VARIABLE: &str = "LEDGERSCAN_BACKEND";

/// What SHA-256 compresses in one step, and what one bit mask describes.
pub(crate) type Block = [u8; 64];

/// A SHA-256 kernel that advances `N` messages at once. Holding one proves that the CPU runs it.
pub(crate) trait Lanes<const N: usize>: Copy {
    /// `state[word][lane]` absorbs the first `steps` blocks of `messages[lane]`.
    fn compress(self, state: &mut [[u32; N]; 8], messages: &[&[Block]; N], steps: usize);
}

/// One bit for each byte of a block, lowest bit first.
#[derive(Clone, Copy)]
struct Masks {
    line_ends: u64,
    /// Bytes that end a plain stretch of a canonical string: `"`, `\`, and all but printable ASCII.
    stops: u64,
}

/// The instructions that a scan hashes and indexes with.
#[derive(Clone, Copy, Debug)]
pub enum Backend {
    /// Sixteen lanes.
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
    /// Four lanes of SHA instructions, and AVX2 for the index.
    #[cfg(target_arch = "x86_64")]
    ShaNi(sha_ni::ShaNi),
    /// Eight lanes.
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    /// The `sha2` crate, which uses SHA instructions if there are any, and AVX2 for the index.
    #[cfg(target_arch = "x86_64")]
    Sha2(avx2::Avx2),
    /// The `sha2` crate, and plain Rust for the index.
    Portable,
}

impl Backend {
    /// Every back end that this CPU can run. The first is the fastest.
    pub fn available() -> Vec<Self> {
        let mut backends = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            backends.extend(avx512::Avx512::detect().map(Self::Avx512));
            backends.extend(sha_ni::ShaNi::detect().map(Self::ShaNi));
            if let Some(cpu) = avx2::Avx2::detect() {
                backends.extend([Self::Avx2(cpu), Self::Sha2(cpu)]);
            }
        }
        backends.push(Self::Portable);
        backends
    }

    /// The back end that the environment forces, or else the fastest.
    pub fn chosen() -> Result<Self> {
        let available = Self::available();
        let Some(wanted) = std::env::var_os(BACKEND_VARIABLE).filter(|name| !name.is_empty())
        else {
            return Ok(available[0]);
        };
        match available.iter().find(|backend| wanted == backend.name()) {
            Some(backend) => Ok(*backend),
            None if wanted == "sha2" => Ok(Self::Portable),
            None => {
                let names: Vec<_> = available.iter().map(|backend| backend.name()).collect();
                Err(Error::usage(format!(
                    "{BACKEND_VARIABLE} is {wanted:?}, but this CPU runs only {}; choose one or \
                     unset it",
                    names.join(", ")
                )))
            }
        }
    }

    /// The value of `LEDGERSCAN_BACKEND` that selects this back end.
    pub fn name(self) -> &'static str {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Self::ShaNi(_) => "sha-ni",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Sha2(_) => "sha2",
            Self::Portable => "portable",
        }
    }

    /// Runs `work`, compiled for AVX2 and BMI if the CPU has them. That reaches only what is
    /// inlined into it.
    #[inline(always)]
    pub(crate) fn accelerated<R>(self, work: impl FnOnce() -> R) -> R {
        #[cfg(target_arch = "x86_64")]
        if let Self::Avx512(avx512::Avx512(cpu))
        | Self::ShaNi(sha_ni::ShaNi(cpu))
        | Self::Avx2(cpu)
        | Self::Sha2(cpu) = self
        {
            return cpu.run(work);
        }
        work()
    }

    /// Writes each block's stops, and appends the position of each LF, counted from `offset`.
    pub(crate) fn classify(self, blocks: &[Block], offset: usize, out: Classified) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(cpu) => cpu.classify(blocks, offset, out),
            #[cfg(target_arch = "x86_64")]
            Self::ShaNi(sha_ni::ShaNi(cpu)) | Self::Avx2(cpu) | Self::Sha2(cpu) => {
                cpu.classify(blocks, offset, out)
            }
            Self::Portable => store_masks(blocks, offset, out, portable::masks),
        }
    }
}

/// Where [`Backend::classify`] puts what it finds.
pub(crate) struct Classified<'a> {
    pub(crate) line_ends: &'a mut Vec<u32>,
    pub(crate) stops: &'a mut [[u8; 8]],
}

#[inline(always)]
fn store_masks(
    blocks: &[Block],
    offset: usize,
    out: Classified,
    masks_of: impl Fn(&Block) -> Masks,
) {
    /// The blocks whose line ends are gathered before any branch depends on them.
    const BATCH: usize = 64;
    let mut position = offset as u32;
    for (blocks, stops) in blocks.chunks(BATCH).zip(out.stops.chunks_mut(BATCH)) {
        let (mut ends, mut blocks_with_ends) = ([0; BATCH], 0_u64);
        for (index, ((block, stops), ends)) in blocks.iter().zip(stops).zip(&mut ends).enumerate() {
            let masks = masks_of(block);
            *stops = masks.stops.to_le_bytes();
            *ends = masks.line_ends;
            blocks_with_ends |= u64::from(masks.line_ends != 0) << index;
        }
        for block in set_bits(blocks_with_ends) {
            for byte in set_bits(ends[block as usize]) {
                out.line_ends.push(position + 64 * block + byte);
            }
        }
        position += 64 * BATCH as u32;
    }
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros());
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// Whether `sha2` has dedicated instructions to use, which makes it several times faster.
pub(crate) fn has_sha_instructions() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("sha");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
