//! `JᵀJ` without `J`.
//!
//! The entry for weights `(h, i)` and `(g, j)` is `Σ (δ_h·δ_g)·(x_i·x_j)` over the rows. So the
//! block of two layers is one product between a table of unit pairs and a table of input pairs.
//! Within a layer both tables are symmetric, which leaves half the work of a symmetric rank update.
//! Several outputs only add terms to `δ_h·δ_g`, and leave the product's size as it is.

use nn_core::kernels::add_dots;
use nn_core::nalgebra::DMatrix;
use nn_core::{Lines, LinesRef, Real, vectorized};

use super::sensitivities::Sensitivities;
use crate::Network;

/// Lines of the longer table that are made at once, and used up while in the nearest cache.
const PANEL_LINES: usize = 12;
/// The most lines of the shorter table that are held at once, in the second cache.
const HELD_LINES: usize = 156;

/// The same for a weighted Gram matrix, which skips what lies before the diagonal band by band.
const BAND_LINES: usize = 6;

/// Which pairs `(a, b)` a table lists.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Pattern {
    All {
        seconds: usize,
    },
    /// `b ≤ a`, because the order does not matter.
    Unordered,
    /// All of them, though only those with `a ≤ b` are summed.
    Mirrored {
        seconds: usize,
    },
    /// `a = b`, because the others are zero.
    Equal,
}

#[derive(Debug)]
struct Table {
    pattern: Pattern,
    pairs: Vec<(u32, u32)>,
    /// The distance between neighbouring pairs among the sums.
    step: usize,
}

impl Table {
    fn new(firsts: usize, pattern: Pattern) -> Self {
        let seconds = |a: usize| match pattern {
            Pattern::All { seconds } | Pattern::Mirrored { seconds } => 0..seconds,
            Pattern::Unordered => 0..a + 1,
            Pattern::Equal => a..a + 1,
        };
        let pairs = (0..firsts).flat_map(|a| seconds(a).map(move |b| (a as u32, b as u32)));
        Self { pattern, pairs: pairs.collect(), step: 1 }
    }

    /// Where the pair's sums start, unless they are all zero.
    fn offset(&self, a: usize, b: usize) -> Option<usize> {
        let position = match self.pattern {
            Pattern::All { seconds } => a * seconds + b,
            Pattern::Mirrored { seconds } => a.min(b) * seconds + a.max(b),
            Pattern::Unordered => a.max(b) * (a.max(b) + 1) / 2 + a.min(b),
            Pattern::Equal => (a == b).then_some(a)?,
        };
        Some(position * self.step)
    }
}

/// The sums for the weights of a later layer against those of an earlier one, or of itself.
#[derive(Debug)]
struct Block {
    layers: (usize, usize),
    units: Table,
    inputs: Table,
    start: usize,
}

impl Block {
    fn len(&self) -> usize {
        self.units.pairs.len() * self.inputs.pairs.len()
    }

    /// Whether it is a layer's own, with one pair of units. A table of input pairs would then be
    /// used only once, so the pair weighs the inputs instead.
    fn is_weighted_gram(&self) -> bool {
        self.layers.0 == self.layers.1 && self.units.pairs.len() == 1
    }

    fn has_more_units(&self) -> bool {
        self.units.pairs.len() >= self.inputs.pairs.len()
    }

    /// Fills `lines` with the products of `pairs`, from the unit table or the input table.
    fn fill<T: Real>(
        &self,
        lines: &mut Lines<T>,
        of_units: bool,
        pairs: &[(u32, u32)],
        rows: &Sensitivities<T>,
    ) {
        let (later, earlier) = self.layers;
        lines.reshape(pairs.len(), rows.inputs[0].width());
        vectorized(
            #[inline(always)]
            || {
                for term in 0..if of_units { rows.terms(later) } else { 1 } {
                    for (line, &(a, b)) in pairs.iter().enumerate() {
                        let (a, b) = (a as usize, b as usize);
                        let [a, b] = match of_units {
                            true => rows.factors(self.layers, (a, b), term),
                            false => [rows.inputs[later].line(a), rows.inputs[earlier].line(b)],
                        };

                        put_products(lines.line_mut(line), a, b, term > 0);
                    }
                }
            },
        );
    }
}

