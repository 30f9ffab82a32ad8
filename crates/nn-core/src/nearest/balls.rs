//! Rows gathered into small balls, and the units that a ball's rows can be nearest to.
//!
//! This is the filter of Kanungo and others (2002), with balls for boxes. Unlike the triangle
//! inequality it also works while the units lie close together and far from the rows, as they
//! do early in a map's training.

use rayon::prelude::*;

use super::panel::Panel;
use super::{Metric, UnitLanes, push_at_most, take_least};
use crate::{Real, vectorized};

/// The rows that a pivot should gather, to repay the filtering of the units for them.
const ROWS_PER_PIVOT: usize = 320;
/// Fewer balls are too wide to rule much out.
const MIN_PIVOTS: usize = 8;
/// A row this many times the mean squared distance from its pivot would only widen the ball.
const STRAY_FACTOR: f64 = 4.0;

/// A ball that holds some rows.
#[derive(Debug)]
pub(super) struct Ball<T> {
    pub(super) centre: Vec<T>,
    squared_radius: T,
}

/// The buffers behind [`Ball::candidates`].
#[derive(Debug, Default)]
pub(super) struct Filter<T> {
    from_centre: Vec<T>,
    from_leader: Vec<T>,
    margins: Vec<T>,
    leaders: Vec<u32>,
    candidates: Vec<u32>,
}

/// Sorts `rows` by the nearest of some pivots among them. Returns the number of rows that each
/// pivot got. The strays, which are far from all pivots, come after those.
pub(super) fn gather<T: Real>(
    (cells, columns): (&[T], usize),
    rows: &mut [u32],
    units: usize,
) -> Vec<usize> {
    let pivots = (rows.len() / ROWS_PER_PIVOT).min(units / 4);
    if pivots < MIN_PIVOTS {
        return Vec::new();
    }
    let cells_of = |row: u32| &cells[row as usize * columns..][..columns];
    let weights: Vec<T> = scattered(rows, pivots).flat_map(cells_of).copied().collect();
    let panel = Panel::of(&UnitLanes::new(&weights, columns), columns);
    let (mut owners, mut gaps) = (vec![0; rows.len()], vec![0f32; rows.len()]);
    const CHUNK: usize = 2048;
    let chunks = (rows.par_chunks(CHUNK), owners.par_chunks_mut(CHUNK), gaps.par_chunks_mut(CHUNK));
    chunks.into_par_iter().for_each(|(rows, owners, gaps)| {
        panel.rank((cells, rows), 1, &mut Default::default(), owners);
        let mut sum = Vec::new();
        for ((&row, &owner), gap) in rows.iter().zip(&*owners).zip(gaps) {
            T::squared_gaps(cells_of(row), &weights, &[owner], &mut sum);
            *gap = sum[0].widen() as f32;
        }
    });
    let typical = scattered(&gaps, 1024).map(f64::from).sum::<f64>() / 1024.0;
    let mut sizes = vec![0; pivots + 1];
    for (owner, gap) in owners.iter_mut().zip(gaps) {
        if f64::from(gap) > STRAY_FACTOR * typical {
            *owner = pivots as u32;
        }
        sizes[*owner as usize] += 1;
    }
    let start_of = |next: &mut usize, size: &usize| Some(std::mem::replace(next, *next + size));
    let mut places: Vec<usize> = sizes.iter().scan(0, start_of).collect();
    let unsorted = rows.to_vec();
    for (row, owner) in unsorted.into_iter().zip(owners) {
        rows[places[owner as usize]] = row;
        places[owner as usize] += 1;
    }
    sizes.truncate(pivots);
    sizes
}

/// `count` of the `values`, by golden-ratio steps, which no period in the data keeps time with.
pub(super) fn scattered<V: Copy>(values: &[V], count: usize) -> impl Iterator<Item = V> {
    let place = |step: usize| (step as f64 * std::f64::consts::GOLDEN_RATIO).fract();
    (0..count).map(move |step| values[(place(step) * values.len() as f64) as usize])
}

impl<T: Real> Ball<T> {
    /// The ball about the mean of `rows` that just holds them.
    pub(super) fn around((cells, columns): (&[T], usize), rows: &[u32]) -> Self {
        let cells_of = |row: u32| &cells[row as usize * columns..][..columns];
        vectorized(
            #[inline(always)]
            || {
                let mut centre = vec![T::zero(); columns];
                for &row in rows {
                    centre.iter_mut().zip(cells_of(row)).for_each(|(sum, &cell)| *sum += cell);
                }
                centre.iter_mut().for_each(|sum| *sum /= T::of(rows.len() as f64));
                let mut gaps = Vec::with_capacity(rows.len());
                T::squared_gaps(&centre, cells, rows, &mut gaps);
                Self { centre, squared_radius: gaps.into_iter().fold(T::zero(), T::max) }
            },
        )
    }

    /// The units, in order, that may be among the `ranks` nearest of a point in the ball.
    ///
    /// With `D` the squared distance from the centre, unit `b` beats unit `j` throughout the
    /// ball if `Dⱼ − D_b > 2·radius·|wⱼ − w_b|`. A unit is out once `ranks` others beat it.
    pub(super) fn candidates<'f>(
        &self,
        (weights, lanes): (&[T], &UnitLanes<T>),
        ranks: usize,
        filter: &'f mut Filter<T>,
    ) -> &'f [u32] {
        let Filter { from_centre, from_leader, margins, leaders, candidates } = filter;
        let columns = self.centre.len();
        from_centre.resize(lanes.width(), T::zero());
        from_leader.resize(lanes.width(), T::zero());
        leaders.resize(ranks, 0);
        lanes.measure(Metric::Squares, &self.centre, from_centre);
        margins.clone_from(from_centre);
        take_least(margins, leaders);
        margins.fill(T::infinity());
        let slack = T::one() + T::epsilon() * T::of((columns + 8) as f64);
        candidates.clear();
        vectorized(
            #[inline(always)]
            || {
                for &leader in &*leaders {
                    let unit = &weights[leader as usize * columns..][..columns];
                    lanes.measure(Metric::Squares, unit, from_leader);
                    let lead = from_centre[leader as usize] * slack;
                    let squared_diameter = T::of(4.0) * self.squared_radius * slack * slack;
                    let distances = from_centre.iter().zip(&*from_leader);
                    for (margin, (&from_centre, &apart)) in margins.iter_mut().zip(distances) {
                        let behind = from_centre - lead;
                        let beaten_by = behind * behind.abs() - squared_diameter * apart;
                        *margin = if beaten_by < *margin { beaten_by } else { *margin };
                    }
                }
                push_at_most(margins, T::zero(), candidates);
            },
        );
        candidates
    }
}
