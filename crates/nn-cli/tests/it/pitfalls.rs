//! Small tables on which tools like this one tend to go wrong.

use crate::sandbox::{Sandbox, assert_near, assert_says, cells, noise, numbers};

/// `z = 10·temp + volt`, with further columns from `extra`.
fn plane(extra_names: &str, extra: impl Fn(usize) -> String) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", &format!("temp,volt,z{extra_names}"), 60, |row| {
        let (temp, volt) = (noise(row, 0), noise(row, 1));
        format!("{temp},{volt},{}{}", 10.0 * temp + volt, extra(row))
    });
    sandbox
}

const TRAIN: &str = "train t.csv --target z --hidden 3 -o m";

#[test]
fn columns_are_matched_by_name() {
    let sandbox = plane("", |_| String::new());
    sandbox.run(TRAIN);
    sandbox
        .write("a.csv", "volt,temp\n0.2,0.7\n")
        .write("b.csv", "volt,temp,note\n0.2,0.7,x\n")
        .write("c.csv", "temp\n0.7\n");
    let answer = sandbox.run("predict m a.csv").out;
    assert_near(&numbers(&answer, "z_predicted"), &[7.2], 1e-2);
    assert_eq!(answer, sandbox.run("predict m b.csv").out);
    sandbox.fails(1, "predict m c.csv", &["c.csv", "volt"]);
}

#[test]
fn a_constant_column_is_named_and_another_value_is_out_of_range() {
    let sandbox = plane(",psi", |_| ",14.62".into());
    assert_says(&sandbox.run(TRAIN).out, &["\"psi\" is constant"]);
    let answer =
        sandbox.write("n.csv", "temp,volt,psi\n0.5,0.5,14.62\n0.5,0.5,15\n").run("predict m n.csv");
    assert_eq!(numbers(&answer.out, "out_of_range"), [0.0, 1.0]);
    assert_near(&numbers(&answer.out, "z_predicted"), &[5.5; 2], 1e-2);
    assert_says(&answer.err, &["psi"]);
}

#[test]
fn the_unit_of_a_column_changes_the_fit_only_by_rounding() {
    let fit_in = |unit: &str| {
        let sandbox = Sandbox::new();
        sandbox.table("t.csv", "x,z", 40, |row| {
            format!("{}{unit},{}", row + 1, (row as f64 / 9.0).sin() + 0.05 * noise(row, 0))
        });
        sandbox.run(TRAIN);
        numbers(&sandbox.run("predict m t.csv").out, "z_predicted")
    };
    assert_near(&fit_in("e-20"), &fit_in(""), 1e-5);
}

#[test]
fn the_order_of_labels_does_not_depend_on_the_order_of_rows() {
    let sandbox = Sandbox::new();
    sandbox
        .write("mixed.csv", "x,z\n9,worn\n1,new\n8,worn\n2,new\n")
        .write("sorted.csv", "x,z\n1,new\n2,new\n9,worn\n8,worn\n");
    for name in ["mixed.csv", "sorted.csv"] {
        assert_eq!(
            sandbox.json(&format!("train {name} --target z -o m"))["classes"],
            serde_json::json!(["new", "worn"])
        );
        assert_eq!(
            cells(&sandbox.run("predict m mixed.csv").out, "z_predicted"),
            ["worn", "new", "worn", "new"]
        );
    }
}

#[test]
fn targets_are_scaled_into_the_range_of_a_logistic_output() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,z", 41, |row| format!("{},{}", row as f64 / 40.0, row as f64 - 20.0));
    let trained = sandbox.json("train t.csv --target z --output-activation logistic -o m");
    assert!(trained["estimate"]["rmse"].as_f64().unwrap() < 0.2, "{trained}");
}

#[test]
fn a_parabola_far_from_the_origin_is_fitted_and_a_failed_fit_says_so() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,z", 101, |row| {
        format!("{},{}", 1000 + row, (row as f64 - 50.0).powi(2))
    });
    assert!(sandbox.json(TRAIN)["estimate"]["rmse"].as_f64().unwrap() < 2.0);
    let crushed = sandbox.run(&format!("{TRAIN} --regularize 1e9")).out;
    assert_says(&crushed, &["no better than a constant", "3 dead units"]);
}

