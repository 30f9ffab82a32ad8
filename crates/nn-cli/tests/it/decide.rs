//! Decisions, alone and joined to a classifier.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_near, assert_says, cells, noise, numbers};

const TESTED: &str = "decide repair-loss.csv --likelihood repair-test.csv";

fn repairs() -> Sandbox {
    Sandbox::with_examples(&["repair-loss.csv", "repair-test.csv", "repair-prior.csv"])
}

/// Compares all the numbers in a value, however nested.
#[track_caller]
fn assert_numbers(found: &Value, wanted: &[f64]) {
    fn flat(value: &Value) -> Vec<f64> {
        let nested = value.as_array().map(|items| items.iter().flat_map(flat).collect());
        nested.unwrap_or_else(|| vec![value.as_f64().unwrap()])
    }
    assert_near(&flat(found), wanted, 1e-9);
}

#[test]
fn without_an_experiment_the_answers_are_the_textbooks() {
    let answer = repairs().json("decide repair-loss.csv --pure --regret");
    assert_numbers(&answer["rule"][0], &[0.0, 1.0 / 3.0, 2.0 / 3.0]);
    assert_numbers(&answer["prior"], &[1.0 / 3.0, 2.0 / 3.0]);
    assert_numbers(&json!([answer["value"], answer["risks"]]), &[7.0 / 3.0; 3]);
    let others = json!([answer["gap"], answer["pure"]["value"], answer["regret"]["value"]]);
    assert_numbers(&others, &[0.0, 3.0, 1.0]);
    assert!(answer["seconds"].is_f64());
}

