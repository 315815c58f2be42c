//! The catalogue of MCP servers, and the rules that bind them to a team's agents.
//!
//! It describes servers. Nothing here starts one, reads a credential or edits a file.
//!
//! ```
//! use ledgerscan::catalog::{Catalog, Manifest};
//!
//! let json = r#"{"agent_slug_list": ["navigator"], "host_features": ["goose:mcp"]}"#;
//! let manifest = Manifest::parse(json)?;
//! let expansion = Catalog::built_in().expand(manifest, "goose")?;
//! let recipe = expansion.emit(Some("navigator"))?.configuration.unwrap();
//! assert!(recipe.contains("agentteams_gitread"));
//! # Ok::<(), ledgerscan::Error>(())
//! ```

mod activation;
mod configuration;
mod entry;
mod exact_json;
mod expansion;
mod manifest;
mod selection;
mod server;

use std::collections::BTreeMap;
use std::path::Path;

pub use activation::Activation;
pub(crate) use entry::{Entry, Pin};
pub use expansion::Expansion;
pub use manifest::Manifest;
pub(crate) use selection::Selection;
use serde::Serialize;
pub(crate) use server::{Effect, Tool};

use crate::base::fs::{JsonFile, Origin};
use crate::error::{Error, Result};

const BUILT_IN: [(&str, &str); 5] = [
    ("agentteams-gitread.json", include_str!("entries/agentteams-gitread.json")),
    ("agentteams-recall.json", include_str!("entries/agentteams-recall.json")),
    ("fetch.json", include_str!("entries/fetch.json")),
    ("github-read.json", include_str!("entries/github-read.json")),
    ("github-write.json", include_str!("entries/github-write.json")),
];

/// A set of entries. It serialises as `catalog list --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Catalog {
    servers: BTreeMap<String, Entry>,
}

impl Catalog {
    /// The five servers that ship with this crate.
    pub fn built_in() -> Self {
        let files =
            BUILT_IN.map(|(name, text)| Ok(JsonFile::new(Path::new(name), text.to_owned())));
        Self::from_files(files).expect("the tests load the built-in entries")
    }

    /// The entries in `folder`, each in a file named `SERVER_ID.json`. Hidden files are passed
    /// over.
    ///
    /// It fails if the folder or an entry cannot be read, or an entry is invalid.
    pub(crate) fn load(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        let listing = std::fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<_> =
            listing.map_err(|cause| Error::io("read the catalogue", folder, cause))?;
        paths.retain(|path| {
            let is_hidden =
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            !is_hidden
                && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        });
        paths.sort();
        Self::from_files(paths.iter().map(|path| JsonFile::read(path, Origin::Found)))
    }

    fn from_files(files: impl IntoIterator<Item = Result<JsonFile>>) -> Result<Self> {
        let mut servers = BTreeMap::new();
        for file in files {
            let entry = Entry::from_file(&file?)?;
            servers.insert(entry.server.server_id.clone(), entry);
        }
        Ok(Self { servers })
    }

    /// All entries, in the order of their ids.
    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.servers.values()
    }

    /// One entry.
    ///
    /// It fails if the id is unknown. The message lists the known ones.
    pub(crate) fn entry(&self, id: &str) -> Result<&Entry> {
        self.servers.get(id).ok_or_else(|| {
            Error::not_found(format!("unknown server id {id:?}; {}", self.known_ids()))
        })
    }

    fn known_ids(&self) -> String {
        let ids: Vec<&str> = self.servers.keys().map(String::as_str).collect();
        if ids.is_empty() {
            "the catalogue is empty".to_owned()
        } else {
            format!("the known ids are {}", ids.join(", "))
        }
    }
}