#[test]
fn divergence_is_an_error_with_its_epoch_and_saves_nothing() {
    let sandbox = plane("", |_| String::new());
    for size in ["", "--hidden 4"] {
        let command = format!(
            "train t.csv --target z {size} --trainer backprop --rate 1e6 --momentum 0 -o m"
        );
        sandbox.fails(1, &command, &["diverged in epoch"]);
        assert!(!sandbox.path("m").exists());
    }
}

#[test]
fn xor_is_learned_with_default_options_and_has_no_estimate() {
    let sandbox = Sandbox::new();
    sandbox.write("t.csv", "a,b,z\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n");
    assert_says(&sandbox.run("train t.csv --target z -o m").out, &["no held-out estimate"]);
    assert_eq!(cells(&sandbox.run("predict m t.csv").out, "z_predicted"), ["0", "1", "1", "0"]);
}

#[test]
fn identical_columns_and_more_units_than_rows_still_fit() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "a,b,z", 6, |row| format!("{row}.5,{row}.5,{}", row * row));
    sandbox.run("train t.csv --target z --hidden 10 --regularize none -o m");
    assert_near(
        &numbers(&sandbox.run("predict m t.csv").out, "z_predicted"),
        &[0.0, 1.0, 4.0, 9.0, 16.0, 25.0],
        1e-6,
    );
}

#[test]
fn forty_wide_spectra_train_by_lm() {
    let sandbox = Sandbox::new();
    let channels =
        |cell: &dyn Fn(usize) -> String| (0..2_000).map(cell).collect::<Vec<_>>().join(",");
    let peak = |row: usize, at: usize| {
        noise(row, 0) * (-(at as f64 / 300.0 - 3.0).powi(2)).exp() + 0.01 * noise(row, at + 1)
    };
    sandbox.table("t.csv", &format!("z,{}", channels(&|at| format!("c{at}"))), 40, |row| {
        format!("{},{}", noise(row, 0), channels(&|at| format!("{:.4}", peak(row, at))))
    });
    let trained = sandbox.json("train t.csv --target z --hidden 20 --trainer lm --epochs 20 -o m");
    assert!(trained["estimate"]["r2"].as_f64().unwrap() > 0.8, "{}", trained["estimate"]);
}

#[test]
fn a_network_too_large_for_lm_is_refused_with_its_size_and_a_remedy() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,z", 6_000, |row| format!("{},{}", noise(row, 0), noise(row, 1)));
    sandbox.fails(
        1,
        "train t.csv --target z --hidden 200,200 --trainer lm -o m",
        &["6000 unknowns", "MB", "adam"],
    );
}

#[test]
fn a_mistyped_number_is_an_error_with_its_place_unless_its_column_is_ignored() {
    let sandbox =
        plane(",psi", |row| if row == 39 { ",9O0".into() } else { format!(",{}", 900 + row % 7) });
    sandbox.fails(1, TRAIN, &["t.csv, line 41, column \"psi\"", "\"9O0\""]);
    sandbox.run(&format!("{TRAIN} --ignore psi"));
}

#[test]
fn a_column_of_names_is_left_out_and_said_so() {
    let sandbox = plane(",sample", |row| format!(",S-{row}x"));
    let trained = sandbox.json(TRAIN);
    assert_eq!(trained["inputs"], serde_json::json!(["temp", "volt"]));
    assert_says(&trained["notes"].to_string(), &["left out", "sample"]);
}

#[test]
fn a_region_called_na_does_not_vanish() {
    let sandbox = plane(",region", |row| format!(",{}", ["EU", "NA", "APAC"][row % 3]));
    for command in [TRAIN, "train t.csv --target region --hidden 3 -o m"] {
        let summary = sandbox.run(command).out;
        assert!(
            ["region (3 labels)", "APAC, EU, NA", "--missing"]
                .iter()
                .any(|words| summary.contains(words)),
            "{summary}"
        );
    }
    let kept = sandbox.json("train t.csv --target region --hidden 3 --missing ? -o m");
    assert_eq!(kept["classes"], serde_json::json!(["APAC", "EU", "NA"]));
}

