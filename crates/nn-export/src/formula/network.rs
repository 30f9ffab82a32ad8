//! The equations of networks, with their scaling folded into the weights.

use nn_model::Result;
use nn_model::data::Step;

use super::page::{Page, joined, less, weighted_sum};
use crate::curve::{Dialect, Expression};
use crate::plan::{Finish, Layer, Network, Plan, origin};
use crate::text::{number, round_to, round_within};

pub(super) fn print(page: &mut Page, networks: &[Network]) -> Result<()> {
    let (plan, is_alone) = (page.plan, networks.len() == 1);
    let rows = plan.samples(64)?.rows;
    let (mut answers, mut encoded) = (Vec::new(), (None, Vec::new()));
    for (at, network) in networks.iter().enumerate() {
        if encoded.0 != Some(network.encoding) {
            encoded = (Some(network.encoding), page.encode(network.encoding));
        }
        page.heading(&if is_alone {
            "Equations".to_owned()
        } else {
            format!("Network {}", at + 1)
        });
        let tag = if is_alone { String::new() } else { format!("n{}_", at + 1) };
        let mut outputs = page.outputs.clone();
        if !is_alone || plan.sharpness().is_some() {
            outputs =
                outputs.iter().map(|output| page.fresh(&format!("n{}_{output}", at + 1))).collect();
        }
        member(page, &tag, &simplified(network, plan, &rows), &encoded.1, &outputs);
        answers.push(outputs);
    }
    if is_alone && plan.sharpness().is_none() {
        return Ok(());
    }
    page.heading(if is_alone { "Calibration" } else { "The ensemble" });
    let shares: Vec<_> = networks.iter().map(|network| network.share).collect();
    let outputs = page.outputs.clone();
    let means = (0..outputs.len()).map(|at| {
        weighted_sum(&shares, &answers.iter().map(|all| all[at].clone()).collect::<Vec<_>>(), 0.0)
    });
    match plan.sharpness().map(number) {
        Some(power) => {
            share_out(page, "q", means.map(|mean| format!("({mean})^{power}")), &outputs)
        }
        None => outputs.iter().zip(means).for_each(|(output, mean)| page.equation(output, &mean)),
    }
    Ok(())
}

/// The network in the table's own units, with the fewest digits that leave its answers on `rows`
/// within 1e-10 of their spread.
fn simplified<'a>(network: &Network<'a>, plan: &Plan, rows: &[Vec<f64>]) -> Network<'a> {
    // An input that lies far from zero is measured from a round number near it.
    let origins = network.encoding.features().iter().map(|feature| {
        let bounds = plan.bounds()[feature.input];
        let (origin, width) = (origin(bounds), bounds.high - bounds.low);
        let is_far = matches!(feature.step, Step::Number { .. }) && origin.abs() > 20.0 * width;
        if is_far { round_within(origin, width) } else { 0.0 }
    });
    let mut folded = network.clone();
    folded.fold_scaling(origins.collect());
    // Sums are compared, since a step hides how far rounding has moved its edge.
    let answers = |network: &Network| -> Vec<Vec<f64>> {
        rows.iter().map(|row| network.last_sums(row)).collect()
    };
    let exact = answers(&folded);
    let spreads = crate::plan::spreads(&exact);
    let is_faithful = |rounded: &Network| {
        let gaps = answers(rounded)
            .into_iter()
            .flatten()
            .zip(exact.iter().flatten())
            .map(|(a, b)| (a - b).abs());
        // An exponential follows the sums of classes and logarithms, so their size is no excuse.
        let is_plain = matches!(network.finish, Finish::Numbers { log_ceiling: None, .. });
        gaps.zip(spreads.iter().cycle())
            .all(|(gap, &spread)| gap <= 1e-10 * if is_plain { spread } else { 1.0 })
    };
    let rounded = |digits| {
        let mut rounded = folded.clone();
        let weights = rounded.layers.iter_mut().flat_map(|layer| &mut layer.weights);
        weights.for_each(|weight| *weight = round_to(*weight, digits));
        rounded
    };
    (10..17).map(rounded).find(is_faithful).unwrap_or_else(|| folded.clone())
}

fn member(page: &mut Page, tag: &str, network: &Network, encoded: &[String], outputs: &[String]) {
    let shifted = encoded.iter().zip(&network.scale.offsets);
    let mut values: Vec<_> = shifted.map(|(x, &origin)| less(x, origin)).collect();
    let (hidden, last) = network.layers.split_at(network.layers.len() - 1);
    let mut count = 0;
    for layer in hidden {
        let define = |unit| {
            count += 1;
            let value = activated(page, &format!("{tag}s{count}"), layer, unit, &values);
            page.define(&format!("{tag}h{count}"), &value)
        };
        values = layer.units().map(define).collect();
    }
    let mut sums = Vec::new();
    for (at, unit) in last[0].units().enumerate() {
        let mut value =
            activated(page, &format!("{tag}s{}", count + at + 1), &last[0], unit, &values);
        let Finish::Numbers { scale, log_ceiling } = &network.finish else {
            sums.push(page.define(&format!("{tag}z{}", at + 1), &value));
            continue;
        };
        if (scale.offsets[at], scale.spreads[at]) != (0.0, 1.0) {
            let scaled = page.define(&format!("{tag}z{}", at + 1), &value);
            value = weighted_sum(&scale.spreads[at..=at], &[scaled], scale.offsets[at]);
        }
        if let Some(ceiling) = log_ceiling {
            value = format!("exp(min({value}, {}))", number(*ceiling));
        }
        page.equation(&outputs[at], &value);
    }
    if !sums.is_empty() {
        let top =
            page.define(&format!("{tag}top"), &format!("max({})", joined(sums.clone(), ", ")));
        share_out(
            page,
            &format!("{tag}e"),
            sums.iter().map(|sum| format!("exp({sum} - {top})")),
            outputs,
        );
    }
}

/// A unit's output. Its sum gets an equation of its own, under `sum_name`, where that reads better.
fn activated(
    page: &mut Page,
    sum_name: &str,
    layer: &Layer,
    (weights, bias): (&[f64], f64),
    values: &[String],
) -> String {
    let (curve, mut sum) = (Expression::of(layer.activation), weighted_sum(weights, values, bias));
    if !curve.takes_any_sum() {
        sum = page.define(sum_name, &sum);
    }
    curve.spell(Dialect::Plain, &sum)
}

/// Makes each of `outputs` its part's share of all `parts`.
fn share_out(page: &mut Page, stem: &str, parts: impl Iterator<Item = String>, outputs: &[String]) {
    let parts: Vec<_> =
        (1..).zip(parts).map(|(at, part)| page.define(&format!("{stem}{at}"), &part)).collect();
    let total = page.define(&format!("{stem}_total"), &joined(parts.clone(), " + "));
    outputs
        .iter()
        .zip(parts)
        .for_each(|(output, part)| page.equation(output, &format!("{part} / {total}")));
}
