//! Which instructions a scan uses. Hashing and classifying each have their own.

#[cfg(target_arch = "aarch64")]
use crate::base::cpu::ArmSha2;
#[cfg(target_arch = "x86_64")]
use crate::base::cpu::{Avx2, Avx512, ShaNi};
use crate::error::{Error, Result};
use crate::ledger::row::Classifier;
use crate::ledger::sha256::Kernel;

const BACKEND_VARIABLE: &str = "LEDGERSCAN_BACKEND";

/// A hash kernel and a classifier, under the name that `LEDGERSCAN_BACKEND` takes.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    name: &'static str,
    pub(crate) kernel: Kernel,
    pub(crate) classifier: Classifier,
}

impl Backend {
    const fn new(name: &'static str, kernel: Kernel, classifier: Classifier) -> Self {
        Self { name, kernel, classifier }
    }

    /// Every back end that this CPU can run. The first is the fastest.
    pub fn available() -> Vec<Self> {
        let mut backends = Vec::new();
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = Avx2::detect() {
            if let Some(cpu) = Avx512::detect() {
                backends.push(Self::new("avx512", Kernel::Avx512(cpu), Classifier::Avx512(cpu)));
            }
            let classifier = Classifier::Avx2(avx2);
            if let Some(cpu) = ShaNi::detect() {
                backends.push(Self::new("sha-ni", Kernel::ShaNi(cpu), classifier));
            }
            backends.push(Self::new("avx2", Kernel::Avx2(avx2), classifier));
            backends.push(Self::new("sha2", Kernel::Sha2, classifier));
        }
        #[cfg(target_arch = "aarch64")]
        if let Some(cpu) = ArmSha2::detect() {
            backends.push(Self::new("neon", Kernel::ArmSha2(cpu), Classifier::Neon));
        }
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        backends.push(Self::new("sha2", Kernel::Sha2, Classifier::Neon));
        backends.push(Self::new("portable", Kernel::Sha2, Classifier::Portable));
        backends
    }

    /// The back end that the environment forces, or else the fastest.
    ///
    /// # Errors
    ///
    /// If the forced one is unknown, or this CPU lacks it.
    pub fn chosen() -> Result<Self> {
        let available = Self::available();
        let Some(wanted) = std::env::var_os(BACKEND_VARIABLE).filter(|name| !name.is_empty())
        else {
            return Ok(available[0]);
        };
        match available.iter().find(|backend| wanted == backend.name) {
            Some(backend) => Ok(*backend),
            // The `sha2` crate runs on any CPU.
            None if wanted == "sha2" => Ok(available[available.len() - 1]),
            None => {
                let names: Vec<_> = available.iter().map(|backend| backend.name).collect();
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
        self.name
    }
}