#[test]
fn a_row_without_a_target_is_left_out_and_counted() {
    let sandbox = plane("", |_| String::new());
    sandbox.write("t.csv", sandbox.text("t.csv") + "0.5,0.5,\n");
    assert_says(&sandbox.run(TRAIN).out, &["60 used, 1 left out", "1 row with no target"]);
}

#[test]
fn an_unseen_category_and_a_missing_cell_get_flagged_predictions() {
    let sandbox = plane(",kiln", |row| format!(",{}", ["old", "new"][row % 2]));
    sandbox.run(TRAIN);
    let answer = sandbox
        .write("n.csv", "temp,volt,kiln\n0.5,0.5,hired\n0.5,,old\n")
        .run("predict m n.csv")
        .out;
    assert_near(&numbers(&answer, "z_predicted"), &[5.5; 2], 0.5);
    assert_eq!(
        (numbers(&answer, "out_of_range"), numbers(&answer, "filled")),
        (vec![1.0, 0.0], vec![0.0, 1.0])
    );
}

#[test]
fn a_resumed_classifier_keeps_its_classes_and_refuses_a_new_one() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,z", 60, |row| {
        format!("{},{}", (row % 3) as f64 + 0.5 * noise(row, 0), ["a", "b", "c"][row % 3])
    });
    sandbox.run(TRAIN);
    sandbox
        .write("more.csv", "x,z\n0.1,a\n0.2,a\n0.3,a\n0.4,a\n")
        .run("train more.csv --from m -o m2");
    assert_says(
        &sandbox.run("predict m2 t.csv").out,
        &["z_probability_a,z_probability_b,z_probability_c"],
    );
    assert_eq!(sandbox.json("evaluate m2 t.csv")["accuracy"], 1.0);
    sandbox.write("new.csv", "x,z\n0.1,a\n3.2,d\n").fails(
        1,
        "train new.csv --target z --from m -o m3",
        &["line 3", "\"d\""],
    );
}

#[test]
fn leave_one_out_pools_its_predictions() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,z", 12, |row| format!("{row},{}", 3 * row + 1));
    let scores = sandbox.json("cv t.csv --target z --hidden 2 --leave-one-out");
    assert!(scores["rows"] == 12 && scores["r2"].as_f64().unwrap() > 0.99, "{scores}");
}

#[test]
fn the_number_of_threads_does_not_change_the_model() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "a,b,z", 6_000, |row| {
        format!(
            "{},{},{}",
            noise(row, 0),
            noise(row, 1),
            (6.0 * noise(row, 0) * noise(row, 1)).sin()
        )
    });
    for options in
        ["--hidden 24 --epochs 6", "--hidden 64,64 --trainer adam --epochs 2", "--model cpn"]
    {
        let [one, two, eight] = [1, 2, 8].map(|threads| {
            sandbox.run(&format!(
                "train t.csv --target z {options} --seed 7 --threads {threads} -o m"
            ));
            sandbox.bytes("m")
        });
        assert!(one == two && one == eight, "{options}");
    }
}

#[test]
fn each_fault_of_a_model_file_has_its_own_message() {
    let sandbox = plane("", |_| String::new());
    sandbox.run(TRAIN);
    let model = sandbox.bytes("m");
    let changed =
        |at: usize, bits: u8| [&model[..at], &[model[at] ^ bits], &model[at + 1..]].concat();
    sandbox.write("bad", &model[..model.len() / 2]).fails(1, "inspect bad", &["cut short"]);
    sandbox.write("bad", changed(model.len() / 2, 4)).fails(1, "inspect bad", &["damaged"]);
    sandbox.write("bad", changed(13, 128)).fails(1, "inspect bad", &["damaged"]);
    sandbox.write("bad", changed(8, 3)).fails(1, "inspect bad", &["later version"]);
    sandbox.fails(1, "inspect t.csv", &["not an nnbox model"]);
}
