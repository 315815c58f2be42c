//! The kinds of credentials.

use std::ops::Range;

/// What stands in the place of a credential.
pub(super) const MASK: &str = "[masked]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Aws,
    GitHub,
    GitLab,
    Slack,
    OpenAi,
    Anthropic,
    PyPi,
    Npm,
    Jwt,
    PrivateKey,
    UrlPassword,
    Authorization,
    Password,
    Secret,
    Token,
    ApiKey,
}

impl Kind {
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Aws => "an AWS access key",
            Self::GitHub => "a GitHub token",
            Self::GitLab => "a GitLab token",
            Self::Slack => "a Slack token",
            Self::OpenAi => "an OpenAI key",
            Self::Anthropic => "an Anthropic key",
            Self::PyPi => "a PyPI token",
            Self::Npm => "an npm token",
            Self::Jwt => "a JSON web token",
            Self::PrivateKey => "a private key",
            Self::UrlPassword => "a password in a URL",
            Self::Authorization => "an authorization header",
            Self::Password => "a password",
            Self::Secret => "a secret",
            Self::Token => "a token",
            Self::ApiKey => "an API key",
        }
    }
}

/// A credential in some text. Its bounds are next to ASCII characters or at the text's ends, so they
/// split no character.
pub(crate) struct Found {
    pub(crate) kind: Kind,
    pub(crate) range: Range<usize>,
    /// Whether it may as well be a word of a sentence. It is masked, which costs little, but an audit
    /// does not fail for it.
    pub(crate) is_doubtful: bool,
}

impl Found {
    pub(super) fn new(kind: Kind, range: Range<usize>) -> Self {
        Self { kind, range, is_doubtful: false }
    }
}
