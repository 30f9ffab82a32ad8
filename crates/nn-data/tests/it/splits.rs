//! Folds and hold-outs.

use nn_data::{Error, Split, Splitter};
use proptest::prelude::*;

use crate::seeded;

fn first(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn stratified_folds_share_out_every_class() {
    let classes: Vec<_> = (0..103).map(|row| u32::from(row >= 10) + u32::from(row >= 42)).collect();
    let splitter = Splitter { classes: Some(&classes), ..Splitter::default() };
    for Split { test, .. } in splitter.k_fold(&first(103), 5).unwrap().iter() {
        let count = |class| test.iter().filter(|&&row| classes[row as usize] == class).count();
        assert!(count(0) == 2 && (6..=7).contains(&count(1)) && (20..=21).contains(&test.len()));
    }
    let held = splitter.hold_out(&first(103), 0.2).unwrap().test;
    assert_eq!((held.len(), held.iter().filter(|&&row| row < 10).count()), (20, 2));
}

#[test]
fn groups_are_stratified_too() {
    let groups: Vec<_> = (0..60).map(|row| row / 3).collect();
    let classes: Vec<_> = groups.iter().map(|&group| u32::from(group < 5)).collect();
    let splitter =
        Splitter { classes: Some(&classes), groups: Some(&groups), ..Splitter::default() };
    for Split { test, .. } in splitter.k_fold(&first(60), 5).unwrap().iter() {
        assert_eq!((test.len(), test.iter().filter(|&&row| row < 15).count()), (12, 3));
    }
}

#[test]
fn the_seed_decides_the_split() {
    let split = |seed| Splitter { seed, ..Splitter::default() }.hold_out(&first(50), 0.3).unwrap();
    assert_eq!(split(7), split(7));
    assert_ne!(split(7), split(8));
}

#[test]
fn time_holds_out_the_latest_rows() {
    let times = [5.0, 1.0, 4.0, 2.0, 3.0, 5.0];
    let splitter = Splitter { times: Some(&times), ..Splitter::default() };
    assert_eq!(
        splitter.hold_out(&first(6), 0.2).unwrap(),
        Split { train: vec![1, 2, 3, 4], test: vec![0, 5] }
    );
    assert_eq!(
        splitter.k_fold(&first(6), 2).unwrap().split(0),
        Split { train: vec![1, 3], test: vec![2, 4] }
    );
}

#[test]
fn leave_one_out_tests_each_row_alone() {
    let folds = Splitter::default().leave_one_out(&[4, 7, 9]).unwrap();
    assert_eq!(folds.iter().map(|split| split.test).collect::<Vec<_>>(), [[4], [7], [9]]);
}

#[test]
fn impossible_splits_are_refused() {
    let grouped = Splitter { groups: Some(&[0, 1, 0, 1]), ..Splitter::default() };
    assert_eq!(
        grouped.k_fold(&first(4), 3).unwrap_err().to_string(),
        "cannot split 2 groups into 3 parts"
    );
    assert!(grouped.k_fold(&first(4), 1).is_err() && grouped.leave_one_out(&[]).is_err());
    assert!(matches!(grouped.hold_out(&first(4), f64::NAN), Err(Error::BadShare { .. })));
    let both = Splitter { times: Some(&[0.0, 1.0, 2.0, 3.0]), ..grouped };
    assert!(matches!(both.hold_out(&first(4), 0.5), Err(Error::GroupsSpanTime)));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn no_split_leaks_or_has_an_empty_side(
        cells in prop::collection::vec((0..3_u32, 0..12_u32, 0..15_u32, any::<bool>()), 2..80),
        (by_class, by_group, by_time) in any::<(bool, bool, bool)>(),
        count in 2..6_usize,
        share in 0.01..0.99,
        seed: u64,
    ) {
        let classes: Vec<_> = cells.iter().map(|cell| cell.0).collect();
        let groups: Vec<_> = cells.iter().map(|cell| cell.1).collect();
        let times: Vec<_> = cells.iter().map(|cell| f64::from(cell.2)).collect();
        let rows: Vec<_> = (0..cells.len() as u32).filter(|&row| cells[row as usize].3).collect();
        let splitter = Splitter {
            classes: by_class.then_some(&classes),
            groups: by_group.then_some(&groups),
            times: by_time.then_some(&times),
            seed,
        };
        let folds = splitter.k_fold(&rows, count);
        prop_assert!(folds.is_ok() == (count <= splitter.most_folds(&rows)) || (by_group && by_time));
        let mut splits: Vec<_> = folds.iter().flat_map(|folds| folds.iter()).collect();
        if folds.is_ok() && !by_time {
            let mut tested: Vec<_> = splits.iter().flat_map(|split| split.test.clone()).collect();
            tested.sort_unstable();
            prop_assert_eq!(&tested, &rows);
        }
        splits.extend(splitter.hold_out(&rows, share));
        for Split { train, test } in splits {
            prop_assert!(!train.is_empty() && !test.is_empty());
            prop_assert!(by_time || train.len() + test.len() == rows.len());
            for (&a, &b) in train.iter().flat_map(|a| test.iter().map(move |b| (a, b))) {
                let (a, b) = (a as usize, b as usize);
                prop_assert!(a != b && (!by_group || groups[a] != groups[b]) && (!by_time || times[a] < times[b]));
            }
        }
    }
}
