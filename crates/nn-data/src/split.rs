//! Seeded splits of rows into training and test rows.

use nn_core::random::generator;
use rand::seq::SliceRandom;

use crate::{Error, Result};

/// Rows to train on and rows to test on, each in the order in which they were given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    /// The rows to train on.
    pub train: Vec<u32>,
    /// The rows to test on.
    pub test: Vec<u32>,
}

/// The rules for splitting a table's rows.
///
/// Each slice has an entry for every row of the table, so one splitter also serves any subset of
/// them, as nested splits need. Its methods panic if a row is beyond a slice.
#[derive(Debug, Clone, Copy, Default)]
pub struct Splitter<'a> {
    /// Each part gets its share of each class, as far as groups allow. Times overrule this.
    pub classes: Option<&'a [u32]>,
    /// No group has rows on both sides of a split.
    pub groups: Option<&'a [u32]>,
    /// Every training row is earlier than every test row.
    pub times: Option<&'a [f64]>,
    /// The seed of the shuffle.
    pub seed: u64,
}

/// A series of splits, each made when it is asked for.
#[derive(Debug, Clone)]
pub struct Folds {
    rows: Vec<u32>,
    /// The part that each of `rows` is in.
    parts: Vec<u32>,
    count: usize,
    /// Whether parts are spans of time, of which the first is never tested.
    is_ordered: bool,
    /// The group of each of `rows`, where parts may cut through groups.
    groups: Option<Vec<u32>>,
}

impl Folds {
    /// The number of splits, which is at least one.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Split number `fold`, counted from 0. Neither of its sides is empty.
    ///
    /// # Panics
    /// If there is no such fold.
    pub fn split(&self, fold: usize) -> Split {
        assert!(fold < self.count, "no such fold");
        let tested = fold as u32 + u32::from(self.is_ordered);
        let parts = || self.parts.iter().copied().enumerate();
        let tested_groups: foldhash::HashSet<_> = (self.groups.iter())
            .flat_map(|groups| {
                parts().filter(|&(_, part)| part == tested).map(|(at, _)| groups[at])
            })
            .collect();
        let is_tested_group = |at: usize| {
            self.groups.as_ref().is_some_and(|groups| tested_groups.contains(&groups[at]))
        };
        let tests = self.parts.iter().filter(|&&part| part == tested).count();
        let mut sides = [self.rows.len() - tests, tests].map(Vec::with_capacity);
        for (at, part) in parts() {
            if !self.is_ordered || part == tested || (part < tested && !is_tested_group(at)) {
                sides[usize::from(part == tested)].push(self.rows[at]);
            }
        }
        let [train, test] = sides;
        Split { train, test }
    }

    /// All the splits.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Split> {
        (0..self.count).map(|fold| self.split(fold))
    }
}

impl Splitter<'_> {
    /// The most folds that `rows` allow: one for each row, each group, or each time but the first.
    pub fn most_folds(&self, rows: &[u32]) -> usize {
        if self.times.is_none() && self.groups.is_none() {
            return rows.len();
        }
        self.units(rows, &self.sorted(rows)).len().saturating_sub(usize::from(self.times.is_some()))
    }

    /// Splits `rows` into `folds` parts, and tests each in turn. With times there is one more
    /// part, the earliest, which is only trained on.
    ///
    /// # Errors
    /// If there are too few folds, or too few rows, groups or times for them.
    pub fn k_fold(&self, rows: &[u32], folds: usize) -> Result<Folds> {
        let parts = folds.saturating_add(usize::from(self.times.is_some()));
        self.divide(rows, parts, |_| 1.0 / parts as f64)
    }

    /// Tests each row in turn; or each group, or each time but the first.
    ///
    /// # Errors
    /// If there is only one.
    pub fn leave_one_out(&self, rows: &[u32]) -> Result<Folds> {
        self.k_fold(rows, self.most_folds(rows).max(2 - usize::from(self.times.is_some())))
    }

    /// Holds out about `share` of `rows` for testing: the latest, if there are times.
    ///
    /// # Errors
    /// If `share` is not between 0 and 1, or there is only one row, group or time.
    pub fn hold_out(&self, rows: &[u32], share: f64) -> Result<Split> {
        if !(share > 0.0 && share < 1.0) {
            return Err(Error::BadShare { share });
        }
        let folds = self.divide(rows, 2, |part| if part == 0 { 1.0 - share } else { share })?;
        Ok(folds.split(folds.count - 1))
    }

    fn divide(&self, rows: &[u32], count: usize, share: impl Fn(usize) -> f64) -> Result<Folds> {
        let order = self.sorted(rows);
        let mut units = self.units(rows, &order);
        if count < 2 || count > units.len() {
            let what = match (self.times, self.groups) {
                (Some(_), _) => "distinct times",
                (None, Some(_)) => "groups",
                (None, None) => "rows",
            };
            return Err(Error::CannotSplit { found: units.len(), what, parts: count });
        }
        let shares: Vec<_> = (0..count).map(share).collect();
        let is_ordered = self.times.is_some();
        if count == units.len() {
            units.iter_mut().zip(0..).for_each(|(unit, part)| unit.part = part);
        } else if is_ordered {
            cut_in_order(&mut units, &shares, rows.len());
        } else {
            units.shuffle(&mut generator(self.seed));
            // Large groups go first, so that small ones can even things out. Sizes are compared
            // only roughly, which leaves the seed something to change.
            units.sort_by_key(|unit| (std::cmp::Reverse(unit.len.ilog2()), unit.class));
            let classes: Vec<_> = order.iter().map(|&at| self.class(rows[at as usize])).collect();
            deal(&mut units, &shares, &classes);
        }
        let mut parts = vec![0; rows.len()];
        for unit in &units {
            order[unit.span()].iter().for_each(|&at| parts[at as usize] = unit.part);
        }
        let groups = self.groups.filter(|_| is_ordered);
        let groups = groups.map(|groups| rows.iter().map(|&row| groups[row as usize]).collect());
        let count = count - usize::from(is_ordered);
        let folds = Folds { rows: rows.to_vec(), parts, count, is_ordered, groups };
        if folds.groups.is_some() && folds.iter().any(|split| split.train.is_empty()) {
            return Err(Error::GroupsSpanTime);
        }
        Ok(folds)
    }

    /// The positions in `rows`, by time or else by group.
    fn sorted(&self, rows: &[u32]) -> Vec<u32> {
        let row = |at: u32| rows[at as usize] as usize;
        let mut order: Vec<_> = (0..rows.len() as u32).collect();
        match (self.times, self.groups) {
            (Some(times), _) => order.sort_by(|&a, &b| times[row(a)].total_cmp(&times[row(b)])),
            (None, Some(groups)) => order.sort_by_key(|&at| groups[row(at)]),
            (None, None) => {}
        }
        order
    }

    /// The runs of `order` that must stay together.
    fn units(&self, rows: &[u32], order: &[u32]) -> Vec<Unit> {
        let row = |at: u32| rows[at as usize] as usize;
        let belong_together = |&a: &u32, &b: &u32| match (self.times, self.groups) {
            (Some(times), _) => times[row(a)] == times[row(b)],
            (None, Some(groups)) => groups[row(a)] == groups[row(b)],
            (None, None) => false,
        };
        let mut units = Vec::with_capacity(order.len());
        let mut start = 0;
        for run in order.chunk_by(belong_together) {
            let (len, class) = (run.len() as u32, self.class(rows[run[0] as usize]));
            units.push(Unit { start, len, class, part: 0 });
            start += len;
        }
        units
    }

    fn class(&self, row: u32) -> u32 {
        self.classes.map_or(0, |classes| classes[row as usize])
    }
}

