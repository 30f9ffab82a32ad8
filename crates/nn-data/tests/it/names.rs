//! Finding columns, and putting rows in groups and in order.

use nn_data::{DateOrder, Error, first_equal_rows};

use crate::read;

#[test]
fn names_match_despite_case_spaces_composition_and_the_spelling_of_numbers() {
    let table = read(" Temp ,Cafe\u{301},400.0,t,T,Ab,aB\n1,2,3,4,5,6,7\n");
    let found = ["temp", "CAFÉ ", "400", "t", "T"].map(|name| table.find(name).unwrap());
    assert_eq!(found, [0, 1, 2, 3, 4]);
    assert!(matches!(table.find("ab"), Err(Error::UnclearColumn { .. })));
}

#[test]
fn a_name_written_as_words_matches() {
    assert_eq!(read("x,air_temp\n1,2\n").find("Air Temp.").unwrap(), 1);
}

#[test]
fn a_wrong_name_suggests_the_nearest() {
    let table = read("cement,compressive_strength\n1,2\n");
    let hint = |name| table.find(name).unwrap_err().hint().unwrap();
    assert_eq!(hint("cemnet"), "did you mean \"cement\"?");
    assert_eq!(hint("strength"), "did you mean \"compressive_strength\"?");
    assert_eq!(hint("age"), "its columns are \"cement\", \"compressive_strength\"");
}

#[test]
fn a_list_takes_names_ranges_and_patterns() {
    let table = read("id,x1,x2,x3,\"size, mm\",a:b\n1,2,3,4,5,6\n");
    assert_eq!(table.select("x2:X3, id").unwrap(), [2, 3, 0]);
    assert_eq!(table.select("X*,x1").unwrap(), [1, 2, 3]);
    assert_eq!(table.select("size, mm,a:b").unwrap(), [4, 5]);
    assert!(table.select("y*").is_err());
    assert!(table.select("x1:x9").is_err());
}

#[test]
fn dates_and_times_are_put_in_order() {
    let hour = 3600.0;
    let pairs = [
        ("2024-02-28", "2024-03-01", 48.0 * hour),
        ("2023-12-31T23:00:00Z", "2024-01-01T05:30:00+05:30", hour),
        ("31/01/2024", "01/02/2024", 24.0 * hour),
        ("1/31/24 11:00 PM", "2/1/24 12:30 AM", 1.5 * hour),
        ("02.01.2024", "01.02.2024", 720.0 * hour),
        ("31 Jan 2024", "\"Thu, February 1, 2024\"", 24.0 * hour),
        ("2024-01", "2024-02", 744.0 * hour),
        ("9:59:59.5", "10:00", 0.5),
        ("9", "10", 1.0),
    ];
    for (first, second, gap) in pairs {
        let times =
            read(format!("x,when\n1,{first}\n2,{second}\n")).times_for(1, &[0, 1], None).unwrap();
        assert_eq!(times[1] - times[0], gap, "{first}");
    }
}

#[test]
fn days_and_months_are_never_guessed_where_the_order_depends_on_it() {
    let table = read("x,when\n1,01/02/2024\n2,02/01/2024\n");
    assert!(table.times_for(1, &[0, 1], None).unwrap_err().hint().unwrap().contains("--dates"));
    assert!(table.times_for(1, &[0, 1], Some(DateOrder::MonthFirst)).unwrap().is_sorted());
    assert!(!table.times_for(1, &[0, 1], Some(DateOrder::DayFirst)).unwrap().is_sorted());
}

#[test]
fn groups_and_times_must_be_complete() {
    let table = read("batch,when,x\nb,2024-01-01,1\nA,soon,\na,2024-01-02,3\n");
    assert_eq!(table.groups_for(0, &[0, 1, 2]).unwrap(), [1, 0, 0]);
    assert!(
        table
            .times_for(1, &[0, 1], None)
            .unwrap_err()
            .to_string()
            .contains("line 3, column \"when\": \"soon\"")
    );
    assert!(matches!(table.groups_for(2, &[0, 1, 2]), Err(Error::EmptyCell { .. })));
}

#[test]
fn repeated_rows_point_to_their_first() {
    let (x, y) =
        ([1.0, 2.0, 1.0, 2.0, 1.0, 0.0, -0.0], [2.0, 1.0, 2.0, f64::NAN, 2.0, f64::NAN, -f64::NAN]);
    assert_eq!(first_equal_rows(&[&x, &y]), [0, 1, 0, 3, 0, 5, 5]);
}

#[test]
fn repeats_are_found_among_many_rows_that_differ_in_one_column_alone() {
    let period = 70_000;
    let shared: Vec<_> = (0..100_000).map(|row| f64::from(row % period / 2)).collect();
    let odd: Vec<_> = (0..100_000).map(|row| f64::from(row % 2)).collect();
    let mut columns = vec![&shared[..]; 9];
    columns[1] = &odd;
    assert!(first_equal_rows(&columns).into_iter().eq((0..100_000).map(|row| row % period)));
}

#[test]
fn a_row_that_is_not_used_needs_no_time_and_no_group() {
    let table = read("x,when\n1,2024-01-31\n2,\n3,2024-02-01\n");
    assert!(table.times_for(1, &[0, 2], None).is_ok() && table.groups_for(1, &[0, 2]).is_ok());
    assert!(matches!(table.times_for(1, &[0, 1], None), Err(Error::EmptyCell { .. })));
}
