//! The commands that the manual shows really run, and its links lead somewhere.
#![cfg(unix)]

use std::fs::{read_dir, read_to_string};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::Sandbox;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn pages() -> impl Iterator<Item = PathBuf> {
    let files = read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.filter(|file| file.extension().is_some_and(|end| end == "md"));
    pages.chain([root().join("README.md")])
}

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
    let binary_folder = Path::new(assert_cmd::cargo::cargo_bin!("nnbox")).parent().unwrap();
    let path = format!("{}:{}", binary_folder.display(), std::env::var("PATH").unwrap());
    let mut commands = 0;
    for page in pages() {
        let (sandbox, script) = (Sandbox::new(), script(&read_to_string(&page).unwrap()));
        std::os::unix::fs::symlink(root().join("docs"), sandbox.path("docs")).unwrap();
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

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
        heading.trim_matches(['#', ' ']).to_lowercase().replace(is_dropped, "").replace(' ', "-")
    };
    for page in pages() {
        let text = read_to_string(&page).unwrap();
        for link in text.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = |text: String| {
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            let leads = |text| wanted.is_empty() || has_heading(text);
            assert!(
                link.starts_with("https:") || read_to_string(target).is_ok_and(leads),
                "{}: {link}",
                page.display()
            );
        }
    }
}
