//! Inferring a schema, and binding it to other tables.

use nn_data::limits::MAX_CATEGORIES;
use nn_data::{
    Error, Inputs, Kind, ReadOptions, Reader, Reason, Roles, Schema, Source, TargetValues, Targets,
    Task,
};

use crate::{generated, read, roles, schema_of, try_read};

fn classes(schema: &Schema) -> &[String] {
    let Targets::Classes { classes, .. } = &schema.targets else { panic!("not classes") };
    classes
}

#[test]
fn inputs_are_matched_by_name_and_an_absent_one_is_named() {
    let schema = schema_of(&read("temp,volt,z\n1,2,12\n3,5,35\n4,1,41\n"), "z");
    for file in ["volt,temp\n7,6\n", "VOLT;temp;note\n7,0;6;9O0\n"] {
        assert_eq!(schema.bind(&read(file)).unwrap().columns(), [[6.0], [7.0]]);
    }
    let error = schema.bind(&read("temp\n6\n")).unwrap_err();
    assert_eq!(error.to_string(), "t.csv has no column \"volt\"");
}

#[test]
fn one_column_never_serves_two_names() {
    let schema = schema_of(&read("t,T\n1,2\n3,5\n4,1\n"), "T");
    assert!(matches!(schema.bind(&read("T\n6\n")), Err(Error::NoSuchColumn { .. })));
}

#[test]
fn a_reader_takes_its_kinds_from_the_schema() {
    let schema = schema_of(&read("size,x\nS,1\nM,2\n007,3\nS,4\nM,5\n"), "");
    let source = Source::bytes("new.csv", "junk,x,size\n#REF!,NA,007\n");
    let mut reader = Reader::open(source, &ReadOptions::default()).unwrap();
    reader.want(schema.wanted(&reader, false).unwrap());
    let block = reader.read_all().unwrap();
    assert_eq!(format!("{:?}", schema.bind(&block).unwrap().columns()), "[[0.0], [NaN]]");
}

#[test]
fn columns_that_cannot_help_are_left_out_with_their_reason() {
    let table = read(generated(",id,name,day,stamp,same,none,tiny,y", 20, |row| {
        let day = row + 1;
        format!(
            "{row},{row},part {row},{day}.01.2024,202401{day:02},14.62,,{day}e-20,{}",
            row * row
        )
    }));
    let inferred = Schema::infer(&table, &roles(&table, "y")).unwrap();
    let reasons: Vec<_> = inferred.left_out.into_iter().map(|column| column.reason).collect();
    let constant = Reason::Constant("14.62".into());
    use Reason::{DateOrTime, Empty, Identifier, Index};
    assert_eq!(reasons, [Index, Index, Identifier, DateOrTime, DateOrTime, constant, Empty]);
    assert_eq!(inferred.schema.column_names().collect::<Vec<_>>(), ["tiny", "same"]);
    let insisting = Roles { named: vec![1, 4], keep_constants: true, ..roles(&table, "y") };
    assert_eq!(Schema::infer(&table, &insisting).unwrap().schema.inputs.len(), 5);
}

#[test]
fn a_target_that_is_named_as_an_input_is_left_out_with_a_remark() {
    let table = read("a,y\n1,2.5\n2,4\n3,7\n");
    let inferred =
        Schema::infer(&table, &Roles { named: vec![0, 1], ..roles(&table, "y") }).unwrap();
    assert_eq!(inferred.schema.column_names().collect::<Vec<_>>(), ["a"]);
    assert_eq!(inferred.remarks, ["\"y\" is a target, and so not an input"]);
}

#[test]
fn a_spreadsheets_count_of_days_is_a_date_but_the_day_of_a_trial_is_not() {
    let inputs = |first| {
        let table = read(generated("x,day", 9, |row| format!("{},{}", row % 4, first + row)));
        schema_of(&table, "").inputs.len()
    };
    assert_eq!((inputs(45_292), inputs(1)), (1, 2));
}

#[test]
fn a_mark_in_some_rows_is_not_a_constant() {
    let table = read(generated("x,tick", 20, |row| format!("{row},{}", ["x", ""][row % 2])));
    assert_eq!(schema_of(&table, "").inputs.len(), 2);
}

#[test]
fn a_declared_column_makes_categories_up_to_the_limit() {
    let options = ReadOptions { categorical: Some("code".into()), ..ReadOptions::default() };
    let infer = |rows| {
        let table = try_read(generated("code", rows, |row| (rows - row).to_string()), &options)?;
        Schema::infer(&table, &roles(&table, ""))
    };
    let expected = (1..=11).map(|code| code.to_string()).collect();
    assert_eq!(infer(11).unwrap().schema.inputs[0].kind, Kind::Categories(expected));
    assert!(matches!(infer(MAX_CATEGORIES + 1), Err(Error::PastLimit { .. })));
}

