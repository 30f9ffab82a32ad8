//! A Hopfield memory's patterns, and how well it restores them.

use nn_model::Result;
use nn_model::picture::Scene;
use nn_model::self_organising::Hopfield;
use nn_model::summary::{counted, percent};

use super::opening;
use super::series::numbers_in;
use crate::chart::{Axis, Color, Drawing, FULL, HALF, Key, Plot, Point, Shades, Text};
use crate::page::{Figure, Page};
use crate::select::{greatest, spaced};
use crate::words::{omission, rows_of};

/// The share of cells that the pictures flip.
const DAMAGE: f64 = 0.1;

/// A row of the table, and what the memory makes of it.
struct Recall {
    line: u64,
    given: Vec<f64>,
    recalled: Vec<f64>,
}

pub(crate) fn page(scene: &Scene, memory: &Hopfield) -> Result<Page> {
    let trials = (20_000_000 / memory.cells().pow(2)).clamp(2, 100);
    let rows = scene.sample(trials.max(8));
    let encoded = scene.encoded(&rows);
    // Only the model's own job can name the line of a cell that the memory refuses.
    let restored = memory
        .predict(&encoded)
        .map_err(|error| scene.model.evaluate(scene.table).err().unwrap_or_else(|| error.into()))?;
    let recall = |(at, &row): (usize, &u32)| Recall {
        line: scene.table.line(row as usize),
        given: encoded.row(at).iter().copied().collect(),
        recalled: restored.row(at).iter().copied().collect(),
    };
    let mut recalls: Vec<Recall> = rows.iter().enumerate().map(recall).collect();
    let kept = recalls.iter().filter(|recall| recall.given == recall.recalled).count();
    recalls.retain(|recall| recall.recalled.iter().all(|cell| !cell.is_nan()));

    let (mut page, record) = (opening(scene, "Hopfield memory", "Recalling"), scene.model.record());
    let count = |name| record.score(name).unwrap_or(0.0) as usize;
    let (patterns, unstable) = (count("patterns"), count("unstable_patterns"));
    page.is_doubtful = unstable > 0 || patterns > count("capacity");
    page.verdict = format!(
        "The memory holds {} of {}{}. Of {}, recall leaves {kept} unchanged.",
        counted(patterns, "pattern"),
        counted(memory.cells(), "cell"),
        if page.is_doubtful { ", which is more than it can be trusted to recall" } else { "" },
        rows_of(scene, rows.len()),
    );
    page.score(patterns.to_string(), "patterns stored");
    page.score(count("capacity").to_string(), "patterns that it has room for");
    let names: Vec<&str> =
        scene.model.schema().inputs.iter().map(|input| input.name.as_str()).collect();
    let mut figures = Vec::new();
    if !recalls.is_empty() {
        let share = restored_share(memory, &recalls, DAMAGE, trials)?;
        page.score(
            percent(share),
            format!("restored with {:.0}% of cells flipped", 100.0 * DAMAGE),
        );
        figures.extend([
            patterns_figure(memory, &recalls, &names)?,
            robustness(memory, &recalls, trials)?,
        ]);
    }
    figures.push(weights(memory, &names));
    page.section("Recall", figures);
    Ok(page)
}

/// `pattern` with a `share` of its cells flipped. Each `trial` picks other cells, always the same.
fn damaged(memory: &Hopfield, pattern: &[f64], share: f64, trial: usize) -> Vec<f64> {
    let ([off, on], mut damaged) = (memory.symbols(), pattern.to_vec());
    // The fractions of the multiples of a square root scatter evenly.
    let luck = |cell: usize| ((cell + 1).pow(2) as f64 * (trial as f64 + 2.5).sqrt()).fract();
    let count = (share * pattern.len() as f64).round() as usize;
    for cell in greatest((0..pattern.len()).map(luck), count) {
        damaged[cell] = if pattern[cell] == on { off } else { on };
    }
    damaged
}

/// The share of trials in which a recalled pattern comes back whole after damage.
fn restored_share(
    memory: &Hopfield,
    recalls: &[Recall],
    damage: f64,
    trials: usize,
) -> Result<f64> {
    let mut restored = 0;
    for (trial, Recall { recalled, .. }) in recalls.iter().cycle().take(trials).enumerate() {
        restored += usize::from(
            memory.predict_row(&damaged(memory, recalled, damage, trial))? == *recalled,
        );
    }
    Ok(restored as f64 / trials as f64)
}

fn robustness(memory: &Hopfield, recalls: &[Recall], trials: usize) -> Result<Figure> {
    let point = |step: u8| {
        let damage = 0.05 * f64::from(step);
        Ok([100.0 * damage, 100.0 * restored_share(memory, recalls, damage, trials)?])
    };
    let points = (0..=10).map(point).collect::<Result<Vec<Point>>>()?;
    let x = Axis::around("% of the cells flipped", [0.0, 50.0]);
    let mut plot = Plot::new(HALF, x, Axis::around("% of trials restored whole", [0.0, 100.0]));
    plot.dotted_line(&points, 0);
    let caption = format!(
        "How often a recalled pattern comes back after damage, in {trials} trials at each level."
    );
    Ok(Figure::new("robustness", "How much damage it mends", caption, plot.drawing))
}

