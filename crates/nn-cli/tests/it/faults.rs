//! Outputs that cannot be written, closed pipes, kills and Ctrl-C.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::sandbox::{Sandbox, noise};

fn trained(rows: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "x,y", rows, |row| {
        format!("{},{}", noise(row, 0), noise(row, 0).powi(2) + 0.1 * noise(row, 1))
    });
    sandbox.run("train t.csv --target y --hidden 2 --epochs 5 --validation 0 -o m");
    sandbox
}

#[test]
fn no_command_writes_over_its_input_or_writes_two_outputs_to_one_file() {
    let sandbox = trained(20);
    let (table, model) = (sandbox.bytes("t.csv"), sandbox.bytes("m"));
    for command in [
        "train t.csv --target y -o ./t.csv",
        "predict m t.csv -o t.csv",
        "predict m t.csv -o m",
        "cv t.csv --target y --predictions t.csv",
    ] {
        sandbox.fails(1, command, &["input"]);
    }
    sandbox.fails(2, "train t.csv --target y -o m --trace m", &["two outputs"]);
    assert!(sandbox.bytes("t.csv") == table && sandbox.bytes("m") == model);
}

#[test]
fn a_table_on_standard_output_has_it_to_itself() {
    let sandbox = trained(20);
    let cv = "cv t.csv --target y --hidden 2 --epochs 2 --predictions -";
    let printed = sandbox.run(cv);
    assert_eq!(printed.out.lines().count(), 1 + 20);
    assert!(printed.err.contains("On new rows"), "{}", printed.err);
    sandbox.fails(2, &format!("{cv} --json"), &["--json"]);
    sandbox.fails(2, "evaluate m t.csv --responses - --json", &["--json"]);
    sandbox.fails(2, "map t.csv --grid 2x2 -o k --trace - --units -", &["both print"]);
}

#[test]
fn an_output_that_cannot_be_written_is_found_before_the_table_is_read() {
    Sandbox::new().fails(1, "train absent.csv --target y -o no/such/folder/m", &["folder"]);
}

#[test]
fn a_bad_row_far_down_leaves_the_old_output() {
    let sandbox = trained(20);
    sandbox
        .write("out.csv", "old")
        .write("n.csv", format!("x\n{}oops\n", "0.123456789\n".repeat(800_000)));
    sandbox.fails(1, "predict m n.csv -o out.csv", &["line 800002", "oops"]);
    assert_eq!(sandbox.text("out.csv"), "old");
}

#[test]
fn a_kill_in_mid_stream_leaves_the_old_output() {
    let sandbox = trained(20);
    sandbox.write("out.csv", "old");
    let mut child =
        sandbox.command("predict m - -o out.csv").stdin(Stdio::piped()).spawn().unwrap();
    // A pipe holds little, so by the end of this write several blocks have been answered.
    child
        .stdin
        .as_mut()
        .unwrap()
        .write_all(format!("x\n{}", "0.123456789\n".repeat(2_000_000)).as_bytes())
        .unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(sandbox.text("out.csv"), "old");
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let sandbox = trained(50_000);
    let mut child = sandbox
        .command("predict m t.csv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let ended = child.wait_with_output().unwrap();
    assert!(ended.status.success() && ended.stderr.is_empty(), "{ended:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    trained(20).fails(1, "predict m t.csv -o /dev/full", &["/dev/full"]);
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_the_best_model_so_far() {
    let sandbox = trained(200);
    let endless = "train t.csv --target y --hidden 4 --trainer adam --rate 0.01 --epochs 100000000 --trace - -o saved";
    let mut child =
        sandbox.command(endless).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.starts_with("100,")));
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &format!("kill -INT {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
    lines.for_each(drop);
    assert_eq!(child.wait().unwrap().code(), Some(130));
    assert_eq!(sandbox.json("inspect saved")["stop"], "cancelled");
    assert!(sandbox.json("evaluate saved t.csv")["r2"].as_f64().unwrap() > 0.9);
}

#[test]
fn a_trace_that_nobody_reads_to_its_end_does_not_lose_the_model() {
    let sandbox = Sandbox::new();
    sandbox.table("t.csv", "a,b", 200, |row| format!("{},{}", row % 13, row % 7));
    let mut command = sandbox.command("map t.csv --mode online --epochs 3 --trace - -o m --quiet");
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    sandbox.run("inspect m");
}
