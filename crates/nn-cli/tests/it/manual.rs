//! The commands that the manual shows really run.
#![cfg(unix)]

use std::path::Path;
use std::process::Command;

use crate::sandbox::Sandbox;

/// The `sh` blocks of a page that call `nnbox`, as one script.
fn script(page: &str) -> String {
    let blocks = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let runs_here = |block: &&str| {
        block.lines().any(|line| line.starts_with("nnbox ")) && !block.contains("cargo ")
    };
    blocks.filter(runs_here).collect()
}

#[test]
fn every_page_runs_from_the_repository_root() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let binary_folder = Path::new(assert_cmd::cargo::cargo_bin!("nnbox")).parent().unwrap();
    let path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
    let pages = std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut commands = 0;
    for page in pages
        .chain([root.join("README.md")])
        .filter(|page| page.extension().is_some_and(|end| end == "md"))
    {
        let (sandbox, script) = (Sandbox::new(), script(&std::fs::read_to_string(&page).unwrap()));
        std::os::unix::fs::symlink(root.join("docs"), sandbox.path("docs")).unwrap();
        let ran = Command::new("sh")
            .args(["-exc", &script])
            .env("PATH", &path)
            .current_dir(sandbox.path(""))
            .output()
            .unwrap();
        assert!(
            ran.status.success(),
            "{}:\n{}",
            page.display(),
            String::from_utf8_lossy(&ran.stderr)
        );
        commands += script.matches("nnbox ").count();
    }
    assert!(commands > 20, "only {commands} commands were found");
}
