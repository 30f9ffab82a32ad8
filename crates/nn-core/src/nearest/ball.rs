//! A ball around some rows, and the units that those rows can be nearest to.
//!
//! This is the filter of Kanungo and others (2002), with nested ellipsoids for boxes. Unlike the
//! triangle inequality it also works while the units lie close together and far from the rows, as
//! they do early in a map's training.

use std::ops::Range;

use super::panel::Origin;
use super::{Metric, Table, UnitLanes, known, push_at_most, take_least};
use crate::kernels::sum_pairs;
use crate::{Real, vectorized};

/// The share of a ball's rows within each shell. A few far rows would make one ball far too wide.
const SHELL_SHARES: [f64; 5] = [0.4, 0.7, 0.87, 0.96, 1.0];
/// The least stretch of a column, beside a mean of 1.
const LEAST_STRETCH: f64 = 0.02;
/// Copying a unit into a panel costs as much as measuring it against this many rows.
const GATHERING_COST: usize = 40;

/// A row's squared radius is `Σ (x − centre)² / stretch`, over the cells that it has.
#[derive(Debug)]
pub(super) struct Ball<T> {
    pub(super) origin: Origin<T>,
    stretches: Vec<T>,
    /// The columns in which some row lacks its cell.
    gappy_columns: Vec<usize>,
    /// The most cells that one row lacks.
    most_gaps: T,
    /// The places of the rows in each shell, from the inside out, and their greatest squared radius.
    shells: Vec<(Range<usize>, T)>,
}

/// What [`Ball::filter`] found, and its buffers.
#[derive(Debug, Default)]
pub(super) struct Filter<T> {
    /// The units that the innermost shell needs, in order, then those that the next adds, and so on.
    pub(super) candidates: Vec<u32>,
    /// The places of each shell's rows, and the number of candidates that they need. The outer
    /// shells are left out if they need too many.
    pub(super) shells: Vec<(Range<usize>, usize)>,
    /// For each unit, the squared radius within which the leaders beat it.
    beaten_within: Vec<T>,
    from_centre: Vec<T>,
    from_leader: Vec<T>,
    most_lost: Vec<T>,
    leaders: Vec<u32>,
}

impl<T: Real> Ball<T> {
    /// The ball about the mean of `rows`, which it sorts into its shells.
    pub(super) fn around(table: Table<T>, rows: &mut [u32]) -> Self {
        let lanes = UnitLanes::new(&table.select(rows), table.columns);
        let (mut ball, squared_radii) = vectorized(
            #[inline(always)]
            || Self::without_shells(&lanes),
        );
        // A radius has the order of its bits, which leave room for the row.
        let key = |(radius, &row): (T, &u32)| {
            u64::from((radius.widen() as f32).next_up().to_bits()) << 32 | u64::from(row)
        };
        let mut keys: Vec<u64> = squared_radii.into_iter().zip(&*rows).map(key).collect();
        let (mut start, slack) = (0, slack::<f32>(table.columns));
        for share in SHELL_SHARES {
            let end = (share * rows.len() as f64).ceil() as usize;
            if end > start {
                let farthest = *keys[start..].select_nth_unstable(end - start - 1).1;
                let squared_radius = f32::from_bits((farthest >> 32) as u32) * slack * slack;
                ball.shells.push((start..end, T::of(squared_radius.into())));
                start = end;
            }
        }
        rows.iter_mut().zip(keys).for_each(|(row, key)| *row = key as u32);
        ball
    }

    /// Also returns the squared radius of each of the `rows`.
    #[inline(always)]
    fn without_shells(rows: &UnitLanes<T>) -> (Self, Vec<T>) {
        let gap = |x: T| if x.is_nan() { T::one() } else { T::zero() };
        let (count, mut gaps) = (T::of(rows.units() as f64), vec![T::zero(); rows.units()]);
        let (mut centre, mut stretches, mut gappy_columns) = (Vec::new(), Vec::new(), Vec::new());
        let mut varying = Vec::new();
        for column in 0..rows.columns() {
            let cells = rows.column(column);
            if cells.last() == cells.first()
                && cells.iter().fold(true, |all, &x| all & (x == cells[0]))
            {
                centre.push(cells[0]);
                stretches.push(T::zero());
                continue;
            }
            varying.push(column);
            let mut mean = sum_pairs(cells, cells, |x, _| x) / count;
            if mean.is_nan() {
                let present = count - sum_pairs(cells, cells, |x, _| gap(x));
                mean = sum_pairs(cells, cells, |x, _| known(x)) / present.max(T::one());
                gaps.iter_mut().zip(cells).for_each(|(gaps, &x)| *gaps += gap(x));
                gappy_columns.push(column);
            }
            centre.push(mean);
            stretches.push(sum_pairs(cells, cells, |x, _| known(x - mean).powi(2)).sqrt());
        }
        let usual = stretches.iter().copied().sum::<T>() / T::of(rows.columns() as f64);
        let mut squared_radii = vec![T::zero(); rows.units()];
        for (column, (stretch, &mean)) in stretches.iter_mut().zip(&centre).enumerate() {
            *stretch = *stretch / usual.max(T::min_positive_value()) + T::of(LEAST_STRETCH);
            let (cells, factor) =
                (squared_radii.iter_mut().zip(rows.column(column)), stretch.recip());
            cells.for_each(|(sum, &x)| *sum += known(x - mean).powi(2) * factor);
        }
        let most_gaps = if gappy_columns.is_empty() {
            T::zero()
        } else {
            gaps.into_iter().fold(T::zero(), T::max)
        };
        (
            Self {
                origin: Origin { centre, varying },
                stretches,
                gappy_columns,
                most_gaps,
                shells: Vec::new(),
            },
            squared_radii,
        )
    }

