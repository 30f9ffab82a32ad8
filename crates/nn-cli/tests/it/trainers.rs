//! Every learning rule from the command line, and against a calculation by hand.

use crate::sandbox::{Sandbox, assert_near, assert_says, cells, noise, numbers};

const BY_HAND: &str = "--scale none --order given --validation 0 --trace trace.csv -o m";

fn weights(sandbox: &Sandbox) -> Vec<f64> {
    numbers(&sandbox.run("inspect m --weights").out, "weight")
}

#[test]
fn one_pass_of_hebb_on_bipolar_and_gives_the_textbook_weights() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "a,b,y\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1\n");
    sandbox.run(&format!("train t.csv --target y --model perceptron --trainer hebb --rate 1 --epochs 1 --init zeros {BY_HAND}"));
    assert_eq!(
        sandbox.run("inspect m --weights").out,
        "layer,unit,from,weight\n0,0,a,2\n0,0,b,2\n0,0,(bias),-2\n"
    );
    assert_eq!(
        sandbox.text("trace.csv"),
        "epoch,row,0:0:a,0:0:b,0:0:(bias)\n1,1,1,1,1\n1,2,0,2,0\n1,3,1,1,-1\n1,4,2,2,-2\n"
    );
    assert_eq!(cells(&sandbox.run("predict m t.csv").out, "y_predicted"), ["1", "-1", "-1", "-1"]);
}

#[test]
fn the_delta_rule_moves_by_rate_times_error_times_input() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,y\n2,1\n1,3\n0,2\n");
    sandbox.run(&format!(
        "train t.csv --target y --trainer delta --rate 0.1 --epochs 1 --init zeros {BY_HAND}"
    ));
    // The errors are 1, then 3 − 0.3, then 2 − 0.37.
    assert_near(&weights(&sandbox), &[0.2 + 0.27, 0.1 + 0.27 + 0.163], 1e-15);
}

#[test]
fn a_full_batch_of_backpropagation_matches_the_chain_rule() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,y\n1,1\n-2,0\n0.5,3\n").write(
        "w.csv",
        "layer,unit,from,weight\n1,0,(bias),0.1\n0,0,x,0.5\n0,0,(bias),-0.2\n1,0,0,0.8\n",
    );
    sandbox.run(&format!("train t.csv --target y --hidden 1 --trainer backprop --batch 0 --rate 0.2,0.1 --momentum 0 --epochs 1 --init w.csv {BY_HAND}"));
    let mut wanted = [0.5, -0.2, 0.8, 0.1];
    for (x, y) in [(1.0, 1.0), (-2.0, 0.0), (0.5, 3.0f64)] {
        let hidden = f64::tanh(0.5 * x - 0.2);
        let error = (y - (0.8 * hidden + 0.1)) / 3.0;
        let back = (1.0 - hidden * hidden) * 0.8 * error;
        wanted
            .iter_mut()
            .zip([0.2 * back * x, 0.2 * back, 0.1 * error * hidden, 0.1 * error])
            .for_each(|(weight, step)| *weight += step);
    }
    assert_near(&weights(&sandbox), &wanted, 1e-14);
    sandbox.write("w.csv", "layer,unit,from,weight\n0,0,x,0.5\n");
    sandbox.fails(
        1,
        "train t.csv --target y --hidden 1 --init w.csv -o m",
        &["no weight for layer 0, unit 0", "(bias)"],
    );
}

#[test]
fn the_perceptron_says_that_no_line_separates_xor() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n");
    assert_says(
        &sandbox.run("train t.csv --target y --model perceptron --pocket -o m").out,
        &["no separating line", "accuracy 75.0%"],
    );
}

