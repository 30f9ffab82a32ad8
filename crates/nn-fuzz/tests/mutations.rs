//! The fuzzers' ground, covered by seeded changes to good files.

use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn sample_models() -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../nn-model/tests/format-1");
    let mut paths: Vec<_> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "nnbox"));
    paths.sort();
    paths.into_iter().map(|path| std::fs::read(path).unwrap()).collect()
}

fn sample_tables() -> Vec<Vec<u8>> {
    let tables = [
        "y,a,kind\n1.5,2,old\n2.5,,new\n-3e2,4,\"a,\nb\"\n",
        "Trial 7\n\nday;temp;share\n;°C;%\n31.01.2024;1.234,5;5\n01.02.2024;NA;7,5\n",
        "  1.0D+00  2  3\r\n  4.0D-01  5  6\r\n",
    ];
    tables.map(|table| table.as_bytes().to_vec()).to_vec()
}

/// One of `files` with a few runs of bytes overwritten by one of `patches`.
fn patched(files: Vec<Vec<u8>>, patches: Vec<Vec<u8>>) -> impl Strategy<Value = Vec<u8>> {
    let patch = prop_oneof![select(patches), any::<u8>().prop_map(|byte| vec![byte])];
    (select(files), prop::collection::vec((any::<Index>(), patch), 1..4)).prop_map(
        |(mut file, changes)| {
            for (at, patch) in changes {
                let at = at.index(file.len());
                file[at..].iter_mut().zip(patch).for_each(|(byte, new)| *byte = new);
            }
            file
        },
    )
}

fn awkward_numbers() -> Vec<Vec<u8>> {
    let floats = [f64::NAN, f64::INFINITY, f64::MAX, -1.0, 5e-324].map(f64::to_bits);
    [0, 1, 1 << 40, u64::MAX]
        .iter()
        .chain(&floats)
        .map(|bits| bits.to_le_bytes().to_vec())
        .collect()
}

fn awkward_text() -> Vec<Vec<u8>> {
    ["\"", "\n", "\r", ",", ";", "\t", "\0", "e999", "1e308", "NA", "−", "\u{feff}"]
        .map(Vec::from)
        .to_vec()
}

#[test]
fn the_unchanged_files_are_accepted() {
    assert!(sample_models().iter().all(|file| nn_fuzz::model(file)));
    assert!(sample_tables().iter().all(|file| nn_fuzz::table(file)));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0), failure_persistence: None, cases: 5_000, ..ProptestConfig::default()
    })]

    #[test]
    fn nonsense_under_a_valid_checksum_never_panics(file in patched(sample_models(), awkward_numbers())) {
        nn_fuzz::model(&file);
    }

    #[test]
    fn a_model_with_less_or_more_than_its_content_is_refused(file in select(sample_models()), at: Index) {
        prop_assert!(!nn_fuzz::model(&file[..at.index(file.len())]));
        prop_assert!(!nn_fuzz::model(&[&file[..], &[0]].concat()));
    }

    #[test]
    fn a_damaged_table_never_panics(file in patched(sample_tables(), awkward_text())) {
        nn_fuzz::table(&file);
    }
}