/// A run of the sorted rows that stays together.
struct Unit {
    start: u32,
    len: u32,
    /// The class of its first row. Shuffled units would have to fetch it from all over the memory.
    class: u32,
    part: u32,
}

impl Unit {
    fn span(&self) -> std::ops::Range<usize> {
        self.start as usize..(self.start + self.len) as usize
    }
}

/// Gives each unit a part, so that parts are consecutive and none is empty.
fn cut_in_order(units: &mut [Unit], shares: &[f64], rows: usize) {
    let (mut part, mut end, count) = (0, shares[0], units.len());
    for (index, unit) in units.iter_mut().enumerate() {
        let middle = (f64::from(unit.start) + f64::from(unit.len) / 2.0) / rows as f64;
        let parts_left = shares.len() - 1 - part;
        if index > 0 && parts_left > 0 && (middle > end || count - index == parts_left) {
            part += 1;
            end += shares[part];
        }
        unit.part = part as u32;
    }
}

/// Gives each unit the part that is furthest short of its share of the unit's classes.
///
/// That is the step that least raises `Σ held² / (share · total)` over parts and classes, a sum
/// which is smallest when every part holds its share of every class.
fn deal(units: &mut [Unit], shares: &[f64], sorted_classes: &[u32]) {
    // Rows with no class count as one more class.
    let slot = |class: &u32| class.wrapping_add(1) as usize;
    let mut totals = vec![0.0; sorted_classes.iter().map(slot).max().map_or(0, |last| last + 1)];
    sorted_classes.iter().for_each(|class| totals[slot(class)] += 1.0);
    let count = shares.len();
    let (mut held, mut sizes) = (vec![0.0; totals.len() * count], vec![0.0; count]);
    let (mut empty_parts, mut classes, mut costs) = (count, Vec::new(), vec![0.0; count]);
    for (units_left, unit) in (1..=units.len()).rev().zip(units) {
        classes.clear();
        classes.push(slot(&unit.class));
        classes.extend(sorted_classes[unit.span()][1..].iter().map(slot));
        classes.sort_unstable();
        costs.fill(0.0);
        for run in classes.chunk_by(|a, b| a == b) {
            let (added, weight) = (run.len() as f64, run.len() as f64 / totals[run[0]]);
            for ((cost, held), share) in costs.iter_mut().zip(&held[run[0] * count..]).zip(shares) {
                *cost += weight * (held + added / 2.0) / share;
            }
        }
        let must_fill = units_left == empty_parts;
        let open = (0..count).filter(|&part| !must_fill || sizes[part] == 0.0);
        let by_cost = |&a: &usize, &b: &usize| {
            costs[a].total_cmp(&costs[b]).then(f64::total_cmp(&sizes[a], &sizes[b]))
        };
        let part = open.min_by(by_cost).unwrap_or(0);
        empty_parts -= usize::from(sizes[part] == 0.0);
        sizes[part] += f64::from(unit.len);
        classes.iter().for_each(|class| held[class * count + part] += 1.0);
        unit.part = part as u32;
    }
}
