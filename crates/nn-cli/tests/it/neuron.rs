//! Single neurons, against numbers worked by hand.

use serde_json::json;

use crate::sandbox::{Sandbox, assert_near, assert_says, cells, numbers};

#[test]
fn the_bare_command_lists_the_activations() {
    assert_says(&Sandbox::new().run("neuron").out, &["logistic:a", "hysteresis", "maximum"]);
}

#[test]
fn a_curve_has_its_values_and_its_derivative() {
    let sandbox = Sandbox::new();
    let table = sandbox.run("neuron curve rational:2 --from -2 --to 2 --points 3").out;
    assert_eq!(table, "sum,output,derivative\n-2,-0.5,0.125\n0,0,0.5\n2,0.5,0.125\n");
    let relay = sandbox.json("neuron curve hysteresis --from -2 --to 2 --points 3");
    assert_eq!(relay["outputs"], json!([0.0, 0.0, 1.0]));
    assert_eq!(relay["outputs_if_on"], json!([0.0, 1.0, 1.0]));
    let extremes = sandbox.run("neuron curve tanh --from -1e308 --to 1e308 --points 5").out;
    assert_near(&numbers(&extremes, "output"), &[-1.0, -1.0, 0.0, 1.0, 1.0], 1e-12);
    sandbox.fails(2, "neuron curve tan", &["tanh"]);
    sandbox.fails(2, "neuron curve tanh --from 9", &["--to"]);
    sandbox.fails(1, "neuron curve quadratic --to 1e300", &["overflows"]);
}

#[test]
fn every_summation_combines_the_weighted_inputs() {
    let sandbox = Sandbox::new();
    let sums = [("sum", 4), ("mean", 2), ("maximum", 6), ("minimum", -2), ("or", 1), ("and", 0)];
    for (summation, sum) in sums {
        let neuron = format!("--weights -1,2 --activation linear:2 --summation {summation}");
        let table = sandbox.run(&format!("neuron respond {neuron} --values 2,3")).out;
        assert_eq!(table, format!("x1,x2,sum,output\n2,3,{sum},{}\n", 2 * sum));
    }
    sandbox.fails(2, "neuron respond --weights 1 --values 2,3", &["1 weight", "2 inputs"]);
    sandbox.fails(2, "neuron respond --values 2,3", &["--weights"]);
}

#[test]
fn persistence_and_hysteresis_remember_the_rows_before() {
    let sandbox = Sandbox::new();
    sandbox.write("in.csv", "t,volt\n1,0.5\n2,2\n3,0.5\n4,-2\n");
    let respond = |options| {
        sandbox.run(&format!("neuron respond in.csv --ignore t --weights 1 {options}")).out
    };
    assert_eq!(cells(&respond("--activation hysteresis"), "output"), ["0", "1", "1", "0"]);
    assert_eq!(numbers(&respond("--persistence 0.5"), "sum"), [0.5, 2.25, 1.625, -1.1875]);
    sandbox.write("in.csv", "a,b\n1,2\n3,\n");
    sandbox.fails(1, "neuron respond in.csv --weights 1,1", &["in.csv, line 3, column \"b\""]);
}

#[test]
fn one_pass_of_hebbs_rule_learns_the_bipolar_and() {
    let sandbox = Sandbox::new();
    sandbox.write("and.csv", "a,b,d\n1,1,1\n1,-1,-1\n-1,1,-1\n-1,-1,-1\n");
    let result =
        sandbox.json("neuron learn and.csv --rule hebb --target d --threshold 0 -o steps.csv");
    assert_eq!(result["weights"], json!({ "a": 2.0, "b": 2.0, "(threshold)": -2.0 }));
    assert_eq!(numbers(&sandbox.text("steps.csv"), "threshold"), [1.0, 0.0, -1.0, -2.0]);
}

#[test]
fn each_rule_takes_the_textbooks_step() {
    let sandbox = Sandbox::new();
    sandbox.write("row.csv", "a,b,d\n2,-1,0\n");
    // The sum is 1, so the quadratic activation gives 1 with a slope of 2.
    for (rule, weights) in [
        ("hebb --ignore d", [2.0, 0.5]),
        ("oja --ignore d", [1.5, 0.0]),
        ("hopfield --ignore d", [1.5, 0.5]),
        ("competition --ignore d", [1.5, 0.0]),
        ("perceptron --target d", [0.0, 1.5]),
        ("delta --target d", [0.0, 1.5]),
        ("gradient --target d --activation quadratic", [-1.0, 2.0]),
    ] {
        let steps = sandbox
            .run(&format!("neuron learn row.csv --weights 1,1 --rate 0.5 --rule {rule}"))
            .out;
        assert_eq!(
            ["weight_a", "weight_b"].map(|name| numbers(&steps, name)[0]),
            weights,
            "{rule}"
        );
    }
    let learned = "--rule gradient --target d --activation linear --learn-activation";
    let steps =
        sandbox.run(&format!("neuron learn row.csv --weights 1,1 --rate 0.5 {learned}")).out;
    assert_eq!(numbers(&steps, "parameter"), [0.5]);
    for (code, options, word) in [
        (2, "--rule delta", "--target"),
        (2, "--rule oja --target d", "--target"),
        (2, "--rule hebb", "--weights"),
        (2, "--rule gradient --target d --activation step", "perceptron"),
        (1, "--rule hebb --weights 1,1,1 --epochs 1000", "row.csv, line 2"),
    ] {
        sandbox.fails(code, &format!("neuron learn row.csv {options}"), &[word]);
    }
}

#[test]
fn the_pulse_rate_rises_with_the_input_up_to_the_absolute_phase() {
    let sandbox = Sandbox::new();
    let rate = |level| {
        let course = sandbox.json(&format!("neuron spikes --constant {level} --absolute 4"));
        course["pulse_rate"].as_f64().unwrap()
    };
    let rates = [0.9, 1.5, 4.0, 1e9].map(rate);
    assert!(rates[0] == 0.0 && rates.is_sorted_by(|a, b| a < b) && rates[3] <= 0.25, "{rates:?}");
}

#[test]
fn a_pulse_too_weak_at_rest_fires_during_exaltation() {
    let sandbox = Sandbox::new();
    // A pulse of 5 lifts the potential to 5·(1 − exp(−1/5)) = 0.906.
    sandbox.table("signal.csv", "note,drive", 100, |step| match step {
        50 => "x,9".into(),
        0 | 64 => "x,5".into(),
        _ => "x,0".into(),
    });
    let table = sandbox.run("neuron spikes signal.csv --inputs drive").out;
    let fired = cells(&table, "phase").into_iter().zip(numbers(&table, "spike"));
    let phases: Vec<_> = fired.filter(|&(_, spike)| spike == 1.0).map(|(phase, _)| phase).collect();
    assert_eq!(phases, ["rest", "exaltation"]);
    sandbox.fails(1, "neuron spikes signal.csv", &["--inputs"]);
}

#[test]
fn weights_follow_the_order_of_the_named_inputs_and_a_passed_line_is_told() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "Bench log\n\na,b,note\n1,10,x\n2,20,y\n");
    let printed =
        sandbox.run("neuron respond t.csv --inputs b,a --weights 1,-1 --activation linear");
    assert_eq!(printed.out, "b,a,sum,output\n10,1,9,9\n20,2,18,18\n");
    assert!(printed.err.starts_with("note: "), "{}", printed.err);
}
