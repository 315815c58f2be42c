//! The procedure in prose.

/// Whom a text is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Audience {
    /// The whole procedure.
    Operator,
    /// A section for each agent's prompt.
    Agent,
    /// A section for the orchestrator's prompt.
    Orchestrator,
}

/// The procedure, or one role's part of it, as Markdown.
pub(crate) fn reference(audience: Audience) -> &'static str {
    match audience {
        Audience::Operator => include_str!("reference/procedure.md"),
        Audience::Agent => include_str!("reference/agent.md"),
        Audience::Orchestrator => include_str!("reference/orchestrator.md"),
    }
}
