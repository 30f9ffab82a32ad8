//! The rows that lead from the inputs to a model's outputs.

use nn_core::nearest::Metric;
use nn_model::self_organising::Distance;

use super::working::{Row, Working, Written};
use crate::plan::{Blend, Finish, Network, Plan, Search};
use crate::text::number;

pub(super) fn ensemble(
    sheet: &mut Working,
    plan: &Plan,
    networks: &[Network],
    inputs: &Row,
) -> Written<Row> {
    let mut answers = Vec::new();
    for (number, member) in (1..).zip(networks) {
        sheet.heading(&format!("Network {number}"))?;
        sheet.names(member.encoding.names(plan.model.schema()))?;
        answers.push(network(sheet, member, inputs)?);
    }
    let mut mean = answers[0].clone();
    if networks.len() > 1 {
        sheet.heading("Ensemble")?;
        let shares: Vec<_> = networks.iter().map(|network| network.share).collect();
        let shares = sheet.constants("shares", &shares)?;
        for (member, answer) in answers.iter().enumerate() {
            let (share, weight) = (shares.cell(member), shares.values[member]);
            mean =
                sheet.map(&format!("sum to network {}", member + 1), answer, |at, y, value| {
                    match member {
                        0 => (format!("{share}*{y}"), weight * value),
                        _ => (
                            format!("{}+{share}*{y}", mean.cell(at)),
                            mean.values[at] + weight * value,
                        ),
                    }
                })?;
        }
    }
    let Some(power) = plan.sharpness() else { return Ok(mean) };
    let sharpness = sheet.constants("sharpness", &[power])?.cell(0);
    // By logarithms, since a power that underflows is an error in some spreadsheets.
    let raised = sheet.map("raised", &mean, |_, p, value| {
        (format!("IF({p}>0,EXP({sharpness}*LN({p})),0)"), value.powf(power))
    })?;
    sheet.share_out("probabilities", &raised)
}

fn network(sheet: &mut Working, network: &Network, inputs: &Row) -> Written<Row> {
    let encoded = sheet.encode(network.encoding, inputs)?;
    let mut values = sheet.scale(&network.scale, &encoded)?;
    for (depth, layer) in (1..).zip(&network.layers) {
        values = sheet.layer(&format!("layer {depth}, unit"), 1, layer, &values)?;
    }
    let Finish::Numbers { scale, log_ceiling } = &network.finish else {
        let top = values.values.iter().copied().fold(f64::MIN, f64::max);
        let powers = sheet.map("exponentials", &values, |_, sum, value| {
            (format!("EXP({sum}-MAX({}))", values.range()), (value - top).exp())
        })?;
        return sheet.share_out("probabilities", &powers);
    };
    let unscaled = sheet.unscale(scale, &values)?;
    let Some(ceiling) = *log_ceiling else { return Ok(unscaled) };
    sheet.map("from logarithms", &unscaled, |_, y, value| {
        (format!("EXP(MIN({y},{}))", number(ceiling)), value.min(ceiling).exp())
    })
}

/// What a search has found.
struct Found {
    /// 1 for each encoded input that the row has, and 0 for the others.
    present: Row,
    row: Row,
    /// Each unit's weights.
    units: Vec<Row>,
    distances: Row,
    /// The winner, and its distance. Both are empty if the row cannot be mapped.
    placement: Row,
}

pub(super) fn search(
    sheet: &mut Working,
    plan: &Plan,
    search: &Search,
    inputs: &Row,
) -> Written<Row> {
    let found = nearest(sheet, plan, search, inputs)?;
    match &search.blend {
        Some(rule) => blend(sheet, plan, rule, &found),
        None => Ok(found.placement),
    }
}

