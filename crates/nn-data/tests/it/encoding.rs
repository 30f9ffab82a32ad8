//! Fitted encodings and coverage.

use nn_core::random::{generator, normal};
use nn_data::{Bounds, Column, Coverage, Encoding, EncodingOptions, Feature, Step, Table};

use crate::{generated, read, schema_of};

/// The names and columns of all rows of `file`, encoded after fitting to `rows`.
fn encoded(
    file: &str,
    rows: Option<&[u32]>,
    options: EncodingOptions,
) -> (Vec<String>, Vec<Vec<f64>>) {
    let table = read(file);
    let schema = schema_of(&table, "");
    let inputs = schema.bind(&table).unwrap();
    let encoding = Encoding::fit(&schema, &inputs, rows, options);
    assert!(Encoding::new(encoding.features().to_vec(), &schema).is_ok());
    let matrix = encoding.apply(&inputs, None);
    (
        encoding.names(&schema),
        matrix.column_iter().map(|column| column.as_slice().to_vec()).collect(),
    )
}

#[test]
fn a_missing_number_takes_the_median_of_the_training_rows_alone() {
    let file = "x\n1\n2\n10\nNA\n1000\n";
    assert_eq!(encoded(file, Some(&[0, 1, 2, 3]), Default::default()).1[0][3], 2.0);
    assert_eq!(encoded(file, None, Default::default()).1, [[1.0, 2.0, 10.0, 6.0, 1000.0]]);
}

#[test]
fn medians_agree_with_sorting_despite_ties_and_gaps() {
    let mut source = generator(1);
    for (rows, grain) in (2..400).zip([1.0, 5.0, 1e9].into_iter().cycle()) {
        let mut values: Vec<_> = (0..rows).map(|_| (grain * normal(&mut source)).round()).collect();
        values.extend([9.0, f64::NAN, f64::NAN]);
        values.rotate_right(rows / 2);
        let table = Table::new("X", vec![Column::numbers("x", values.clone())]).unwrap();
        let schema = schema_of(&table, "");
        let encoding =
            Encoding::fit(&schema, &schema.bind(&table).unwrap(), None, Default::default());
        values.sort_by(f64::total_cmp);
        let median = (values[rows / 2] + values[rows.div_ceil(2)]) / 2.0;
        assert_eq!(encoding.features()[0].step, Step::Number { fill: median });
    }
}

#[test]
fn the_median_of_many_periodic_rows_is_close() {
    let file = generated("x", 65_536, |row| (row % 16 * 100 + row / 1000).to_string()) + "NA\n";
    let fill = encoded(&file, None, Default::default()).1[0][65_536];
    assert!((740.0..830.0).contains(&fill), "{fill}");
}

#[test]
fn often_missing_cells_get_a_column_of_their_own() {
    let file = generated("x", 12, |row| if row < 5 { "NA".into() } else { row.to_string() });
    let (names, columns) = encoded(&file, None, Default::default());
    assert_eq!(names, ["x", "x (missing)"]);
    assert_eq!(columns[1][4..6], [1.0, 0.0]);
    let (names, columns) = encoded(&file, None, EncodingOptions { keep_missing: true, ramps: 0 });
    assert!(names == ["x"] && columns[0][0].is_nan());
}

