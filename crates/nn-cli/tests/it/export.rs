//! `nnbox export`: each format, run by the program that it is made for, against `predict`.

pub(crate) mod tools;
mod zoo;

use serde_json::{Value, json};
use tools::{COMPILER, OFFICE, PYTHON, can_run};

use crate::sandbox::{Sandbox, assert_says};

#[test]
fn c_answers_and_flags_as_predict_does() {
    if can_run("C export", &[COMPILER]) {
        let sandbox = Sandbox::new();
        tools::check_c(&sandbox, &zoo::every_kind(&sandbox));
    }
}

#[test]
fn onnx_passes_the_checker_and_answers_as_predict_does() {
    if can_run("ONNX export", &[PYTHON]) {
        let sandbox = Sandbox::new();
        tools::check_onnx(&sandbox, &zoo::every_kind(&sandbox));
    }
}

#[test]
fn workbooks_recalculate_to_what_predict_answers() {
    if can_run("workbook export", &[PYTHON, OFFICE]) {
        let sandbox = Sandbox::new();
        let is_rich = |case: &zoo::Case| {
            ["y,steps", "--ensemble", "--neighbours 3", "cosine"]
                .iter()
                .any(|words| case.command.contains(words))
        };
        tools::check_workbooks(&sandbox, &zoo::every_kind(&sandbox), is_rich);
    }
}

#[test]
fn the_printed_digits_of_formulas_and_json_give_what_predict_answers() {
    if can_run("formula and JSON export", &[PYTHON]) {
        let sandbox = Sandbox::new();
        let cases = zoo::every_kind(&sandbox);
        tools::check_formulas(&sandbox, &cases);
        tools::check_json(&sandbox, &cases);
    }
}

#[test]
fn the_advisors_ensembles_keep_their_answers_in_every_format() {
    if can_run("export of ensembles", &[COMPILER, PYTHON, OFFICE]) {
        let sandbox = Sandbox::new();
        let cases = zoo::advised(&sandbox);
        tools::check_c(&sandbox, &cases);
        tools::check_onnx(&sandbox, &cases);
        tools::check_json(&sandbox, &cases);
        tools::check_formulas(&sandbox, &cases);
        tools::check_workbooks(&sandbox, &cases, |_| false);
    }
}

/// A sandbox with `line.nnbox`, a model of `y = 3x + 500`.
fn line() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.table("line.csv", "x,y", 50, |row| format!("{},{}", 4 * row, 12 * row + 500));
    sandbox
        .run("train line.csv -t y --model perceptron --trainer lm --regularize none -o line.nnbox");
    sandbox
}

#[test]
fn the_formula_of_a_line_is_that_line() {
    assert_says(&line().run("export line.nnbox --format formula").out, &["\ny = 3*x + 500\n"]);
}

#[test]
fn a_program_uses_the_c_file_as_its_header_and_gets_names_back_unchanged() {
    if !can_run("C header", &[COMPILER]) {
        return;
    }
    let sandbox = Sandbox::new();
    zoo::train(&sandbox, "m", vec!["train t.csv -t class --model perceptron".into()]);
    sandbox.run("export m0.nnbox -o model.c");
    sandbox.write(
        "main.c",
        r#"#include <stdio.h>
        #define NNBOX_DECLARATIONS_ONLY
        #include "model.c"
        int main(void) {
            double in[NNBOX_INPUTS] = {5, 1e6, 0, -5.5, 0, NNBOX_IN_SCRIPT_IS_ON, 0.5}, out[NNBOX_OUTPUTS];
            in[NNBOX_IN_A_B_2] = NNBOX_IN_A_B_2_IS_MINUS_1;
            printf("%d|", nnbox_predict(in, out));
            in[NNBOX_IN_A_B_2] = 0.5;
            printf("%d|", nnbox_predict(in, out) == NNBOX_RANGE_EXCEEDED);
            for (int i = 0; i < NNBOX_INPUTS; i++) printf("%s|", nnbox_input_names[i]);
            printf("%s|%s|", nnbox_output_names[NNBOX_OUT_MINUS], nnbox_output_names[NNBOX_OUT_MINUS_1]);
            printf("%s", nnbox_output_names[NNBOX_OUT_A1_SCRIPT]);
            return 0;
        }
        "#,
    );
    let document: Value =
        serde_json::from_str(&sandbox.run("export m0.nnbox -f json").out).unwrap();
    let inputs = document["inputs"].as_array().unwrap();
    let names: Vec<_> = inputs.iter().map(|input| input["name"].as_str().unwrap()).collect();
    assert_eq!(names[..6], zoo::INPUTS[..6]);
    let printed = tools::build_and_run(&sandbox, "-O2 main.c model.c");
    assert_eq!(printed, [&["0", "1"], &names[..], &zoo::CLASSES].concat().join("|"));
    let categories = inputs[4]["categories"].as_array().unwrap();
    assert!(zoo::SITES.iter().all(|site| categories.contains(&json!(site))), "{categories:?}");
}