/// The cells in a line of a pattern: as names such as `r1c5` tell, or else near a square's.
fn pattern_width(names: &[&str]) -> usize {
    let (cells, first) = (names.len(), |name: &str| numbers_in(name).next());
    let named = names.iter().take_while(|name| first(name) == first(names[0])).count();
    let mut divisors = (cells.isqrt().div_ceil(2)..=cells.isqrt())
        .rev()
        .filter(|&width| cells.is_multiple_of(width));
    match named {
        2.. if named < cells && cells.is_multiple_of(named) => named,
        _ => divisors.next().unwrap_or(cells.isqrt()),
    }
}

fn patterns_figure(memory: &Hopfield, recalls: &[Recall], names: &[&str]) -> Result<Figure> {
    const LABELS: f64 = 120.0;
    const MOST_CELLS: usize = 30_000;
    let columns = pattern_width(names);
    let counts = [columns, names.len().div_ceil(columns)];
    let shown = spaced(recalls.len(), (MOST_CELLS / names.len()).clamp(1, 10));
    let room = ((FULL - LABELS) / shown.len() as f64).min(150.0);
    let cell = (room - 14.0) / counts[0].max(counts[1]) as f64;
    let (size, [off, on]) = (counts.map(|count| count as f64 * cell), memory.symbols());
    let stages = ["in the table", "recalled", "then damaged", "recalled again"];
    let top = |stage: usize| 24.0 + stage as f64 * (size[1] + 14.0);
    let mut drawing = Drawing::new([FULL, top(stages.len())]);
    for (stage, name) in stages.into_iter().enumerate() {
        drawing.text([LABELS - 12.0, top(stage) + size[1] / 2.0], &Text::new(name).ending());
    }
    let [turned_on, turned_off] = [Color::RED, Color::ORANGE.tint()];
    for (place, at) in shown.enumerate() {
        let (Recall { line, given, recalled }, left) = (&recalls[at], LABELS + room * place as f64);
        drawing.text([left + size[0] / 2.0, 10.0], &Text::minor(format!("line {line}")).centred());
        let broken = damaged(memory, recalled, DAMAGE, at);
        let again = memory.predict_row(&broken)?;
        for (stage, pattern) in [given, recalled, &broken, &again].into_iter().enumerate() {
            drawing.cells([left, top(stage)], size, counts, |column, row| {
                let cell = row * columns + column;
                match pattern.get(cell).map(|&value| (value, value == recalled[cell])) {
                    None => Color::PAPER,
                    Some((value, true)) => {
                        if value == on {
                            Color::INK
                        } else {
                            Color::GRID
                        }
                    }
                    Some((value, false)) if value == on => turned_on,
                    Some((value, false)) if value == off => turned_off,
                    Some(_) => Color::series(4),
                }
            });
        }
    }
    let keys = [
        (Color::INK, "on"),
        (Color::GRID, "off"),
        (turned_on, "on, unlike the recalled pattern"),
        (turned_off, "off, unlike it"),
        (Color::series(4), "missing"),
    ];
    let drawing = drawing.with_legend(keys.map(|(color, text)| (Key::Area(color), text)));
    let caption = format!(
        "Up to ten rows of the table and what the memory recalls from them; then that with {:.0}% of its cells flipped, and recalled again.",
        100.0 * DAMAGE
    );
    Ok(Figure::new("patterns", "Patterns and their recall", caption, drawing))
}

fn weights(memory: &Hopfield, names: &[&str]) -> Figure {
    const MOST_CELLS: usize = 120;
    let shown: Vec<usize> = spaced(names.len(), MOST_CELLS).collect();
    let axis = || Axis::names("", shown.iter().map(|&cell| names[cell])).sparse(12);
    let mut plot = Plot::new([HALF[0], 420.0], axis(), axis().reversed());
    let shades = Shades::signed("weight", memory.weights().iter().copied());
    plot.cells([shown.len(); 2], |column, row| {
        shades.of(memory.weights()[(shown[row], shown[column])])
    });
    let caption = format!(
        "Blue joins cells that tend to agree, and red cells that tend to differ.{}",
        omission(shown.len(), names.len(), "cell", "evenly spaced")
    );
    Figure::new("weights", "The weights", caption, plot.drawing.with_shades(&shades))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_takes_its_shape_from_its_names_or_else_its_size() {
        let width = |cells: usize, name: fn(usize) -> String| {
            let names: Vec<String> = (0..cells).map(name).collect();
            pattern_width(&names.iter().map(String::as_str).collect::<Vec<_>>())
        };
        assert_eq!(width(24, |at| format!("r{}c{}", at / 8, at % 8)), 8);
        assert_eq!([35, 64, 13, 1].map(|cells| width(cells, |at| format!("p{at}"))), [5, 8, 3, 1]);
    }
}
