//! Holds seals and proofs to the plain tree, and their reader to the truth.

use std::sync::LazyLock;

use super::plain_tree::{self, Hash};
use super::plain_verifier::lines;
use crate::Ledger;
use crate::base::secret::unmasked;
use crate::ledger::sha256::Digest;
use crate::ledger::tree::TreeHead;
use crate::proof::formats::{Claim, Proof};
use crate::proof::{self, Extent, Issued, Seal, SigningKey};

static KEY: LazyLock<SigningKey> =
    LazyLock::new(|| SigningKey::of_seed("example.org/test", &[7; 32]));

fn plain_seal(lines: &[&[u8]]) -> Seal {
    let head = TreeHead { count: lines.len() as u64, root: Digest(plain_tree::root(lines)) };
    Seal::signed(head, &KEY)
}

fn digests(hashes: Vec<Hash>) -> Vec<Digest> {
    hashes.into_iter().map(Digest).collect()
}

fn plain_row(index: usize, lines: &[&[u8]]) -> Proof {
    let (text, hashes) = (lines[index].to_vec(), digests(plain_tree::path(index, lines)));
    Proof { claim: Claim::Row { text, index: index as u64, hashes }, seal: plain_seal(lines) }
}

fn plain_growth(old: usize, lines: &[&[u8]]) -> Proof {
    let hashes = digests(plain_tree::consistency(old, lines));
    Proof { claim: Claim::Growth { old_count: old as u64, hashes }, seal: plain_seal(lines) }
}

/// The seal of the first `count` lines of `ledger`, the proof of the line after the first `old`, and
/// the proof of growth from those are the plain twin's, and verify. `text` is all its lines.
pub fn assert_proofs_agree(ledger: &Ledger, text: &[u8], old: usize, count: usize) {
    let all = lines(text);
    let sealed = &all[..count % (all.len() + 1)];
    let old = old % (sealed.len() + 1);
    let (old_seal, seal) = (plain_seal(&sealed[..old]), plain_seal(sealed));
    let assert_is = |issued: Issued, plain: Proof, from: Option<&[u8]>| {
        let text = issued.text.expect("seals that hold");
        assert_eq!(text, plain.to_string());
        let checked =
            proof::check(text.as_bytes(), &KEY.public_key(), from).expect("a fitting kind");
        assert_eq!(checked.problem, None);
    };

    if old < sealed.len() {
        let issued = unmasked(|| proof::row(ledger, old as u64 + 1, &seal)).expect("a ledger");
        assert_is(issued, plain_row(old, sealed), None);
    }
    let issued = proof::growth(ledger, &old_seal, &seal).expect("a ledger");
    let is_sound = issued.ok;
    assert_is(issued, plain_growth(old, sealed), Some(old_seal.to_string().as_bytes()));
    let extent = if sealed.len() == all.len() { Extent::All } else { Extent::Count(seal.count()) };
    let issued = proof::seal(ledger, &KEY, extent).expect("a ledger");
    assert_eq!(issued.text, is_sound.then(|| seal.to_string()));
}

/// The eleven lines that the corpus of the `proofs` target is about.
fn known_lines() -> Vec<&'static [u8]> {
    lines(b"{\"a\": 1}\n{\"b\": 2}\n\nc\nd\ne\nf\ng\nh\ni\nj\n")
}

/// Every seal and proof of a few known lines, for a fuzzer to start from.
pub fn known_proofs() -> Vec<String> {
    let (all, mut proofs) = (known_lines(), Vec::new());
    for count in 0..=all.len() {
        proofs.push(plain_seal(&all[..count]).to_string());
        proofs.extend((0..count).map(|index| plain_row(index, &all[..count]).to_string()));
        proofs.extend((0..=count).map(|old| plain_growth(old, &all[..count]).to_string()));
    }
    proofs
}

/// Whatever parses is printed as the same again, and whatever verifies is true of the known lines.
/// Returns whether it verified.
pub fn assert_only_the_truth_verifies(bytes: &[u8]) -> bool {
    static SEALS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let all = known_lines();
        (0..=all.len()).map(|count| plain_seal(&all[..count]).to_string()).collect()
    });
    let (all, parsed) = (known_lines(), Proof::parse(bytes).ok());
    let from = match parsed.as_ref().map(|proof| &proof.claim) {
        Some(Claim::Growth { old_count, .. }) => Some(&SEALS[*old_count as usize % SEALS.len()]),
        _ => None,
    };
    let checked =
        proof::check(bytes, &KEY.public_key(), from.map(String::as_bytes)).expect("a fitting kind");
    let Some(parsed) = parsed else {
        assert!(!checked.ok && checked.problem.is_some_and(|problem| problem.contains("line ")));
        return false;
    };
    assert_eq!(Proof::parse(parsed.to_string().as_bytes()).ok().as_ref(), Some(&parsed));
    if checked.ok {
        let sealed = &all[..parsed.seal.count() as usize];
        assert_eq!(parsed.seal.head.root.0, plain_tree::root(sealed));
        let true_claim = match parsed.claim {
            Claim::OnlyTheSeal => Claim::OnlyTheSeal,
            Claim::Row { index, .. } => plain_row(index as usize, sealed).claim,
            Claim::Growth { old_count, .. } => plain_growth(old_count as usize, sealed).claim,
        };
        assert_eq!(parsed.claim, true_claim);
    }
    checked.ok
}
