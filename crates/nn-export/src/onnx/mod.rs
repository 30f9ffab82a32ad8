//! Networks as an ONNX graph of standard operators, all in one precision.

mod graph;
mod proto;

use graph::{Builder, Value};
use nn_model::Result;
use nn_model::data::{Bounds, Kind, Step};
use prost::Message;
use serde_json::json;

use crate::Precision;
use crate::curve::Expression;
use crate::plan::{Finish, Layer, Network, Plan, origin};

/// Those of ONNX 1.8, which runtimes of the last years all read.
const OPSET: i64 = 13;
const IR_VERSION: i64 = 7;

pub(crate) fn print(plan: &Plan, networks: Vec<Network>, precision: Precision) -> Result<Vec<u8>> {
    let is_float = precision == Precision::Float;
    let mut graph = Builder::new(precision);
    let inputs = Inputs::new(plan, &mut graph);
    let mut parts = Vec::new();
    for mut network in networks {
        if is_float {
            network.centre(plan.bounds());
            require_float_spreads(&network)?;
        }
        let answer = inputs.answer(&network, &mut graph);
        let is_alone = network.share == 1.0;
        parts.push(if is_alone { answer } else { graph.by("Mul", answer, &[network.share]) });
    }
    let mut answer = parts[1..].iter().fold(parts[0], |sum, &part| graph.node("Add", &[sum, part]));
    if let Some(power) = plan.sharpness() {
        let raised = graph.by("Pow", answer, &[power]);
        let total = graph.row_sums(raised);
        answer = graph.node("Div", &[raised, total]);
    }
    graph.output("outputs", plan.outputs.len(), answer);
    if graph.overflowed {
        return Err(crate::beyond_float());
    }
    let model = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "nnbox".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        doc_string: plan.title(),
        graph: graph.graph,
        opset_import: proto::OperatorSet { domain: String::new(), version: OPSET },
        metadata_props: metadata(plan),
    };
    Ok(model.encode_to_vec())
}

/// A column that varies by less than a float's least number would come out as a constant.
fn require_float_spreads(network: &Network) -> Result<()> {
    let outputs = match &network.finish {
        Finish::Numbers { scale, .. } => &scale.spreads[..],
        Finish::Softmax => &[],
    };
    let ramps = network.encoding.features().iter().filter_map(|feature| match feature.step {
        Step::Ramp { low, high, .. } => Some(high - low),
        _ => None,
    });
    let mut spreads = network.scale.spreads.iter().chain(outputs).copied().chain(ramps);
    if spreads.all(|spread| (spread as f32).is_normal()) {
        Ok(())
    } else {
        Err(crate::beyond_float())
    }
}

/// The names of both tensors' columns, the categories' codes and the covered ranges, as JSON.
fn metadata(plan: &Plan) -> Vec<proto::Entry> {
    let (mut categories, mut ranges) = (json!({}), json!({}));
    for (input, bounds) in plan.inputs() {
        match &input.kind {
            Kind::Categories(labels) => categories[&input.name] = json!(labels),
            Kind::Number => ranges[&input.name] = json!([bounds.low, bounds.high]),
        }
    }
    let inputs = plan.inputs().map(|(input, _)| input.name.as_str()).collect();
    let outputs = json!(plan.outputs);
    [("inputs", inputs), ("outputs", outputs), ("categories", categories), ("ranges", ranges)]
        .map(|(key, value)| proto::Entry { key: key.into(), value: value.to_string() })
        .into()
}

/// The inputs, as every network reads them.
struct Inputs<'a> {
    /// Each less its origin, so that constants near a large one lose no digits in a float.
    shifted: Value,
    origins: Vec<f64>,
    bounds: &'a [Bounds],
}

impl<'a> Inputs<'a> {
    fn new(plan: &Plan<'a>, graph: &mut Builder) -> Self {
        let bounds = plan.bounds();
        let exact = |origin: f64| match graph.precision {
            Precision::Float => f64::from(origin as f32),
            Precision::Double => origin,
        };
        let origins: Vec<_> = bounds.iter().copied().map(origin).map(exact).collect();
        let raw = graph.input("inputs", bounds.len());
        Self { shifted: graph.by("Sub", raw, &origins), origins, bounds }
    }

