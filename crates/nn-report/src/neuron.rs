//! A single neuron: its activation, its responses, its learning and its spikes.

use nn_model::Result;
use nn_model::neuron::{
    Catalogue, CurveOptions, Learning, Lesson, NeuronResult, Responses, Spikes, Tabulation,
    Transfer,
};
use nn_model::summary::{counted, figure, listed};

use crate::chart::{Axis, Color, Drawing, FULL, HALF, Key, Mark, Pen, Plot, Point, extent};
use crate::page::{Figure, Page};
use crate::select::{envelope, greatest_in_order, spaced};
use crate::words::omission;

/// The result of a job on a neuron, which can be drawn.
pub trait NeuronReport: NeuronResult {
    /// The report, as HTML.
    ///
    /// # Errors
    /// If the activation overflows over the sums that are drawn.
    fn report(&self) -> Result<String>;
}

fn page(result: &dyn NeuronResult, title: String, verdict: String) -> Page {
    Page {
        kind: "A single neuron".to_owned(),
        title,
        verdict,
        summary: result.summary(),
        ..Page::default()
    }
}

/// Named lines on one pair of axes.
fn lines(size: Point, x: Axis, y_title: &str, series: &[(&str, Vec<Point>)]) -> Plot {
    let y =
        Axis::around(y_title, series.iter().flat_map(|(_, points)| points).map(|point| point[1]));
    let mut plot = Plot::new(size, x, y);
    series.iter().enumerate().for_each(|(at, (_, points))| plot.dotted_line(points, at));
    plot
}

fn line_keys<'a>(series: &[(&'a str, Vec<Point>)]) -> Vec<(Key, &'a str)> {
    series.iter().enumerate().map(|(at, (name, _))| (Key::Line(Pen::series(at)), *name)).collect()
}

