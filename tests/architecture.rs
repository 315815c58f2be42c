//! Imports point one way, and `unsafe` stays where it is fenced.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::{self, Visit};

/// Names from the crate's root down.
type ItemPath = Vec<String>;

/// What one file refers to, outside its tests.
#[derive(Default)]
struct Module {
    path: ItemPath,
    /// Each name that a `use` brings in, and what it stands for.
    imports: BTreeMap<String, ItemPath>,
    /// Imports that are not passed on, and paths written out in the code.
    references: Vec<ItemPath>,
    has_unsafe: bool,
}

impl Module {
    fn add_use(&mut self, tree: &syn::UseTree, mut path: ItemPath, is_private: bool) {
        let name = match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_use(&step.tree, path, is_private);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|item| self.add_use(item, path.clone(), is_private));
            }
            syn::UseTree::Name(leaf) => leaf.ident.to_string(),
            syn::UseTree::Rename(leaf) => leaf.ident.to_string(),
            syn::UseTree::Glob(_) => "*".to_owned(),
        };
        path.extend((name != "self").then_some(name));
        let path = self.absolute(&path);
        self.imports.insert(path[path.len() - 1].clone(), path.clone());
        self.references.extend(is_private.then_some(path));
    }

    /// Another crate's path comes out as a child of this module that does not exist.
    fn absolute(&self, path: &[String]) -> ItemPath {
        let mut absolute = self.path.clone();
        for step in path {
            match step.as_str() {
                "crate" => absolute.clear(),
                "super" => drop(absolute.pop()),
                "self" => {}
                _ => absolute.push(step.clone()),
            }
        }
        absolute
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use(&item.tree, Vec::new(), matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        assert!(item.content.is_none() || item.ident == "tests", "{} needs a file", item.ident);
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let steps: ItemPath = path.segments.iter().map(|step| step.ident.to_string()).collect();
        if matches!(steps[0].as_str(), "crate" | "super") {
            self.references.push(self.absolute(&steps));
        }
        visit::visit_path(self, path);
    }
}

struct Crate {
    modules: BTreeMap<ItemPath, Module>,
    /// The parts, in the groups of `lib.rs`, lowest first.
    layers: Vec<Vec<String>>,
}

impl Crate {
    /// `files` are named from `src` on.
    fn parse(files: &[(String, String)]) -> Self {
        let mut parsed = Self { modules: BTreeMap::new(), layers: Vec::new() };
        for (name, text) in files {
            let steps = name
                .trim_end_matches(".rs")
                .split('/')
                .filter(|step| !["mod", "lib"].contains(step));
            let mut module =
                Module { path: steps.map(str::to_owned).collect(), ..Module::default() };
            module.visit_file(&syn::parse_file(text).unwrap());
            module.has_unsafe = text.contains("unsafe {");
            if module.path.is_empty() {
                let part = |line: &str| {
                    Some(line.trim_start_matches("pub ").strip_prefix("mod ")?.replace(';', ""))
                };
                parsed.layers = text
                    .split("\n\n")
                    .map(|group| group.lines().filter_map(part).collect())
                    .collect();
            }
            parsed.modules.insert(module.path.clone(), module);
        }
        parsed
    }

    /// The module that defines what `path` names, behind any re-exports.
    fn definer<'a>(&'a self, path: &[String]) -> &'a ItemPath {
        let module =
            (0..=path.len()).rev().find_map(|length| self.modules.get(&path[..length])).unwrap();
        match path.get(module.path.len()).and_then(|name| module.imports.get(name)) {
            Some(origin) if !path.starts_with(origin) => self.definer(origin),
            _ => &module.path,
        }
    }

    fn dependencies(&self, module: &ItemPath) -> BTreeSet<&ItemPath> {
        let definers = self.modules[module].references.iter().map(|path| self.definer(path));
        definers.filter(|definer| *definer != module).collect()
    }

    fn upward_imports(&self) -> Vec<String> {
        let level = |path: &ItemPath| {
            self.layers
                .iter()
                .position(|layer| path.first().is_some_and(|part| layer.contains(part)))
        };
        let mut found = Vec::new();
        for module in self.modules.keys().filter(|module| level(module).is_some()) {
            for other in self.dependencies(module) {
                if other.first() != module.first()
                    && level(other).is_none_or(|own| Some(own) >= level(module))
                {
                    found.push(format!("{} imports {}", module.join("::"), other.join("::")));
                }
            }
        }
        found
    }

    /// The modules that, through any others, import themselves.
    fn circles(&self) -> Vec<String> {
        let reaches_itself = |start: &&ItemPath| {
            let (mut seen, mut waiting) = (BTreeSet::new(), vec![*start]);
            while let Some(module) = waiting.pop() {
                waiting.extend(
                    self.dependencies(module).into_iter().filter(|next| seen.insert(*next)),
                );
            }
            seen.contains(start)
        };
        self.modules.keys().filter(reaches_itself).map(|module| module.join("::")).collect()
    }
}