#[test]
fn categories_are_one_hot_and_those_outside_training_get_the_shares() {
    let file = "two,three\nn,a\ny,b\ny,c\ny,a\n,d\n";
    let (names, columns) = encoded(file, Some(&[0, 1, 2, 3]), Default::default());
    assert_eq!(names, ["two=y", "three=a", "three=b", "three=c"]);
    assert_eq!(columns[0], [0.0, 1.0, 1.0, 1.0, 0.75]);
    assert_eq!(columns[1], [1.0, 0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn ramps_run_between_quantiles_and_equal_ones_are_merged() {
    let options = EncodingOptions { ramps: 2, keep_missing: false };
    let (names, columns) =
        encoded("x,z\n0,0\n1,0\n2,0\n6,0\n10,4\n99,-1\n", Some(&[0, 1, 2, 3, 4]), options);
    assert_eq!(names, ["x (ramp 1)", "x (ramp 2)", "z (ramp 1)"]);
    assert_eq!(columns[0], [0.0, 0.5, 1.0, 1.0, 1.0, 1.0]);
    assert_eq!(columns[1], [0.0, 0.0, 0.0, 0.5, 1.0, 1.0]);
    assert_eq!(columns[2], [0.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
}

#[test]
fn chosen_rows_and_single_rows_encode_alike() {
    let table = read("x,site\n1,a\n2,b\n3,a\n");
    let schema = schema_of(&table, "");
    let inputs = schema.bind(&table).unwrap();
    let encoding = Encoding::fit(&schema, &inputs, None, Default::default());
    let mut row = [0.0; 2];
    encoding.apply_row(&[2.0, 1.0], &mut row);
    assert_eq!(row, [2.0, 1.0]);
    assert_eq!(encoding.apply(&inputs, Some(&[2, 1])).as_slice(), [3.0, 2.0, 0.0, 1.0]);
}

#[test]
fn nonsense_from_a_model_file_is_refused() {
    let schema = schema_of(&read("x,site\n1,a\n2,b\n"), "");
    for (input, step) in [
        (2, Step::WasMissing),
        (0, Step::Number { fill: f64::INFINITY }),
        (0, Step::Ramp { low: 1.0, high: 1.0, fill: 0.0 }),
        (0, Step::Is { category: 0, fill: 0.0 }),
        (1, Step::Is { category: 2, fill: 0.0 }),
    ] {
        assert!(Encoding::new(vec![Feature { input, step }], &schema).is_err(), "{step:?}");
    }
    assert!(Coverage::new(vec![Bounds { low: 0.0, high: f64::NAN }; 2], &schema).is_err());
    assert!(Coverage::new(vec![Bounds { low: 0.0, high: 1.0 }], &schema).is_err());
}

#[test]
fn flags_mark_extrapolation_unseen_labels_changed_constants_and_missing_cells() {
    let table =
        read(generated("x,site,p", 100, |row| format!("{row},{},14.62", ["a", "b"][row % 2])));
    let schema = schema_of(&table, "");
    let coverage = Coverage::fit(&schema, &schema.bind(&table).unwrap(), None);
    let new = read("x,site,p\n100,a,14.62\n130,a,14.62\n5,c,14.62\n5,a,15\n,a,\n");
    let flags = coverage.flags(&schema.bind(&new).unwrap());
    assert_eq!(flags.out_of_range, [false, true, true, true, false]);
    assert_eq!(flags.filled, [false, false, false, false, true]);
    assert_eq!(
        (flags.out_of_range_by_column, flags.filled_by_column),
        (vec![1, 1, 1], vec![1, 0, 0])
    );
    assert_eq!(coverage.flags(&schema.bind(&read("x,site\n5,a\n")).unwrap()).out_of_range, [false]);
}

#[test]
fn rows_like_the_training_ones_are_seldom_out_of_range() {
    let shapes: [fn(f64) -> f64; 3] = [|z| z, f64::exp, |z| z * z * z];
    for (training, width) in [(40, 500), (200, 100), (1000, 10), (100, 3)] {
        for (seed, shape) in shapes.iter().enumerate() {
            let mut source = generator(seed as u64);
            let mut column = |at: usize| {
                let values = (0..training + 1000).map(|_| shape(normal(&mut source)));
                Column::numbers(format!("x{at}"), values.collect())
            };
            let table = Table::new("X", (0..width).map(&mut column).collect()).unwrap();
            let schema = schema_of(&table, "");
            let inputs = schema.bind(&table).unwrap();
            let rows: Vec<_> = (0..training).collect();
            let flags = Coverage::fit(&schema, &inputs, Some(&rows)).flags(&inputs);
            let alarms = flags.out_of_range.iter().filter(|&&flag| flag).count();
            assert!(alarms <= 25, "{alarms} in 1000, for shape {seed} on {training} x {width}");
        }
    }
}
