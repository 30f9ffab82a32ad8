//! Names and phrases that several reports use.

use std::path::Path;

use nn_model::data::{Table, Targets};
use nn_model::picture::Scene;
use nn_model::summary::{counted, whole};

/// A column's name with its unit, unless the name already holds that.
pub(crate) fn with_unit(name: &str, unit: Option<&str>) -> String {
    let is_told = |unit: &str| {
        name.trim_end_matches([')', ']'])
            .strip_suffix(unit)
            .is_some_and(|rest| rest.ends_with(['(', '[', ' ']))
    };
    match unit {
        Some(unit) if !is_told(unit) => format!("{name} ({unit})"),
        _ => name.to_owned(),
    }
}

/// The name of each of a model's outputs: the targets with their units, or the classes.
pub(crate) fn output_names(targets: &Targets) -> Vec<String> {
    match targets {
        Targets::None => Vec::new(),
        Targets::Numbers(all) => {
            all.iter().map(|one| with_unit(&one.name, one.unit.as_deref())).collect()
        }
        Targets::Classes { classes, .. } => classes.clone(),
    }
}

/// The name of the error that training lowers.
pub(crate) fn loss_name(targets: &Targets) -> String {
    match targets {
        Targets::Classes { .. } => "log loss".to_owned(),
        Targets::Numbers(all) if all.len() == 1 => with_unit("RMSE", all[0].unit.as_deref()),
        _ => "RMSE".to_owned(),
    }
}

/// A table's name without its folders, which a reader of the report need not learn.
pub(crate) fn file_name(table: &Table) -> String {
    let name = Path::new(table.name()).file_name();
    name.map_or(table.name().into(), |name| name.to_string_lossy().into_owned())
}

/// Such as `150 rows`, or `1,500 of 9,568 rows`.
pub(crate) fn some_of(shown: usize, all: usize, noun: &str) -> String {
    if shown < all {
        format!("{} of {}", whole(shown), counted(all, noun))
    } else {
        counted(all, noun)
    }
}

/// Such as `600 of 9,568 rows of plant.csv`.
pub(crate) fn rows_of(scene: &Scene, shown: usize) -> String {
    format!("{} of {}", some_of(shown, scene.table.rows(), "row"), file_name(scene.table))
}

/// A sentence, with a space before it, on what a figure leaves out; or nothing.
pub(crate) fn omission(shown: usize, all: usize, noun: &str, which: &str) -> String {
    if shown < all {
        format!(" Shown: {}, {which}.", some_of(shown, all, noun))
    } else {
        String::new()
    }
}
