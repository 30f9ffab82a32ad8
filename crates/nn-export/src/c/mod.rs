//! One C99 file. The routines in `parts` are copied in as needed, and the model becomes their
//! tables and a list of calls.

mod interface;
mod source;

use nn_model::Result;
use nn_model::data::{Encoding, Kind, Step};
use nn_model::self_organising::Distance;
use source::{Source, double};

use crate::Precision;
use crate::curve::{Dialect, Expression};
use crate::plan::{Affine, Body, Finish, Network, Plan, Search, spreads};

const EACH_OUTPUT: &str = "for (long i = 0; i < NNBOX_OUTPUTS; i++)";

pub(crate) fn print(
    plan: &Plan,
    body: Body,
    precision: Precision,
    prefix: &str,
) -> Result<Vec<u8>> {
    let mut printer =
        Printer { source: Source::new(precision, prefix), plan, encodings: Vec::new() };
    let source = &mut printer.source;
    interface::print(plan, source);
    source.code(&format!("typedef {precision} nnbox_real;"));
    source.code(include_str!("parts/encode.c"));
    let ranges = plan.inputs().map(|(input, bounds)| {
        let is_category = u8::from(input.kind != Kind::Number);
        format!("{{{}, {}, {is_category}}}", double(bounds.low), double(bounds.high))
    });
    source.array("static const nnbox_range nnbox_ranges", ranges);
    let mut statements = vec!["int status = nnbox_check(nnbox_ranges, in);".to_owned()];
    statements.extend(match body {
        Body::Networks(networks) => printer.ensemble(networks)?,
        Body::Search(search) => printer.search(*search)?,
    });
    statements.push("return status;".into());
    printer.function("int nnbox_predict(const double *in, double *out)", &statements);
    printer.self_test()?;
    Ok((printer.source.text + "#endif\n").into_bytes())
}

struct Printer<'a> {
    source: Source<'a>,
    plan: &'a Plan<'a>,
    /// Those that have a table already.
    encodings: Vec<&'a Encoding>,
}

impl<'a> Printer<'a> {
    fn function(&mut self, signature: &str, statements: &[String]) {
        let body = statements.join("\n").replace('\n', "\n    ");
        self.source.code(&format!("{signature}\n{{\n    {body}\n}}"));
    }

    /// Writes the table of an encoding, unless it is there. Returns the call that fills `v`.
    fn encode(&mut self, encoding: &'a Encoding) -> String {
        let known = self.encodings.iter().position(|&known| known == encoding);
        let name = format!("nnbox_features_{}", known.unwrap_or(self.encodings.len()) + 1);
        if known.is_none() {
            let rows = encoding.features().iter().map(|feature| {
                let (step, low, high) = match feature.step {
                    Step::Number { .. } => ("NUMBER", 0.0, 0.0),
                    Step::WasMissing => ("MISSING", 0.0, 0.0),
                    Step::Is { category, .. } => ("IS", f64::from(category), 0.0),
                    Step::Ramp { low, high, .. } => ("RAMP", low, high),
                };
                let numbers = [low, high, feature.step.apply(f64::NAN)].map(double).join(", ");
                self.source
                    .prefixed(&format!("{{{}, NNBOX_STEP_{step}, {numbers}}}", feature.input))
            });
            let rows: Vec<_> = rows.collect();
            self.source.array(&format!("static const nnbox_feature {name}"), rows);
            self.encodings.push(encoding);
        }
        format!("nnbox_encode(nnbox_ranges, {name}, {}, in, v);", encoding.width())
    }

    fn affine(&mut self, name: &str, scale: &Affine) {
        self.source.doubles(name, scale.pairs().flat_map(<[f64; 2]>::from));
    }

    /// Writes the table of a scaling. Returns the call that applies it to `v`.
    fn scale(&mut self, name: &str, scale: &Affine) -> String {
        self.affine(name, scale);
        format!("nnbox_scale(nnbox_{name}, {}, v);", scale.offsets.len())
    }

