//! CSV and output files.

use std::fs;
use std::io::Write;

use nn_data::{CsvBuffer, Error, Output, Source, write_rows};

#[test]
fn formulas_stay_text_and_ordinary_labels_stay_as_they_are() {
    let mut buffer = CsvBuffer::default();
    buffer.text_row(["=1+1", "@x", "+A1", "-2+3", "-", "-1", "+", "-5%", "a,\"b\"", "'a"]);
    assert_eq!(buffer.as_bytes(), b"'=1+1,'@x,'+A1,'-2+3,-,-1,+,-5%,\"a,\"\"b\"\"\",'a\n");
}

#[test]
fn numbers_are_as_short_as_can_be() {
    let mut buffer = CsvBuffer::default();
    [0.1, 3.0, f64::NAN, 1e-20].into_iter().for_each(|value| buffer.number(value));
    buffer.integer(12);
    buffer.flag(true);
    buffer.end_row();
    assert_eq!(buffer.as_bytes(), b"0.1,3,,1e-20,12,1\n");
}

#[test]
fn rows_formatted_in_parallel_keep_their_order() {
    for rows in [0, 1, 2, 200_000] {
        let mut out = Vec::new();
        write_rows(&mut out, rows, |row, buffer| buffer.integer(row)).unwrap();
        assert!(out == (0..rows).map(|row| format!("{row}\n")).collect::<String>().as_bytes());
    }
}

#[test]
fn the_old_content_stays_until_the_commit_and_no_draft_is_left() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let mut output = Output::create(&path, &[]).unwrap();
    output.write_all(b"half").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"old");
    drop(output);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    Output::create(&path, &[]).unwrap().save(b"new").unwrap();
    assert_eq!(fs::read(&path).unwrap(), b"new");
}

#[test]
fn an_unwritable_path_is_found_before_the_work() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["absent/out.csv", "absent/", "."] {
        assert!(
            matches!(Output::create(folder.path().join(name), &[]), Err(Error::Write { .. })),
            "{name}"
        );
    }
}

#[test]
fn an_input_is_never_overwritten_under_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let (input, alias) = (folder.path().join("in.csv"), folder.path().join("alias.csv"));
    fs::write(&input, "x").unwrap();
    fs::hard_link(&input, &alias).unwrap();
    assert!(matches!(
        Output::create(&alias, &[&Source::path(&input)]),
        Err(Error::OverwritesInput { .. })
    ));
    let output = |name| Output::create(folder.path().join(name), &[]).unwrap();
    assert!(output("a").collides_with(&output("./a")) && !output("a").collides_with(&output("b")));
}

#[cfg(unix)]
#[test]
fn links_are_written_through_and_permissions_are_the_usual_or_the_old() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let [real, link, usual] = ["real", "link", "usual"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    symlink("real", &link).unwrap();
    fs::write(&usual, "").unwrap();
    Output::create(&link, &[]).unwrap().save(b"first").unwrap();
    assert!(link.is_symlink() && mode(&real) == mode(&usual));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    Output::create(&link, &[]).unwrap().save(b"second").unwrap();
    assert_eq!((fs::read(&real).unwrap(), mode(&real)), (b"second".to_vec(), 0o640));
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_is_written_directly_and_its_closing_is_recognised() {
    use std::io::Read;
    use std::os::fd::AsRawFd;
    let (mut reader, writer) = std::io::pipe().unwrap();
    let open = || Output::create(format!("/dev/fd/{}", writer.as_raw_fd()), &[]).unwrap();
    open().save(b"rows").unwrap();
    let mut received = [0; 4];
    reader.read_exact(&mut received).unwrap();
    assert_eq!(&received, b"rows");
    let output = open();
    drop(reader);
    assert!(output.save(b"more").unwrap_err().is_closed_pipe());
}

#[cfg(target_os = "linux")]
#[test]
fn devices_are_written_directly_and_a_full_one_is_an_error() {
    let save = |device| Output::create(device, &[]).unwrap().save(b"rows");
    assert!(save("/dev/null").is_ok());
    assert!(matches!(save("/dev/full"), Err(Error::Write { .. })));
}