#[inline(always)]
fn put_products<T: Real>(out: &mut [T], a: &[T], b: &[T], add: bool) {
    const LANES: usize = nn_core::LINE_ALIGNMENT;
    let factors = a.as_chunks::<LANES>().0.iter().zip(b.as_chunks::<LANES>().0);
    for (out, (&a, &b)) in out.as_chunks_mut::<LANES>().0.iter_mut().zip(factors) {
        let before = if add { *out } else { [T::zero(); LANES] };
        *out = std::array::from_fn(|lane| a[lane].mul_add(b[lane], before[lane]));
        // Keeps the compiler from vectorising across the chunks, by gathers.
        std::hint::black_box(());
    }
}

/// Adds `Σ weight·xᵢ·xⱼ` over the rows to `sums[i·count + j]`, for `j ≥ i` at least.
///
/// `each_band` is shown some of the lines times the weights, with the position of the first.
pub(super) fn add_weighted_gram<T: Real>(
    sums: &mut [f64],
    lines: LinesRef<T>,
    weights: &[T],
    band: &mut Lines<T>,
    mut each_band: impl FnMut(usize, LinesRef<T>),
) {
    let count = lines.count();
    for first in (0..count).step_by(BAND_LINES) {
        band.reshape(BAND_LINES.min(count - first), lines.width());
        vectorized(
            #[inline(always)]
            || {
                for line in 0..band.count() {
                    put_products(band.line_mut(line), lines.line(first + line), weights, false);
                }
            },
        );
        add_dots(&mut sums[first * count + first..], count, band.all(), lines.part(first..count));
        each_band(first, band.all());
    }
}

/// Room for the tables of one block of rows.
#[derive(Debug, Default)]
pub(super) struct Tables<T> {
    held: Lines<T>,
    panel: Lines<T>,
}

/// Which sums a network's `JᵀJ` needs, and where each is kept.
#[derive(Debug)]
pub(super) struct PairLayout {
    blocks: Vec<Block>,
    /// With at most one hidden layer under linear outputs, `δ_h` for output `k` is `w_kh·f′_h`. The
    /// sums of one output with weights of 1 then serve all outputs.
    pub(super) as_one_output: bool,
}

impl PairLayout {
    pub(super) fn new(network: &Network) -> Self {
        let (layers, last) = (&network.layers, network.layers.len() - 1);
        let as_one_output = network.has_linear_output() && last <= 1;
        let units = |at: usize| if as_one_output && at == last { 1 } else { layers[at].units };
        let (mut blocks, mut start) = (Vec::new(), 0);
        for (later, earlier) in (0..=last).flat_map(|a| (0..=a).map(move |b| (a, b))) {
            let across = |seconds| {
                if later == earlier { Pattern::Unordered } else { Pattern::All { seconds } }
            };
            let are_independent = earlier == last && !network.softmax;
            let unit_pattern =
                if are_independent { Pattern::Equal } else { across(units(earlier)) };
            let mut block = Block {
                layers: (later, earlier),
                units: Table::new(units(later), unit_pattern),
                inputs: Table::new(layers[later].unit_len(), across(layers[earlier].unit_len())),
                start,
            };
            if block.is_weighted_gram() {
                let seconds = layers[later].unit_len();
                block.inputs = Table::new(seconds, Pattern::Mirrored { seconds });
            }
            match block.has_more_units() {
                true => block.units.step = block.inputs.pairs.len(),
                false => block.inputs.step = block.units.pairs.len(),
            }
            start += block.len();
            blocks.push(block);
        }
        Self { blocks, as_one_output }
    }