    fn answer(&self, network: &Network, graph: &mut Builder) -> Value {
        let scaled = self.scaled(network, graph);
        let last = network.layers.iter().fold(scaled, |values, next| layer(next, values, graph));
        let Finish::Numbers { scale, log_ceiling } = &network.finish else {
            return graph.node_with("Softmax", &[last], &[("axis", 1)]);
        };
        let spread = graph.by("Mul", last, &scale.spreads);
        let unscaled = graph.by("Add", spread, &scale.offsets);
        log_ceiling.map_or(unscaled, |ceiling| {
            let capped = graph.by("Min", unscaled, &[ceiling]);
            graph.node("Exp", &[capped])
        })
    }

    /// Encodes each kind of feature in one go, puts them back in order, and scales them.
    fn scaled(&self, network: &Network, graph: &mut Builder) -> Value {
        let features = network.encoding.features();
        let kind = |&at: &usize| match features[at].step {
            Step::Number { .. } => 0,
            Step::Ramp { .. } => 1,
            Step::Is { .. } => 2,
            Step::WasMissing => 3,
        };
        let mut order: Vec<_> = (0..features.len()).collect();
        order.sort_by_key(kind);
        let groups = order.chunk_by(|a, b| kind(a) == kind(b));
        let groups: Vec<_> = groups
            .map(|group| {
                self.encode(&group.iter().map(|&at| features[at]).collect::<Vec<_>>(), graph)
            })
            .collect();
        let mut encoded = groups[0];
        if groups.len() > 1 {
            let mut places: Vec<_> = (0..order.len()).collect();
            places.sort_by_key(|&place| order[place]);
            let joined = graph.node_with("Concat", &groups, &[("axis", 1)]);
            encoded = graph.columns(joined, &places);
        }
        let offsets = features.iter().zip(&network.scale.offsets).map(|(feature, offset)| {
            offset
                - if let Step::Number { .. } = feature.step {
                    self.origins[feature.input]
                } else {
                    0.0
                }
        });
        let centred = graph.by("Sub", encoded, &offsets.collect::<Vec<_>>());
        graph.by("Div", centred, &network.scale.spreads)
    }

    /// Features that are all of one kind. Numbers stay shifted.
    fn encode(&self, features: &[nn_model::data::Feature], graph: &mut Builder) -> Value {
        let inputs: Vec<_> = features.iter().map(|feature| feature.input).collect();
        let is_all = inputs.iter().copied().eq(0..self.origins.len());
        let x = if is_all { self.shifted } else { graph.columns(self.shifted, &inputs) };
        let (mut firsts, mut seconds, mut fills) = (Vec::new(), Vec::new(), Vec::new());
        for feature in features {
            let origin = self.origins[feature.input];
            let (first, second, fill) = match feature.step {
                Step::Number { fill } => (0.0, 0.0, fill - origin),
                Step::WasMissing => (0.0, 0.0, 1.0),
                Step::Ramp { low, high, fill } => (low - origin, high - low, fill),
                Step::Is { category, fill } => {
                    (category.into(), self.bounds[feature.input].high, fill)
                }
            };
            firsts.push(first);
            seconds.push(second);
            fills.push(fill);
        }
        let (is_unknown, known) = match features[0].step {
            Step::Number { .. } => (graph.node("IsNaN", &[x]), x),
            Step::WasMissing => {
                let is_missing = graph.node("IsNaN", &[x]);
                return graph.as_numbers(is_missing);
            }
            Step::Ramp { .. } => {
                let risen = graph.by("Sub", x, &firsts);
                let height = graph.by("Div", risen, &seconds);
                let [floor, ceiling] = [0.0, 1.0].map(|end| graph.scalar(end));
                (graph.node("IsNaN", &[x]), graph.node("Clip", &[height, floor, ceiling]))
            }
            Step::Is { .. } => {
                // A known category is a whole number from 0 to the last. NaN equals nothing.
                let whole = graph.node("Floor", &[x]);
                let raised = graph.by("Max", whole, &[0.0]);
                let nearest = graph.by("Min", raised, &seconds);
                let is_known = graph.node("Equal", &[nearest, x]);
                let is_this = graph.by("Equal", x, &firsts);
                (graph.node("Not", &[is_known]), graph.as_numbers(is_this))
            }
        };
        let fills = graph.vector(&fills);
        graph.node("Where", &[is_unknown, fills, known])
    }
}

fn layer(layer: &Layer, values: Value, graph: &mut Builder) -> Value {
    let (weights, biases): (Vec<_>, Vec<_>) = layer.units().unzip();
    let weights = graph.constant(&[biases.len(), layer.inputs], &weights.concat());
    let biases = graph.vector(&biases);
    let sums = graph.node_with("Gemm", &[values, weights, biases], &[("transB", 1)]);
    graph.expression(&Expression::of(layer.activation), sums)
}
