//! Running exported models in the programs that they are made for.

use std::ffi::OsString;
use std::io::Write;
use std::process::Command;

use nn_model::data::Kind;
use serde_json::{Value, json};

use super::zoo::Case;
use crate::sandbox::Sandbox;

const DOUBLE: f64 = 1e-9;
const FLOAT: f64 = 1e-4;
const PRECISIONS: [(&str, f64); 2] = [("double", DOUBLE), ("float", FLOAT)];

pub(super) const COMPILER: Tool = ("cc", &["--version"]);
pub(super) const OFFICE: Tool = ("soffice", &["--version"]);
pub(super) const PYTHON: Tool = ("NNBOX_PYTHON", &["-c", "import onnx, onnxruntime, openpyxl"]);

/// A program, or the variable that names it, and arguments with which it succeeds if it is there.
type Tool = (&'static str, &'static [&'static str]);

fn program(tool: Tool) -> OsString {
    if tool == PYTHON { std::env::var_os(tool.0).unwrap_or_default() } else { tool.0.into() }
}

/// Whether `check` has its tools. If not, it says so past the test harness's capture.
pub(crate) fn can_run(check: &str, tools: &[Tool]) -> bool {
    let works = |tool: Tool| {
        Command::new(program(tool)).args(tool.1).output().is_ok_and(|run| run.status.success())
    };
    let Some(&tool) = tools.iter().find(|&&tool| !works(tool)) else { return true };
    let missing = match tool {
        PYTHON => "NNBOX_PYTHON names no Python with onnx, onnxruntime and openpyxl".to_owned(),
        (name, _) => format!("{name} is not on PATH"),
    };
    let line = format!("skipped: {check}: {missing}\n");
    assert!(std::env::var_os("NNBOX_NO_SKIP").is_none(), "{line}");
    std::io::stderr().write_all(line.as_bytes()).unwrap();
    false
}

#[track_caller]
fn output_of(sandbox: &Sandbox, command: &mut Command) -> String {
    let output = command.current_dir(sandbox.path("")).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}\n{out}{err}");
    out
}

/// Builds C files with no warning, and returns what the program prints.
pub(super) fn build_and_run(sandbox: &Sandbox, arguments: &str) -> String {
    let flags = "-std=c99 -Wall -Wextra -pedantic -Wshadow -Wconversion -Wdouble-promotion -Werror";
    // MinGW's own `isnan` sets this one off.
    let excused = if cfg!(windows) { " -Wno-float-conversion" } else { "" };
    let arguments = format!("{flags}{excused} {arguments} -o program -lm");
    output_of(sandbox, Command::new("cc").args(arguments.split(' ')));
    output_of(sandbox, &mut Command::new(sandbox.path("program")))
}

/// One program holds every model in both precisions, each with its self-test.
pub(super) fn check_c(sandbox: &Sandbox, cases: &[Case]) {
    let (mut head, mut main, mut wanted) = (String::new(), String::new(), Vec::new());
    for (case, (precision, tolerance)) in
        cases.iter().flat_map(|case| PRECISIONS.map(|p| (case, p)))
    {
        let (name, prefix) = (&case.name, format!("{}_{precision}", case.name));
        sandbox.run(&format!(
            "export {name}.nnbox -o {prefix}.c --prefix {prefix} --precision {precision}"
        ));
        let upper = prefix.to_uppercase();
        head += &format!(
            "#define {upper}_SELF_TEST\n#define main {prefix}_main\n#include \"{prefix}.c\"\n#undef main\n"
        );
        main += &format!("{prefix}_main();\n");
        for row in &case.rows {
            let cells: Vec<_> =
                row.iter().map(|cell| format!("{cell:?}").replace("NaN", "(double)NAN")).collect();
            main += &format!(
                "show({prefix}_predict, (double[]){{{}}}, {upper}_OUTPUTS);\n",
                cells.join(", ")
            );
        }
        wanted.push((case, tolerance));
    }
    let show = r#"static void show(int (*predict)(const double *, double *), const double *in, int count) {
        double out[8];
        printf("%d", predict(in, out) & 3);
        for (int i = 0; i < count; i++) printf(" %.17g", out[i]);
        puts("");
    }"#;
    sandbox.write("all.c", format!("{head}{show}\nint main(void) {{\n{main}return 0;\n}}\n"));
    let printed = build_and_run(sandbox, "all.c");
    let mut lines = printed.lines();
    for (case, tolerance) in wanted {
        assert_eq!(lines.next(), Some("self-test passed"), "{} to {tolerance}", case.command);
        for (row, &flags) in case.flags.iter().enumerate() {
            let found: Vec<f64> =
                lines.next().unwrap().split(' ').map(|n| n.parse().unwrap()).collect();
            assert_eq!(found[0], flags, "{}, row {row}", case.command);
            case.assert_answers(row, &found[1..], tolerance);
        }
    }
}

/// A row as a person would type it.
fn typed(case: &Case, row: usize) -> Value {
    let cells = case.model.schema().inputs.iter().zip(&case.rows[row]);
    let cells = cells.map(|(input, &cell)| match &input.kind {
        Kind::Categories(labels) if cell >= 0.0 => json!(labels[cell as usize]),
        Kind::Categories(_) if cell < 0.0 => json!("elsewhere"),
        _ => json!(cell),
    });
    cells.collect()
}

