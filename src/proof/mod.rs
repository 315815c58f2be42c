//! Seals and proofs, which an outsider can check without the ledger or its key.
//!
//! The history is treated as a transparency log. The tree is that of [RFC 6962], a seal is a
//! [checkpoint] in a [signed note], a row's proof is a [tlog-proof], and a proof of growth is the
//! body of a [witness] request.
//!
//! ```
//! use ledgerscan::proof::{self, Extent, Seal, SigningKey};
//! use ledgerscan::{Ledger, Project};
//! # let folder = tempfile::tempdir()?;
//! # ledgerscan::write_sample(&folder, 200, 1)?;
//!
//! let ledger = Ledger::of(&Project::open(&folder)?);
//! let key = SigningKey::generate("example.org/team")?;
//! let sealed = proof::seal(&ledger, &key, Extent::All)?.text.expect("no finding");
//! let seal = Seal::parse(sealed.as_bytes(), "the seal")?;
//! let row = proof::row(&ledger, 77, &seal)?.text.expect("the seal holds");
//!
//! // The auditor has only the proof and the public key.
//! let checked = proof::check(row.as_bytes(), &key.public_key(), None)?;
//! assert!(checked.ok && checked.line == Some(77));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [RFC 6962]: https://www.rfc-editor.org/rfc/rfc6962#section-2.1
//! [checkpoint]: https://c2sp.org/tlog-checkpoint
//! [signed note]: https://c2sp.org/signed-note
//! [tlog-proof]: https://c2sp.org/tlog-proof
//! [witness]: https://c2sp.org/tlog-witness

mod anchor;
mod checking;
pub(crate) mod formats;
mod issuing;
mod keys;
pub(crate) mod merkle;
mod note;
mod text;

pub(crate) use anchor::Anchor;
pub(crate) use checking::check_file;
pub use checking::{ProofCheck, check};
pub use issuing::{Extent, Issued, growth, row, seal};
pub use keys::{PublicKey, SigningKey};
pub use note::Seal;
