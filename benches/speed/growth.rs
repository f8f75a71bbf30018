//! Whether `check` costs ten times as much on a program that is ten times as large.

use std::process::Command;

use crate::checking::check;
use crate::measure::PROGRAM;

const EXCHANGE: &str = "double a#[8]; MPI_Request r#; MPI_Isend(a#, 8, MPI_DOUBLE, peer, #, comm, &r#);";
const WAIT: &str = "MPI_Wait(&r#, MPI_STATUS_IGNORE);";

/// Repeats a text, with its number in place of `#`.
fn repeat(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('#', &number.to_string()) + "\n").collect()
}

fn function(name: &str, body: &str) -> String {
    format!("void {name}(int *x, int peer, MPI_Comm comm) {{\n{body}\n}}")
}

pub fn all() {
    let around = |middle: String| vec![function("f", &(repeat(1, EXCHANGE) + &middle + &repeat(1, WAIT)))];
    let whole = function("f#", &format!("{EXCHANGE} {WAIT}"));
    measure("functions", 1000, |count| vec![repeat(count, &whole)]);
    measure("lines in a function", 1000, |count| {
        around(repeat(count, "int v# = x[#] + peer; x[#] = v# * 2;"))
    });
    measure("branches", 300, |count| {
        around(repeat(count, "if (x[#] > 0) { x[# + 1] = peer; MPI_Barrier(comm); }"))
    });
    measure("requests", 100, |count| vec![function("f", &(repeat(count, EXCHANGE) + &repeat(count, WAIT)))]);
    measure("findings", 300, |count| vec![repeat(count, &function("f#", EXCHANGE))]);
    measure("files", 1000, |count| (0..count).map(|at| whole.replace('#', &at.to_string())).collect());
}

fn measure(what: &str, usual: usize, files: impl Fn(usize) -> Vec<String>) {
    let [(small, small_memory), (large, large_memory)] = [usual, usual * 10].map(|count| {
        let folder = tempfile::tempdir().unwrap();
        for (number, text) in files(count).iter().enumerate() {
            std::fs::write(folder.path().join(format!("{number}.c")), text).unwrap();
        }
        let mut time = Command::new("/usr/bin/time");
        let output = time.args(["-f", "%M", PROGRAM, "check"]).current_dir(&folder).output().unwrap();
        let kilobytes: u64 = String::from_utf8_lossy(&output.stderr).lines().last().unwrap().parse().unwrap();
        (check(folder.path(), folder.path()).cpu, kilobytes / 1024)
    });
    println!(
        "{:70} {small:>9.2?} to {large:>9.2?} {:7.2}x, {small_memory} MB to {large_memory} MB",
        format!("{usual} to {} {what}", usual * 10),
        large.div_duration_f64(small)
    );
}