fn nearest(sheet: &mut Working, plan: &Plan, search: &Search, inputs: &Row) -> Written<Found> {
    sheet.heading("Nearest unit")?;
    sheet.names(search.encoding.names(plan.model.schema()))?;
    let encoded = sheet.encode(search.encoding, inputs)?;
    let present = sheet.formulas("present", search.width(), |at| {
        let feature = search.encoding.features()[at];
        let (x, is_number) =
            (inputs.cell(feature.input), plan.categories(feature.input).is_empty());
        let text = match (feature.step.apply(f64::NAN).is_nan(), is_number) {
            (false, _) => "1".to_owned(),
            (true, true) => format!("IF({x}=\"\",0,1)"),
            (true, false) => format!("IF({x}=\"\",0,IF({x}<0,0,1))"),
        };
        (text, 1.0)
    })?;
    let (mut row, has) = (sheet.scale(&search.scale, &encoded)?, present.range());
    let mut size = (format!("SUM({has})"), 1.0);
    if search.unit_length {
        let (all, length) = (row.range(), nn_core::kernels::dot(&row.values, &row.values).sqrt());
        let text = format!("SQRT(SUMPRODUCT({has},{all},{all}))");
        size = (sheet.formulas("length", 1, |_| (text.clone(), length))?.cell(0), length);
        row = sheet.map("at length 1", &row, |_, x, value| {
            (
                format!("IF({0}>0,{x}/{0},0)", size.0),
                if length > 0.0 { value / length } else { 0.0 },
            )
        })?;
    }
    let units = search.units().enumerate();
    let units = units.map(|(unit, weights)| sheet.constants(&format!("unit {unit}"), weights));
    let units: Vec<_> = units.collect::<Written<_>>()?;
    let metric =
        if search.distance == Distance::Manhattan { Metric::Magnitudes } else { Metric::Squares };
    let distances = sheet.formulas("distances", units.len(), |unit| {
        let gaps = format!("{}-{}", row.range(), units[unit].range());
        let text = match metric {
            Metric::Magnitudes => format!("SUMPRODUCT({has},ABS({gaps}))"),
            Metric::Squares => format!("SQRT(SUMPRODUCT({has},{gaps},{gaps}))"),
        };
        (text, metric.distance(metric.between(&row.values, &units[unit].values)))
    })?;
    let (all, least) =
        (distances.range(), distances.values.iter().copied().fold(f64::MAX, f64::min));
    let winner = distances.values.iter().position(|&distance| distance == least).unwrap_or(0);
    let cells = [
        (format!("MATCH(MIN({all}),{all},0)-1"), winner as f64),
        match search.distance {
            Distance::Cosine => (format!("MIN({all})*MIN({all})/2"), least * least / 2.0),
            _ => (format!("MIN({all})"), least),
        },
    ];
    let placement = sheet.formulas("winner, distance", 2, |at| {
        let (text, value) = &cells[at];
        (format!("IF({}>0,{text},\"\")", size.0), if size.1 > 0.0 { *value } else { f64::NAN })
    })?;
    Ok(Found { present, row, units, distances, placement })
}

fn blend(sheet: &mut Working, plan: &Plan, blend: &Blend, found: &Found) -> Written<Row> {
    let Found { present, row, units, distances, placement } = found;
    let winner = placement.cell(0);
    sheet.heading("Blend of the nearest units")?;
    let (all, mut sorted) = (distances.range(), distances.values.clone());
    sorted.sort_by(f64::total_cmp);
    let reach = sheet.formulas("reach", 1, |_| match sorted.get(blend.neighbours) {
        Some(&next) => (format!("SMALL({all},{})", blend.neighbours + 1), next),
        None => (format!("2*MAX({all})"), 2.0 * sorted[sorted.len() - 1]),
    })?;
    let (far, limit) = (reach.cell(0), reach.values[0]);
    let closeness = sheet.map("closeness", distances, |_, d, value| {
        let closeness = if value < limit { (1.0 - value / limit).powi(2) } else { 0.0 };
        (format!("IF({d}<{far},(1-{d}/{far})^2,0)"), closeness)
    })?;
    let total = closeness.values.iter().sum();
    let sum =
        sheet.formulas("total", 1, |_| (format!("SUM({})", closeness.range()), total))?.cell(0);
    let shares = sheet.map("shares", &closeness, |unit, x, value| {
        let share =
            if total > 0.0 { value / total } else { f64::from(placement.values[0] == unit as f64) };
        (format!("IF({sum}>0,{x}/{sum},IF({winner}={unit},1,0))"), share)
    })?;
    let mut place = None;
    if blend.directions.units().len() > 0 {
        let filled = sheet.map("with the winner's weights in gaps", row, |at, x, value| {
            let column = format!("{}:{}", units[0].cell(at), units[units.len() - 1].cell(at));
            (format!("IF({}=1,{x},INDEX({column},N({winner})+1))", present.cell(at)), value)
        })?;
        place = Some(sheet.layer("direction", 1, &blend.directions, &filled)?);
    }
    let mut answers = Vec::new();
    for (name, layer) in plan.outputs.iter().zip(&blend.answers) {
        sheet.heading(&format!("Each unit's answer for {name}"))?;
        answers.push(match &place {
            Some(place) => sheet.layer("unit", 0, layer, place)?,
            None => sheet.constants("answers", &layer.weights)?,
        });
    }
    sheet.heading("Outputs")?;
    let fallback = sheet.constants("for a row that has no winner", &blend.fallback)?;
    sheet.map("outputs", &fallback, |at, otherwise, value| {
        let (mean, answers) =
            (nn_core::kernels::dot(&shares.values, &answers[at].values), answers[at].range());
        let text =
            format!("IF({winner}=\"\",{otherwise},SUMPRODUCT({},{answers}))", shares.range());
        (text, if placement.values[0].is_nan() { value } else { mean })
    })
}
