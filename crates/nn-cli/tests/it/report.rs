//! `nnbox report` and `--report`.

use std::process::Command;

use crate::export::tools::can_run;
use crate::sandbox::{Sandbox, assert_says, noise};

/// Names that would break a page if they were not kept as text.
const INPUT: &str = "</script><img src=x>温度 & давление";
const LABELS: [&str; 3] = ["<b>甲</b>", "]]>=1+1", "-1"];

/// Each kind of report: its name, the command that makes it, and the figures that it must have.
const KINDS: [(&str, &str, &str); 14] = [
    (
        "numbers",
        "train t.csv --target y --hidden 2 --epochs 8 --learning-curve -o m",
        "predicted-against-actual predicted-against-actual-2 residuals importance two-inputs responses error-by-epoch error-surface learning-curve network",
    ),
    (
        "classes",
        "train t.csv --target kind --hidden 2 --epochs 8 --validation 0.3 -o m",
        "confusion roc calibration decision-boundary responses error-surface network",
    ),
    ("search", "train t.csv --target y --effort quick --time-limit 0.3 -o m", "search network"),
    (
        "counter",
        "train t.csv --target y,b --model cpn -o m",
        "residuals u-matrix output-planes input-planes",
    ),
    ("cv", "cv t.csv --target kind --hidden 2 --epochs 4", "confusion roc comparison folds"),
    (
        "map",
        "map t.csv --label kind --clusters 3 -o m",
        "u-matrix hits clusters labels input-planes",
    ),
    ("spectra", "map surface-quality.csv --inputs db* --topology rect -o m", "u-matrix curves"),
    ("hebb", "hebb t.csv --components 2 -o m", "variance components weights"),
    ("hopfield", "hopfield patterns.csv -o m", "patterns robustness weights"),
    (
        "decide",
        "decide repair-loss.csv --likelihood repair-test.csv",
        "strategy risk-set risks prior",
    ),
    ("curve", "neuron curve tanh", "activation"),
    ("respond", "neuron respond --weights 1,1 --values 1,0", "responses activation"),
    (
        "learn",
        "neuron learn t.csv --inputs b --target y --rule delta --epochs 3",
        "weights error-by-epoch",
    ),
    ("spikes", "neuron spikes --constant 1.5", "spikes"),
];

fn sandbox() -> Sandbox {
    let sandbox =
        Sandbox::with_examples(&["repair-loss.csv", "repair-test.csv", "surface-quality.csv"]);
    sandbox.table("t.csv", &format!("{INPUT},b,y,kind"), 60, |row| {
        let (a, b) = (noise(row, 0), noise(row, 1));
        format!("{a},{b},{},{}", a * b + b, LABELS[(3.0 * a) as usize])
    });
    let header: Vec<String> = (0..36).map(|cell| format!("p{cell}")).collect();
    sandbox.table("patterns.csv", &header.join(","), 2, |row| {
        (0..36)
            .map(|cell| if noise(row, cell) < 0.5 { "0" } else { "1" })
            .collect::<Vec<_>>()
            .join(",")
    });
    sandbox
}

/// Runs `command` with a report, and checks what every report must hold to.
#[track_caller]
fn report(sandbox: &Sandbox, name: &str, command: &str) -> String {
    sandbox.run(&format!("{command} --report {name}.html"));
    let html = sandbox.text(&format!("{name}.html"));
    for unwanted in ["NaN", "<img", "<b>甲", "]]>", "href=\"http"] {
        assert!(!html.contains(unwanted), "{unwanted} is in the report of: {command}");
    }
    assert!(html.len() < 3_000_000, "{} bytes from: {command}", html.len());
    html
}

/// The page as Chromium holds it once its script has run.
fn load(sandbox: &Sandbox, file: &str) -> String {
    // Its sandbox starts neither as root nor where user namespaces are barred, as on CI machines.
    // The page is our own, and loads nothing.
    let flags = "--headless --no-sandbox --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --dump-dom";
    let run = Command::new("chromium")
        .args(flags.split_whitespace())
        .arg(format!("--user-data-dir={}", sandbox.path("profile").display()))
        .arg(sandbox.path(file))
        .output()
        .unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    String::from_utf8(run.stdout).unwrap()
}

#[test]
fn every_kind_has_its_figures_and_loads_in_a_browser() {
    let sandbox = sandbox();
    let has_browser = can_run("reports in a browser", &[("chromium", &["--version"])]);
    for (name, command, figures) in KINDS {
        let html = report(&sandbox, name, command);
        for id in figures.split(' ') {
            assert!(html.contains(&format!("<figure id=\"{id}\"")), "{name} has no {id}");
        }
        if has_browser {
            let page = load(&sandbox, &format!("{name}.html"));
            let links = page.matches(".svg\" href=\"blob:").count();
            assert_eq!(
                links,
                html.matches("<figure").count(),
                "links to save the figures of {name}"
            );
            assert_eq!((page.matches("<script").count(), page.matches("<img").count()), (1, 0));
        }
    }
}

