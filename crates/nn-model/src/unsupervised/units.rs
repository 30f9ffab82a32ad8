//! What is known of each unit of a Kohonen layer.

use nn_data::{Column, Labels, Table};
use nn_unsupervised::{Grid, Map};
use serde_json::{Value, json};

use crate::summary::{Summary, counted, listed, percent, whole};
use crate::{Error, Learner, Model, Result};

/// The units of a map or of a counter-propagation network. Each list is in the order of the units.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Units {
    /// Where they lie.
    pub grid: Grid,
    /// The rows that each wins.
    pub hits: Vec<u64>,
    /// The mean distance between each one's weights and its neighbours'.
    pub u_matrix: Vec<f64>,
    /// Each one's cluster, if the map has clusters.
    pub clusters: Option<Vec<usize>>,
    /// Each one's label, if the map has labels.
    pub labels: Option<Vec<String>>,
}

impl Model {
    /// The units of the Kohonen layer, with the hits of `table`'s rows or else of the training rows.
    pub fn units(&self, table: Option<&Table>) -> Result<Units> {
        let (map, labels) = match self.learner() {
            Learner::Map { map, labels } => (map, labels.as_slice()),
            Learner::Counter(counter) => (counter.map(), &[][..]),
            other => {
                let kind = other.kind();
                return Err(Error::Usage(format!("a model of kind {kind} has no grid of units")));
            }
        };
        let mut units = Units::of(map, labels);
        if let Some(table) = table {
            units.hits = map.evaluate(&super::encoded(self, &self.schema.bind(table)?))?.hits;
        }
        Ok(units)
    }
}

impl Units {
    pub(super) fn of(map: &Map, names: &[String]) -> Self {
        let parts = map.parts();
        let named = |labels: &Vec<usize>| labels.iter().map(|&at| names.get(at).cloned()).collect();
        Self {
            grid: parts.grid,
            hits: parts.hits.clone(),
            u_matrix: map.u_matrix(),
            clusters: parts.clusters.clone(),
            labels: parts.labels.as_ref().and_then(named),
        }
    }

    /// The share of the rows that each unit wins.
    pub fn win_shares(&self) -> Vec<f64> {
        let rows = self.hits.iter().map(|&hits| hits as f64).sum::<f64>().max(1.0);
        self.hits.iter().map(|&hits| hits as f64 / rows).collect()
    }

    /// A row for each unit. `x` and `y` are its place on the grid, for plotting.
    pub fn to_table(&self) -> Result<Table> {
        let grid = self.grid;
        let column = |name: &str, value: &dyn Fn(usize) -> f64| {
            Column::numbers(name, (0..grid.units()).map(value).collect())
        };
        let mut columns = vec![
            column("unit", &|unit| unit as f64),
            column("unit_row", &|unit| grid.row_and_column(unit).0 as f64),
            column("unit_column", &|unit| grid.row_and_column(unit).1 as f64),
            column("x", &|unit| grid.position(unit)[0]),
            column("y", &|unit| grid.position(unit)[1]),
            column("hits", &|unit| self.hits[unit] as f64),
            Column::numbers("win_share", self.win_shares()),
            Column::numbers("u_matrix", self.u_matrix.clone()),
        ];
        if let Some(clusters) = &self.clusters {
            columns.push(column("cluster", &|unit| clusters[unit] as f64));
        }
        if let Some(labels) = &self.labels {
            let labels = Labels::from_cells(labels.iter().map(String::as_str));
            columns.push(Column::labels("label", labels));
        }
        Ok(Table::new("the units", columns)?)
    }

    /// Adds `grid` and an array for each list to a JSON object.
    pub fn add_json(&self, object: &mut Value) {
        object["grid"] = json!([self.grid.rows(), self.grid.columns()]);
        object["hits"] = json!(self.hits);
        object["win_shares"] = json!(self.win_shares());
        object["u_matrix"] = json!(self.u_matrix);
        object["unit_clusters"] = json!(self.clusters);
        object["unit_labels"] = json!(self.labels);
    }

    /// Adds the win shares and the sizes of the clusters.
    pub(super) fn describe(&self, summary: &mut Summary) {
        let shares = self.win_shares();
        let (least, most) = shares
            .iter()
            .fold((1.0, 0.0), |(least, most), &share| (share.min(least), share.max(most)));
        let [least, most, even] = [least, most, 1.0 / shares.len() as f64].map(share_in_words);
        let idle = match self.hits.iter().filter(|&&hits| hits == 0).count() {
            0 => String::new(),
            count => format!("; no row for {}", counted(count, "unit")),
        };
        summary.fact("Win shares", format!("{least} to {most}, where {even} is even{idle}"));
        if let Some(clusters) = &self.clusters {
            self.describe_clusters(clusters, &shares, summary);
        }
    }

    fn describe_clusters(&self, clusters: &[usize], shares: &[f64], summary: &mut Summary) {
        const MOST: usize = 30;
        let count = clusters.iter().max().map_or(0, |last| last + 1);
        let row = |cluster: usize| {
            let units: Vec<_> = (0..clusters.len()).filter(|&at| clusters[at] == cluster).collect();
            let rows = units.iter().fold(0, |rows: u64, &at| rows.saturating_add(self.hits[at]));
            let share = units.iter().map(|&unit| shares[unit]).sum();
            let mut cells =
                vec![cluster.to_string(), whole(units.len()), whole(rows as usize), percent(share)];
            cells.extend(self.labels.as_ref().map(|labels| self.ranked_labels(labels, &units)));
            cells
        };
        let header = ["cluster", "units", "rows", "share", "labels"];
        let title = match count {
            0..=MOST => "Clusters".to_owned(),
            _ => format!("The first {MOST} of {}", counted(count, "cluster")),
        };
        let header = &header[..4 + usize::from(self.labels.is_some())];
        summary.table(&title, header, (0..count.min(MOST)).map(row));
    }

    /// The labels of those `units` that win rows, the commonest first.
    fn ranked_labels(&self, labels: &[String], units: &[usize]) -> String {
        let mut rows = std::collections::BTreeMap::<&str, f64>::new();
        for &unit in units.iter().filter(|&&unit| self.hits[unit] > 0) {
            *rows.entry(&labels[unit]).or_default() += self.hits[unit] as f64;
        }
        let mut ranked: Vec<_> = rows.into_iter().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        listed(ranked.into_iter().map(|(label, _)| label))
    }
}

/// A large map's shares need more decimals than [`percent`] gives.
fn share_in_words(share: f64) -> String {
    if share > 0.0 && share < 0.01 { format!("{:.3}%", 100.0 * share) } else { percent(share) }
}
