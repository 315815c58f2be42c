//! Imports point one way, and `unsafe` stays where it is fenced.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(Some(path.with_extension("rs")).filter(|file| file.exists())),
    }
}

/// The groups of modules in `lib.rs`, lowest first.
fn layers() -> Vec<Vec<String>> {
    let module = |line: &str| {
        Some(
            line.trim_start_matches("pub ")
                .strip_prefix("mod ")?
                .trim_end_matches(';')
                .to_owned(),
        )
    };
    let text = fs::read_to_string("src/lib.rs").unwrap();
    let groups = text
        .split("\n\n")
        .map(|group| group.lines().filter_map(module).collect::<Vec<_>>());
    groups.filter(|group| !group.is_empty()).collect()
}

#[test]
fn a_module_imports_only_from_lower_layers() {
    let layers = layers();
    assert!(layers.len() > 5);
    for (level, module) in layers
        .iter()
        .enumerate()
        .flat_map(|(level, layer)| layer.iter().map(move |module| (level, module)))
    {
        for file in sources(&Path::new("src").join(module)) {
            let text = fs::read_to_string(&file).unwrap();
            let code: String = text
                .lines()
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect();
            for other in layers[level..]
                .iter()
                .flatten()
                .filter(|other| *other != module)
            {
                assert!(
                    !code.contains(&format!("crate::{other}::")),
                    "{} imports {other}",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn unsafe_code_is_in_five_small_files() {
    let mut files = sources(Path::new("src"));
    files.retain(|file| fs::read_to_string(file).unwrap().contains("unsafe {"));
    files.sort();
    let fenced = [
        "src/cli/signals.rs",
        "src/input/mapping.rs",
        "src/simd/avx2.rs",
        "src/simd/avx512.rs",
        "src/simd/sha_ni.rs",
    ];
    assert_eq!(files, fenced.map(PathBuf::from));
}
