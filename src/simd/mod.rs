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

use crate::error::{Error, Result};

const BACKEND_VARIABLE: &str = "LEDGERSCAN_BACKEND";

/// What SHA-256 compresses in one step, and what one bit mask describes.
pub(crate) type Block = [u8; 64];

/// A SHA-256 kernel that advances `N` messages at once. Holding one proves that the CPU runs it.
pub(crate) trait Lanes<const N: usize>: Copy {
    /// `state[word][lane]` absorbs `blocks[lane]`.
    fn compress(self, state: &mut [[u32; N]; 8], blocks: &[&Block; N]);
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
    /// Every back end that this CPU can run, fastest first.
    pub fn available() -> Vec<Self> {
        let mut backends = Vec::new();
        #[cfg(target_arch = "x86_64")]
        {
            backends.extend(avx512::Avx512::detect().map(Self::Avx512));
            match avx2::Avx2::detect() {
                Some(cpu) if has_sha_instructions() => {
                    backends.extend([Self::Sha2(cpu), Self::Avx2(cpu)]);
                }
                Some(cpu) => backends.extend([Self::Avx2(cpu), Self::Sha2(cpu)]),
                None => {}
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
                    "{BACKEND_VARIABLE} is {wanted:?}, but this CPU runs only {}; choose one or unset it",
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
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Sha2(_) => "sha2",
            Self::Portable => "portable",
        }
    }

    /// Writes the two bit masks of each block.
    pub(crate) fn classify(self, blocks: &[Block], line_ends: &mut [u64], stops: &mut [[u8; 8]]) {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(cpu) => cpu.classify(blocks, line_ends, stops),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(cpu) | Self::Sha2(cpu) => cpu.classify(blocks, line_ends, stops),
            Self::Portable => store_masks(blocks, line_ends, stops, portable::masks),
        }
    }
}

#[inline(always)]
fn store_masks(
    blocks: &[Block],
    line_ends: &mut [u64],
    stops: &mut [[u8; 8]],
    masks_of: impl Fn(&Block) -> Masks,
) {
    for ((block, line_ends), stops) in blocks.iter().zip(line_ends).zip(stops) {
        let masks = masks_of(block);
        *line_ends = masks.line_ends;
        *stops = masks.stops.to_le_bytes();
    }
}

/// Whether `sha2` has dedicated instructions to use, which makes it several times faster.
pub(crate) fn has_sha_instructions() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("sha");
    #[cfg(not(target_arch = "x86_64"))]
    false
}
