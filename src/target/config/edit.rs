//! Changes the configuration, and keeps its comments and its order.

use std::path::{Path, PathBuf};

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, Value};

use super::file::ConfigFile;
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
            let version = toml_edit::Key::new("version");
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

    /// The comment directly above the team goes with it. One that an empty line parts from it is
    /// about something else, and stays.
    pub(crate) fn remove_team(&mut self, name: &str) {
        let Some(Item::Table(team)) = self.teams().remove(name) else { return };
        let above = prefix_of(&team).replace("\r\n", "\n");
        let Some((others, _)) =
            above.rsplit_once("\n\n").filter(|(others, _)| others.contains('#'))
        else {
            return;
        };
        match table_after(self.document.as_table_mut(), team.position()) {
            Some(next) => {
                let prefix = format!("{others}\n{}", prefix_of(next));
                next.decor_mut().set_prefix(prefix);
            }
            None => {
                let trailing = format!("{others}\n{}", self.take_trailing());
                self.document.set_trailing(trailing);
            }
        }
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

fn prefix_of(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default()
}

/// The table whose header comes first after `position`, at or under `parent`.
fn table_after(parent: &mut Table, position: Option<isize>) -> Option<&mut Table> {
    let tables = parent.iter_mut().filter_map(|(_, item)| item.as_table_mut());
    let candidates = tables.filter_map(|table| {
        let has_header = !table.is_implicit() && !table.is_dotted();
        if has_header && table.position() > position {
            Some(table)
        } else {
            table_after(table, position)
        }
    });
    candidates.min_by_key(|table| table.position())
}

fn path_value(path: &Path) -> Result<Value> {
    let value = path.to_str().and_then(|text| quoted_scalar(text).parse().ok());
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
        self.file.parse(&self.text.text())?;
        if self.entry.is_read_only() {
            return Err(Error::io(
                "write",
                self.entry.path(),
                std::io::ErrorKind::PermissionDenied,
            ));
        }
        let is_new = !self.entry.is_taken();
        let draft = Draft::holding(self.entry, self.text.text().as_bytes())?;
        if is_new { draft.for_owner_of_folder() } else { draft }.replace()
    }
}