    fn ensemble(&mut self, networks: Vec<Network<'a>>) -> Result<Vec<String>> {
        self.source.code(include_str!("parts/sums.c"));
        self.source.code(match networks[0].finish {
            Finish::Softmax => include_str!("parts/softmax.c"),
            Finish::Numbers { .. } => include_str!("parts/unscale.c"),
        });
        let widths = networks.iter().flat_map(|network| &network.layers).map(|layer| layer.inputs);
        let widest = widths.fold(self.plan.outputs.len(), usize::max);
        let mut statements = vec![
            format!("double v[{widest}];\nnnbox_real a[{widest}], b[{widest}];"),
            format!("{EACH_OUTPUT}\n    out[i] = 0.0;"),
        ];
        for (number, mut network) in (1..).zip(networks) {
            if self.source.precision == Precision::Float {
                network.centre(self.plan.bounds());
            }
            self.network(number, &network)?;
            let share = double(network.share);
            statements.push(format!("nnbox_network_{number}(in, v, a, b);"));
            statements.push(format!("{EACH_OUTPUT}\n    out[i] += {share} * v[i];"));
        }
        if let Some(power) = self.plan.sharpness().map(double) {
            statements.push(format!("{EACH_OUTPUT}\n    out[i] = pow(out[i], {power});"));
            statements.push("nnbox_share_out(out);".into());
        }
        Ok(statements)
    }

    /// Writes a function that leaves one network's answer in `v`. Its layers alternate between the
    /// buffers `a` and `b`.
    fn network(&mut self, number: usize, network: &Network<'a>) -> Result<()> {
        let suffix = if self.source.precision == Precision::Float { "f" } else { "" };
        let mut statements = vec![
            self.encode(network.encoding),
            self.scale(&format!("input_scale_{number}"), &network.scale),
            format!("nnbox_narrow({}, v, a);", network.encoding.width()),
        ];
        let (mut from, mut to) = ("a", "b");
        for (depth, layer) in (1..).zip(&network.layers) {
            let (name, inputs, units) =
                (format!("weights_{number}_{depth}"), layer.inputs, layer.units().len());
            self.source.reals(&name, &layer.weights)?;
            statements.push(format!("nnbox_sums(nnbox_{name}, {inputs}, {units}, {from}, {to});"));
            if !layer.is_linear() {
                let cell = format!("{to}[i]");
                let value = Expression::of(layer.activation).spell(Dialect::C(suffix), &cell);
                statements
                    .push(format!("for (long i = 0; i < {units}; i++)\n    {cell} = {value};"));
            }
            (from, to) = (to, from);
        }
        match &network.finish {
            Finish::Softmax => statements.push(format!("nnbox_softmax({from}, v);")),
            Finish::Numbers { scale, log_ceiling } => {
                self.affine(&format!("output_scale_{number}"), scale);
                statements.push(format!("nnbox_unscale(nnbox_output_scale_{number}, {from}, v);"));
                let exp = |top| format!("{EACH_OUTPUT}\n    v[i] = exp(fmin(v[i], {top}));");
                statements.extend(log_ceiling.map(double).map(exp));
            }
        }
        let parameters = "const double *in, double *v, nnbox_real *a, nnbox_real *b";
        self.function(&format!("static void nnbox_network_{number}({parameters})"), &statements);
        Ok(())
    }

