//! The activations, and the table of one.

use nn_core::check;
use nn_data::{Column, Labels, Table};
use nn_neuron::Transfer;
use serde_json::{Value, json};

use super::{MAX_CELLS, NeuronResult, bad_setting};
use crate::summary::{Summary, figure, whole};
use crate::{Error, Result};

const HEADER: [&str; 3] = ["name", "formula", "derivative"];
const ACTIVATIONS: [[&str; 3]; 15] = [
    ["linear:a", "a·s", "a"],
    ["step", "0 below 0, else 1", "none"],
    ["sign", "−1 below 0, else 1", "none"],
    ["dead-zone:a", "0 for |s| < a, else the sign", "none"],
    ["saturating:a", "a·s clamped to [0, 1]", "a inside, else 0"],
    ["saturating-bipolar:a", "a·s clamped to [−1, 1]", "a inside, else 0"],
    ["hysteresis:a", "1 above a, 0 below −a, else as before", "none"],
    ["hysteresis-bipolar:a", "1 above a, −1 below −a, else as before", "none"],
    ["logistic:a", "1 / (1 + exp(−a·s))", "a·f·(1 − f)"],
    ["tanh:a", "tanh(a·s)", "a·(1 − f²)"],
    ["rational:a", "s / (|s| + a)", "a / (|s| + a)²"],
    ["rational:a:b:c", "b·s / (|s| + a) + c", "b·a / (|s| + a)²"],
    ["quadratic", "s²", "2s"],
    ["sine:a", "sin(a·s)", "a·cos(a·s)"],
    ["relu", "max(s, 0)", "1 above 0, else 0"],
];

/// Every activation, with its formula and its derivative.
#[derive(Debug, Clone, Copy)]
pub struct Catalogue;

impl NeuronResult for Catalogue {
    fn to_table(&self) -> Result<Table> {
        let column = |at: usize| {
            Column::labels(HEADER[at], Labels::from_cells(ACTIVATIONS.iter().map(|row| row[at])))
        };
        Ok(Table::new("the activations", (0..HEADER.len()).map(column).collect())?)
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        summary.fact("Summations", nn_neuron::Summation::NAMES.join(", "));
        let rows = ACTIVATIONS.map(|row| row.map(str::to_owned).into());
        summary.table("Activations f(s), where a is 1 unless given", &HEADER, rows);
        summary.notes.push("hysteresis is for single neurons; classifiers end in softmax".into());
        summary
    }

    fn to_json(&self) -> Value {
        let entry = |row: [&str; 3]| HEADER.into_iter().zip(row).collect::<Value>();
        json!({ "activations": ACTIVATIONS.map(entry), "summations": nn_neuron::Summation::NAMES })
    }
}

/// The sums at which to tabulate an activation.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
pub struct CurveOptions {
    /// The first sum [default: -5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "S", allow_hyphen_values = true))]
    pub from: Option<f64>,
    /// The last sum [default: 5]
    #[cfg_attr(feature = "clap", arg(long, value_name = "S", allow_hyphen_values = true))]
    pub to: Option<f64>,
    /// The number of evenly spaced sums [default: 41]
    #[cfg_attr(feature = "clap", arg(long, value_name = "N"))]
    pub points: Option<usize>,
}

/// An activation at rising sums.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Tabulation {
    /// The activation.
    pub transfer: Transfer,
    /// The sums.
    pub sums: Vec<f64>,
    /// The output at each; for a hysteresis, when it was off.
    pub outputs: Vec<f64>,
    /// The derivative at each, if there is one.
    pub derivatives: Option<Vec<f64>>,
    /// For a hysteresis, the output at each when it was on.
    pub outputs_if_on: Option<Vec<f64>>,
}

impl CurveOptions {
    /// Tabulates `transfer` and its derivative.
    pub fn tabulate(&self, transfer: Transfer) -> Result<Tabulation> {
        transfer.validate().map_err(|error| bad_setting(error.into()))?;
        let (from, to) = (self.from.unwrap_or(-5.0), self.to.unwrap_or(5.0));
        check::setting("--from", from, from.is_finite(), "finite")?;
        check::setting("--to", to, to.is_finite() && to >= from, "finite, and at least --from")?;
        let points = self.points.unwrap_or(if from == to { 1 } else { 41 });
        check::positive("--points", points as f64)?;
        check::at_most("points", MAX_CELLS / 3, points)?;
        let gaps = (points - 1).max(1) as f64;
        let sum = |at: usize| {
            let (before, after) = (gaps - at as f64, at as f64);
            // Dividing last keeps round sums round, unless the products overflow.
            let round = (from * before + to * after) / gaps;
            if round.is_finite() {
                round + 0.0
            } else {
                from * (before / gaps) + to * (after / gaps)
            }
        };
        let sums: Vec<f64> = (0..points).map(sum).collect();
        let outputs = |was_on| sums.iter().map(|&sum| transfer.value(sum, was_on)).collect();
        let curve = Tabulation {
            transfer,
            outputs: outputs(false),
            derivatives: sums.iter().map(|&sum| transfer.derivative(sum)).collect(),
            outputs_if_on: matches!(transfer, Transfer::Hysteresis(_)).then(|| outputs(true)),
            sums,
        };
        if [&curve.outputs].into_iter().chain(&curve.derivatives).all(|all| check::all_finite(all))
        {
            return Ok(curve);
        }
        Err(Error::unsuitable(
            format!("{transfer} overflows in this range"),
            "narrow --from and --to",
        ))
    }
}

impl NeuronResult for Tabulation {
    fn to_table(&self) -> Result<Table> {
        let none = || vec![f64::NAN; self.sums.len()];
        let mut columns = vec![
            Column::numbers("sum", self.sums.clone()),
            Column::numbers("output", self.outputs.clone()),
            Column::numbers("derivative", self.derivatives.clone().unwrap_or_else(none)),
        ];
        columns.extend(self.outputs_if_on.clone().map(|all| Column::numbers("output_if_on", all)));
        Ok(Table::new("the curve", columns)?)
    }

    fn summary(&self) -> Summary {
        let mut summary = Summary::default();
        let lack = if self.derivatives.is_none() { ", which has no derivative" } else { "" };
        summary.fact("Activation", format!("{}{lack}", self.transfer));
        if let (Some(&first), Some(&last)) = (self.sums.first(), self.sums.last()) {
            let count = whole(self.sums.len());
            summary.fact("Sums", format!("{count} from {} to {}", figure(first), figure(last)));
        }
        summary
    }

    fn to_json(&self) -> Value {
        json!({
            "activation": self.transfer.to_string(),
            "sums": self.sums,
            "outputs": self.outputs,
            "derivatives": self.derivatives,
            "outputs_if_on": self.outputs_if_on,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_activation_exists_and_has_the_listed_kind_of_derivative() {
        for [name, _, derivative] in ACTIVATIONS {
            let typed = name.replace(":a", ":2").replace(":b:c", ":3:4");
            let transfer: Transfer = typed.parse().unwrap();
            assert_eq!(transfer.derivative(0.1).is_none(), derivative == "none", "{name}");
        }
    }
}
