//! Maps, counter-propagation, Hebbian layers and Hopfield memories.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, assert_near, assert_says, cells, noise, numbers};

/// Options for a map that keeps the weights of `units.csv`, unscaled.
const AS_GIVEN: &str = "--init units.csv --epochs 0 --scale none -o m";

fn array(value: &Value) -> Vec<f64> {
    value.as_array().unwrap().iter().map(|cell| cell.as_f64().unwrap()).collect()
}

/// Three tight clouds, far apart, with the name of each row's cloud.
fn clouds() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.table("clouds.csv", "x,y,cloud", 150, |row| {
        let ([x, y], name) = [([0.0, 0.0], "a"), ([20.0, 0.0], "b"), ([0.0, 20.0], "c")][row % 3];
        format!("{},{},{name}", x + noise(row, 0), y + noise(row, 1))
    });
    sandbox
}

#[test]
fn a_map_without_options_finds_clusters_labels_and_unusual_rows() {
    let sandbox = clouds();
    let printed = sandbox.run("map clouds.csv --label cloud -o m --units units.csv").out;
    assert_says(&printed, &["Quantisation error", "Topographic error", "Win shares", "33.3%"]);
    let answers = sandbox.run("predict m clouds.csv --keep cloud").out;
    assert!(
        answers.starts_with("cloud,unit,unit_row,unit_column,distance,unusual,cluster,label\n")
    );
    assert_eq!(cells(&answers, "label"), cells(&answers, "cloud"));
    let pairs = cells(&answers, "cloud").into_iter().zip(cells(&answers, "cluster"));
    let clusters: BTreeSet<_> = cells(&answers, "cluster").into_iter().collect();
    assert_eq!((pairs.collect::<BTreeSet<_>>().len(), clusters.len()), (3, 3));

    let (units, winners) = (sandbox.text("units.csv"), numbers(&answers, "unit"));
    let wins = |unit: f64| winners.iter().filter(|&&winner| winner == unit).count() as f64;
    let hits: Vec<f64> = numbers(&units, "unit").into_iter().map(wins).collect();
    assert_eq!(numbers(&units, "hits"), hits);
    let scores = sandbox.json("evaluate m clouds.csv");
    assert_eq!(array(&scores["hits"]), hits);
    assert_near(&[array(&scores["win_shares"]).iter().sum()], &[1.0], 1e-12);

    sandbox.write("new.csv", "y,x\n0.5,20.5\n10,10\n");
    assert_eq!(cells(&sandbox.run("predict m new.csv").out, "unusual"), ["0", "1"]);
}

#[test]
fn a_label_is_never_an_input_and_a_new_category_is_unusual() {
    let sandbox = clouds();
    let fitted = sandbox.json("map clouds.csv --inputs * --label cloud --epochs 7 -o m");
    assert_eq!((&fitted["inputs"], &fitted["epochs"]), (&json!(["x", "y"]), &json!(7)));
    assert!(fitted["seconds"].is_f64() && fitted["topographic_error"].is_f64());
    sandbox.write("new.csv", "x,y,cloud\n0.5,0.5,a\n0.5,0.5,z\n").run("map clouds.csv -o m");
    assert_eq!(cells(&sandbox.run("predict m new.csv").out, "unusual"), ["0", "1"]);
}

#[test]
fn every_kind_of_map_separates_the_clouds_whatever_the_threads() {
    let sandbox = clouds();
    for options in [
        "--toroidal --topology rect --neighbourhood bubble --radius 2:0.5",
        "--mode online --rate 0.5:0.02 --order interleaved --init sample --distance manhattan",
        "--neighbourhood none --conscience --scale range --init random",
        "--neighbourhood mexican-hat --clusters none",
        "--until-stable --clusters 3",
    ] {
        let command = format!("map clouds.csv --label cloud --grid 4x5 {options}");
        sandbox.run(&format!("{command} --threads 1 -o m"));
        sandbox.run(&format!("{command} --threads 3 -o again"));
        assert_eq!(sandbox.bytes("m"), sandbox.bytes("again"), "{options}");
        let answers = sandbox.run("predict m clouds.csv --keep cloud").out;
        assert_eq!(cells(&answers, "label"), cells(&answers, "cloud"), "{options}");
    }
}

