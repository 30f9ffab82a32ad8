//! The simulated tables in `docs/examples`, from stated physics and fixed seeds.

mod digits;
mod fault;
mod surface;

use std::fs;

use anyhow::Result;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng as Generator;

use crate::project::root;

const FOLDER: &str = "docs/examples";

/// A machine is sound or worn. What each action costs, in thousands.
const REPAIR_LOSS: &str = "state,run,repair,replace\nsound,0,1,3\nworn,5,3,2\n";
/// How likely each reading of a vibration test is in either state.
const REPAIR_TEST: &str = "state,low,medium,high\nsound,0.6,0.25,0.15\nworn,0.2,0.3,0.5\n";
/// How common the states are.
const REPAIR_PRIOR: &str = "state,probability\nsound,0.7\nworn,0.3\n";

/// Each table's file name and text.
fn tables() -> [(&'static str, String); 7] {
    let seeded = Generator::seed_from_u64;
    [
        ("fault-train.csv", fault::training_table(&mut seeded(1))),
        ("fault-test.csv", fault::test_table(&mut seeded(2))),
        ("surface-quality.csv", surface::table(&mut seeded(3))),
        ("pixel-digits.csv", digits::table(&mut seeded(4))),
        ("repair-loss.csv", REPAIR_LOSS.into()),
        ("repair-test.csv", REPAIR_TEST.into()),
        ("repair-prior.csv", REPAIR_PRIOR.into()),
    ]
}

/// Writes all the tables.
pub(crate) fn write() -> Result<()> {
    for (name, text) in tables() {
        fs::write(root().join(FOLDER).join(name), text)?;
        eprintln!("Wrote {FOLDER}/{name}");
    }
    Ok(())
}

/// The text of a file with these lines.
fn csv(header: &str, rows: impl Iterator<Item = String>) -> String {
    rows.fold(format!("{header}\n"), |text, row| text + &row + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Platforms round `sin` and `exp` differently, which can move a number's last decimal.
    fn agree(kept: &str, fresh: &str) -> bool {
        match (kept.parse::<f64>(), fresh.parse::<f64>(), fresh.split_once('.')) {
            (Ok(kept), Ok(fresh), Some((_, decimals))) => {
                (kept - fresh).abs() < 1.5 * 0.1_f64.powi(decimals.len() as i32)
            }
            _ => kept == fresh,
        }
    }

    #[test]
    fn the_committed_tables_are_the_generated_ones() {
        fn cells(text: &str) -> Vec<&str> {
            text.lines().flat_map(|line| line.split(',')).collect()
        }
        for (name, fresh) in tables() {
            let kept = fs::read_to_string(root().join(FOLDER).join(name)).unwrap();
            let (kept, fresh) = (cells(&kept), cells(&fresh));
            let same =
                kept.len() == fresh.len() && kept.iter().zip(fresh).all(|(a, b)| agree(a, b));
            assert!(same, "{name} is stale: run `cargo xtask examples`");
        }
    }
}
