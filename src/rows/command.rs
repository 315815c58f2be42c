//! A row's `argv` as a command line.

use crate::base::text::{is_bare_word, push_shell_word};
use crate::ledger::json::string;
use crate::ledger::row::Words;

/// Appends the words as a shell would take them.
#[inline]
pub(super) fn push_command(out: &mut Vec<u8>, argv: Words) {
    for (index, word) in argv.iter().enumerate() {
        if index > 0 {
            out.push(b' ');
        }
        // A bare word has no backslash, so it is its own canonical form.
        match word.raw_str().unwrap_or(word.0) {
            word if is_bare_word(word) => out.extend_from_slice(word),
            word => push_shell_word(out, &string::decode(word)),
        }
    }
}