#[test]
fn an_option_that_does_not_apply_is_refused() {
    let sandbox = clouds();
    for (command, flag) in [
        ("map --mode batch --rate 0.1", "--rate"),
        ("map --mode batch --conscience=5", "--conscience"),
        ("map --mode batch --neighbourhood mexican-hat", "mexican-hat"),
        ("map --neighbourhood none --radius 2", "--radius"),
        ("map --order interleaved", "--label"),
        ("hebb --scale unit", "--scale unit"),
        ("hebb --centre", "--centre"),
        ("hebb --mode batch --order given", "--order"),
        ("hopfield --init random", "--init"),
        ("hopfield --symbols 1", "--symbols"),
    ] {
        sandbox.fails(2, &format!("{command} clouds.csv -o m"), &[flag]);
    }
    sandbox.run("hebb clouds.csv -o m");
    sandbox.fails(2, "evaluate m clouds.csv --units units.csv", &["no grid"]);
    sandbox.fails(1, "map clouds.csv -o m --units clouds.csv", &["also an input"]);
}

#[test]
fn the_trace_of_a_map_follows_the_rule_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.write("units.csv", "x,y\n0,0\n10,10\n").write("rows.csv", "x,y\n2,4\n8,6\n");
    let rule = "--radius 0 --rate 0.5 --order given --scale none --epochs 1 --trace trace.csv";
    sandbox.run(&format!("map rows.csv --grid 1x2 --init units.csv {rule} -o m"));
    assert_eq!(
        sandbox.text("trace.csv"),
        "epoch,row,0:x,0:y,1:x,1:y\n1,1,1,2,10,10\n1,2,1,2,9,8\n"
    );
    assert_eq!(sandbox.run("inspect m --weights").out, "x,y\n1,2\n9,8\n");
    sandbox.fails(1, "map rows.csv --grid 2x2 --init units.csv -o m", &["units.csv", "--grid"]);

    sandbox.run("map rows.csv --grid 1x2 --init units.csv --epochs 3 --trace trace.csv -o m");
    assert_eq!(cells(&sandbox.text("trace.csv"), "epoch"), ["1", "2", "3"]);
}

#[test]
fn printed_weights_start_the_same_map_though_a_column_is_constant() {
    let sandbox = Sandbox::new();
    sandbox.table("rows.csv", "x,same,y", 40, |row| format!("{},7,{}", noise(row, 0), 90 * row));
    assert_says(&sandbox.run("map rows.csv --grid 3x3 -o m").out, &["\"same\" is constant"]);
    let weights = sandbox.run("inspect m --weights").out;
    sandbox
        .write("units.csv", &weights)
        .run("map rows.csv --grid 3x3 --init units.csv --epochs 0 -o m");
    let again = sandbox.run("inspect m --weights").out;
    assert_near(&numbers(&again, "y"), &numbers(&weights, "y"), 1e-9);
}

#[test]
fn a_hexagonal_unit_has_six_neighbours_one_step_away_in_odd_and_even_rows() {
    let sandbox = clouds();
    sandbox.run("map clouds.csv --grid 5x5 --topology hex -o m --units units.csv");
    let [x, y] = ["x", "y"].map(|axis| numbers(&sandbox.text("units.csv"), axis));
    for middle in [7, 12] {
        let is_next =
            |&unit: &usize| ((x[unit] - x[middle]).hypot(y[unit] - y[middle]) - 1.0).abs() < 1e-9;
        assert_eq!((0..25).filter(is_next).count(), 6);
    }
}

#[test]
fn a_map_whose_weights_are_its_grid_has_no_topographic_error() {
    let sandbox = Sandbox::new();
    for (rows, columns) in [(2, 5), (5, 2)] {
        let place = |unit: usize, shift: f64| {
            format!("{},{}", (unit / columns) as f64 + shift, (unit % columns) as f64 - shift / 2.0)
        };
        sandbox.table("units.csv", "r,c", 10, |unit| place(unit, 0.0));
        sandbox.table("rows.csv", "r,c", 10, |unit| place(unit, 0.2));
        let fitted = sandbox
            .json(&format!("map rows.csv --grid {rows}x{columns} --topology rect {AS_GIVEN}"));
        assert_eq!(fitted["topographic_error"], 0.0);
        let answers = sandbox.run("predict m units.csv --keep all").out;
        assert_eq!(cells(&answers, "unit_row"), cells(&answers, "r"));
        assert_eq!(cells(&answers, "unit_column"), cells(&answers, "c"));
    }
}

