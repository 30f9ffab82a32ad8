//! Training with no `--hidden`.

use serde_json::Value;

use crate::sandbox::{Sandbox, assert_says, noise, numbers};

/// `t.csv` and `new.csv`, with inputs from 0 to 1 and `y = rule(inputs, noise from −1 to 1)`.
fn tables(rows: usize, rule: impl Fn([f64; 3], f64) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, first, count) in [("t.csv", 0, rows), ("new.csv", rows, 3_000)] {
        sandbox.table(name, "a,b,c,y", count, |row| {
            let [a, b, c, e] = [0, 1, 2, 3].map(|column| noise(first + row, column));
            format!("{a},{b},{c},{}", rule([a, b, c], 2.0 * e - 1.0))
        });
    }
    sandbox
}

const QUICK: &str = "train t.csv --target y --effort quick -o m";

fn at(value: &Value, pointer: &str) -> f64 {
    value
        .pointer(pointer)
        .and_then(Value::as_f64)
        .unwrap_or_else(|| panic!("no {pointer} in {value}"))
}

#[test]
fn on_pure_noise_it_claims_no_skill() {
    let sandbox = tables(120, |_, e| e.to_string());
    for seed in 0..3 {
        let trained = sandbox.json(&format!("{QUICK} --seed {seed}"));
        assert!(at(&trained, "/estimate/r2") < 0.03, "{}", trained["estimate"]);
        assert_says(&trained["notes"].to_string(), &["no better than a constant"]);
    }
}

#[test]
fn it_says_when_a_linear_model_is_as_good() {
    let sandbox = tables(150, |[a, b, _], e| (3.0 * a - b + 0.3 * e).to_string());
    assert_says(
        &sandbox.run(QUICK).out,
        &["a linear model is as good", "Designs tried", "Learning curve"],
    );
}

#[test]
fn its_estimate_and_intervals_hold_on_new_rows_and_it_finds_the_idle_input() {
    let sandbox = tables(2_500, |[a, b, _], e| {
        ((6.0 * a).sin() + f64::from(b > 0.5) + 0.3 * e * (0.5 + a)).to_string()
    });
    let trained = sandbox.json(QUICK);
    let (promised, found) =
        (at(&trained, "/estimate/rmse"), at(&sandbox.json("evaluate m new.csv"), "/rmse"));
    // The noise alone gives 0.180.
    assert!(
        found < 0.2 && (promised / found - 1.0).abs() < 0.08,
        "promised {promised}, found {found}"
    );
    assert!(at(&trained, "/importance/c") < 0.02 && at(&trained, "/importance/b") > 0.3);

    let answers = sandbox.run("predict m new.csv --keep y --interval 0.9").out;
    let [y, low, high] = ["y", "y_low", "y_high"].map(|name| numbers(&answers, name));
    let covered = (0..3_000).filter(|&row| (low[row]..=high[row]).contains(&y[row])).count();
    assert!((2_610..=2_790).contains(&covered), "{covered} of 3,000");
}

#[test]
fn class_probabilities_are_calibrated() {
    let sandbox = tables(1_000, |[a, b, _], e| ((e + 1.0) / 2.0 < a * b * 0.8 + 0.1).to_string());
    sandbox.run(QUICK);
    let answers = sandbox.run("predict m new.csv --keep a,b").out;
    let [a, b, p] = ["a", "b", "y_probability_true"].map(|name| numbers(&answers, name));
    let miss =
        (0..3_000).map(|row| (p[row] - (a[row] * b[row] * 0.8 + 0.1)).abs()).sum::<f64>() / 3_000.0;
    assert!(miss < 0.05, "the probabilities are off by {miss}");
}

#[test]
fn it_takes_the_logarithm_of_a_target_that_spans_many_powers_of_ten() {
    let sandbox = tables(200, |[a, b, _], _| (12.0 * a * b).exp().to_string());
    let trained = sandbox.json(QUICK);
    assert_says(&trained["search"].to_string(), &["on the logarithm"]);
    assert!(at(&sandbox.json("evaluate m new.csv"), "/r2") > 0.99);
    let lows = numbers(&sandbox.run("predict m new.csv --interval 0.9").out, "y_low");
    assert!(lows.iter().filter(|&&low| low > 0.0).count() > 2_900);
}

#[test]
fn limits_on_weights_members_and_time_are_kept() {
    let sandbox = tables(150, |[a, b, _], e| ((5.0 * a * b).sin() + 0.05 * e).to_string());
    let small = sandbox.json(&format!("{QUICK} --max-weights 30"));
    assert!(at(&small, "/weights") <= 30.0 && at(&small, "/estimate/r2") > 0.9, "{small}");
    assert_eq!(
        sandbox.json(&format!("{QUICK} --ensemble 3"))["networks"].as_array().unwrap().len(),
        3
    );
    assert_says(
        &sandbox.run("train t.csv --target y --time-limit 0.000001 -o m").out,
        &["cut short"],
    );
    sandbox.run("predict m new.csv");
    sandbox.fails(1, &format!("{QUICK} --max-weights 3"), &["--max-weights"]);
}

#[test]
fn its_model_does_not_depend_on_the_number_of_threads() {
    let sandbox = tables(60, |[a, b, _], e| (a * b + 0.1 * e).to_string());
    let [one, three] = [1, 3].map(|threads| {
        sandbox.run(&format!("{QUICK} --threads {threads}"));
        sandbox.bytes("m")
    });
    assert!(one == three);
}

#[test]
fn growth_stops_soon_after_the_units_that_the_data_need() {
    let sandbox = tables(400, |[a, b, _], e| {
        ((6.0 * a - 2.0).tanh() - (5.0 * b - 3.0).tanh() + (4.0 * (a - b)).tanh() + 0.05 * e)
            .to_string()
    });
    let grown = sandbox.json("train t.csv --target y --grow -o m");
    assert!((3.0..=8.0).contains(&at(&grown, "/networks/0/layers/0/units")), "{}", grown["search"]);
    assert!(at(&grown, "/estimate/rmse") < 0.035);
}

#[test]
fn cross_validation_says_first_how_much_work_the_advisor_is() {
    let sandbox = tables(40, |[a, ..], e| (a + 0.1 * e).to_string());
    assert_says(
        &sandbox.run("cv t.csv --target y --folds 2 --effort quick").err,
        &["advisor", "2 folds"],
    );
}
