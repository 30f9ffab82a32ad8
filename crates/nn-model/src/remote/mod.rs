//! Jobs on rows that are not all at hand: in batches that arrive one by one, or spread over the
//! workers of a cluster.
//!
//! On a cluster, each worker makes a [`survey()`] of each table, and then a [`Partition`] from
//! the merged survey. [`train`] and [`fit_map`] send requests for sums through a [`Cluster`], which has every
//! partition answer and [`merge`]s the answers. All that travels is bytes, and no row does.

mod batches;
mod cluster;
mod message;
mod partition;
mod survey;
mod unsupervised;

use nn_data::{Column, Table, Tag, Values};

pub use self::batches::Batches;
pub use self::cluster::{Cluster, fit_map, train};
pub use self::message::merge;
pub use self::partition::Partition;
pub use self::survey::survey;
pub use self::unsupervised::{UnitWeights, learn_hebb, learn_map};
use crate::Result;

/// `table` with numbers for each column of text that mostly spells numbers, unless it is declared
/// categorical. So a mistyped cell is an error, and does not turn its column into categories.
pub fn with_numbers_parsed(table: Table) -> Result<Table> {
    let spells_numbers = |column: &Column| match &column.values {
        Values::Labels(labels) if column.tag != Tag::Categorical => {
            let is_number = |name: &String| name.trim().parse::<f64>().is_ok();
            let by_code: Vec<bool> = labels.names().iter().map(is_number).collect();
            let cells = labels.codes().iter().filter_map(|&code| by_code.get(code as usize));
            cells.map(|&is_number| if is_number { 1 } else { -1 }).sum::<i64>() > 0
        }
        _ => false,
    };
    let chosen = (0..table.columns().len()).filter(|&at| spells_numbers(&table.columns()[at]));
    let parsed = chosen.map(|at| Ok((at, table.numbers(at)?.into_owned())));
    let parsed = parsed.collect::<Result<Vec<_>>>()?;
    if parsed.is_empty() {
        return Ok(table);
    }
    let (name, mut columns) = (table.name().to_owned(), table.into_columns());
    for (at, numbers) in parsed {
        columns[at].values = Values::Numbers(numbers);
    }
    Ok(Table::new(name, columns)?)
}