#[test]
fn the_self_test_fails_when_a_weight_is_changed() {
    if can_run("C self-test", &[COMPILER]) {
        let sandbox = line();
        let source = sandbox.run("export line.nnbox -f c").out;
        let damaged = source.replace("sums[unit] = sum;", "sums[unit] = sum * 1.000001;");
        let main = "#undef main\nint main(void) { return !self_test(); }\n";
        sandbox.write("line.c", damaged + main);
        let printed = tools::build_and_run(&sandbox, "-DNNBOX_SELF_TEST -Dmain=self_test line.c");
        assert_says(&printed, &["should be", "self-test failed"]);
    }
}

#[test]
fn the_extension_chooses_the_format_and_one_model_gives_one_file() {
    let sandbox = line();
    for (file, format) in [
        ("a.c", "c"),
        ("a.ONNX", "onnx"),
        ("a.xlsx", "xlsx"),
        ("a.txt", "formula"),
        ("a.json", "json"),
    ] {
        assert_eq!(sandbox.json(&format!("export line.nnbox -o {file}"))["format"], format);
        sandbox.run(&format!("export line.nnbox --format {format} -o named"));
        assert_eq!(sandbox.bytes(file), sandbox.bytes("named"), "{format}");
    }
}

#[test]
fn options_that_do_not_apply_are_refused_and_nothing_is_overwritten() {
    let sandbox = line();
    sandbox.write("kept.xlsx", "kept");
    sandbox.fails(2, "export line.nnbox -o kept.xlsx --precision float", &["--precision", "xlsx"]);
    sandbox.fails(2, "export line.nnbox -o a.onnx --prefix a", &["--prefix", "onnx"]);
    sandbox.fails(2, "export line.nnbox -o a.c --prefix 1a", &["--prefix", "letter"]);
    sandbox.fails(2, "export line.nnbox -o a.bin", &["--format"]);
    sandbox.fails(2, "export line.nnbox -f xlsx", &["-o"]);
    assert!(
        !sandbox.command("export line.nnbox -f c -o line.nnbox").output().unwrap().status.success()
    );
    sandbox.run("inspect line.nnbox");
    assert_eq!(sandbox.text("kept.xlsx"), "kept");
}

#[test]
fn a_memory_is_exported_as_json_with_its_weights() {
    let sandbox = Sandbox::new();
    sandbox.write("p.csv", "a,b,c\n1,1,0\n0,0,1\n").run("hopfield p.csv -o p.nnbox");
    let recall = &sandbox.json("export p.nnbox -f json")["members"][0]["steps"][1];
    let weight = |from: usize, to: usize| recall["weights"][from][to].as_f64().unwrap();
    assert_eq!(recall["symbols"], json!([0.0, 1.0]));
    assert!(weight(0, 0) == 0.0 && weight(0, 1) > 0.0 && weight(0, 2) == -weight(0, 1), "{recall}");
    sandbox.fails(1, "export p.nnbox -f c", &["hopfield", "json"]);
}

#[test]
fn a_format_that_cannot_hold_a_model_says_what_to_do() {
    let sandbox = line();
    sandbox.run("train line.csv -t y --hidden 230,230 --trainer adam --epochs 1 --validation 0 -o big.nnbox");
    sandbox.fails(1, "export big.nnbox -f formula", &["--max-weights 1000"]);
    sandbox.fails(1, "export big.nnbox -o big.xlsx", &["--max-weights 50000"]);
    sandbox.run("train line.csv -t y --model cpn -o cpn.nnbox");
    sandbox.fails(1, "export cpn.nnbox -o cpn.onnx", &["cpn", "export it as c"]);
    sandbox.table("tiny.csv", "x,y", 20, |row| format!("{row}e-60,{row}"));
    sandbox.run("train tiny.csv -t y --hidden 1 --validation 0 -o tiny.nnbox");
    sandbox.fails(1, "export tiny.nnbox -o tiny.onnx", &["--precision double"]);
}
