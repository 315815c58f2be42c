//! Holds the configuration's reader and its editor to each other.

use std::path::{Path, PathBuf};

use crate::target::config::ConfigText;
use crate::teams::Config;

/// Any text is refused with its line, or read as a configuration. An edit of that changes what it is
/// meant to, and no other team, and adding keeps every comment.
pub fn assert_configuration_edits_hold(text: &str) {
    let parse = |text: &str| Config::parse(text, Path::new("/nowhere/config.toml"), None);
    let before = match parse(text) {
        Ok(config) => config,
        Err(error) => {
            let message = error.to_string();
            return assert!(
                message.contains(": line ") || message.contains("no home folder"),
                "{message}"
            );
        }
    };
    let edited = |edit: &dyn Fn(&mut ConfigText)| {
        let mut document = ConfigText::new(text);
        edit(&mut document);
        let text = document.text();
        (parse(&text).unwrap_or_else(|error| panic!("{error} in {text:?}")), text)
    };

    let (name, path) = ("zz.New-1", PathBuf::from("/p/\"a\\ \u{202e}\n'"));
    if before.team(name).is_err() {
        let (mut after, new_text) =
            edited(&|document| document.add_team(name, &path).expect("UTF-8"));
        assert_eq!(after.team(name).expect("the new team").path, path);
        after.teams.retain(|team| team.name != name);
        assert_eq!((&after.teams, &after.store), (&before.teams, &before.store));
        assert_eq!(new_text.matches('#').count(), text.matches('#').count(), "{new_text:?}");
    }
    for (index, team) in before.teams.iter().enumerate().take(3) {
        let mut others = before.teams.clone();
        others.remove(index);
        assert_eq!(edited(&|document| document.remove_team(&team.name)).0.teams, others);

        let mut expected = before.teams.clone();
        let settings = &mut expected[index].settings;
        settings.keys.push(path.clone());
        settings.key_changed_after = (1..settings.keys.len() as u64).collect();
        let (keys, lines) = (settings.keys.clone(), settings.key_changed_after.clone());
        let rekey = |document: &mut ConfigText| {
            document.set_keys(&team.name, &keys).expect("UTF-8");
            document.set_key_changes(&team.name, &lines);
        };
        assert_eq!(edited(&rekey).0.teams, expected);
    }
}
