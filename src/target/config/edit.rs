//! Changes the configuration, and keeps its comments and its order.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, Key, Table, TableLike, Value};

use super::file::{ConfigFile, MAX_BYTES};
use super::location::contracted;
use super::parse::{Config, VERSION};
use crate::base::fs::{DirEntry, Draft, LOCK_TIMEOUT, Lock, create_private_folder};
use crate::base::text::quoted_scalar;
use crate::error::{Error, Result};
use crate::project::{refuse_runner_folder, resolve};

/// The configuration's text while it is edited.
pub(crate) struct ConfigText {
    document: DocumentMut,
    /// Whether every line ends so. Where only some do, converting the others would change a string
    /// of several lines.
    has_crlf: bool,
}

impl ConfigText {
    /// `text` has been read as a [`Config`].
    pub(crate) fn new(text: &str) -> Self {
        let crlf_count = text.matches("\r\n").count();
        let has_crlf = crlf_count > 0 && crlf_count == text.matches('\n').count();
        Self { document: text.parse().unwrap_or_default(), has_crlf }
    }

    pub(crate) fn text(&self) -> String {
        let text = self.document.to_string();
        if self.has_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
    }

    fn teams(&mut self) -> &mut dyn TableLike {
        let mut implicit = Table::new();
        implicit.set_implicit(true);
        let teams = self.document.entry("teams").or_insert(implicit.into());
        teams.as_table_like_mut().expect("the text was read as a configuration")
    }

    fn team(&mut self, name: &str) -> &mut dyn TableLike {
        self.teams().get_mut(name).and_then(Item::as_table_like_mut).expect("a configured team")
    }

    /// Takes out the comments at the end of the file.
    fn take_trailing(&mut self) -> String {
        let mut comments =
            self.document.trailing().as_str().unwrap_or_default().trim_end().to_owned();
        self.document.set_trailing("");
        if !comments.is_empty() {
            comments.push('\n');
        }
        comments
    }

    /// Adds a team at the end of the file.
    pub(crate) fn add_team(&mut self, name: &str, path: &Path) -> Result<()> {
        if self.document.is_empty() {
            let version = Key::new("version");
            let comments = toml_edit::Decor::new(self.take_trailing(), " ");
            self.document.insert_formatted(&version.with_leaf_decor(comments), VERSION.into());
        }
        let mut team = Table::new();
        team.insert("path", path_value(path)?.into());
        if !self.document.get("teams").is_some_and(Item::is_inline_table) {
            team.set_position(Some(isize::MAX));
            team.decor_mut().set_prefix(self.take_trailing() + "\n");
        }
        self.teams().insert(name, team.into());
        Ok(())
    }

    /// A comment directly above one of the team's lines goes with it. One that an empty line parts
    /// from that is about something else, and stays.
    pub(crate) fn remove_team(&mut self, name: &str) {
        let (before, mut comments) = (self.document.to_string(), String::new());
        if let Some((key, team)) = self.teams().get_key_value(name) {
            add_detached_comments(key, team, &mut comments);
        }
        self.teams().remove(name);
        let after = self.document.to_string();
        let lines = before.split_inclusive('\n').zip(after.split_inclusive('\n'));
        let place = lines.take_while(|(old, new)| old == new).map(|(line, _)| line.len()).sum();
        let (above, below) = after.split_at(place);
        // What follows may bring its own empty line.
        if below.is_empty() || below.starts_with('\n') {
            comments.pop();
        }
        if let Ok(document) = [above, &comments, below].concat().parse() {
            self.document = document;
        }
    }

    /// Gives a team another path. A comment on that line stays.
    pub(crate) fn set_path(&mut self, name: &str, path: &Path) -> Result<()> {
        let own = self.team(name).get_mut("path").and_then(Item::as_value_mut);
        let own = own.expect("the text was read as a configuration");
        let decor = own.decor().clone();
        *own = path_value(path)?;
        *own.decor_mut() = decor;
        Ok(())
    }

