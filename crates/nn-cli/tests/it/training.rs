//! `train`, `predict`, `evaluate`, `inspect` and `cv` on the main path.

use crate::sandbox::{Sandbox, assert_near, assert_says, cells, noise, numbers};

/// Two targets of two inputs, each with even noise of deviation 0.1.
fn waves(rows: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, first) in [("t.csv", 0), ("new.csv", rows)] {
        sandbox.table(name, "a,b,y,z", rows, |row| {
            let [a, b, e, f] = [0, 1, 2, 3].map(|column| 2.0 * noise(first + row, column) - 1.0);
            format!("{a},{b},{},{}", (3.0 * a).sin() + b + 0.173 * e, a * b + 0.173 * f)
        });
    }
    sandbox
}

fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

#[test]
fn the_estimate_the_folds_and_new_rows_all_find_the_noise() {
    let sandbox = waves(500);
    let trained = sandbox.json("train t.csv --target y,z --hidden 8 -o m");
    let (folds, tested) = (
        sandbox.json("cv t.csv --target y:z --hidden 8 --folds 4"),
        sandbox.json("evaluate m new.csv"),
    );
    for scores in [&trained["estimate"], &folds, &tested] {
        assert_eq!(scores["rows"], 500);
        assert_near(
            &[&scores["rmse"], &scores["rmse_by_target"]["z"]].map(number),
            &[0.102; 2],
            0.008,
        );
    }
    assert!(
        number(&folds["linear"]["rmse"]) > 0.3 && number(&folds["constant"]["rmse"]) > 0.6,
        "{folds}"
    );
    assert_eq!(sandbox.json("inspect m")["estimate"], trained["estimate"]);
}

#[test]
fn evaluate_scores_what_predict_writes() {
    let sandbox = waves(100);
    sandbox.run("train t.csv --target y --ignore z --hidden 4 -o m");
    let answers = sandbox.run("predict m new.csv --keep y").out;
    let gaps = numbers(&answers, "y")
        .into_iter()
        .zip(numbers(&answers, "y_predicted"))
        .map(|(y, estimate)| (y - estimate).powi(2));
    assert_near(
        &[number(&sandbox.json("evaluate m new.csv")["rmse"])],
        &[(gaps.sum::<f64>() / 100.0).sqrt()],
        1e-12,
    );
    assert!(answers.starts_with("y,y_predicted,out_of_range,filled\n"));
}

#[test]
fn a_goal_an_epoch_limit_and_validation_each_say_why_they_stopped() {
    let sandbox = waves(80);
    let train = |options: &str| {
        sandbox.json(&format!("train t.csv --target y --ignore z --hidden 20 -o m {options}"))
    };
    let reached = train("--goal 0.2 --validation 0");
    assert!(
        reached["stop"] == "goal"
            && number(&reached["training_rmse"]) <= 0.2
            && reached["estimate"].is_null()
    );
    let limited = train("--epochs 3 --validation 0");
    assert!(limited["stop"] == "epoch_limit" && limited["epochs"] == 3);
    let by_share = train("--regularize none --validation 0.25");
    assert!(
        by_share["stop"] == "validation_stalled"
            && by_share["rows"] == 60
            && by_share["estimate"]["rows"] == 20
    );
    let by_file = train("--regularize none --validation new.csv");
    assert_eq!(by_file["estimate"]["rmse"], sandbox.json("evaluate m new.csv")["rmse"]);
}

#[test]
fn rows_of_no_weight_teach_nothing_and_the_weight_is_no_input() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,y,w", 40, |row| {
        if row % 4 == 0 {
            format!("{row},999,0")
        } else {
            format!("{row},{},{}", 2 * row, 1 + row % 3)
        }
    });
    let trained = sandbox.json("train t.csv --target y --weight w --hidden 2 -o m");
    assert!(trained["rows"] == 30 && trained["inputs"] == serde_json::json!(["x"]));
    assert_near(
        &numbers(&sandbox.write("n.csv", "x\n20\n").run("predict m n.csv").out, "y_predicted"),
        &[40.0],
        0.05,
    );
    sandbox.write("t.csv", "x,y,w\n1,2,1\n2,5,-1\n3,3,1\n").fails(
        1,
        "train t.csv --target y --weight w -o m",
        &["line 3", "\"w\""],
    );
}

