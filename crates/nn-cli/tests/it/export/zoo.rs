//! Models of every kind, each with rows to try and what `predict` answers for them.

use nn_model::data::{Source, Values};
use nn_model::{Model, TableOptions};

use crate::sandbox::{Sandbox, noise};

pub(super) const INPUTS: [&str; 7] =
    ["*/ load /*", "=1+1", "температура", "a b", "a-b", "</script>??/", "say \"x\" now\\"];
const ALL_INPUTS: &str = "--inputs *load*,=1+1,температура,a*b,*script*,say*";
pub(super) const SITES: [&str; 6] = ["-", "-1", "=1+1", "*/ \"??/", "北\n京", "a*"];
pub(super) const CLASSES: [&str; 3] = ["-", "-1", "=A1*/\"</script>"];

const ACTIVATIONS: [&str; 10] = [
    "linear:0.5",
    "saturating:0.7",
    "saturating-bipolar",
    "logistic:2",
    "tanh:1.5",
    "rational",
    "rational:0.5:-2:0.25",
    "quadratic",
    "sine:2",
    "relu",
];

pub(super) struct Case {
    pub(super) name: String,
    pub(super) command: String,
    pub(super) model: Model,
    /// Each row's inputs: numbers, categories' positions or −1, and NaN.
    pub(super) rows: Vec<Vec<f64>>,
    outputs: Vec<Vec<f64>>,
    /// For each row, 1 if it is out of range plus 2 if it is filled.
    pub(super) flags: Vec<f64>,
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// Inputs of every awkward sort, and targets of every sort. A float holds each input exactly.
fn line(row: usize, gaps: bool) -> Vec<String> {
    let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|column| noise(row, column));
    let exact = |value: f64| format!("{:e}", f64::from(value as f32));
    let site = row % SITES.len();
    let y = 3.0 * a + (4.0 * b).sin() + c * d + site as f64 / 3.0 + e / 10.0;
    vec![
        exact(10.0 * a),
        exact(1e6 + 2.0 * b - 1.0),
        exact(1e-30 * c),
        if gaps && row % 7 == 3 { String::new() } else { exact(-5.0 - d) },
        quoted(SITES[site]),
        if gaps && row % 11 == 5 { "" } else { ["on", "off"][row / 2 % 2] }.to_owned(),
        exact(e),
        (500.0 + y).to_string(),
        (1e-12 * (4.0 * y).exp()).to_string(),
        (f64::from(a > 0.3) + f64::from(a > 0.7) - 2.0 * f64::from(b > 0.5) + e / 50.0).to_string(),
        quoted(CLASSES[usize::from(y + e > 3.0) + usize::from(y + e > 4.0)]),
        if y > 3.0 { "yes" } else { "no" }.to_owned(),
        if a > b { "1,1" } else { "0,-1" }.to_owned(),
    ]
}

/// Ordinary rows, but the second lacks inputs and the third has some that training never saw.
fn probe(row: usize) -> Vec<String> {
    let mut cells = line(1000 + row, false);
    match row {
        1 => [1, 3, 4, 5].into_iter().for_each(|at| cells[at].clear()),
        2 => (cells[0], cells[4]) = ("16".into(), "elsewhere".into()),
        3 => cells[..INPUTS.len()].fill(String::new()),
        _ => {}
    }
    cells
}

fn commands() -> Vec<String> {
    let train = "train t.csv --validation 0";
    let mut commands: Vec<_> = [
        "-t y,steps --hidden 4,3 --epochs 20",
        "-t class --hidden 3 --epochs 20 --ensemble 2",
        "-t class --hidden 3 --epochs 20 --output-activation logistic",
        "-t y --hidden 3 --epochs 20 --output-activation logistic",
        "-t class --model perceptron --epochs 20",
        "-t pass --model perceptron --epochs 20",
        "-t bit --task regress --model perceptron --epochs 5 --output-activation step",
        "-t sign --task regress --model perceptron --epochs 5 --output-activation sign",
        "-t sign --task regress --model perceptron --epochs 5 --output-activation dead-zone:0.1",
        "-t y,steps --model cpn --grid 3x3",
        "-t y --model cpn --grid 2x2 --neighbours 4 --scale none",
        "-t y --model cpn --grid 3x3 --form means",
        "-t class --model cpn --grid 3x3 --neighbours 3",
    ]
    .map(|options| format!("{train} {options}"))
    .into();
    let with = |curve| format!("{train} -t y --hidden 2 --epochs 10 --activation {curve}");
    commands.extend(ACTIVATIONS.map(with));
    commands.push("train t.csv --validation 0 --inputs =1+1 -t y --model perceptron --trainer lm --scale none".into());
    let maps = [
        "",
        "--distance manhattan --scale range",
        "--distance cosine --label class --clusters 2",
        "--distance dot --scale none",
    ];
    commands.extend(maps.map(|options| format!("map t.csv --grid 3x4 {options}")));
    commands.push("map t.csv --grid 3x3 --scale none --inputs температура".into());
    commands.push("hebb t.csv --components 2".into());
    commands
}

