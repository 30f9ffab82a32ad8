//! A table arranged once for many searches.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::balls::{self, Ball, Filter};
use super::panel::{Panel, Scores};
use super::sketch::Sketches;
use super::{Metric, UnitLanes, take_least};
use crate::Real;
use crate::parallel::{Pool, Shares};

/// The most rows that are searched together.
const GROUP_ROWS: usize = 1024;
/// Copying a unit into a panel costs as much as measuring it against this many rows.
const GATHERING_COST: usize = 48;
/// With fewer units, measuring them all is quicker than ruling some out.
const MIN_UNITS_FOR_BOUNDS: usize = 64;

/// Rows whose nearest units are wanted again and again.
///
/// The answers are those of a full search, up to rounding. Centre the rows first, since rounding
/// grows with their length.
#[derive(Debug)]
pub struct RowIndex<T> {
    cells: Vec<T>,
    columns: usize,
    /// The rows that are searched: the complete ones, and then those with missing cells.
    order: Vec<u32>,
    complete: usize,
    groups: Vec<Group<T>>,
    sketches: Option<Sketches<T>>,
    bounded: bool,
    scratch: Pool<Scratch<T>>,
}

/// Consecutive places in the order.
#[derive(Debug)]
struct Group<T> {
    places: Range<usize>,
    ball: Option<Ball<T>>,
}

#[derive(Debug, Default)]
struct Scratch<T> {
    filter: Filter<T>,
    panel: Panel<T>,
    scores: Scores<T>,
    found: Vec<u32>,
}

/// The units of one search. Each layout is made when it is first needed.
struct Units<'a, T> {
    weights: &'a [T],
    metric: Metric,
    ranks: usize,
    sketched: Option<Panel<T>>,
    lanes: OnceLock<UnitLanes<T>>,
    panel: OnceLock<Panel<T>>,
}

impl<T: Real> RowIndex<T> {
    /// Takes `cells` row after row. Only the rows listed as `complete` or `gapped` are searched.
    pub fn new(cells: Vec<T>, columns: usize, complete: Vec<u32>, gapped: &[u32]) -> Self {
        let (complete, mut order) = (complete.len(), complete);
        order.extend(gapped);
        let (groups, scratch) = (Vec::new(), Pool::default());
        let mut index = Self {
            cells,
            columns,
            order,
            complete,
            groups,
            sketches: None,
            bounded: false,
            scratch,
        };
        index.regroup(&[]);
        index
    }

    /// The rows that are searched, in no particular order.
    pub fn rows(&self) -> &[u32] {
        &self.order
    }

    /// Whether any of those has a missing cell.
    pub fn has_gaps(&self) -> bool {
        self.complete < self.order.len()
    }

    /// The cells of one row.
    #[inline(always)]
    pub fn row(&self, row: u32) -> &[T] {
        &self.cells[row as usize * self.columns..][..self.columns]
    }

    /// Works out, once, the bounds that speed up searches among about this many `units` by
    /// [`Metric::Squares`]. It changes the order of the rows.
    pub fn prepare(&mut self, units: usize) {
        if self.bounded || units < MIN_UNITS_FOR_BOUNDS {
            return;
        }
        self.bounded = true;
        let (table, complete) = ((&self.cells[..], self.columns), &mut self.order[..self.complete]);
        self.sketches = Sketches::new(table, complete);
        if let Some(sketches) = &self.sketches {
            // Rows that lie close need the same units, which then stay in the cache.
            balls::gather(sketches.table(), complete, units);
        } else {
            let sizes = balls::gather(table, complete, units);
            self.regroup(&sizes);
        }
    }

    /// Cuts the order into groups. It opens with runs of rows, of these `sizes`, that lie close.
    fn regroup(&mut self, sizes: &[usize]) {
        let (mut groups, mut start) = (Vec::new(), 0);
        let gathered: usize = sizes.iter().sum();
        for size in
            sizes.iter().chain(&[self.complete - gathered, self.order.len() - self.complete])
        {
            let parts = size.div_ceil(GROUP_ROWS);
            let edge = |part: usize| start + size * part / parts;
            groups
                .extend((0..parts).map(|at| Group { places: edge(at)..edge(at + 1), ball: None }));
            start += size;
        }
        let balls = groups.partition_point(|group| group.places.start < gathered);
        let (table, order) = ((&self.cells[..], self.columns), &self.order);
        if balls > 0 {
            groups[..balls].par_iter_mut().for_each(|group| {
                group.ball = Some(Ball::around(table, &order[group.places.clone()]));
            });
        }
        self.groups = groups;
    }

