//! The equations of a map and of a counter-propagation network.

use nn_model::self_organising::Distance;

use super::page::{Page, joined, less, weighted_sum};
use crate::plan::{Blend, Search};
use crate::text::number;

pub(super) fn print(page: &mut Page, search: &Search) {
    let encoded = page.encode(search.encoding);
    page.heading("Scaled inputs");
    let scaled = (1..).zip(encoded).zip(search.scale.pairs()).map(|((at, x), (offset, spread))| {
        let divisor = if spread == 1.0 { String::new() } else { format!(" / {}", number(spread)) };
        page.define(&format!("z{at}"), &(less(&x, offset) + &divisor))
    });
    let mut row: Vec<_> = scaled.collect();
    if search.unit_length {
        let squares = joined(row.iter().map(|z| format!("{z}^2")), " + ");
        let length = page.define("length", &format!("sqrt({squares})"));
        row = (1..)
            .zip(row)
            .map(|(at, z)| page.define(&format!("u{at}"), &format!("{z} / {length}")))
            .collect();
    }
    page.heading(
        "The distance to each unit. Leave out the terms of a missing input or an unlisted category",
    );
    let distances = search.units().enumerate().map(|(unit, weights)| {
        let gaps = row.iter().zip(weights).map(|(x, &weight)| less(x, weight));
        let distance = match search.distance {
            Distance::Manhattan => {
                joined(gaps.map(|gap| format!("abs({})", gap.trim_matches(['(', ')']))), " + ")
            }
            _ => format!("sqrt({})", joined(gaps.map(|gap| format!("{gap}^2")), " + ")),
        };
        page.define(&format!("d{unit}"), &distance)
    });
    let distances: Vec<_> = distances.collect();
    if let Some(rule) = &search.blend {
        return blend(page, rule, &row, &distances);
    }
    page.heading("The winner: position(…) is that of the least value, counted from 0");
    let (all, outputs) = (joined(distances, ", "), page.outputs.clone());
    page.equation(&outputs[0], &format!("position({all})"));
    let half_square = if search.distance == Distance::Cosine { "^2 / 2" } else { "" };
    page.equation(&outputs[1], &format!("smallest(1, {all}){half_square}"));
}

fn blend(page: &mut Page, blend: &Blend, row: &[String], distances: &[String]) {
    page.heading(
        "The units' weights: smallest(k, …) is the k-th smallest value. If all are 0, the first of",
    );
    page.text += "# the nearest units answers alone\n";
    let (all, count) = (joined(distances.iter().cloned(), ", "), blend.neighbours);
    let reach = match count < distances.len() {
        true => format!("smallest({}, {all})", count + 1),
        false => format!("2 * smallest({count}, {all})"),
    };
    let reach = page.define("reach", &reach);
    let weights = distances.iter().enumerate();
    let weights = weights
        .map(|(unit, d)| page.define(&format!("w{unit}"), &format!("max(1 - {d} / {reach}, 0)^2")));
    let weights: Vec<_> = weights.collect();
    let total = page.define("total", &joined(weights.clone(), " + "));
    if blend.directions.units().len() > 0 {
        page.heading("The row's place. For a missing input, take the number that the nearest unit subtracts from it");
    }
    let place = (1..).zip(blend.directions.units());
    let place = place.map(|(at, (slopes, shift))| {
        page.define(&format!("t{at}"), &weighted_sum(slopes, row, shift))
    });
    let place: Vec<_> = place.collect();
    page.heading("The weighted mean of the units' answers");
    for (output, answers) in page.outputs.clone().iter().zip(&blend.answers) {
        let terms = weights.iter().zip(answers.units()).map(|(weight, (slopes, constant))| {
            format!("{weight}*({})", weighted_sum(slopes, &place, constant))
        });
        page.equation(output, &format!("({}) / {total}", joined(terms, " + ")));
    }
}
