//! The code keeps to what `docs/architecture.md` says of its modules.

use std::path::Path;

use regex::Regex;

/// Text that only these modules may hold.
const SECRETS: [(&str, &[&str]); 4] = [
    (r"tree_sitter", &["syntax", "main.rs"]),
    (r"tower_lsp_server|tokio", &["lsp"]),
    (r"\bfs::|\.exists\(\)|\.metadata\(\)|WalkBuilder", &["project"]),
    (r"\b(e?println!|stdout\(\))", &["cli", "lsp"]),
];

/// Each source file but the tests, as its top module, its path and its text.
fn sources() -> Vec<(String, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("server/src");
    let paths = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let read = |path: std::path::PathBuf| {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap().to_owned();
        let is_wanted = name.ends_with(".rs") && !name.contains("tests");
        is_wanted.then(|| {
            (name.split('/').next().unwrap().to_owned(), name, std::fs::read_to_string(path).unwrap())
        })
    };
    paths.filter_map(read).collect()
}

#[test]
fn a_module_uses_only_those_above_it_in_the_table() {
    let (row, import) = (Regex::new(r"(?m)^\| `([a-z]+)` \|").unwrap(), Regex::new(r"crate::(\w*)").unwrap());
    let page = include_str!("../../docs/architecture.md");
    let order: Vec<_> = row.captures_iter(page).map(|found| found[1].to_owned()).collect();
    for (module, path, text) in sources().into_iter().filter(|(module, ..)| !module.ends_with(".rs")) {
        let level = order
            .iter()
            .position(|it| *it == module)
            .unwrap_or_else(|| panic!("{module} is not in the table"));
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        for used in code.flat_map(|line| import.captures_iter(line)) {
            assert!(order[..=level].contains(&used[1].to_owned()), "{path} uses {}", &used[0]);
        }
    }
}

#[test]
fn the_parser_the_protocol_the_disk_and_the_terminal_each_stay_in_their_module() {
    let sources = sources();
    for (pattern, keepers) in SECRETS {
        let pattern = Regex::new(pattern).unwrap();
        let holders: Vec<_> = sources.iter().filter(|(.., text)| pattern.is_match(text)).collect();
        assert!(!holders.is_empty(), "nothing matches {pattern}");
        for (module, path, _) in holders {
            assert!(keepers.contains(&module.as_str()), "{path} matches {pattern}");
        }
    }
}
