use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rand::RngExt;

use super::*;
use crate::random::{generator, normal};

/// Clusters that lie near a space of few dimensions, and units drawn in towards the origin.
#[derive(Debug)]
struct Case {
    rows: usize,
    columns: usize,
    /// The last so many columns have two values.
    flags: usize,
    units: usize,
    noise: f64,
    shrinkage: f64,
    metric: Metric,
    ranks: usize,
    seed: u64,
}

fn cases() -> impl Strategy<Value = Case> {
    let shape = (1..9000usize, prop_oneof![1..20usize, 96..130usize], 3..200usize);
    let metric = prop_oneof![3 => Just(Metric::Squares), 1 => Just(Metric::Magnitudes)];
    let spreads =
        (prop_oneof![Just(0.0), Just(0.05), Just(3.0)], prop_oneof![Just(1.0), Just(0.1)]);
    (shape, spreads, metric, 1..=3usize, (0..6usize, any::<u64>())).prop_map(
        |((rows, columns, units), (noise, shrinkage), metric, ranks, (flags, seed))| Case {
            rows,
            columns,
            flags: flags.min(columns),
            units,
            noise,
            shrinkage,
            metric,
            ranks,
            seed,
        },
    )
}

impl Case {
    /// The rows, of which every third lacks a cell and every ninth two, and the units.
    fn draw(&self) -> (Vec<f64>, Vec<f64>) {
        let mut source = generator(self.seed);
        let axes: Vec<f64> = (0..3 * self.columns).map(|_| normal(&mut source)).collect();
        let mut cells = Vec::new();
        for _ in 0..self.rows + self.units {
            let place =
                [(); 3].map(|()| 4.0 * source.random_range(-1..=1) as f64 + normal(&mut source));
            for axes in axes.chunks(3) {
                let clean: f64 = axes.iter().zip(place).map(|(axis, along)| axis * along).sum();
                cells.push(clean + self.noise * source.random_range(-2.0..2.0));
            }
        }
        let units = cells.split_off(self.rows * self.columns);
        for row in cells.chunks_mut(self.columns) {
            row[self.columns - self.flags..].iter_mut().for_each(|cell| *cell = cell.signum());
        }
        for (row, cells) in cells.chunks_mut(self.columns).enumerate().step_by(3) {
            for _ in 0..=usize::from(row % 9 == 0) {
                cells[source.random_range(0..self.columns.min(4))] = f64::NAN;
            }
        }
        (cells, units.iter().map(|weight| weight * self.shrinkage).collect())
    }

    fn brute_force(&self, row: &[f64], units: &[f64]) -> Vec<f64> {
        let power = if self.metric == Metric::Squares { 2 } else { 1 };
        let term = |(x, w): (&f64, &f64)| if x.is_nan() { 0.0 } else { (x - w).abs().powi(power) };
        units.chunks(self.columns).map(|unit| row.iter().zip(unit).map(term).sum()).collect()
    }

    fn check_index<T: Real>(&self) {
        let (cells, units) = self.draw();
        let narrow = |values: &[f64]| values.iter().map(|&value| T::of(value)).collect::<Vec<_>>();
        let (gapped, complete): (Vec<u32>, _) = (0..self.rows as u32).partition(|row| row % 3 == 0);
        let mut index = RowIndex::new(narrow(&cells), self.columns, complete, &gapped);
        index.prepare(self.units, self.metric);
        let visit = |seen: &mut usize, Found { rows, units: found, .. }: Found| {
            for (&row, found) in rows.iter().zip(found.chunks(self.ranks)) {
                let row = &cells[row as usize * self.columns..][..self.columns];
                let sums = self.brute_force(row, &units);
                let mut sorted = sums.clone();
                sorted.sort_by(f64::total_cmp);
                let rounding = 16.0 * T::epsilon().widen() * (1.0 + sorted[self.units - 1]);
                for (&unit, least) in found.iter().zip(sorted) {
                    assert!(
                        (sums[unit as usize] - least).abs() <= rounding,
                        "missed a nearer unit"
                    );
                }
                *seen += 1;
            }
        };
        let seen =
            index.fold((&narrow(&units), self.metric, self.ranks), || 0, visit, |a, b| a + b);
        assert_eq!(seen, self.rows);
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn the_index_finds_what_brute_force_finds(case in cases(), single: bool) {
        if single { case.check_index::<f32>() } else { case.check_index::<f64>() }
    }

    #[test]
    fn the_codebook_finds_the_very_units_that_brute_force_finds(case in cases(), ranks in 1..30usize) {
        let case = Case { rows: case.rows / 10 + 1, ranks: ranks.min(case.units), ..case };
        let (cells, units) = case.draw();
        let (codebook, mut scratch) =
            (Codebook::new(units.clone(), case.columns, case.metric), CodebookScratch::default());
        let matches = codebook.nearest(&cells, case.ranks, &mut scratch);
        for (row, matches) in cells.chunks(case.columns).zip(matches.chunks(case.ranks)) {
            let sums = case.brute_force(row, &units);
            let mut order: Vec<usize> = (0..case.units).collect();
            order.sort_by(|&a, &b| sums[a].total_cmp(&sums[b]));
            prop_assert!(matches.iter().map(|found| found.unit).eq(order.into_iter().take(case.ranks)));
        }
    }
}

#[test]
fn the_lowest_unit_wins_a_tie_in_any_unit_of_measure() {
    for unit in [2f64.powi(-600), 1.0, 2f64.powi(600)] {
        let weights = [7.0, 3.0, 1.0, 3.0].map(|weight| weight * unit).to_vec();
        let codebook = Codebook::new(weights, 1, Metric::Squares);
        let found = codebook.nearest(&[2.0 * unit], 1, &mut CodebookScratch::default())[0];
        assert_eq!(found, Match { unit: 1, distance: unit });
    }
}