    /// Gives a team these keys. Those that it already lists keep their spelling.
    pub(crate) fn set_keys(&mut self, name: &str, keys: &[PathBuf]) -> Result<()> {
        let list = self.list(name, "keys");
        for key in keys.iter().skip(list.len()) {
            list.push(path_value(key)?);
        }
        Ok(())
    }

    pub(crate) fn set_key_changes(&mut self, name: &str, lines: &[u64]) {
        let list = self.list(name, "key_changed_after");
        for (index, line) in lines.iter().map(|line| *line as i64).enumerate() {
            if index < list.len() {
                list.replace(index, line);
            } else {
                list.push(line);
            }
        }
    }

    fn list(&mut self, team: &str, key: &str) -> &mut Array {
        let list = self.team(team).entry(key).or_insert(Array::new().into());
        list.as_array_mut().expect("the text was read as a configuration")
    }
}

/// Adds the comments above the lines of an entry, as far as an empty line follows them.
fn add_detached_comments(key: &Key, item: &Item, comments: &mut String) {
    let of_header = item.as_table().map(Table::decor);
    for decor in of_header.into_iter().chain([key.leaf_decor()]) {
        let above = decor.prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default();
        let lines: Vec<_> = above.split_inclusive('\n').collect();
        let is_empty = |line: &&str| line.ends_with('\n') && line.trim().is_empty();
        let detached = &lines[..lines.iter().rposition(is_empty).unwrap_or(0)];
        if detached.iter().any(|line| line.contains('#')) {
            comments.extend(detached.iter().copied().chain(["\n"]));
        }
    }
    for table in item.as_table_like().into_iter() {
        for (key, item) in table.iter().filter_map(|(name, _)| table.get_key_value(name)) {
            add_detached_comments(key, item, comments);
        }
    }
}

fn path_value(path: &Path) -> Result<Value> {
    let value = contracted(path).to_str().and_then(|text| quoted_scalar(text).parse().ok());
    value.ok_or_else(|| {
        Error::invalid(path, "the path is not UTF-8, so TOML cannot hold it; rename it")
    })
}

/// The configuration, locked against other edits until it is saved or dropped.
pub(crate) struct Editor<'a> {
    file: &'a ConfigFile,
    entry: DirEntry,
    _lock: Lock,
    /// As it was when it was opened.
    pub(crate) config: Config,
    pub(crate) text: ConfigText,
}

impl<'a> Editor<'a> {
    /// A file that does not exist is empty. Its folder is created.
    pub(crate) fn open(file: &'a ConfigFile) -> Result<Self> {
        let path = resolve(file.path());
        refuse_runner_folder(None, &path)?;
        if let Some(folder) = path.parent() {
            create_private_folder(folder)?;
        }
        let entry = DirEntry::at(&path)?;
        let lock = Lock::exclusive(entry.folder(), LOCK_TIMEOUT)
            .map_err(|cause| Error::io("lock", &path, cause))?;
        let text = if entry.is_taken() { file.text()? } else { String::new() };
        Ok(Self {
            file,
            entry,
            _lock: lock,
            config: file.parse(&text)?,
            text: ConfigText::new(&text),
        })
    }

    /// The configuration as it has been edited, if that could be read again.
    pub(crate) fn edited(&self) -> Result<Config> {
        let config = self.file.parse(&self.text.text())?;
        config.check_placement()?;
        Ok(config)
    }

    pub(crate) fn save(self) -> Result<()> {
        let text = self.text.text();
        self.file.parse(&text)?;
        if text.len() > MAX_BYTES {
            let problem = "it would pass the limit of 1 MiB, and was left as it is; shorten it";
            return Err(Error::invalid(self.entry.path(), problem));
        }
        if self.entry.is_read_only() {
            return Err(Error::io(
                "write",
                self.entry.path(),
                std::io::ErrorKind::PermissionDenied,
            ));
        }
        let is_new = !self.entry.is_taken();
        let draft = Draft::holding(self.entry, text.as_bytes())?;
        if is_new { draft.for_owner_of_folder() } else { draft }.replace()
    }
}