/// An activation and its derivative over `span`, finely enough to show a jump as one.
fn activation(
    transfer: Transfer,
    span: [f64; 2],
    size: Point,
) -> Result<(Plot, Vec<(Key, &'static str)>)> {
    let [from, to] = Axis::exact("", span).ends.map(Some);
    let curve = CurveOptions { from, to, points: Some(481) }.tabulate(transfer)?;
    let points = |values: &Vec<f64>| {
        curve.sums.iter().zip(values).map(|(&sum, &value)| [sum, value]).collect()
    };
    let first = if curve.outputs_if_on.is_some() { "output, if it was off" } else { "output f(s)" };
    let mut series = vec![(first, points(&curve.outputs))];
    series.extend(
        curve.outputs_if_on.as_ref().map(|values| ("output, if it was on", points(values))),
    );
    series.extend(curve.derivatives.as_ref().map(|values| ("derivative f′(s)", points(values))));
    Ok((lines(size, Axis::around("sum s", span), "", &series), line_keys(&series)))
}

impl NeuronReport for Catalogue {
    fn report(&self) -> Result<String> {
        let names = self.to_table()?.columns()[0].categories();
        // The names with their parameters left out. Some differ only in those.
        let mut names: Vec<&str> =
            (0..names.codes().len()).filter_map(|row| names.get(row)?.split(':').next()).collect();
        names.dedup();
        let panel = |name: &str, transfer| {
            Ok(activation(transfer, [-3.0, 3.0], [FULL / 4.0, 190.0])?.0.drawing.headed(name))
        };
        let panels = names.iter().filter_map(|name| Some(panel(name, name.parse().ok()?)));
        let keys = [
            (Key::Line(Pen::series(0)), "output f(s)"),
            (Key::Line(Pen::series(1)), "derivative, or a hysteresis that was on"),
        ];
        let drawing = Drawing::grid(panels.collect::<Result<Vec<_>>>()?, 4).with_legend(keys);
        let verdict = "An activation turns a neuron's sum into its output. Gradient trainers need one with a derivative.";
        let mut page = page(self, "The activations".to_owned(), verdict.to_owned());
        let caption = "Each with its parameter at 1.";
        page.section(
            "Their shapes",
            [Figure::new("activations", "Output against sum", caption, drawing)],
        );
        Ok(page.render())
    }
}

impl NeuronReport for Tabulation {
    fn report(&self) -> Result<String> {
        let span = extent(self.sums.iter().copied());
        let outputs = self.outputs.iter().chain(self.outputs_if_on.iter().flatten());
        let ([from, to], [least, most]) = (span.map(figure), extent(outputs.copied()).map(figure));
        let slope = match &self.derivatives {
            Some(all) => format!(
                "Its steepest slope there is {}.",
                figure(extent(all.iter().map(|slope| slope.abs()))[1])
            ),
            None => "It has no derivative, so gradient trainers cannot use it.".to_owned(),
        };
        let verdict = format!(
            "For sums from {from} to {to}, the output lies between {least} and {most}. {slope}"
        );
        let mut page = page(self, format!("The activation {}", self.transfer), verdict);
        let (plot, keys) = activation(self.transfer, span, [FULL, 420.0])?;
        let caption =
            "Where the curve is flat, a change of the weights does not change the output.";
        page.section(
            "Its shape",
            [Figure::new(
                "activation",
                "Output against sum",
                caption,
                plot.drawing.with_legend(keys),
            )],
        );
        Ok(page.render())
    }
}

impl NeuronReport for Responses {
    fn report(&self) -> Result<String> {
        const MOST_POINTS: usize = 1_000;
        let (all, steps) = (&self.responses, counted(self.responses.len(), "step"));
        let [least, most] = extent(all.iter().map(|response| response.output)).map(figure);
        let verdict = format!("Over {steps}, the neuron's output lies between {least} and {most}.");
        let mut page =
            page(self, format!("A formal neuron with the activation {}", self.transfer), verdict);
        let series = [
            ("sum, with the threshold", envelope(all.len(), |at| [(at + 1) as f64, all[at].sum])),
            ("output", envelope(all.len(), |at| [(at + 1) as f64, all[at].output])),
        ];
        let x = Axis::around("step", [1.0, all.len() as f64]).whole();
        let course = lines(HALF, x, "", &series).drawing.with_legend(line_keys(&series));
        let span = extent(all.iter().map(|response| response.sum).chain([-2.0, 2.0]));
        let (mut plot, mut keys) = activation(self.transfer, span, HALF)?;
        let mark = Mark::dot(Color::INK, 3.5);
        plot.marks(spaced(all.len(), MOST_POINTS).map(|at| [all[at].sum, all[at].output]), mark);
        keys.push((Key::Mark(mark), "a step"));
        page.section(
            "Its responses",
            [
                Figure::new(
                    "responses",
                    "Step by step",
                    "Each step takes one row of inputs.",
                    course,
                ),
                Figure::new(
                    "activation",
                    "Output against sum",
                    "Where each step fell on the activation.",
                    plot.drawing.with_legend(keys),
                ),
            ],
        );
        Ok(page.render())
    }
}

impl NeuronReport for Learning {
    fn report(&self) -> Result<String> {
        const MOST_WEIGHTS: usize = 8;
        let lessons = &self.lessons;
        let weights =
            listed(self.last_weights().map(|(name, weight)| format!("{name} {}", figure(weight))));
        let verdict =
            format!("After {}, the weights are: {weights}.", counted(lessons.len(), "step"));
        let mut page = page(self, format!("Learning by the {} rule", self.rule), verdict);
        let shown =
            greatest_in_order(self.last_weights().map(|(_, weight)| weight.abs()), MOST_WEIGHTS);
        let of_weight = |&weight: &usize| {
            (
                self.names[weight].as_str(),
                envelope(lessons.len(), |at| [(at + 1) as f64, lessons[at].weights[weight]]),
            )
        };
        let series: Vec<_> = shown.iter().map(of_weight).collect();
        let x = Axis::around("step", [1.0, lessons.len() as f64]).whole();
        let drawing = lines(HALF, x, "weight", &series).drawing.with_legend(line_keys(&series));
        let caption = format!(
            "The weights after each row. Level lines mean that learning is over.{}",
            omission(shown.len(), self.names.len(), "weight", "the largest")
        );
        let mut figures =
            vec![Figure::new("weights", "The weights step by step", caption, drawing)];

        let error = |epoch: &[Lesson]| {
            let gaps =
                epoch.iter().map(|lesson| Some((lesson.wanted? - lesson.response.output).abs()));
            Some([epoch[0].epoch as f64, gaps.sum::<Option<f64>>()? / epoch.len() as f64])
        };
        if let Some(errors) =
            lessons.chunk_by(|a, b| a.epoch == b.epoch).map(error).collect::<Option<Vec<Point>>>()
        {
            let x = Axis::around("epoch", [1.0, errors.len() as f64]).whole();
            let plot = lines(
                HALF,
                x,
                "mean absolute error",
                &[("", envelope(errors.len(), |at| errors[at]))],
            );
            let caption = "How far the output was from the wanted one, before each update.";
            figures.push(Figure::new("error-by-epoch", "Error by epoch", caption, plot.drawing));
        }
        page.section("How it learned", figures);
        Ok(page.render())
    }
}

impl NeuronReport for Spikes {
    fn report(&self) -> Result<String> {
        const MOST_SPIKES: usize = 40;
        let (course, all) = (&self.course, self.signal.len());
        let fired = || (0..all).filter(|&step| course.spikes[step]);
        let (count, span) = (fired().count(), figure(all as f64 * course.time_step));
        let verdict = match count {
            0 => format!(
                "The neuron never fires in a time of {span}: its potential stays below the threshold."
            ),
            _ => format!(
                "The neuron fires {} in a time of {span}, a pulse rate of {}.",
                counted(count, "time"),
                figure(course.pulse_rate())
            ),
        };
        let mut page = page(self, "A refractory neuron".to_owned(), verdict);
        let steps = fired().nth(MOST_SPIKES).unwrap_or(all);
        let over_time = |values: &[f64]| {
            // Nothing reaches the threshold in the absolute phase, so its line has a gap there.
            envelope(steps, |step| {
                [
                    course.time(step),
                    Some(values[step]).filter(|value| value.is_finite()).unwrap_or(f64::NAN),
                ]
            })
        };
        let series = [
            ("potential", over_time(&course.potentials)),
            ("threshold", over_time(&course.thresholds)),
            ("input", over_time(&self.signal)),
        ];
        let x = Axis::around("time", [0.0, steps as f64 * course.time_step]);
        let (mut plot, mark) =
            (lines([FULL, 380.0], x, "potential", &series), Mark::dot(Color::RED, 5.0));
        plot.marks(
            fired().take(MOST_SPIKES).map(|step| [course.time(step), course.potentials[step]]),
            mark,
        );
        let keys = line_keys(&series).into_iter().chain([(Key::Mark(mark), "spike")]);
        let caption = format!(
            "It fires where the potential meets the threshold. In the threshold's gaps it cannot fire at all.{}",
            omission(count.min(MOST_SPIKES), count, "spike", "the first")
        );
        let drawing = plot.drawing.with_legend(keys);
        page.section(
            "Its course",
            [Figure::new("spikes", "Potential, threshold and spikes", caption, drawing)],
        );
        Ok(page.render())
    }
}
