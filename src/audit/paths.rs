//! The runner's rules for paths: write scopes, protected paths and the globs of gates. Each compares
//! in small letters.

use super::fnmatch::Pattern;
use crate::base::text::owned_text;
use crate::ledger::json::string;

pub(super) const WILDCARDS: [char; 3] = ['*', '?', '['];

/// A path in small letters, without `.`, `..` or empty segments.
pub(crate) struct FoldedPath(String);

impl FoldedPath {
    /// `None` if it is not below the project's root. The runner writes no such path.
    pub(crate) fn new(path: &str) -> Option<Self> {
        let mut segments = Vec::new();
        for segment in path.split('/') {
            match segment {
                "" | "." => {}
                ".." => drop(segments.pop()?),
                _ => segments.push(segment),
            }
        }
        (!segments.is_empty() && !path.starts_with('/'))
            .then(|| Self(segments.join("/").to_lowercase()))
    }

    /// The same for a path in canonical form. Most are folded already, and take only one copy.
    pub(super) fn of_canonical(path: &[u8]) -> Option<Self> {
        let is_plain = |byte: &u8| !byte.is_ascii_uppercase() && *byte != b'\\';
        let is_name = |segment: &[u8]| !matches!(segment, b"" | b"." | b"..");
        let is_folded = path.is_ascii()
            && path.iter().all(is_plain)
            && path.split(|byte| *byte == b'/').all(is_name);
        if is_folded {
            Some(Self(owned_text(path.to_vec())))
        } else {
            Self::new(&string::decode(path))
        }
    }

    fn is_below(&self, folder: &str) -> bool {
        self.0.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
    }
}

/// An entry of `write_scopes`.
pub(crate) struct Scope {
    form: Form,
    is_folder: bool,
}

enum Form {
    /// `None` for a path that would widen the scope to the whole project, or beyond it.
    Literal(Option<FoldedPath>),
    Segments(Vec<Segment>),
}

struct Segment {
    pattern: Pattern,
    takes_hidden: bool,
}

impl Scope {
    pub(crate) fn new(scope: &str) -> Self {
        let scope = scope.replace('\\', "/");
        let segment = |text: &str| Segment {
            pattern: Pattern::new(text),
            takes_hidden: text.starts_with('.'),
        };
        let form = if scope.contains(WILDCARDS) {
            Form::Segments(
                scope.to_lowercase().trim_end_matches('/').split('/').map(segment).collect(),
            )
        } else {
            Form::Literal(FoldedPath::new(&scope))
        };
        Self { form, is_folder: scope.ends_with('/') }
    }

    pub(crate) fn covers(&self, path: &FoldedPath) -> bool {
        match &self.form {
            Form::Literal(None) => false,
            Form::Literal(Some(own)) => {
                path.0 == own.0 || (self.is_folder && path.is_below(&own.0))
            }
            Form::Segments(segments) => {
                let mut names = path.0.split('/');
                let all_match = segments
                    .iter()
                    .all(|segment| names.next().is_some_and(|name| segment.admits(name)));
                all_match && names.next().is_some() == self.is_folder
            }
        }
    }
}

impl Segment {
    fn admits(&self, name: &str) -> bool {
        (self.takes_hidden || !name.starts_with('.')) && self.pattern.matches(name)
    }
}

/// A gate's glob, or an entry of `protected_paths`.
pub(crate) struct Glob {
    pattern: Pattern,
    /// A folder whose content it covers too.
    folder: Option<String>,
}

impl Glob {
    pub(crate) fn of_gate(glob: &str) -> Self {
        Self { pattern: Pattern::new(&glob.to_lowercase()), folder: None }
    }

    pub(crate) fn protecting(path: &str) -> Self {
        let path = path.trim_end_matches('/').to_lowercase();
        Self { pattern: Pattern::new(&path), folder: (!path.contains(WILDCARDS)).then_some(path) }
    }

    pub(crate) fn covers(&self, path: &FoldedPath) -> bool {
        self.pattern.matches(&path.0)
            || self.folder.as_ref().is_some_and(|folder| path.is_below(folder))
    }
}