#[test]
fn classes_are_sorted_whatever_the_order_of_the_rows() {
    for file in ["x,y\n1,worn\n2,new\n3,Worn \n4,worn\n", "x,y\n2,new\n3,Worn\n1,worn\n4,worn\n"] {
        assert_eq!(classes(&schema_of(&read(file), "y")), ["new", "worn"]);
    }
}

#[test]
fn labels_that_differ_in_case_can_be_kept_apart() {
    let table = read("x,y\n1,AA\n2,Aa\n3,aa\n4,b\n");
    assert!(
        Schema::infer(&table, &roles(&table, "y")).unwrap().remarks[0].contains("--match-case")
    );
    let schema =
        Schema::infer(&table, &Roles { match_case: true, ..roles(&table, "y") }).unwrap().schema;
    assert_eq!(schema.bind_targets(&table).unwrap(), TargetValues::Classes(vec![0, 1, 2, 3]));
}

#[test]
fn numbers_serve_as_classes_in_any_spelling() {
    assert_eq!(classes(&schema_of(&read("x,y\n1,1.0\n2,0\n3,1\n"), "y")), ["0", "1"]);
    let table = read("x,y\n1,10\n2,9\n3,1.5\n");
    assert!(matches!(schema_of(&table, "y").targets, Targets::Numbers(_)));
    let roles = Roles { task: Some(Task::Classify), ..roles(&table, "y") };
    let schema = Schema::infer(&table, &roles).unwrap().schema;
    assert_eq!(classes(&schema), ["1.5", "9", "10"]);
    assert_eq!(
        schema.bind_targets(&read("x;y\n1;10,0\n2;1,5\n")).unwrap(),
        TargetValues::Classes(vec![2, 0])
    );
}

#[test]
fn na_is_a_label_among_codes_and_elsewhere_a_missing_cell_that_is_mentioned() {
    let regions = read("x,y\n1,EU\n2,NA\n3,APAC\n");
    let schema = schema_of(&regions, "y");
    assert_eq!(classes(&schema), ["APAC", "EU", "NA"]);
    assert_eq!(schema.bind_targets(&regions).unwrap().complete_rows(), [0, 1, 2]);

    let table = read("x,y\n1,male\n2,NA\n3,female\n4,\n");
    let inferred = Schema::infer(&table, &roles(&table, "y")).unwrap();
    assert!(inferred.remarks[0].contains("--missing"));
    assert_eq!(inferred.schema.bind_targets(&table).unwrap().complete_rows(), [0, 2]);
}

#[test]
fn an_unseen_category_is_marked_and_an_unseen_class_is_an_error() {
    let schema = schema_of(&read("site,y\na,p\nb,q\na,r\n"), "y");
    let table = read("site,y\nB,q\nc,s\n");
    assert_eq!(schema.bind(&table).unwrap().columns(), [[1.0, Inputs::UNSEEN]]);
    let error = schema.bind_targets(&table).unwrap_err();
    assert!(error.to_string().starts_with("t.csv, line 3, column \"y\": \"s\""), "{error}");
}

#[test]
fn targets_that_do_not_suit_the_task_are_refused() {
    let table = read("x,y,one,none\n1,a,k,\n2,b,k,\n");
    let infer = |targets, task| {
        Schema::infer(&table, &Roles { task, ..roles(&table, targets) }).unwrap_err()
    };
    assert!(matches!(infer("y", Some(Task::Regress)), Error::NotANumber { .. }));
    assert!(matches!(infer("x,y", None), Error::SeveralClassTargets { .. }));
    assert!(matches!(infer("one", None), Error::OneClass { .. }));
    assert!(matches!(infer("none", None), Error::EmptyTarget { .. }));
}

#[test]
fn a_schema_from_outside_is_checked() {
    let sound = schema_of(&read("x,site\n1,a\n2,b\n"), "");
    let (mut repeated, mut empty) = (sound.clone(), sound);
    repeated.inputs[1].name = "x".into();
    empty.inputs[1].kind = Kind::Categories(vec![]);
    assert!(repeated.validate().is_err() && empty.validate().is_err());
}

#[test]
fn an_amount_for_a_day_or_up_to_a_date_is_no_date() {
    let header = "barrels_per_day,sales to date";
    let table = read(generated(header, 9, |row| format!("{},{}", 25_000 + row % 4, 45_000 + row)));
    assert_eq!(schema_of(&table, "").inputs.len(), 2);
}