#[test]
fn every_trainer_learns_numbers_and_classes_and_can_go_on() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "a,b,y,inside", 200, |row| {
        let [a, b] = [0, 1].map(|column| 2.0 * noise(row, column) - 1.0);
        format!("{a},{b},{},{}", a * b + a, a * a + b * b < 0.6)
    });
    let trainers = [
        "lm --activation rational",
        "rprop",
        "lbfgs --learn-activation",
        "adam --dropout 0.01 --schedule cosine",
        "backprop",
        "backprop --schedule adaptive",
        "backprop --schedule line-search",
        "backprop --batch 1 --rate 0.02 --schedule decay --order interleaved",
    ];
    for trainer in trainers {
        let train = |target: &str| {
            sandbox.json(&format!("train t.csv --inputs a,b --target {target} --hidden 8 --epochs 400 --validation 0 --trainer {trainer} -o m"))
        };
        assert!(
            train("inside --class-weights balanced")["training_accuracy"].as_f64().unwrap() > 0.93,
            "{trainer}"
        );
        assert!(train("y")["training_rmse"].as_f64().unwrap() < 0.12, "{trainer}");
        let name = trainer.split(' ').next().unwrap();
        let resumed = sandbox
            .json(&format!("train t.csv --from m --epochs 5 --validation 0 --trainer {name} -o m"));
        assert!(resumed["training_rmse"].as_f64().unwrap() < 0.12, "{trainer}");
    }
}

#[test]
fn the_choice_of_trainer_counts_a_column_for_each_category() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "site,y", 6_000, |row| format!("s{},{}", row % 300, noise(row, 0)));
    let trained = sandbox.json("train t.csv --target y --hidden 20 --epochs 1 --validation 0 -o m");
    assert_says(trained["method"].as_str().unwrap(), &["Adam", "chosen for the job"]);
}

#[test]
fn the_huber_error_resists_outliers() {
    let sandbox = Sandbox::new();
    sandbox
        .table("t.csv", "x,y", 100, |row| {
            format!("{row},{}", if row % 20 == 7 { 400 } else { row })
        })
        .write("n.csv", "x\n50\n");
    let miss = |error: &str| {
        sandbox.run(&format!("train t.csv --target y --model perceptron --trainer lbfgs --error {error} --validation 0 -o m"));
        (numbers(&sandbox.run("predict m n.csv").out, "y_predicted")[0] - 50.0).abs()
    };
    assert!(miss("huber") < 2.0 && miss("squared") > 15.0);
}

#[test]
fn an_option_that_does_not_apply_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,y", 20, |row| format!("{row}.5,{}", row * row));
    let refused = [
        ("--hidden 2 --trainer lm --rate 0.1", "--rate"),
        ("--hidden 2 --momentum 0.5 --dropout 0.1", "--momentum"),
        ("--hidden 2 --output-activation softmax", "a numeric target"),
        ("--model cpn --rate 0.5,0.1", "textbook"),
        ("--hidden 2 --trainer rprop --batch 4", "--batch"),
        ("--hidden 2 --trainer lbfgs --dropout 0.1", "--dropout"),
        ("--hidden 2 --trainer adam --regularize bayes", "--regularize"),
        ("--hidden 2 --trainer hebb", "--model perceptron"),
        ("--hidden 2 --effort quick", "--effort"),
        ("--hidden 2 --grid 3x3", "--grid"),
        ("--hidden 2 --patience 3", "--patience"),
        ("--hidden 2 --class-weights balanced", "--class-weights"),
        ("--hidden 2 --activation step", "perceptron"),
        ("--model perceptron --hidden 2", "--hidden"),
        ("--model cpn --trainer lm", "--trainer"),
    ];
    for (options, named) in refused {
        sandbox.fails(2, &format!("train t.csv --target y {options} -o m"), &[named]);
    }
}

#[test]
fn options_that_only_some_trainers_take_choose_among_those() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,y", 20, |row| format!("{row}.5,{}", ["low", "high"][row / 10]));
    for (options, method) in [
        ("--hidden 2 --momentum 0.5", "backpropagation"),
        ("--hidden 2 --rate 0.1", "backpropagation"),
        ("--hidden 2 --rate 0.01 --dropout 0.1", "Adam"),
        ("--hidden 2 --learn-activation", "L-BFGS"),
        ("--model perceptron --output-activation softmax", "Levenberg"),
        ("--model cpn --form textbook --rate 0.5,0.1", "Grossberg"),
    ] {
        let trained = sandbox.json(&format!("train t.csv -t y {options} --validation 0 -o m"));
        assert_says(trained["method"].as_str().unwrap(), &[method]);
    }
}

#[test]
fn a_target_that_a_step_never_gives_is_named_by_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "x,y\n1,0\n2,\n3,1\n4,0.5\n");
    let train = "train t.csv -t y --model perceptron --output-activation step --scale none -o m";
    sandbox.fails(1, train, &["t.csv, line 5, column \"y\"", "step"]);
}