/// A model of each kind and activation.
pub(super) fn every_kind(sandbox: &Sandbox) -> Vec<Case> {
    train(sandbox, "m", commands())
}

/// The advisor's models, which have logarithms, ramps and calibration. Two suit a formula.
pub(super) fn advised(sandbox: &Sandbox) -> Vec<Case> {
    let command = |target| format!("train t.csv --effort quick -t {target}");
    train(
        sandbox,
        "e",
        ["growth --max-weights 600", "class --max-weights 600", "class"].map(command).into(),
    )
}

pub(super) fn train(sandbox: &Sandbox, stem: &str, commands: Vec<String>) -> Vec<Case> {
    let header = INPUTS.map(quoted).join(",") + ",y,growth,steps,class,pass,bit,sign";
    sandbox.table("t.csv", &header, 120, |row| line(row, true).join(","));
    sandbox.table("probe.csv", &header, 12, |row| probe(row).join(","));
    let case = |(at, command): (usize, String)| {
        let name = format!("{stem}{at}");
        let inputs = if command.contains("--inputs") { "" } else { ALL_INPUTS };
        sandbox.run(&format!("{command} {inputs} -o {name}.nnbox"));
        Case::load(sandbox, name, command)
    };
    commands.into_iter().enumerate().map(case).collect()
}

fn transposed(columns: &[&[f64]]) -> Vec<Vec<f64>> {
    (0..columns[0].len()).map(|row| columns.iter().map(|column| column[row]).collect()).collect()
}

impl Case {
    fn load(sandbox: &Sandbox, name: String, command: String) -> Self {
        let model = Model::load(sandbox.path(&format!("{name}.nnbox"))).unwrap();
        let source = Source::path(sandbox.path("probe.csv"));
        let table = model.read(source, &TableOptions::default()).unwrap();
        let rows = transposed(&model.schema().bind(&table).unwrap().columns());
        let predictions = model.predict(&table, None, None).unwrap();
        let is_output = |name: &str| match model.learner().kind() {
            "map" => name == "unit" || name == "distance",
            "hebb" => name.starts_with("component_"),
            _ => name.ends_with("_predicted") || name.contains("_probability_"),
        };
        let columns = predictions.columns.iter().filter_map(|column| match &column.values {
            Values::Numbers(numbers) if is_output(&column.name) => Some(&numbers[..]),
            _ => None,
        });
        let outputs = transposed(&columns.collect::<Vec<_>>());
        let flags = predictions.flags.out_of_range.iter().zip(&predictions.flags.filled);
        let flags = flags.map(|(&far, &filled)| f64::from(far) + 2.0 * f64::from(filled)).collect();
        Self { name, command, model, rows, outputs, flags }
    }

    pub(super) fn is_network(&self) -> bool {
        !matches!(self.model.learner().kind(), "map" | "cpn")
    }

    /// Requires `found` to be `predict`'s answer for `row`, to `tolerance` of each output's spread.
    #[track_caller]
    pub(super) fn assert_answers(&self, row: usize, found: &[f64], tolerance: f64) {
        let wanted = &self.outputs[row];
        let is_near = |(at, (&found, &wanted)): (usize, (&f64, &f64))| {
            let column = || self.outputs.iter().map(|outputs| outputs[at]);
            let range = column().fold(f64::MIN, f64::max) - column().fold(f64::MAX, f64::min);
            // The range of a target is some four times its standard deviation.
            let spread = if self.model.classes().is_some() { 1.0 } else { range / 4.0 };
            (found - wanted).abs() <= tolerance * spread.max(1e-3 * wanted.abs())
                || (found.is_nan() && wanted.is_nan())
        };
        assert!(
            found.len() == wanted.len() && found.iter().zip(wanted).enumerate().all(is_near),
            "{}, row {row}: {found:?} is not within {tolerance} of {wanted:?}",
            self.command
        );
    }
}