#[test]
fn a_missing_cell_that_tells_something_is_flagged_to_the_network() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,y", 80, |row| {
        if row % 4 == 0 {
            format!("-999,{}", 5.0 + 0.01 * noise(row, 1))
        } else {
            format!("{0},{0}", noise(row, 0))
        }
    });
    sandbox.run("train t.csv --target y --missing -999 --hidden 3 -o m");
    let answers = sandbox.write("n.csv", "x\n-999\n0.5\n").run("predict m n.csv").out;
    assert_near(&numbers(&answers, "y_predicted"), &[5.0, 0.5], 0.05);
}

#[test]
fn groups_keep_replicates_from_flattering_the_error() {
    let sandbox = Sandbox::new();
    // The target has nothing to do with the inputs, but each sample was measured four times.
    sandbox.table("t.csv", "sample,a,b,c,y", 80, |row| {
        let [a, b, c, y] =
            [0, 1, 2, 3].map(|column| noise(row / 4, column) + 0.001 * noise(row, column + 4));
        format!("{},{a},{b},{c},{y}", row / 4)
    });
    let options = "t.csv --target y --hidden 12 --regularize 0.001 --epochs 60";
    assert!(number(&sandbox.json(&format!("cv {options} --ignore sample"))["r2"]) > 0.7);
    assert!(
        number(&sandbox.json(&format!("cv {options} --group sample --predictions p.csv"))["r2"])
            < 0.2
    );
    assert!(
        number(&sandbox.json(&format!("train {options} --group sample -o m"))["estimate"]["r2"])
            < 0.2
    );
    assert!(numbers(&sandbox.text("p.csv"), "fold").chunks(4).all(|folds| folds == [folds[0]; 4]));
}

#[test]
fn rows_with_equal_inputs_stay_together_unless_the_inputs_have_few_settings() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "a,b,y", 120, |row| {
        format!(
            "{},{},{}",
            noise(row % 20, 0),
            noise(row % 20, 1),
            noise(row % 20, 2) + 0.01 * noise(row, 3)
        )
    });
    assert!(number(&sandbox.json("cv t.csv --target y --hidden 12 --epochs 60")["r2"]) < 0.2);
    sandbox.table("t.csv", "a,b,y", 24, |row| {
        format!("{},{},{}", row % 2, row / 2 % 2, (row ^ (row / 2)) % 2)
    });
    assert_eq!(sandbox.json("cv t.csv --target y --hidden 4")["accuracy"], 1.0);
}

#[test]
fn rows_that_a_model_has_learned_are_never_called_new() {
    let sandbox = waves(300);
    sandbox.run("train t.csv --target y --ignore z --hidden 4 -o m");
    assert!(sandbox.json("train t.csv --from m -o again")["estimate"].is_null());
    sandbox.run("predict again new.csv --interval 0.9");
    sandbox.fails(1, "cv t.csv --from m", &["already learned"]);
    assert_eq!(sandbox.json("train new.csv --from m -o again")["estimate"]["rows"], 300);
    assert!(
        sandbox.json("train t.csv --target y --hidden 2 --validation t.csv -o m")["estimate"]
            .is_null()
    );
}

#[test]
fn a_fold_too_small_to_split_again_still_gets_a_model() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "year,x,y", 60, |row| {
        format!("{},{},{}", 2001 + row / 10, noise(row, 0), noise(row, 0) * 2.0)
    });
    for options in
        ["--effort quick --max-weights 20", "--hidden 2 --validation 20%", "--grow --epochs 20"]
    {
        assert!(
            number(&sandbox.json(&format!("cv t.csv --target y --time year {options}"))["r2"])
                > 0.9,
            "{options}"
        );
    }
}

