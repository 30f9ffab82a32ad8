//! A diagram of a layered network.

use nn_model::summary::{counted, percent, whole};
use nn_model::supervised::Network;
use nn_model::{Learner, Model};

use crate::chart::{Color, Drawing, FULL, Key, Mark, Pen, Point, Text, extent};
use crate::page::Figure;
use crate::select::greatest_in_order;
use crate::words::output_names;

const ROW: f64 = 26.0;
const TOP: f64 = 44.0;

/// The inputs, or the units of one layer.
struct Column {
    count: usize,
    /// The units that are drawn, and where.
    nodes: Vec<(usize, Point)>,
}

/// The weight into `unit` of layer `depth`, from an input or a unit of the layer before.
fn weight(network: &Network, depth: usize, unit: usize, from: usize) -> f64 {
    let layer = &network.layers()[depth];
    network.weights()[layer.weights().start + unit * layer.unit_len() + from]
}

/// Of each column, the `most` units that the next one listens to most.
fn columns(network: &Network, most: usize, [left, right]: [f64; 2], rows: usize) -> Vec<Column> {
    let layers = network.layers();
    let column = |depth: usize| {
        let count = layers.get(depth).map_or(network.outputs(), |layer| layer.inputs);
        let listeners = layers.get(depth).map_or(0, |layer| layer.units);
        let strength =
            |from| (0..listeners).map(|unit| weight(network, depth, unit, from).powi(2)).sum();
        let shown = greatest_in_order((0..count).map(strength), most);
        let x = left + (right - left) * depth as f64 / layers.len() as f64;
        let top = TOP + ROW * (rows - shown.len()) as f64 / 2.0;
        let nodes =
            shown.into_iter().enumerate().map(|(at, unit)| (unit, [x, top + ROW * at as f64]));
        Column { count, nodes: nodes.collect() }
    };
    (0..=layers.len()).map(column).collect()
}

/// Draws one layer's weights, the strongest on top.
fn draw_links(drawing: &mut Drawing, network: &Network, depth: usize, [from, to]: [&Column; 2]) {
    let mut links = Vec::new();
    for &(unit, end) in &to.nodes {
        let link = |&(source, start): &(usize, Point)| {
            (weight(network, depth, unit, source), [start, end])
        };
        links.extend(from.nodes.iter().map(link));
    }
    links.sort_by(|a, b| a.0.abs().total_cmp(&b.0.abs()));
    let [_, strongest] = extent(links.iter().map(|link| link.0.abs()));
    for (weight, ends) in links.into_iter().filter(|link| link.0 != 0.0) {
        let strength = weight.abs() / strongest;
        let color = if weight > 0.0 { Color::BLUE } else { Color::ORANGE };
        let color = Color::PAPER.mix(color, 0.15 + 0.85 * strength);
        drawing.line(ends, Pen::new(color, 0.5 + 2.3 * strength));
    }
}

/// The network that has the largest share of the model.
pub(super) fn diagram(model: &Model) -> Option<Figure> {
    let members = &model.ensemble().members;
    let member = members.iter().rev().max_by(|a, b| a.share.total_cmp(&b.share))?;
    let Learner::Network(mlp) = &member.learner else { return None };
    let (network, layers) = (mlp.network(), mlp.network().layers());
    let inputs = member.encoding.names(model.schema());
    let mut outputs = output_names(&model.schema().targets);
    // A perceptron for two classes has one unit, which stands for the second.
    outputs.drain(..outputs.len().saturating_sub(network.outputs()));

    let most = if layers.len() <= 6 { 16 } else { 5 };
    let widest = layers.iter().map(|layer| layer.units).fold(network.inputs(), usize::max);
    let rows = widest.min(most);
    let name = |name: &String| Text::new(name).within(230.0);
    let room =
        |names: &[String]| names.iter().map(|text| name(text).width()).fold(50.0, f64::max) + 20.0;
    let span = [room(&inputs), FULL - room(&outputs)];
    let columns = columns(network, most, span, rows);
    let gap = (span[1] - span[0]) / layers.len() as f64;
    let mut drawing = Drawing::new([FULL, TOP + ROW * rows as f64 + 8.0]);
    for (depth, pair) in columns.windows(2).enumerate() {
        draw_links(&mut drawing, network, depth, [&pair[0], &pair[1]]);
    }
    for (depth, Column { count, nodes }) in columns.iter().enumerate() {
        drawing.marks(nodes.iter().map(|&(_, at)| at), Mark::dot(Color::INK, (gap / 3.0).min(6.5)));
        let heading = match depth {
            0 => counted(*count, "input"),
            _ if depth < layers.len() => {
                format!("{} {}", whole(*count), layers[depth - 1].activation.name())
            }
            _ => counted(*count, "output"),
        };
        let [x, bottom] = nodes.last()?.1;
        if gap > 60.0 || depth == 0 || depth == layers.len() {
            drawing.text([x, 16.0], &Text::new(heading).bold().centred());
            if *count > nodes.len() {
                let more = Text::minor(format!("and {} more", whole(count - nodes.len())));
                drawing.text([x, bottom + 20.0], &more.centred());
            }
        }
    }
    for &(input, [x, y]) in &columns[0].nodes {
        drawing.text([x - 13.0, y], &name(&inputs[input]).ending());
    }
    for &(output, [x, y]) in &columns[layers.len()].nodes {
        drawing.text([x + 13.0, y], &name(&outputs[output]));
    }

    let mut caption =
        "Thicker lines are larger weights within their layer. Biases are left out.".to_owned();
    if widest > most {
        caption += " Wide layers show the units with the largest outgoing weights.";
    }
    if members.len() > 1 {
        caption += &format!(
            " This is one of {} networks, and gives {} of the answer.",
            members.len(),
            percent(member.share)
        );
    }
    let keys = [(Color::BLUE, "positive weight"), (Color::ORANGE, "negative weight")];
    let drawing =
        drawing.with_legend(keys.map(|(color, text)| (Key::Line(Pen::new(color, 2.5)), text)));
    Some(Figure::new("network", "The network", caption, drawing))
}