/// Exports each case, and has `run.py` answer its rows.
fn answers(
    sandbox: &Sandbox,
    extension: &str,
    jobs: &[(&Case, String, Vec<Value>)],
) -> Vec<Vec<Value>> {
    assert!(!jobs.is_empty(), "no model is small enough for {extension}");
    let jobs = jobs.iter().enumerate().map(|(at, (case, options, rows))| {
        let file = format!("{}-{at}.{extension}", case.name);
        sandbox.run(&format!("export {}.nnbox -o {file} {options}", case.name));
        json!({ "file": file, "rows": rows })
    });
    sandbox.write("jobs.json", jobs.collect::<Value>().to_string());
    sandbox.write("run.py", include_str!("run.py"));
    let printed = output_of(sandbox, Command::new(program(PYTHON)).args(["run.py", extension]));
    serde_json::from_str(&printed).unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

/// Each job is a case, the options of its export, the rows to try and the tolerance.
fn check_rows(sandbox: &Sandbox, extension: &str, jobs: &[(&Case, String, Vec<usize>, f64)]) {
    let typed_jobs = jobs.iter().map(|(case, options, rows, _)| {
        (*case, options.clone(), rows.iter().map(|&row| typed(case, row)).collect())
    });
    let found = answers(sandbox, extension, &typed_jobs.collect::<Vec<_>>());
    for (at, (case, _, rows, tolerance)) in jobs.iter().enumerate() {
        for (place, &row) in rows.iter().enumerate() {
            let outputs: Vec<_> = found[at][place].as_array().unwrap().iter().map(number).collect();
            case.assert_answers(row, &outputs, *tolerance);
        }
    }
}

fn all_rows(case: &Case) -> Vec<usize> {
    (0..case.rows.len()).collect()
}

pub(super) fn check_onnx(sandbox: &Sandbox, cases: &[Case]) {
    let jobs = cases.iter().filter(|case| case.is_network()).flat_map(|case| {
        [("", FLOAT), ("--precision double", DOUBLE)]
            .map(|(options, tolerance)| (case, options.into(), all_rows(case), tolerance))
    });
    check_rows(sandbox, "onnx", &jobs.collect::<Vec<_>>());
}

pub(super) fn check_json(sandbox: &Sandbox, cases: &[Case]) {
    let jobs = cases.iter().map(|case| (case, String::new(), all_rows(case), DOUBLE));
    check_rows(sandbox, "json", &jobs.collect::<Vec<_>>());
}

fn with_at_most(weights: usize, cases: &[Case]) -> impl Iterator<Item = &Case> {
    cases.iter().filter(move |case| case.model.ensemble().weight_count() <= weights)
}

pub(super) fn check_formulas(sandbox: &Sandbox, cases: &[Case]) {
    let jobs = with_at_most(nn_export::MAX_FORMULA_WEIGHTS, cases).map(|case| {
        // What a map does about a gap is told in words, which only a person can follow.
        let rows =
            all_rows(case).into_iter().filter(|&row| case.is_network() || case.flags[row] == 0.0);
        (case, String::new(), rows.collect(), DOUBLE)
    });
    check_rows(sandbox, "txt", &jobs.collect::<Vec<_>>());
}

/// Each workbook costs LibreOffice a moment, so only those that `is_rich` get every sort of row.
pub(super) fn check_workbooks(sandbox: &Sandbox, cases: &[Case], is_rich: impl Fn(&Case) -> bool) {
    let rows_of = |case| if is_rich(case) { 0..4 } else { 0..1 };
    let jobs = with_at_most(nn_export::MAX_WORKBOOK_WEIGHTS, cases).map(|case| {
        let example = is_rich(case).then(|| json!([]));
        (
            case,
            String::new(),
            example.into_iter().chain(rows_of(case).map(|row| typed(case, row))).collect(),
        )
    });
    let jobs: Vec<_> = jobs.collect();
    for ((case, ..), found) in jobs.iter().zip(answers(sandbox, "xlsx", &jobs)) {
        for row in rows_of(case) {
            let results = found[row + usize::from(is_rich(case))].as_array().unwrap();
            let [shown @ .., out_of_range, filled] = &results[..] else { panic!("{results:?}") };
            let flags = number(&out_of_range[1]) + 2.0 * number(&filled[1]);
            assert_eq!(flags, case.flags[row], "{}, row {row}", case.command);
            let is_output = |result: &&Value| {
                !result[1].is_string() && result[0] != "label" && result[0] != "cluster"
            };
            let outputs: Vec<_> =
                shown.iter().filter(is_output).map(|result| number(&result[1])).collect();
            case.assert_answers(row, &outputs, DOUBLE);
            if shown[0][0] == "class_predicted" {
                let likeliest =
                    outputs.iter().position(|&p| outputs.iter().all(|&other| p >= other));
                assert_eq!(shown[0][1], case.model.classes().unwrap()[likeliest.unwrap()]);
            }
        }
    }
}