    /// Finds the units that may be among the `ranks` nearest of a row in each shell. A unit is
    /// out where the `ranks` units nearest to the centre all beat it.
    pub(super) fn filter(
        &self,
        (lanes, metric): (&UnitLanes<T>, Metric),
        ranks: usize,
        filter: &mut Filter<T>,
    ) {
        filter.from_centre.resize(lanes.width(), T::zero());
        lanes.measure(metric, &self.origin.centre, &mut filter.from_centre);
        filter.leaders.resize(ranks, 0);
        filter.beaten_within.clone_from(&filter.from_centre);
        take_least(&mut filter.beaten_within, &mut filter.leaders);
        filter.beaten_within.fill(T::infinity());
        filter.candidates.clear();
        filter.shells.clear();
        vectorized(
            #[inline(always)]
            || {
                for rank in 0..ranks {
                    self.meet_leader((lanes, metric), filter.leaders[rank] as usize, filter);
                }
                let Filter { candidates, shells, beaten_within, .. } = filter;
                for (places, squared_radius) in &self.shells {
                    let before = candidates.len();
                    push_at_most(beaten_within, squared_radius.min(T::max_value()), candidates);
                    let added = &candidates[before..];
                    if added.len() * GATHERING_COST
                        >= (lanes.units() - candidates.len()) * places.len()
                    {
                        return candidates.truncate(before);
                    }
                    added.iter().for_each(|&unit| beaten_within[unit as usize] = T::infinity());
                    shells.push((places.clone(), candidates.len()));
                }
            },
        );
    }

    /// Lowers each unit's `beaten_within` to the squared radius within which `leader` beats it.
    ///
    /// Say that at the centre a unit's sum exceeds the leader's by `behind`. Going out to radius
    /// `ρ` changes that by at most `2ρ·√B`. For squares `B = Σ stretch·(w − w_leader)²`, and for
    /// magnitudes `B = Σ stretch`. Each missing cell can take away one column's part of `behind`.
    #[inline(always)]
    fn meet_leader(
        &self,
        (lanes, metric): (&UnitLanes<T>, Metric),
        leader: usize,
        filter: &mut Filter<T>,
    ) {
        let Filter { beaten_within, from_centre, from_leader, most_lost, .. } = filter;
        from_leader.resize(lanes.width(), T::zero());
        match metric {
            Metric::Squares => lanes.measure_stretched(leader, &self.stretches, from_leader),
            Metric::Magnitudes => from_leader.fill(self.stretches.iter().copied().sum()),
        }
        most_lost.clear();
        most_lost.resize(lanes.units(), T::zero());
        for &column in &self.gappy_columns {
            let (weights, centre) = (lanes.column(column), self.origin.centre[column]);
            let leaders_part = metric.term(weights[leader] - centre);
            for (most, &weight) in most_lost.iter_mut().zip(weights) {
                let lost = metric.term(weight - centre) - leaders_part;
                *most = if lost > *most { lost } else { *most };
            }
        }
        let slack = slack::<T>(self.origin.centre.len());
        let (lead, gaps) = (from_centre[leader] * slack, self.most_gaps * slack);
        let units = from_centre.iter().zip(&*from_leader).zip(&*most_lost);
        for (within, ((&sum, &apart), &lost)) in beaten_within.iter_mut().zip(units) {
            let behind = sum - lead - gaps * lost;
            let reach = behind * (behind / (T::of(4.0) * apart));
            let reach = if behind > T::zero() { reach } else { T::zero() };
            *within = if reach < *within { reach } else { *within };
        }
    }

    /// The places of the rows in each shell.
    pub(super) fn shells(&self) -> impl Iterator<Item = Range<usize>> {
        self.shells.iter().map(|(places, _)| places.clone())
    }
}

/// A factor that covers the rounding of a sum over these `columns`.
fn slack<T: Real>(columns: usize) -> T {
    T::one() + T::epsilon() * T::of((columns + 8) as f64)
}
