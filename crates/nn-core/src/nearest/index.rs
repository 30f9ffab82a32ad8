//! A table arranged once for many searches.

use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::ball::{Ball, Filter};
use super::gather::{self, by_pivots, gather};
use super::panel::{Panel, Scores};
use super::sketch::Sketches;
use super::{Metric, Table, UnitLanes};
use crate::Real;
use crate::parallel::{Pool, Shares};

/// The most rows that are searched together.
const GROUP_ROWS: usize = 2048;
/// Even a small table has this many groups for the threads to share, if they can be this large.
const MIN_GROUPS: usize = 16;
const MIN_GROUP_ROWS: usize = 48;
/// Fewer rows do not repay a ball of their own.
const MIN_BALL_ROWS: usize = 32;
/// With fewer units, measuring them all is quicker than ruling some out.
const MIN_UNITS_FOR_BOUNDS: usize = 64;
/// The rows of a shell that are fetched early. The search itself fetches those after them.
const FIRST_ROWS: usize = 12;
/// Copying all units into a panel costs as much as measuring them against this many rows.
const COPYING_COST: usize = 12;
/// About so many numbers stay in a core's own cache.
const CACHED_CELLS: usize = 100_000;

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
    is_prepared: bool,
    scratch: Pool<Scratch<T>>,
}

/// Consecutive places in the order, of rows that are all complete or all have gaps.
#[derive(Debug)]
struct Group<T> {
    places: Range<usize>,
    /// The group goes whole to the share of the rows that holds this number.
    turn: usize,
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
pub(super) struct Units<'a, T> {
    pub(super) weights: Table<'a, T>,
    pub(super) ranks: usize,
    metric: Metric,
    sketched: Option<Panel<T>>,
    lanes: OnceLock<UnitLanes<T>>,
    panel: OnceLock<Panel<T>>,
}

impl<T: Real> Units<'_, T> {
    pub(super) fn lanes(&self) -> &UnitLanes<T> {
        self.lanes.get_or_init(|| UnitLanes::new(self.weights.cells, self.weights.columns))
    }

    fn panel(&self) -> &Panel<T> {
        self.panel.get_or_init(|| Panel::of(self.lanes(), self.metric))
    }
}

/// Cuts the order into groups of at `most` so many rows. Runs of these `sizes` stay apart.
fn groups<T>(sizes: &[usize], most: usize) -> Vec<Group<T>> {
    let most = most.min(sizes.iter().sum::<usize>().div_ceil(MIN_GROUPS)).max(MIN_GROUP_ROWS);
    let (mut groups, mut start) = (Vec::new(), 0);
    for size in sizes {
        let parts = size.div_ceil(most);
        let edge = |part: usize| start + size * part / parts;
        groups.extend((0..parts).map(|at| Group {
            places: edge(at)..edge(at + 1),
            turn: 0,
            ball: None,
        }));
        start += size;
    }
    // Groups that stand together cost alike, so they are dealt out among the shares.
    let (mut dealt, mut rows) = (Vec::from_iter(0..groups.len()), 0);
    dealt.sort_unstable_by_key(|at| at.reverse_bits());
    for at in dealt {
        groups[at].turn = rows + groups[at].places.len() / 2;
        rows += groups[at].places.len();
    }
    groups
}

impl<T: Real> RowIndex<T> {
    /// Takes `cells` row after row. Only the rows listed as `complete` or `gapped` are searched.
    pub fn new(cells: Vec<T>, columns: usize, complete: Vec<u32>, gapped: &[u32]) -> Self {
        let (complete, mut order) = (complete.len(), complete);
        order.extend(gapped);
        let (groups, scratch) = (groups(&[complete, gapped.len()], GROUP_ROWS), Pool::default());
        Self {
            cells,
            columns,
            order,
            complete,
            groups,
            sketches: None,
            is_prepared: false,
            scratch,
        }
    }

    /// The rows that are searched, in no particular order.
    pub fn rows(&self) -> &[u32] {
        &self.order
    }

    /// The cells of one row.
    #[inline(always)]
    pub fn row(&self, row: u32) -> &[T] {
        self.table().row(row)
    }

