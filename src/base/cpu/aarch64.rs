//! The optional instruction sets of 64-bit ARM. NEON is always there.

/// The SHA-256 instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ArmSha2(());

impl ArmSha2 {
    pub(crate) fn detect() -> Option<Self> {
        // The kernels read their words in little-endian order.
        let is_usable =
            cfg!(target_endian = "little") && std::arch::is_aarch64_feature_detected!("sha2");
        is_usable.then_some(Self(()))
    }
}