fn sources(folder: &Path) -> Vec<(String, String)> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            files.extend(sources(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            let name = path.strip_prefix("src").unwrap().display().to_string();
            files.push((name, fs::read_to_string(&path).unwrap()));
        }
    }
    files
}

fn ours() -> Crate {
    Crate::parse(&sources(Path::new("src")))
}

#[test]
fn a_part_imports_only_from_lower_layers() {
    assert_eq!(ours().upward_imports(), [""; 0]);
}

#[test]
fn no_module_imports_itself_through_others() {
    assert_eq!(ours().circles(), [""; 0]);
}

#[test]
fn every_way_of_writing_a_wrong_import_is_seen() {
    for wrong in [
        "use crate::high::Thing;",
        "use crate::{high::Thing, low};",
        "use crate::Thing;",
        "use super::super::high::*;",
        "fn make() -> crate::Thing {}",
    ] {
        let files = [
            ("lib.rs", "mod low;\n\nmod high;\n\npub use high::Thing;"),
            ("low/mod.rs", "mod inner; pub use inner::Part;"),
            ("low/inner.rs", wrong),
            ("high.rs", "use crate::low::Part; pub struct Thing;"),
        ];
        let parsed = Crate::parse(&files.map(|(name, text)| (name.to_owned(), text.to_owned())));
        assert_eq!(parsed.upward_imports(), ["low::inner imports high"], "{wrong}");
        assert_eq!(parsed.circles(), ["high", "low::inner"], "{wrong}");
    }
}

#[test]
fn unsafe_code_is_only_next_to_the_system_or_the_cpu() {
    for module in ours().modules.values().filter(|module| module.has_unsafe) {
        let name = module.path.join("::");
        let is_for_one_architecture = name.contains("x86_64") || name.contains("aarch64");
        assert!(
            is_for_one_architecture
                || ["base::cpu", "base::fs::mapping", "base::fs::platform", "cli::signals"]
                    .contains(&name.as_str()),
            "{name}"
        );
    }
}

/// The string literals of one file, outside its tests and its documentation.
#[derive(Default)]
struct Literals(Vec<String>);

impl Visit<'_> for Literals {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.0.push(literal.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.push(call.tokens.to_string());
    }
}

#[test]
fn only_the_outer_layers_and_next_step_spell_flags_and_commands() {
    // The last seven hold the flags of other programs.
    let may_spell = [
        "cli/",
        "render/",
        "next_step/",
        "report/grouping/",
        "sample/",
        "catalog/entry",
        "base/secret/tables",
        "work/git",
        "work/review/blobs",
        "work/review/branch",
    ];
    let mut found = Vec::new();
    for (name, text) in sources(Path::new("src")) {
        if may_spell.iter().any(|part| name.starts_with(part)) {
            continue;
        }
        let mut literals = Literals::default();
        literals.visit_file(&syn::parse_file(&text).unwrap());
        for literal in literals.0 {
            let has_flag =
                literal.split("--").skip(1).any(|rest| rest.starts_with(char::is_alphabetic));
            if has_flag || literal.contains("`ledgerscan ") {
                found.push(format!("{name}: {literal}"));
            }
        }
    }
    assert_eq!(found, [""; 0]);
}