#[test]
fn one_unit_at_the_origin_is_five_from_the_row_three_four() {
    let sandbox = Sandbox::new();
    sandbox.write("units.csv", "x,y\n0,0\n").write("row.csv", "x,y\n3,4\n");
    let fitted = sandbox.json(&format!("map row.csv --grid 1x1 {AS_GIVEN}"));
    for scores in [fitted, sandbox.json("evaluate m row.csv")] {
        assert_near(&[scores["quantization_error"].as_f64().unwrap()], &[5.0], 1e-6);
    }
}

#[test]
fn the_u_matrix_of_an_even_chain_is_the_same_at_its_ends() {
    let sandbox = Sandbox::new();
    sandbox
        .write("units.csv", "x\n0\n1\n2\n3\n4\n")
        .run(&format!("map units.csv --grid 1x5 {AS_GIVEN}"));
    assert_near(
        &array(&sandbox.json("evaluate m units.csv --units u.csv")["u_matrix"]),
        &[1.0; 5],
        1e-9,
    );
    assert_near(&numbers(&sandbox.text("u.csv"), "u_matrix"), &[1.0; 5], 1e-9);
}

#[test]
fn a_row_of_zeros_has_no_direction_and_is_left_unmapped() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "x,y\n1,2\n0,0\n3,1\n2,2\n");
    for options in ["--scale unit", "--distance cosine", "--distance dot"] {
        let fitted = sandbox.json(&format!("map rows.csv {options} -o m"));
        assert_eq!((&fitted["rows"], &fitted["left_out_rows"]), (&json!(3), &json!(1)));
        let answers = sandbox.run("predict m rows.csv").out;
        assert_eq!(answers.lines().nth(2), Some(",,,,1,"));
        assert!(!(answers + &sandbox.run("inspect m").out).contains("NaN"));
    }
}

#[test]
fn by_cosine_a_long_unit_in_the_right_direction_wins_in_every_command() {
    let sandbox = Sandbox::new();
    sandbox.write("units.csv", "x,y\n10,0\n1,1\n").write("row.csv", "x,y\n1,0\n");
    sandbox.run(&format!("map row.csv --grid 1x2 --distance cosine --units u.csv {AS_GIVEN}"));
    assert_eq!(cells(&sandbox.text("u.csv"), "hits"), ["1", "0"]);
    assert_eq!(cells(&sandbox.run("predict m row.csv").out, "unit"), ["0"]);
    assert_eq!(sandbox.json("evaluate m row.csv")["hits"], json!([1, 0]));
}

/// A cloud around (50, 50, 50), with spreads in the ratio 10 : 3 : 0.1 along these axes.
fn tilted_cloud() -> (Sandbox, [[f64; 3]; 3]) {
    let axes =
        [[1.0, 2.0, 2.0], [2.0, 1.0, -2.0], [2.0, -2.0, 1.0]].map(|axis| axis.map(|x| x / 3.0));
    let sandbox = Sandbox::new();
    sandbox.table("cloud.csv", "x,y,z", 80, |row| {
        let along =
            |axis: usize| [10.0, 3.0, 0.1][axis] * if row >> axis & 1 == 0 { 1.0 } else { -1.0 };
        let cell = |at: usize| 50.0 + (0..3).map(|axis| along(axis) * axes[axis][at]).sum::<f64>();
        format!("{},{},{}", cell(0), cell(1), cell(2))
    });
    (sandbox, axes)
}

/// Each printed unit's weights, less `centre`, along `axis`.
fn weights_along(sandbox: &Sandbox, centre: f64, axis: [f64; 3]) -> Vec<f64> {
    let weights = sandbox.run("inspect m --weights").out;
    let columns = ["x", "y", "z"].map(|name| numbers(&weights, name));
    let along = |unit: usize| (0..3).map(|at| (columns[at][unit] - centre) * axis[at]).sum();
    (0..columns[0].len()).map(along).collect()
}

#[test]
fn the_pca_start_spans_the_two_wide_directions_through_the_mean() {
    let (sandbox, axes) = tilted_cloud();
    sandbox.run("map cloud.csv --grid 4x4 --topology rect --scale none --init pca --epochs 0 -o m");
    let [wide, narrow, flat] = axes.map(|axis| weights_along(&sandbox, 50.0, axis));
    assert_near(&flat, &[0.0; 16], 1e-3);
    for (along, least) in [(wide, 5.0), (narrow, 1.5)] {
        assert!(along.iter().any(|&reach| reach > least));
        assert_near(&[along.iter().sum()], &[0.0], 1e-3);
    }
}

