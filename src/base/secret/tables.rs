//! All that the rules know of providers, programs and words. To teach them another, add it here.
//!
//! A list is separated by spaces, unless every word of every command is looked up in it.

/// Tokens that start with fixed text.
pub(crate) struct Prefix {
    pub(crate) what: &'static str,
    /// Each has three bytes or more. The longest that fits applies.
    pub(crate) starts: &'static str,
    /// The signs that may follow, besides letters and digits.
    pub(crate) signs: &'static str,
    /// The fewest characters that follow.
    pub(crate) least: usize,
}

const fn prefix(
    what: &'static str,
    starts: &'static str,
    signs: &'static str,
    least: usize,
) -> Prefix {
    Prefix { what, starts, signs, least }
}

#[rustfmt::skip]
pub(crate) static PREFIXES: &[Prefix] = &[
    prefix("an age key", "AGE-SECRET-KEY-", "-", 30),
    prefix("an Anthropic key", "sk-ant-", "_-", 20),
    prefix("an AWS access key", "AKIA ASIA ABIA ACCA", "", 16),
    prefix("a DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", "", 30),
    prefix("a Docker token", "dckr_pat_ dckr_oat_", "_-", 20),
    prefix("a GitHub token", "ghp_ gho_ ghu_ ghr_ github_pat_", "_", 20),
    prefix("a GitHub token", "ghs_", "_-.", 20),
    prefix("a GitLab token", "glpat- gldt- glrt- glptt- glcbt- glft- glffct- glimt- gloas-", "_-.", 20),
    prefix("a GitLab token", "glagent- glsoat- GR1348941", "_-.", 20),
    prefix("a Google key", "AIza", "_-", 30),
    prefix("a Google key", "ya29. GOCSPX-", "_-.", 20),
    prefix("a Groq key", "gsk_", "", 30),
    prefix("a Hugging Face token", "hf_ api_org_", "", 30),
    prefix("an npm token", "npm_", "", 30),
    prefix("an OpenAI key", "sk-proj- sk-svcacct- sk-admin- sk-None-", "_-", 20),
    prefix("an OpenAI key", "sk-", "_-", 20),
    prefix("an OpenRouter key", "sk-or-", "_-", 20),
    prefix("a Perplexity key", "pplx-", "", 30),
    prefix("a private key for seals", "PRIVATE+KEY+", "!#$%&*+-./:=?@^_~", 40),
    prefix("a PyPI token", "pypi-", "_-", 30),
    prefix("a Replicate token", "r8_", "", 30),
    prefix("a Slack token", "xoxa- xoxb- xoxc- xoxd- xoxe- xoxe.xox xoxp- xoxr- xoxs- xapp-", "-", 10),
    prefix("a Slack token", "hooks.slack.com/services/", "/", 20),
    prefix("a Stripe key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ whsec_", "", 16),
    prefix("a Vault token", "hvs. hvb. hvr.", "_-", 20),
    prefix("an xAI key", "xai-", "_", 30),
];

/// Programs that take a password with an option whose name does not say so.
pub(crate) struct Program {
    /// How their names start, in three bytes or more.
    pub(crate) names: &'static str,
    pub(crate) options: &'static str,
    pub(crate) takes: Takes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    /// `-p VALUE` or `-pVALUE`, once.
    Value,
    /// Only `-pVALUE`.
    JoinedValue,
    /// `-u USER:VALUE`. The option may end a cluster, as in `-su`.
    UserAndValue,
}

pub(crate) static PROGRAMS: &[Program] = &[
    Program { names: "curl", options: "-u -U --user --proxy-user", takes: Takes::UserAndValue },
    Program { names: "mysql mariadb", options: "-p", takes: Takes::JoinedValue },
    Program { names: "sshpass mongo login", options: "-p", takes: Takes::Value },
    Program { names: "redis-cli valkey-cli", options: "-a", takes: Takes::Value },
    Program { names: "sqlcmd unzip", options: "-P", takes: Takes::Value },
    Program { names: "ldapsearch", options: "-w", takes: Takes::Value },
];