#[test]
fn with_an_experiment_the_answers_are_the_textbooks() {
    let sandbox = repairs();
    let answer = sandbox.json(&format!("{TESTED} --pure --regret --worth --list --rule rule.csv"));
    assert_numbers(&answer["rule"], &[0.0, 5.0 / 7.0, 2.0 / 7.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    let values = json!([answer["value"], answer["pure"]["value"], answer["regret"]["value"]]);
    assert_numbers(&values, &[15.0 / 7.0, 2.2, 0.82]);
    assert_numbers(&answer["worth"]["saving"], &[7.0 / 3.0 - 15.0 / 7.0]);
    assert_eq!(answer["strategies"].as_array().unwrap().len(), 27);
    assert_eq!(answer["strategies"][5]["actions"], json!(["run", "repair", "replace"]));
    assert_numbers(&answer["strategies"][5]["risks"], &[0.7, 2.9]);
    assert_near(&numbers(&sandbox.text("rule.csv"), "repair"), &[5.0 / 7.0, 0.0, 0.0], 1e-9);

    let advice = sandbox.run(&format!("{TESTED} --pure --regret --worth --list")).out;
    assert_says(&advice, &["repair 71%, replace 29%", "at most 2.143", "14%", "if medium"]);
    assert!(!advice.contains("e-"), "{advice}");
}

#[test]
fn a_prior_gives_the_bayes_strategy() {
    let answer = repairs().json(&format!("{TESTED} --prior repair-prior.csv --worth"));
    assert_numbers(&answer["rule"], &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 1.0, 0.0]);
    assert_numbers(&json!([answer["value"], answer["worth"]["value_without"]]), &[1.3, 1.5]);
    assert!(answer["gap"].is_null());
}

#[test]
fn payoffs_are_answered_as_payoffs() {
    let sandbox = Sandbox::new();
    sandbox.write("gain.csv", "state,run,repair,replace\nsound,10,9,7\nworn,5,7,8\n");
    let answer = sandbox.json("decide gain.csv --payoffs --regret");
    assert_numbers(&json!([answer["value"], answer["risks"]]), &[23.0 / 3.0; 3]);
    assert_numbers(&answer["regret"]["value"], &[1.0]);
    assert_says(&sandbox.run("decide gain.csv --payoffs").out, &["payoff of at least 7.667"]);
}

#[test]
fn degenerate_and_badly_scaled_tables_have_their_plain_answers() {
    let sandbox = Sandbox::new();
    let thirds = [0.0, 1.0 / 3.0, 2.0 / 3.0];
    for (table, rule) in [
        ("state,a,b\ns,2,2\nt,1,0", &[0.0, 1.0][..]),
        ("state,a,b\nonly,2,1", &[0.0, 1.0]),
        ("state,only\ns,2\nt,5", &[1.0]),
        (",1,2\n1,1,0\n2,0,1\n3,0,1", &[0.5, 0.5]),
        ("state,a,b,c\nAa,0,1e-12,3e-12\naa,5e-12,3e-12,2e-12", &thirds),
        ("state,a,b,c\nNA,0,1e12,3e12\nEU,5e12,3e12,2e12", &thirds),
    ] {
        assert_numbers(&sandbox.write("loss.csv", table).json("decide loss.csv")["rule"], rule);
    }
    let answer = sandbox.write("loss.csv", "state,a,b\ns,2,2\nt,2,2").json("decide loss.csv");
    let share = |action: usize| answer["rule"][0][action].as_f64().unwrap();
    assert!(answer["value"] == 2.0 && share(0) + share(1) == 1.0 && share(0).min(share(1)) >= 0.0);
}

#[test]
fn states_are_matched_by_name_and_rounded_likelihoods_pass() {
    let sandbox = repairs();
    sandbox
        .write("repair-test.csv", "State;low;medium;high\nWorn ;20%;30%;50%\nSOUND;60%;25%;15%\n");
    assert_numbers(&sandbox.json(TESTED)["prior"], &[1.0 / 7.0, 6.0 / 7.0]);
    sandbox
        .write("repair-test.csv", "state,a,b,c\nworn,0.333,0.333,0.333\nsound,0.333,0.333,0.333\n");
    assert_numbers(&sandbox.json(TESTED)["value"], &[7.0 / 3.0]);
}

#[test]
fn a_fault_is_named_with_its_file_line_and_state() {
    let sandbox = repairs();
    for (rows, words) in [
        ("worn,0.5,0.4\nsound,1,0", ["bad.csv, line 2", "\"worn\" sum to 0.9"]),
        ("worn,1,0\nsound,1.5,-0.5", ["line 3, column \"b\"", "\"sound\" is negative"]),
        ("worn,1,0\nsond,1,0", ["line 3", "\"sond\" is not a state of repair-loss.csv"]),
        ("worn,1,0", ["bad.csv", "no row for the state \"sound\""]),
        ("worn,1,0\nworn,1,0", ["line 3", "also on line 2"]),
        ("worn,1,0\nsound,1,0\nTotal,2,0", ["bad.csv", "totals"]),
        ("worn,1,0\nsound,1,", ["line 3, column \"b\"", "empty"]),
    ] {
        sandbox.write("bad.csv", format!("state,a,b\n{rows}\n"));
        sandbox.fails(1, "decide repair-loss.csv --likelihood bad.csv", &words);
    }
    sandbox.write("bad.csv", "state,probability\nsound,0.5\nworn,0.7\n");
    sandbox.fails(1, "decide repair-loss.csv --prior bad.csv", &["bad.csv", "sum to 1.2"]);
    sandbox.fails(1, "decide repair-loss.csv --prior repair-test.csv", &["a prior has one"]);
    sandbox.fails(2, "decide repair-loss.csv --worth", &["--likelihood"]);
}

#[test]
fn a_large_problem_is_summarised_and_whole_in_json() {
    let sandbox = Sandbox::new();
    let names: String = (0..100).map(|action| format!(",a{action}")).collect();
    let losses =
        |state| (0..100).map(|at| format!(",{}", u8::from(at == state))).collect::<String>();
    sandbox
        .table("loss.csv", &format!("state{names}"), 100, |row| format!("s{row}{}", losses(row)));
    let advice = sandbox.run("decide loss.csv").out;
    assert_says(&advice, &["a0 1%", "92 other actions with 92%", "30 of 100 states"]);
    assert!(advice.lines().count() < 40);
    assert_numbers(&sandbox.json("decide loss.csv")["rule"], &[0.01; 100]);
}

/// The repair tables, and a classifier `m` of machines that hum louder when they are worn.
fn with_classifier() -> Sandbox {
    let sandbox = repairs();
    sandbox.table("hums.csv", "hum,condition", 200, |row| {
        format!("{},{}", (row % 2) as f64 + 2.0 * noise(row, 0), ["sound", "worn"][row % 2])
    });
    sandbox.run("train hums.csv --target condition --hidden 2 --validation 0 -o m");
    sandbox
}

#[test]
fn a_classifiers_confusion_table_serves_as_an_experiment() {
    let sandbox = with_classifier();
    sandbox
        .write("held.csv", "hum,condition\n0.1,sound\n0.2,sound\n0.3,sound\n2.9,sound\n2.8,worn\n");
    sandbox.run("evaluate m held.csv --likelihood test.csv");
    assert_eq!(sandbox.text("test.csv"), "condition,sound,worn\nsound,0.75,0.25\nworn,0,1\n");
    assert_numbers(
        &sandbox.json("decide repair-loss.csv --likelihood test.csv")["risks"],
        &[0.75, 2.0],
    );
    sandbox.write("held.csv", "hum,condition\n0.1,sound\n");
    sandbox.fails(
        1,
        "evaluate m held.csv --likelihood test.csv",
        &["no row has the class \"worn\""],
    );
}

#[test]
fn each_row_gets_the_action_of_least_expected_loss() {
    let sandbox = with_classifier();
    sandbox.write("loss.csv", "state,run,repair,replace\nWorn,5,3,2\nSound,0,1,3\n");
    let answers = sandbox.run("predict m hums.csv --loss loss.csv").out;
    let (actions, expected) = (cells(&answers, "action"), numbers(&answers, "expected_loss"));
    for (row, worn) in numbers(&answers, "condition_probability_worn").into_iter().enumerate() {
        let costs = [("run", 5.0 * worn), ("repair", 1.0 + 2.0 * worn), ("replace", 3.0 - worn)];
        let (action, cost) = costs.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
        assert_eq!(actions[row], action);
        assert_near(&[expected[row]], &[cost], 1e-9);
    }
    sandbox.write("loss.csv", "state,run\nsound,0\n");
    sandbox.fails(1, "predict m hums.csv --loss loss.csv", &["no row for the state \"worn\""]);
    sandbox.run("map hums.csv -o map");
    sandbox.fails(2, "predict map hums.csv --loss repair-loss.csv", &["predicts classes"]);
}

#[test]
fn the_columns_state_and_probability_are_found_wherever_they_stand() {
    let sandbox = repairs();
    sandbox
        .write("loss.csv", "run,repair,replace,State\n0,1,3,sound\n5,3,2,worn\n")
        .write("prior.csv", "probability,source,state\n0.3,log,worn\n0.7,log,sound\n");
    // Running costs 0.3 × 5.
    assert_numbers(&sandbox.json("decide loss.csv --prior prior.csv")["value"], &[1.5]);
}

#[test]
fn a_loss_table_for_predict_is_read_in_the_given_encoding() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", b"x,kind\n0,us\xe9\n1,us\xe9\n8,new\n9,new\n");
    sandbox.write("loss.csv", b"Costs in 2024\n\nstate,keep,swap\nnew,0,1\nus\xe9,1,0\n");
    sandbox.run("train t.csv --target kind --model perceptron --encoding latin1 -o m");
    let printed = sandbox.run("predict m t.csv --loss loss.csv --encoding latin1");
    assert_eq!(cells(&printed.out, "action"), ["swap", "swap", "keep", "keep"]);
    assert_says(&printed.err, &["note: loss.csv: "]);
}
