//! What the operator knows about a server that might be built.

/// Who makes the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trust {
    /// The team's own operator.
    FirstParty,
    /// Anyone else.
    ThirdParty,
    /// Nobody has found out.
    Unknown,
}

/// The most that the server's tools do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SideEffects {
    /// They only read.
    Read,
    /// They change something.
    Write,
    /// They delete or overwrite something.
    Destructive,
    /// Nobody has found out.
    Unknown,
}

/// The operator's answers. Only those that the rule reaches are needed.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Answers {
    /// Q1: would the server write?
    pub writes: Option<bool>,
    /// Q1: would it reach a third party from the agent's side?
    pub reaches_network: Option<bool>,
    /// Q2: who makes it?
    pub trust: Option<Trust>,
    /// Q1 and Q2: what do its tools do?
    pub side_effects: Option<SideEffects>,
    /// Q3: the cost from which a server is worth considering. Without one, none is.
    pub threshold_ms: Option<u64>,
    /// Q4: would a broader allowlist entry, a gate or something pre-built bring the cost below it?
    pub runner_fix: Option<bool>,
    /// Q5: does it run code?
    pub runs_code: Option<bool>,
    /// Q6: does it only read what is on disk?
    pub passive_read: Option<bool>,
    /// Q5 and Q6: the exact names of the tools to propose.
    pub tools: Vec<String>,
}