    #[inline(always)]
    fn table(&self) -> Table<'_, T> {
        Table { cells: &self.cells, columns: self.columns }
    }

    /// Works out, once, the bounds that speed up searches among about this many `units`. It
    /// changes the order of the rows.
    pub fn prepare(&mut self, units: usize, metric: Metric) {
        if self.is_prepared || units < MIN_UNITS_FOR_BOUNDS {
            return;
        }
        self.is_prepared = true;
        let rows = Table { cells: &self.cells, columns: self.columns };
        if metric == Metric::Squares {
            self.sketches = Sketches::new(rows, &self.order);
        }
        let (complete, gapped) = self.order.split_at_mut(self.complete);
        if self.sketches.is_some() {
            // Wide rows are visited in short runs, while the search has left them in the cache.
            self.groups = groups(&[complete.len(), gapped.len()], CACHED_CELLS / 2 / self.columns);
        }
        if complete.len() + gapped.len() < gather::MIN_ROWS {
            return;
        }
        let parts = [(complete, false), (gapped, true)];
        if let Some(sketches) = &self.sketches {
            // Rows that lie close need the same units, which then stay in the cache.
            parts
                .into_iter()
                .for_each(|(part, _)| _ = by_pivots(sketches.table(), (part, false), units));
            return;
        }
        self.groups = groups(&parts.map(|part| gather(rows, part, units)).concat(), GROUP_ROWS);
        let mut rest = &mut self.order[..];
        let rows_of = |group: &Group<T>| rest.split_off_mut(..group.places.len());
        let members: Vec<_> = self.groups.iter().filter_map(rows_of).collect();
        self.groups.par_iter_mut().zip(members).for_each(|(group, members)| {
            group.ball = (members.len() >= MIN_BALL_ROWS).then(|| Ball::around(rows, members));
        });
    }

    /// Finds each row's `ranks` nearest units, and folds them into a sum, which is the same on
    /// any number of threads.
    ///
    /// `visit` gets a sum from `start` and some [`Found`] rows. A sum should cost about as much to
    /// start and to merge as the weights to read.
    ///
    /// # Panics
    /// If there are fewer units than `ranks`, or `ranks` is zero.
    pub fn fold<Sum: Send>(
        &self,
        (weights, metric, ranks): (&[T], Metric, usize),
        start: impl Fn() -> Sum + Sync,
        visit: impl Fn(&mut Sum, Found) + Sync,
        merge: impl Fn(Sum, Sum) -> Sum + Sync,
    ) -> Sum {
        let (rows, count) = (self.order.len(), weights.len() / self.columns);
        assert!((1..=count).contains(&ranks), "{ranks} ranks among {count} units");
        // Enough rows to repay a sum of their own, but a few shares even of a small table.
        let fewest_shares = if weights.len() > CACHED_CELLS { 2 } else { 4 };
        let min_rows = (weights.len() / 16).max(4096).min(rows / fewest_shares).max(count);
        let shares = Shares::new(rows, weights.len() + 16 * self.columns + 256, min_rows);
        let weights = Table { cells: weights, columns: self.columns };
        let sketches = self.sketches.as_ref().filter(|_| metric == Metric::Squares);
        let sketched = sketches.map(|sketches| sketches.panel(weights));
        let (lanes, panel) = Default::default();
        let units = Units { weights, ranks, metric, sketched, lanes, panel };
        let part = |share: Range<usize>| {
            let mut sum = start();
            self.scratch.with(|scratch| {
                for group in self.groups.iter().filter(|group| share.contains(&group.turn)) {
                    let rows = &self.order[group.places.clone()];
                    let have_gaps = group.places.start >= self.complete;
                    self.search((rows, have_gaps), group.ball.as_ref(), &units, scratch);
                    visit(&mut sum, Found { rows, have_gaps, units: &scratch.found });
                }
            });
            sum
        };
        shares.reduce(part, merge)
    }

    fn search(
        &self,
        (rows, have_gaps): (&[u32], bool),
        ball: Option<&Ball<T>>,
        units: &Units<T>,
        Scratch { filter, panel, scores, found }: &mut Scratch<T>,
    ) {
        let (table, ranks) = (self.table(), units.ranks);
        found.resize(rows.len() * ranks, 0);
        if let (Some(sketches), Some(sketched)) = (&self.sketches, &units.sketched) {
            let undone = sketches.rank(table, (rows, have_gaps), (units, sketched), scores, found);
            if !undone.is_empty() {
                let rows: Vec<u32> = undone.iter().map(|&place| rows[place]).collect();
                let mut late = vec![0; rows.len() * ranks];
                units.panel().rank(table, (&rows, have_gaps), scores, &mut late);
                for (place, ranked) in undone.into_iter().zip(late.chunks_exact(ranks)) {
                    found[place * ranks..][..ranks].copy_from_slice(ranked);
                }
            }
            return;
        }
        let mut done = 0;
        if let Some(ball) = ball {
            ball.shells().for_each(|places| {
                table.prefetch(&rows[places.start..places.end.min(places.start + FIRST_ROWS)])
            });
            ball.filter((units.lanes(), units.metric), ranks, filter);
            panel.fill((units.lanes(), units.metric), Some(&filter.candidates), &ball.origin);
            for (places, candidates) in &filter.shells {
                let found = &mut found[places.start * ranks..places.end * ranks];
                panel.use_first(*candidates);
                panel.rank(table, (&rows[places.clone()], have_gaps), scores, found);
                found.iter_mut().for_each(|place| *place = filter.candidates[*place as usize]);
                done = places.end;
            }
        }
        if done == rows.len() {
            return;
        }
        // A panel of all units is soon made, and pays if it spares these rows enough columns.
        let spared =
            |ball: &&Ball<T>| (self.columns - ball.origin.varying.len()) * (rows.len() - done);
        let panel = match ball.filter(|ball| spared(ball) > COPYING_COST * self.columns) {
            Some(ball) => {
                panel.fill((units.lanes(), units.metric), None, &ball.origin);
                panel
            }
            None => units.panel(),
        };
        panel.rank(table, (&rows[done..], have_gaps), scores, &mut found[done * ranks..]);
    }
}

/// Some rows with their nearest units.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Found<'a> {
    /// The rows.
    pub rows: &'a [u32],
    /// Whether they have missing cells.
    pub have_gaps: bool,
    /// As many units for each row as were asked for, the nearest first.
    pub units: &'a [u32],
}
