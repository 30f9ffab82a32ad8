//! Columns that govern splits: groups and times.

use super::{Labels, Table, Values};
use crate::dates::{self, DateOrder};
use crate::names::numeric_value;
use crate::{Error, Result};

impl Table {
    /// A group number for each row of the table, equal where the column's cells are.
    ///
    /// # Errors
    /// At the first of the `used` rows whose cell is missing.
    pub fn groups_for(&self, column: usize, used: &[u32]) -> Result<Vec<u32>> {
        let groups = self.columns[column].categories().codes().to_vec();
        let used = used.iter().map(|&row| row as usize);
        self.require_cells(column, used, |row| groups[row] == Labels::MISSING)?;
        Ok(groups)
    }

    /// A number for each row of the table that puts a column of dates, times or numbers in order.
    ///
    /// `order` is needed only when days and months could be swapped, and that changes the order.
    ///
    /// # Errors
    /// In that case, at the first cell that is no time, and at the first of the `used` rows whose
    /// cell is missing.
    pub fn times_for(
        &self,
        column: usize,
        used: &[u32],
        order: Option<DateOrder>,
    ) -> Result<Vec<f64>> {
        let times = match &self.columns[column].values {
            Values::Numbers(numbers) => numbers.clone(),
            Values::Labels(labels) => self.times_of_labels(column, labels, order)?,
        };
        self.require_cells(column, used.iter().map(|&row| row as usize), |row| {
            times[row].is_nan()
        })?;
        Ok(times)
    }

    fn times_of_labels(
        &self,
        column: usize,
        labels: &Labels,
        order: Option<DateOrder>,
    ) -> Result<Vec<f64>> {
        if let Ok(numbers) = labels.translated(f64::NAN, numeric_value) {
            return Ok(numbers);
        }
        let read = |order| labels.translated(f64::NAN, |name| dates::seconds(name, order));
        let times = match order {
            Some(order) => read(order),
            None => match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
                (Ok(one), Ok(other)) => match first_disagreement(&one, &other) {
                    None => Ok(one),
                    Some(row) => {
                        let cell = labels.get(row).unwrap_or_default().to_owned();
                        return Err(Error::UnclearDate { place: self.place(row, column), cell });
                    }
                },
                // The reading that got further is the likelier, and so is its complaint.
                (Err(one), Err(other)) => Err(one.max(other)),
                (one, other) => one.or(other),
            },
        };
        times.map_err(|(row, cell)| Error::NotATime {
            place: self.place(row, column),
            cell: cell.to_owned(),
        })
    }
}

/// A row that the two readings put at different places in the order.
fn first_disagreement(one: &[f64], other: &[f64]) -> Option<usize> {
    let mut rows: Vec<_> = (0..one.len()).collect();
    rows.sort_by(|&a, &b| one[a].total_cmp(&one[b]));
    rows.windows(2).find(|pair| other[pair[0]] > other[pair[1]]).map(|pair| pair[0])
}