    /// The number of sums, which is also the multiply-adds for one row.
    pub(super) fn len(&self) -> usize {
        self.blocks.iter().map(Block::len).sum()
    }

    /// Adds the terms of a block of rows to `sums`.
    pub(super) fn add<T: Real>(
        &self,
        sums: &mut [f64],
        rows: &Sensitivities<T>,
        room: &mut Tables<T>,
    ) {
        for block in &self.blocks {
            if block.is_weighted_gram() {
                block.fill(&mut room.held, true, &block.units.pairs, rows);
                let (inputs, weights) = (rows.inputs[block.layers.0].all(), room.held.line(0));
                add_weighted_gram(
                    &mut sums[block.start..],
                    inputs,
                    weights,
                    &mut room.panel,
                    |_, _| (),
                );
                continue;
            }
            let more_units = block.has_more_units();
            let (long, short) = match more_units {
                true => (&block.units.pairs, &block.inputs.pairs),
                false => (&block.inputs.pairs, &block.units.pairs),
            };
            let held_lines = short.len().div_ceil(short.len().div_ceil(HELD_LINES));
            let held_lines = held_lines.next_multiple_of(PANEL_LINES);
            for (part, held) in short.chunks(held_lines).enumerate() {
                block.fill(&mut room.held, !more_units, held, rows);
                for (index, panel) in long.chunks(PANEL_LINES).enumerate() {
                    block.fill(&mut room.panel, more_units, panel, rows);
                    let first = block.start + index * PANEL_LINES * short.len() + part * held_lines;
                    add_dots(&mut sums[first..], short.len(), room.panel.all(), room.held.all());
                }
            }
        }
    }

    /// Writes the lower triangle of `JᵀJ` to `gram`, and some entries above it.
    pub(super) fn assemble(&self, network: &Network, sums: &[f64], gram: &mut DMatrix<f64>) {
        let size = gram.nrows();
        for block in &self.blocks {
            let (later, earlier) = (network.layers[block.layers.0], network.layers[block.layers.1]);
            let input_offsets: Vec<usize> = (0..earlier.unit_len())
                .flat_map(|j| (0..later.unit_len()).filter_map(move |i| block.inputs.offset(i, j)))
                .collect();
            let mut sources = Vec::new();
            for g in 0..earlier.units {
                let first_unit = if block.layers.0 == block.layers.1 { g } else { 0 };
                sources.clear();
                sources
                    .extend((first_unit..later.units).map(|h| self.source(network, block, h, g)));
                for (j, offsets) in input_offsets.chunks_exact(later.unit_len()).enumerate() {
                    let column = &mut gram.as_mut_slice()[earlier.weight_index(g, j) * size..];
                    let cells = &mut column[later.weight_index(first_unit, 0)..later.weights().end];
                    for (cells, &(start, factor)) in
                        cells.chunks_exact_mut(offsets.len()).zip(&sources)
                    {
                        for (cell, offset) in cells.iter_mut().zip(offsets) {
                            *cell = factor * sums[start + offset];
                        }
                    }
                }
            }
        }
    }

    /// Where the sums for units `h` and `g` start, and what to multiply them by.
    fn source(&self, network: &Network, block: &Block, h: usize, g: usize) -> (usize, f64) {
        let (last, outputs) = (network.layers.len() - 1, network.output_layer());
        let weight = |output, unit| network.weights[outputs.weight_index(output, unit)];
        let (pair, factor) = match (self.as_one_output, block.layers) {
            (false, _) => ((h, g), 1.0),
            (true, (_, earlier)) if earlier == last => ((0, 0), f64::from(h == g)),
            (true, (later, _)) if later == last => ((0, g), weight(h, g)),
            (true, _) => ((h, g), (0..outputs.units).map(|k| weight(k, h) * weight(k, g)).sum()),
        };
        let offset = block.units.offset(pair.0, pair.1);
        offset.map_or((block.start, 0.0), |offset| (block.start + offset, factor))
    }
}