    fn search(&mut self, mut search: Search<'a>) -> Result<Vec<String>> {
        let frame = (self.source.precision == Precision::Float).then(|| search.centre());
        let (width, units) = (search.width(), search.units().len());
        let ranks = search.blend.as_ref().map_or(1, |blend| units.min(blend.neighbours + 1));
        let is_manhattan = u8::from(search.distance == Distance::Manhattan);
        self.source.code(&format!(
            "#define NNBOX_WIDTH {width}L\n#define NNBOX_UNITS {units}L\n\
             #define NNBOX_RANKS {ranks}\n#define NNBOX_MANHATTAN {is_manhattan}"
        ));
        self.source.code(include_str!("parts/nearest.c"));
        let mut statements = vec![
            "double v[NNBOX_WIDTH], distances[NNBOX_RANKS];".to_owned(),
            "nnbox_real x[NNBOX_WIDTH];\nlong units[NNBOX_RANKS];".to_owned(),
            self.encode(search.encoding),
            self.scale("input_scale", &search.scale),
        ];
        if search.unit_length {
            self.source.code(include_str!("parts/unit_length.c"));
            statements.push("nnbox_unit_length(v);".into());
        }
        statements.extend(frame.as_ref().map(|frame| self.scale("frame", frame)));
        self.source.reals("weights", &search.weights)?;
        let fallback = search.blend.as_ref().map_or(&[f64::NAN; 2][..], |blend| &blend.fallback);
        self.source.doubles("fallback", fallback.iter().copied());
        statements.push(format!(
            "nnbox_narrow(NNBOX_WIDTH, v, x);\n\
             if (!nnbox_nearest(nnbox_weights, x, units, distances)) {{\n    {EACH_OUTPUT}\n        \
             out[i] = nnbox_fallback[i];\n    return status | NNBOX_UNMAPPED;\n}}"
        ));
        let Some(blend) = &search.blend else {
            let size = frame.map_or(String::new(), |frame| format!(" * {:?}", frame.spreads[0]));
            statements.push(format!("out[0] = (double)units[0];\nout[1] = distances[0]{size};"));
            let is_cosine = search.distance == Distance::Cosine;
            statements.extend(is_cosine.then(|| "out[1] *= out[1] / 2.0;".to_owned()));
            return Ok(statements);
        };
        let (neighbours, directions) = (blend.neighbours, blend.directions.units().len());
        self.source.code(&format!(
            "#define NNBOX_NEIGHBOURS {neighbours}\n#define NNBOX_DIRECTIONS {directions}"
        ));
        self.source.code(include_str!("parts/blend.c"));
        self.source.doubles("answers", blend.answers.iter().flat_map(|a| &a.weights).copied());
        if directions > 0 {
            self.source.code(include_str!("parts/sums.c"));
            self.source.reals("directions", &blend.directions.weights)?;
            statements.push(
                "for (long i = 0; i < NNBOX_WIDTH; i++)\n    \
                 x[i] = isnan(x[i]) ? nnbox_weights[units[0] * NNBOX_WIDTH + i] : x[i];\n\
                 nnbox_real place[NNBOX_DIRECTIONS];\n\
                 nnbox_sums(nnbox_directions, NNBOX_WIDTH, NNBOX_DIRECTIONS, x, place);"
                    .into(),
            );
        }
        let place = if directions > 0 { "place" } else { "x" };
        statements.push(format!("nnbox_blend(nnbox_answers, units, distances, {place}, out);"));
        Ok(statements)
    }

    fn self_test(&mut self) -> Result<()> {
        const ROWS: usize = 12;
        let samples = self.plan.samples(ROWS)?;
        let tolerance = if self.source.precision == Precision::Float { 1e-4 } else { 1e-9 };
        let least_spread = if self.plan.class_column().is_some() { 1.0 } else { 0.0 };
        // Answers that hardly vary still differ by the rounding of a double.
        let tolerances =
            spreads(&samples.answers).into_iter().zip(&samples.answers[0]).map(|(spread, y)| {
                let spread = if spread > 0.0 { spread } else { y.abs() };
                (tolerance * spread.max(least_spread)).max(1e-14 * y.abs())
            });
        let source = &mut self.source;
        source.code(&format!(
            "#ifdef NNBOX_SELF_TEST\n#include <stdio.h>\n\n#define NNBOX_TEST_ROWS {ROWS}"
        ));
        source.doubles("test_inputs", samples.rows.concat());
        source.doubles("test_outputs", samples.answers.concat());
        source.doubles("test_tolerances", tolerances.map(|limit| crate::text::round_to(limit, 2)));
        source.code(concat!(include_str!("parts/self_test.c"), "#endif"));
        Ok(())
    }
}