#[test]
fn a_report_says_which_rows_it_shows() {
    let sandbox = sandbox();
    let train = "train t.csv --target y --ignore kind --hidden 2 --epochs 5 -o m";
    let html = report(&sandbox, "folds", train);
    assert_says(&html, &["60 held-out rows", "60 rows of t.csv, which may have trained it"]);
    assert_says(&html, &["&lt;/script&gt;&lt;img src=x&gt;温度 &amp; давление"]);

    let html = report(&sandbox, "none", &format!("{train} --validation 0"));
    assert!(html.contains("has no estimate") && !html.contains("held-out rows"));

    sandbox.write("new.csv", format!("b,{INPUT}\n0.5,0.25\n"));
    let html = sandbox.run("report m new.csv -o -").out;
    assert!(html.contains("No row of new.csv has the target") && !html.contains("Residuals"));
}

#[test]
fn the_verdict_on_a_decision_is_the_textbook_answer() {
    let html = report(&sandbox(), "r", "decide repair-loss.csv");
    assert_says(&html, &["Choose at random (replace 67%, repair 33%).", "at most 2.333"]);
}

#[test]
fn a_report_is_checked_before_the_work_and_never_replaces_an_input() {
    let sandbox = sandbox();
    let table = sandbox.bytes("t.csv");
    for command in [
        "train t.csv --target y -o m",
        "cv t.csv --target y",
        "map t.csv -o m",
        "hebb t.csv -o m",
        "hopfield t.csv -o m",
        "decide t.csv",
        "neuron spikes t.csv",
    ] {
        for target in ["t.csv", "absent/r.html"] {
            let run = sandbox.command(&format!("{command} --report {target}")).output().unwrap();
            assert_says(&String::from_utf8_lossy(&run.stderr), &["error", target]);
        }
    }
    sandbox.fails(2, "map t.csv -o m --report m", &["two outputs"]);
    sandbox.fails(2, "map t.csv -o m --report -", &["--report must name a file"]);
    assert!(!sandbox.path("m").exists() && sandbox.bytes("t.csv") == table);

    sandbox.run("map t.csv -o m");
    let model = sandbox.bytes("m");
    assert!(!sandbox.command("report m t.csv -o m").output().unwrap().status.success());
    assert_eq!(sandbox.bytes("m"), model);
}

#[test]
fn long_tables_large_maps_and_many_classes_make_small_reports() {
    let sandbox = Sandbox::new();
    let header: Vec<String> =
        (0..40).map(|input| format!("{}{input}", ["a", "b"][input % 2])).collect();
    sandbox.table("wide.csv", &(header.join(",") + ",class"), 600, |row| {
        let cells: String = (0..40).map(|input| format!("{:.3},", noise(row, input))).collect();
        format!("{cells}c{}", row % 200)
    });
    let map =
        "map wide.csv --label class --grid 100x100 --init random --radius 0.5:0.5 --epochs 1 -o m";
    assert_says(&report(&sandbox, "map", map), &["of 40 inputs"]);
    let classes = "train wide.csv --target class --model perceptron --epochs 2 --validation 0 -o m";
    assert_says(&report(&sandbox, "classes", classes), &["30 of 200 classes"]);

    sandbox.table("long.csv", "x,y", 1_000_000, |row| {
        format!("{},{}", row % 997, row % 997 + row % 7)
    });
    let long = "train long.csv --target y --hidden 1 --epochs 1 --validation 0 -o m";
    assert_says(&report(&sandbox, "long", long), &["1,800 of 1,000,000 rows of long.csv"]);
}

#[test]
fn the_error_surface_lies_over_the_weights_that_are_asked_for() {
    let sandbox = sandbox();
    sandbox.run("train t.csv --target y --inputs b --hidden 2 --epochs 5 --validation 0 -o m");
    let html = sandbox.run("report m t.csv --surface 0:1:b 1:0:(bias) -o -").out;
    assert_says(&html, &["layer 0, unit 1, from b", "layer 1, unit 0, from (bias)"]);
    sandbox.fails(2, "report m t.csv --surface 0:1:b 0:2:b -o -", &["0:2:b", "--weights"]);
    sandbox.fails(2, "report m t.csv --surface 0:1:b 0:1:b -o -", &["different"]);
    sandbox.write("new.csv", "b\n0.5\n");
    sandbox.fails(2, "report m new.csv --surface 0:0:b 0:1:b -o -", &["targets"]);
}

#[test]
fn a_report_names_the_inputs_that_are_missing_or_out_of_range() {
    let sandbox = sandbox();
    sandbox.run("train t.csv --target y --inputs b --hidden 2 --epochs 5 --validation 0 -o m");
    sandbox.write("new.csv", "b,y\n0.5,1\n,1\n90,1\n");
    let html = sandbox.run("report m new.csv -o -").out;
    assert_eq!(html.matches("1 of 3 rows: b (1)").count(), 2);
}