/// After one of these programs, a word that names a credential is what is sought.
pub(crate) const SEARCHERS: [&str; 6] = ["ack", "ag", "egrep", "fgrep", "grep", "rg"];
/// After one of these, `NAME=a b` is one value and no script.
pub(crate) const SETTERS: [&str; 8] =
    ["--build-arg", "--env", "--set", "-e", "-var", "env", "export", "make"];

/// A name ends in one of these, or in that and one of [`SUFFIXES`] or a number. So `max-tokens`,
/// `token-file` and `password-stdin` name no credential.
pub(crate) const KEYWORDS: [(&str, &str); 11] = [
    ("password", "a password"),
    ("passwd", "a password"),
    ("passphrase", "a password"),
    ("pass", "a password"),
    ("pwd", "a password"),
    ("secret", "a secret"),
    ("token", "a token"),
    ("oauth2-bearer", "a token"),
    ("key", "an API key"),
    ("auth", "a token"),
    ("authorization", "an authorization header"),
];
pub(crate) const SUFFIXES: &str =
    "base ci dev hex live local new old prod production staging test value";
/// After one of these, the keyword names a switch, a piece of text or an id, as in `eos-token`.
pub(crate) const HARMLESS_QUALIFIERS: &str = "ask bos cache check cls continuation dedup end eos first has \
    host idempotency is mask max min multi must n next no num pad page pagination per prompt pub public \
    require rotate second sep show single special start stop two unk use with";
/// The keys that are credentials whatever their values look like.
pub(crate) const KEY_QUALIFIERS: &str = "access api encryption master private secret signing";
/// What may stand before `pass` or `pwd` without a sign in between. `bypass` is no name.
pub(crate) const PASS_QUALIFIERS: &str = "admin db key pg root ssh store user";
pub(crate) const SCHEMES: &str =
    "apikey aws4-hmac-sha256 basic bearer bot digest key negotiate ntlm oauth token";

pub(crate) const NO_VALUES: &str =
    "false nil none null off redacted required str string token true undefined x-oauth-basic yes";
/// What follows the name of an option in a sentence about it.
pub(crate) const PROSE: &str = "and are argument but can does flag for from handling has instead into needs not \
    now option parameter should support switch that the value was when which will with without works";
pub(crate) const FILE_ENDINGS: &str =
    "asc cfg conf crt env gpg ini json key md p12 pem pub py sh toml txt yaml yml";
/// How a value starts that says where to get one, or is a password's hash or a search pattern.
pub(crate) const REFERENCES: &str = r"${ $( $2a$ $2b$ $2y$ $argon2 $env: ` {{ %s %( ./ ../ ~/ env: file: id= id_ op:// pbkdf2_ .* .+ .{ \w \s \S \d \| | [^ [a-z [A-Z [0-9 (. (? ([ (\";
/// The objects whose members hold a value in code, as in `self.pw`.
pub(crate) const OWNERS: &str =
    "args cfg conf config creds env options opts os params process request self settings this user";

/// A value that has only these, digits and signs is nobody's credential.
pub(crate) const PLACEHOLDERS: &str = "a- a_ abc abcd abcdef access admin and another any api app auth bad bar baz \
    bearer change correct current dash data db debug def default demo deploy dev development django dont \
    dummy empty example fake first flask foo for guest hello here hush in insecure invalid is just key \
    local long me mock my new not nothing of old only other pass passphrase passwd placeholder please \
    postgres private prod production purposes pw pwd qwerty random really replace repro reproduction \
    root sample second secret secure sekret sekrit session short should signing simple so some \
    something strong stuff super temp temporary test testing tests the this tmp to token top unsafe \
    unused use user valid value very whatever word world wrong x xyz your";
/// A phrase that has one of these in it is not meant to be kept secret, whatever its other words are.
pub(crate) const MARKERS: &str =
    "abcde dummy example fake insecure mock passw placeholder repro sample secret test your";

pub(super) fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|entry| entry.eq_ignore_ascii_case(word))
}

#[inline]
pub(super) fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}