#[test]
fn predict_says_when_an_empty_row_shifts_its_answers() {
    let sandbox = waves(20);
    sandbox.run("train t.csv --target y --inputs a,b --hidden 2 -o m");
    assert_says(
        &sandbox.write("n.csv", "a,b\n0.1,0.2\n,\n0.3,0.4\n").run("predict m n.csv").err,
        &["line 3"],
    );
    sandbox.run("map t.csv --inputs a,b -o map");
    assert_eq!(cells(&sandbox.run("predict map n.csv").out, "unit")[1], "");
    sandbox.run("train t.csv --target y --inputs a --hidden 2 -o m");
    let answers = sandbox.write("n.csv", "a\n0.1\n\"\"\n0.3\n").run("predict m n.csv").out;
    assert_eq!(numbers(&answers, "filled"), [0.0, 1.0, 0.0]);
}

#[test]
fn time_order_tests_only_later_rows() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "day,x,y", 24, |row| {
        format!("2024-03-{:02},{},{}", 24 - row, noise(row, 0), noise(row, 0) * 3.0)
    });
    let scores =
        sandbox.json("cv t.csv --target y --hidden 2 --time day --folds 3 --predictions p.csv");
    assert_eq!(scores["rows"], 18);
    assert_eq!(numbers(&sandbox.text("p.csv"), "fold"), [[3.0; 6], [2.0; 6], [1.0; 6]].concat());
}

#[test]
fn folds_are_stratified_and_repeats_draw_new_ones() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,kind", 50, |row| {
        format!("{},{}", noise(row, 0), if row < 5 { "rare" } else { "usual" })
    });
    sandbox.run("cv t.csv --target kind --hidden 2 --epochs 5 --repeats 2 --predictions p.csv");
    let table = sandbox.text("p.csv");
    let folds = numbers(&table, "fold");
    assert_eq!(cells(&table, "kind")[..6], ["rare", "rare", "rare", "rare", "rare", "usual"]);
    for repeat in folds.chunks(50) {
        assert_eq!(repeat[..5].iter().map(|fold| 1 << *fold as u32).sum::<u32>(), 0b111110);
    }
    assert_ne!(folds[..50], folds[50..]);
}

#[test]
fn response_curves_and_importance_show_what_an_input_does() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,idle,y", 200, |row| {
        format!("{},{},{}", noise(row, 0), noise(row, 1), 6.0 * noise(row, 0))
    });
    sandbox.run("train t.csv --target y --hidden 2 -o m");
    let scores = sandbox.json("evaluate m t.csv --importance --responses r.csv");
    // Two independent draws from 0 to 6 differ by √6 in the root mean square.
    assert_near(
        &[&scores["importance"]["x"], &scores["importance"]["idle"]].map(number),
        &[6f64.sqrt(), 0.0],
        0.25,
    );
    let curves = sandbox.text("r.csv");
    let wanted: Vec<f64> = numbers(&curves, "value")[..25].iter().map(|x| 6.0 * x).collect();
    assert_near(&numbers(&curves, "y_predicted")[..25], &wanted, 0.01);
}

#[test]
fn bad_usage_exits_with_2_and_bad_data_with_1() {
    let sandbox = waves(20);
    sandbox.fails(2, "train t.csv -o m", &["--target"]);
    sandbox.fails(2, "train t.csv --target y --hidden 0 -o m", &["hidden layer"]);
    sandbox.fails(2, "cv t.csv --target y --hidden 2 --folds 1", &["--folds"]);
    sandbox.fails(1, "train t.csv --target yy -o m", &["yy", "hint"]);
    sandbox.fails(1, "train absent.csv --target y -o m", &["absent.csv"]);
    assert_says(
        &sandbox.run("train t.csv --target y --hidden 2 -o m").out,
        &["Levenberg–Marquardt", "a linear model"],
    );
}

#[test]
fn evaluate_tells_of_a_row_without_a_target_on_standard_error_and_in_json() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,y\n1,3\n2,5\n3,\n4,9\n5,11\n");
    sandbox.run("train t.csv --target y --hidden 1 --validation 0 -o m");
    let (printed, note) = (sandbox.run("evaluate m t.csv"), "1 row without a target");
    assert!(printed.err.contains(note) && !printed.out.contains(note), "{}", printed.err);
    assert!(sandbox.json("evaluate m t.csv")["notes"].to_string().contains(note));
}
