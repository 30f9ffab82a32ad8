//! The whole model as JSON.

use nn_model::data::{Encoding, Kind, Step};
use nn_model::self_organising::Topology;
use nn_model::{Learner, Member};
use serde_json::{Value, json};

use crate::plan::{Affine, Body, Finish, Layer, Network, Plan, Search};

/// It grows when a field changes its meaning or goes, and not when one is added.
const VERSION: u32 = 1;

pub(crate) fn print(plan: &Plan, body: Option<&Body>) -> Vec<u8> {
    let (model, members) = (plan.model, &plan.model.ensemble().members);
    let inputs = plan.inputs().map(|(input, bounds)| match &input.kind {
        Kind::Number => {
            json!({ "name": input.name, "unit": input.unit, "range": [bounds.low, bounds.high] })
        }
        Kind::Categories(labels) => {
            json!({ "name": input.name, "unit": input.unit, "categories": labels })
        }
    });
    let constants = model.schema().constants.iter();
    let output = |(at, name)| json!({ "name": name, "unit": plan.output_unit(at) });
    let members: Vec<_> = match body {
        Some(Body::Networks(networks)) => networks.iter().zip(members).map(network).collect(),
        Some(Body::Search(body)) => vec![search(plan, body)],
        None => members.iter().filter_map(memory).collect(),
    };
    let document = json!({
        "format": "nnbox",
        "version": VERSION,
        "model": model.learner().kind(),
        "inputs": inputs.collect::<Value>(),
        "constants": constants.map(|c| json!({ "name": c.name, "value": c.value })).collect::<Value>(),
        "missing_words": model.missing_words(),
        "class_column": plan.class_column(),
        "outputs": plan.outputs.iter().enumerate().map(output).collect::<Value>(),
        "members": members,
        "sharpness": model.ensemble().sharpness,
        "summary": model.to_json(),
    });
    format!("{document:#}\n").into_bytes()
}

fn encode(encoding: &Encoding) -> Value {
    let features = encoding.features().iter().map(|feature| {
        let input = feature.input;
        match feature.step {
            Step::Number { fill } => json!({ "input": input, "kind": "number", "fill": fill }),
            Step::WasMissing => json!({ "input": input, "kind": "missing" }),
            Step::Is { category, fill } => {
                json!({ "input": input, "kind": "is", "category": category, "fill": fill })
            }
            Step::Ramp { low, high, fill } => {
                json!({ "input": input, "kind": "ramp", "low": low, "high": high, "fill": fill })
            }
        }
    });
    json!({ "op": "encode", "features": features.collect::<Value>() })
}

fn affine(op: &str, scale: &Affine) -> Value {
    json!({ "op": op, "offsets": scale.offsets, "spreads": scale.spreads })
}

fn sums(layer: &Layer) -> Value {
    let (weights, biases): (Vec<_>, Vec<_>) = layer.units().unzip();
    json!({ "weights": weights, "biases": biases })
}

fn layer(layer: &Layer) -> Value {
    let (activation, mut sums) = (layer.activation, sums(layer));
    let mut curve = json!({ "name": activation.name() });
    if activation.has_parameter() {
        curve["a"] = json!(activation.parameter);
    }
    if let nn_neuron::Curve::Rational { gain, offset } = activation.curve {
        (curve["b"], curve["c"]) = (json!(gain), json!(offset));
    }
    let (weights, biases) = (sums["weights"].take(), sums["biases"].take());
    json!({ "op": "layer", "activation": curve, "weights": weights, "biases": biases })
}

fn network((network, member): (&Network, &Member)) -> Value {
    let mut steps = vec![encode(network.encoding), affine("scale", &network.scale)];
    steps.extend(network.layers.iter().map(layer));
    match &network.finish {
        Finish::Softmax => steps.push(json!({ "op": "softmax" })),
        Finish::Numbers { scale, log_ceiling } => {
            steps.push(affine("unscale", scale));
            steps.extend(log_ceiling.map(|ceiling| json!({ "op": "exp", "ceiling": ceiling })));
        }
    }
    let mut object = json!({ "share": network.share, "steps": steps });
    if let (Learner::Network(mlp), Finish::Softmax) = (&member.learner, &network.finish)
        && !mlp.network().has_softmax()
    {
        object["trained_output_layer"] = json!(Layer::all_of(mlp).last().map(layer));
    }
    object
}

fn search(plan: &Plan, search: &Search) -> Value {
    let mut steps = vec![encode(search.encoding), affine("scale", &search.scale)];
    steps.extend(search.unit_length.then(|| json!({ "op": "unit_length" })));
    let distance = format!("{:?}", search.distance).to_lowercase();
    let units: Vec<_> = search.units().collect();
    steps.push(json!({ "op": "nearest", "distance": distance, "units": units }));
    steps.extend(search.blend.as_ref().map(|blend| {
        json!({
            "op": "blend",
            "neighbours": blend.neighbours,
            "directions": sums(&blend.directions),
            "answers": blend.answers.iter().map(sums).collect::<Value>(),
            "fallback": blend.fallback,
        })
    }));
    let (parts, grid) = (search.map.parts(), search.map.grid());
    let map = json!({
        "rows": grid.rows(),
        "columns": grid.columns(),
        "hexagonal": grid.topology() == Topology::Hexagonal,
        "toroidal": grid.is_toroidal(),
        "hits": parts.hits,
        "unusual_above": parts.unusual_above,
        "clusters": parts.clusters,
        "labels": plan.unit_labels(),
    });
    json!({ "share": 1.0, "steps": steps, "map": map })
}

fn memory(member: &Member) -> Option<Value> {
    let Learner::Hopfield(memory) = &member.learner else { return None };
    // The weights are symmetric, so their columns are their rows.
    let weights: Vec<_> = memory.weights().as_slice().chunks_exact(memory.cells()).collect();
    let recall = json!({ "op": "recall", "symbols": memory.symbols(), "weights": weights });
    Some(json!({ "share": 1.0, "steps": [encode(&member.encoding), recall] }))
}