#[test]
fn sorted_rows_and_short_training_leave_units_for_both_groups() {
    let sandbox = Sandbox::new();
    let row = |row| format!("{},{}", (row / 500 * 100) as f64 + noise(row, 0), noise(row, 1));
    sandbox.table("rows.csv", "x,y", 1_000, row);
    for mode in ["batch", "online"] {
        sandbox.run(&format!("map rows.csv --grid 4x4 --mode {mode} --epochs 2 --scale none -o m"));
        let distances = numbers(&sandbox.run("predict m rows.csv").out, "distance");
        assert!(distances.iter().all(|&distance| distance < 5.0), "{mode}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_million_rows_on_a_large_map_need_no_table_of_rows_by_units() {
    let sandbox = Sandbox::new();
    sandbox.table("rows.csv", "x,y", 1_000_000, |row| format!("{},{}", row % 997, row % 991));
    // Rows × units would take 2.5 GB at a byte each.
    let script =
        "ulimit -v 1500000 && exec \"$0\" map rows.csv --grid 50x50 --epochs 1 --threads 2 -o m";
    let mut shell = std::process::Command::new("sh");
    shell.current_dir(sandbox.path("")).args(["-c", script]).arg(sandbox.command("").get_program());
    assert_says(&String::from_utf8(shell.output().unwrap().stdout).unwrap(), &["1,000,000 used"]);
}

#[test]
fn a_missing_cell_is_skipped_and_an_empty_row_is_unmapped() {
    let sandbox = Sandbox::new();
    sandbox
        .write("units.csv", "x,y\n0,0\n10,10\n")
        .run(&format!("map units.csv --grid 1x2 {AS_GIVEN}"));
    for rows in ["x,y\n9,\nNA,NA\n0,0\n", "name,x,y\na,9,\nb,,\nc,0,0\n"] {
        sandbox.write("rows.csv", rows);
        let answers = sandbox.run("predict m rows.csv").out;
        assert_eq!(cells(&answers, "unit"), ["1", "", "0"], "{rows}");
        assert_eq!(cells(&answers, "distance"), ["1", "", "0"]);
        assert_eq!(cells(&answers, "unusual")[1], "1");
    }
}

#[test]
fn counter_propagation_answers_though_most_units_won_no_row() {
    let sandbox = Sandbox::new();
    sandbox.write("rows.csv", "x,y,kind\n0,0,a\n1,0,a\n0,1,a\n9,9,b\n10,9,b\n9,10,b\n");
    let printed = sandbox.run("train rows.csv --target kind --model cpn --grid 5x5 -o m").out;
    assert_says(&printed, &["5×5", "Win shares"]);
    let answers = sandbox.write("new.csv", "x,y\n4,4\n").run("predict m new.csv").out;
    let [a, b] = ["a", "b"].map(|kind| numbers(&answers, &format!("kind_probability_{kind}"))[0]);
    assert_near(&[a + b], &[1.0], 1e-9);
    let weights = sandbox.run("inspect m --weights").out;
    assert_eq!((weights.lines().next(), weights.lines().count()), (Some("x,y,a,b"), 26));
}

#[test]
fn counter_propagation_predicts_surface_quality_far_better_than_the_mean() {
    let sandbox = Sandbox::with_examples(&["surface-quality.csv"]);
    let scores =
        sandbox.json("cv surface-quality.csv --target roughness:waviness --model cpn --folds 5");
    assert!(scores["rmse"].as_f64().unwrap() < 0.5 * scores["constant"]["rmse"].as_f64().unwrap());
}

#[test]
fn sangers_rule_finds_the_axes_of_a_cloud_in_order() {
    let (sandbox, axes) = tilted_cloud();
    let fitted = sandbox.json("hebb cloud.csv --components 2 --scale none --centre -o m");
    for (axis, wanted) in axes.into_iter().zip([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]) {
        let along: Vec<_> = weights_along(&sandbox, 0.0, axis).into_iter().map(f64::abs).collect();
        assert_near(&along, &wanted, 1e-4);
    }
    for scores in [fitted, sandbox.json("evaluate m cloud.csv")] {
        let found =
            ["explained_variance", "reconstruction_error"].map(|key| scores[key].as_f64().unwrap());
        assert_near(&found, &[109.0 / 109.01, 0.1], 1e-4);
    }
    let answers = sandbox.run("predict m cloud.csv").out;
    assert_near(
        &["component_1", "component_2"].map(|name| numbers(&answers, name)[0].abs()),
        &[10.0, 3.0],
        1e-3,
    );
}

#[test]
fn the_trace_of_a_hebbian_layer_follows_each_rule_by_hand() {
    let sandbox = Sandbox::new();
    sandbox.write("units.csv", "a,b\n1,0\n").write("row.csv", "a,b\n2,1\n");
    let by_hand = "--init units.csv --scale none --rate 0.25 --epochs 1 --trace trace.csv -o m";
    for (rule, weights) in [("plain", "2,0.5"), ("oja", "1,0.5")] {
        sandbox.run(&format!("hebb row.csv --rule {rule} {by_hand}"));
        assert_eq!(sandbox.text("trace.csv"), format!("epoch,row,0:a,0:b\n1,1,{weights}\n"));
    }
}

/// A table of patterns, in which `0` and `1` become the `symbols` and `?` stays missing.
fn patterns(rows: &[&str], [off, on]: [&str; 2]) -> String {
    let cell = |cell| match cell {
        '0' => off,
        '1' => on,
        _ => "?",
    };
    let row = |row: &&str| row.chars().map(cell).collect::<Vec<_>>().join(",") + "\n";
    format!("a,b,c,d,e,f,g,h,i,j,k,l\n{}", rows.iter().map(row).collect::<String>())
}

const STORED: [&str; 2] = ["111111000000", "111000111000"];

#[test]
fn damaged_and_partly_missing_patterns_come_back_in_their_own_symbols() {
    let sandbox = Sandbox::new();
    for symbols in [["0", "1"], ["-1", "1"], [".", "#"], ["#", "."], ["o", "X"], ["-", "+"]] {
        sandbox.write("stored.csv", patterns(&STORED, symbols));
        assert!(!sandbox.run("hopfield stored.csv -o m").out.contains("Note"));
        for damaged in [["111111000001", "111000111001"], ["?1?1110?0000", "11100??11000"]] {
            sandbox.write("damaged.csv", patterns(&damaged, symbols));
            let restored = sandbox.run("predict m damaged.csv").out.replace('"', "");
            assert_eq!(restored, patterns(&STORED, symbols));
        }
        let scores = sandbox.json("evaluate m damaged.csv");
        assert_eq!((&scores["filled_cells"], &scores["flipped_cells"]), (&json!(5), &json!(0)));
    }
}

#[test]
fn a_third_symbol_or_a_hole_in_a_stored_pattern_is_named_with_its_place() {
    let sandbox = Sandbox::new();
    for (symbols, third) in [(["0", "1"], "7"), (["o", "x"], "y")] {
        let clean = patterns(&STORED, symbols);
        let with_last = |cell| format!("{}{cell}\n", &clean[..clean.len() - 2]);
        sandbox.write("stored.csv", &clean).run("hopfield stored.csv -o m");
        sandbox.write("slip.csv", with_last(third)).write("hole.csv", with_last("?"));
        for command in ["hopfield slip.csv -o other", "predict m slip.csv"] {
            sandbox.fails(1, command, &["slip.csv, line 3, column \"l\"", "third symbol"]);
        }
        sandbox.fails(1, "hopfield hole.csv -o other", &["line 3, column \"l\"", "missing"]);
    }
    sandbox.write("bare.csv", "x,o,x\no,o,x\n").fails(
        1,
        "hopfield bare.csv -o m",
        &["--header no"],
    );
}

#[test]
fn a_memory_has_hopfields_weights_and_says_when_it_is_overloaded() {
    let sandbox = Sandbox::new();
    sandbox.write("stored.csv", "name,a,b,c\nfirst,1,0,1\n").run("hopfield stored.csv -o m");
    let weights = sandbox.run("inspect m --weights").out;
    assert_eq!(weights, "a,b,c\n0,-1,1\n-1,0,-1\n1,-1,0\n");
    sandbox
        .write("weights.csv", weights)
        .run("hopfield stored.csv --init weights.csv --rate 2 -o m");
    assert_eq!(numbers(&sandbox.run("inspect m --weights").out, "a"), [0.0, -3.0, 3.0]);

    let random = |row| (0..12).map(|at| if noise(row, at) < 0.5 { '0' } else { '1' }).collect();
    let rows: Vec<String> = (0..9).map(random).collect();
    sandbox.write(
        "many.csv",
        patterns(&rows.iter().map(String::as_str).collect::<Vec<_>>(), ["0", "1"]),
    );
    assert_says(
        &sandbox.run("hopfield many.csv -o m").out,
        &["capacity is about 2", "even undamaged"],
    );
}