    /// Finds each row's `ranks` nearest units, and folds them into a sum, which is the same on
    /// any number of threads.
    ///
    /// `visit` gets a sum from `start`, some rows, and their units: `ranks` for each row, the
    /// nearest first. A sum should cost about as much to start and to merge as the weights to read.
    ///
    /// # Panics
    /// If there are fewer units than `ranks`, or `ranks` is zero.
    pub fn fold<Sum: Send>(
        &self,
        (weights, metric, ranks): (&[T], Metric, usize),
        start: impl Fn() -> Sum + Sync,
        visit: impl Fn(&mut Sum, &[u32], &[u32]) + Sync,
        merge: impl Fn(Sum, Sum) -> Sum + Sync,
    ) -> Sum {
        let (rows, count) = (self.order.len(), weights.len() / self.columns);
        assert!((1..=count).contains(&ranks), "{ranks} ranks among {count} units");
        let sketches = self.sketches.as_ref().filter(|_| metric == Metric::Squares);
        let sketched = sketches.map(|sketches| sketches.panel(weights));
        let (lanes, panel) = Default::default();
        let units = Units { weights, metric, ranks, sketched, lanes, panel };
        // Enough rows to repay a sum of their own, but a few shares even of a small table.
        let min_rows = (weights.len() / 16).max(4096).min(rows / 4).max(count);
        let part = |share: Range<usize>| {
            let mut sum = start();
            let first = self.groups.partition_point(|group| group.places.end <= share.start);
            self.scratch.with(|scratch| {
                let groups = self.groups[first..].iter();
                for group in groups.take_while(|group| group.places.start < share.end) {
                    // A ball is filtered once, so it goes whole to the share in which it starts.
                    let Range { start, end } = group.places;
                    let places = match group.ball {
                        Some(_) if start < share.start => continue,
                        Some(_) => start..end,
                        None => start.max(share.start)..end.min(share.end),
                    };
                    self.search(places.clone(), group.ball.as_ref(), &units, scratch);
                    visit(&mut sum, &self.order[places], &scratch.found);
                }
            });
            sum
        };
        Shares::new(rows, weights.len() + 16 * self.columns + 256, min_rows).reduce(part, merge)
    }

    fn search(
        &self,
        places: Range<usize>,
        ball: Option<&Ball<T>>,
        units: &Units<T>,
        Scratch { filter, panel, scores, found }: &mut Scratch<T>,
    ) {
        let (ranks, rows) = (units.ranks, &self.order[places.clone()]);
        let table = (&self.cells[..], rows);
        let lanes = || units.lanes.get_or_init(|| UnitLanes::new(units.weights, self.columns));
        let all_units = || units.panel.get_or_init(|| Panel::of(lanes(), self.columns));
        found.resize(rows.len() * ranks, 0);
        if units.metric != Metric::Squares {
            let mut sums = vec![T::zero(); lanes().width()];
            for (&row, ranked) in rows.iter().zip(found.chunks_exact_mut(ranks)) {
                lanes().measure(units.metric, self.row(row), &mut sums);
                take_least(&mut sums, ranked);
            }
        } else if places.start >= self.complete {
            all_units().rank_by_scores(table, ranks, scores, found);
        } else if let Some(ball) = ball {
            let candidates = ball.candidates((units.weights, lanes()), ranks, filter);
            if candidates.len() * (rows.len() + GATHERING_COST) < lanes().units() * rows.len() {
                panel.fill(lanes(), Some(candidates), &ball.centre);
                panel.rank(table, ranks, scores, found);
                found.iter_mut().for_each(|place| *place = candidates[*place as usize]);
            } else {
                all_units().rank(table, ranks, scores, found);
            }
        } else if let (Some(sketches), Some(sketched)) = (&self.sketches, &units.sketched) {
            let undone = sketches.rank(table, (units.weights, sketched), ranks, scores, found);
            if !undone.is_empty() {
                let rows: Vec<u32> = undone.iter().map(|&place| rows[place]).collect();
                let mut late = vec![0; rows.len() * ranks];
                all_units().rank((&self.cells, &rows), ranks, scores, &mut late);
                for (place, ranked) in undone.into_iter().zip(late.chunks_exact(ranks)) {
                    found[place * ranks..][..ranks].copy_from_slice(ranked);
                }
            }
        } else {
            all_units().rank(table, ranks, scores, found);
        }
    }
}
