//! The names of teams: which are valid, and how a project gets one.

use std::path::Path;

const MAX_LENGTH: usize = 64;
pub(crate) const RULE: &str =
    "a name is 1 to 64 of A-Z a-z 0-9 . _ -, and does not start with a dot";

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || "._-".contains(character)
}

pub(crate) fn is_valid(name: &str) -> bool {
    (1..=MAX_LENGTH).contains(&name.len()) && !name.starts_with('.') && name.chars().all(is_allowed)
}

/// A valid name made of the last `steps` of `path`.
fn name_of(path: &Path, steps: usize) -> String {
    let all: Vec<_> = path.iter().map(|step| step.to_string_lossy()).collect();
    let joined = all[all.len().saturating_sub(steps)..].join("-");
    let words: Vec<_> = joined.split(|character| !is_allowed(character)).collect();
    let name = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    // The end of a path says most about it.
    match name[name.len().saturating_sub(MAX_LENGTH)..].trim_start_matches(['.', '-']) {
        "" => "team".to_owned(),
        name => name.to_owned(),
    }
}

/// A name for each of `paths`: its folder's, with enough of the path to tell it from the others and
/// from the names that `is_taken` refuses. If the whole path is not enough, it gets a number.
pub(crate) fn invent(paths: &[&Path], is_taken: impl Fn(&str) -> bool) -> Vec<String> {
    let mut names: Vec<_> = paths.iter().map(|path| name_of(path, 1)).collect();
    let longest = paths.iter().map(|path| path.iter().count()).max().unwrap_or(0);
    for steps in 2..=longest {
        let earlier = names.clone();
        for (name, path) in names.iter_mut().zip(paths) {
            let sharers = earlier.iter().filter(|other| other.eq_ignore_ascii_case(name)).count();
            if sharers > 1 || is_taken(name) {
                *name = name_of(path, steps);
            }
        }
    }

    let mut unique: Vec<String> = Vec::new();
    for (mut name, path) in names.into_iter().zip(paths) {
        let mut number = 1;
        while is_taken(&name) || unique.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
            number += 1;
            let (stem, ending) = (name_of(path, 1), format!("-{number}"));
            name = format!("{}{ending}", &stem[..stem.len().min(MAX_LENGTH - ending.len())]);
        }
        unique.push(name);
    }
    unique
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names_of(paths: &[&str]) -> Vec<String> {
        let paths: Vec<_> = paths.iter().map(Path::new).collect();
        let names = invent(&paths, |name| name == "taken");
        assert!(names.iter().all(|name| is_valid(name)), "{names:?}");
        names
    }

    #[test]
    fn a_name_has_as_much_of_the_path_as_it_needs() {
        assert_eq!(names_of(&["/c/a/api", "/c/b/API", "/c/web"]), ["a-api", "b-API", "web"]);
        assert_eq!(names_of(&["/c/taken", "/c/my app", "/c/.dot"]), ["c-taken", "my-app", "dot"]);
    }

    #[test]
    fn paths_that_spell_the_same_name_get_numbers() {
        assert_eq!(names_of(&["/a b", "/a+b"]), ["a-b", "a-b-2"]);
        assert_eq!(names_of(&["/\u{65e5}", "/\u{672c}"]), ["team", "team-2"]);
        let long = "x".repeat(100);
        assert_eq!(names_of(&[&format!("/a/{long}"), &format!("/b/{long}")]).len(), 2);
    }
}
