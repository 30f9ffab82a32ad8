//! The text of the equations as it is written, and the parts that all models share.

use nn_model::data::{Bounds, Encoding, Step};

use crate::plan::Plan;
use crate::text::{Names, number, quoted, range, round_within, with_unit, words, wrapped};

/// The words that equations use, which no column may take as its symbol.
const RESERVED: &str = "abs else exp if is max min missing sin smallest sqrt position tanh";

pub(super) struct Page<'a> {
    pub(super) plan: &'a Plan<'a>,
    pub(super) text: String,
    names: Names,
    /// The symbols of the inputs.
    inputs: Vec<String>,
    pub(super) outputs: Vec<String>,
}

/// A name as a symbol, which must not start with a digit.
fn symbol(name: &str, otherwise: &str) -> String {
    let word = words(name, char::is_alphanumeric);
    if word.starts_with(char::is_alphabetic) { word } else { format!("{otherwise}{word}") }
}

/// `value` without the digits that cannot matter beside `size`.
fn tidy(value: f64, size: f64) -> f64 {
    round_within(value, 1e-12 * size)
}

/// `value − offset`, in brackets unless the offset is zero.
pub(super) fn less(value: &str, offset: f64) -> String {
    match offset {
        0.0 => value.to_owned(),
        ..0.0 => format!("({value} + {})", number(-offset)),
        _ => format!("({value} - {})", number(offset)),
    }
}

/// Terms side by side, on as many lines as they need.
pub(super) fn joined(terms: impl IntoIterator<Item = String>, separator: &str) -> String {
    wrapped(terms, separator, "    ")
}

/// `Σ weight·value + bias`, without the terms that are zero.
pub(super) fn weighted_sum(weights: &[f64], values: &[String], bias: f64) -> String {
    let products = weights.iter().zip(values).map(|(&weight, value)| match weight.abs() {
        1.0 => (weight, value.clone()),
        size => (weight, format!("{}*{value}", number(size))),
    });
    let terms = products.chain([(bias, number(bias.abs()))]).filter(|&(weight, _)| weight != 0.0);
    let signed = terms.enumerate().map(|(at, (weight, term))| match (at, weight < 0.0) {
        (0, false) => term,
        (0, true) => format!("-{term}"),
        (_, false) => format!("+ {term}"),
        (_, true) => format!("- {term}"),
    });
    Some(joined(signed, " ")).filter(|sum| !sum.is_empty()).unwrap_or_else(|| "0".to_owned())
}

impl<'a> Page<'a> {
    /// Starts with the title, and with what each symbol stands for.
    pub(super) fn new(plan: &'a Plan<'a>) -> Self {
        let mut names = Names::default();
        RESERVED.split(' ').for_each(|word| drop(names.claim(word)));
        let inputs =
            plan.inputs().map(|(input, _)| names.claim(&symbol(&input.name, "x"))).collect();
        let outputs = plan.outputs.iter().map(|name| match plan.class_column() {
            Some(_) => names.claim(&format!("p_{}", words(name, char::is_alphanumeric))),
            None => names.claim(&symbol(name, "y")),
        });
        let outputs = outputs.collect();
        let text = format!(
            "# {}.\n# Work the equations in order, in the table's own units.\n",
            plan.title()
        );
        let mut page = Self { plan, text, names, inputs, outputs };
        page.heading("Inputs, with the values that training covers");
        for (at, (input, bounds)) in plan.inputs().enumerate() {
            let values = match plan.categories(at) {
                [] => range(bounds),
                labels => wrapped(labels.iter().map(|label| quoted(label)), ", ", "#       "),
            };
            page.legend(
                &page.inputs[at].clone(),
                &input.name,
                input.unit.as_deref(),
                &format!(": {values}"),
            );
        }
        page.heading(&plan.class_column().map_or("Outputs".to_owned(), |column| {
            format!(
                "Outputs: the probability of each class of {}; the largest wins",
                quoted(column)
            )
        }));
        for (at, name) in plan.outputs.iter().enumerate() {
            page.legend(&page.outputs[at].clone(), name, plan.output_unit(at), "");
        }
        page
    }

    fn legend(&mut self, symbol: &str, name: &str, unit: Option<&str>, rest: &str) {
        let is_plain = symbol == name && unit.is_none();
        let meaning =
            if is_plain { String::new() } else { format!(" is {}", with_unit(name, unit)) };
        self.text += &format!("#   {symbol}{meaning}{rest}\n");
    }

    pub(super) fn heading(&mut self, text: &str) {
        self.text += &format!("\n# {text}\n");
    }

    pub(super) fn equation(&mut self, symbol: &str, value: &str) {
        self.text += &format!("{symbol} = {value}\n");
    }

    /// Gives `value` a new symbol, as near to `wanted` as is free.
    pub(super) fn define(&mut self, wanted: &str, value: &str) -> String {
        let symbol = self.fresh(wanted);
        self.equation(&symbol, value);
        symbol
    }

    pub(super) fn fresh(&mut self, wanted: &str) -> String {
        self.names.claim(wanted)
    }

    /// Defines the encoded inputs that are more than an input itself, and says what stands for a
    /// missing one. Returns the symbols of all.
    pub(super) fn encode(&mut self, encoding: &Encoding) -> Vec<String> {
        let (mut symbols, mut fills, mut ramps) =
            (Vec::new(), Vec::new(), vec![0; self.inputs.len()]);
        if encoding.features().iter().any(|feature| !matches!(feature.step, Step::Number { .. })) {
            self.heading("Encoded inputs");
        }
        for feature in encoding.features() {
            let x = self.inputs[feature.input].clone();
            let symbol = match feature.step {
                Step::Number { .. } => x,
                Step::WasMissing => {
                    self.define(&format!("{x}_missing"), &format!("1 if {x} is missing else 0"))
                }
                Step::Is { category, .. } => {
                    let label = &self.plan.categories(feature.input)[category as usize];
                    let wanted = format!("{x}_{}", words(label, char::is_alphanumeric));
                    self.define(&wanted, &format!("1 if {x} is {} else 0", quoted(label)))
                }
                Step::Ramp { low, high, .. } => {
                    ramps[feature.input] += 1;
                    let (low, width) = (tidy(low, high - low), tidy(high - low, high - low));
                    let height = format!("min(max({} / {}, 0), 1)", less(&x, low), number(width));
                    self.define(&format!("{x}_ramp{}", ramps[feature.input]), &height)
                }
            };
            let fill = feature.step.apply(f64::NAN);
            if feature.step != Step::WasMissing && !fill.is_nan() {
                let Bounds { low, high } = self.plan.bounds()[feature.input];
                let size = if let Step::Number { .. } = feature.step {
                    fill.abs().min(high - low)
                } else {
                    1.0
                };
                fills.push(format!("{symbol} = {}", number(tidy(fill, size))));
            }
            symbols.push(symbol);
        }
        if !fills.is_empty() {
            self.heading("Where an input is missing, or its category is not listed, take");
            self.text += &format!("#   {}\n", wrapped(fills, ", ", "#   "));
        }
        symbols
    }
}
