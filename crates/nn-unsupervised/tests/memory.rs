//! Counts allocations, and so needs a process to itself.

use nn_unsupervised::MapConfig;
use nn_unsupervised::nalgebra::DMatrix;
use peak_alloc::PeakAlloc;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

#[test]
fn a_million_rows_on_a_large_map_need_less_memory_than_they_fill() {
    let rows = DMatrix::from_fn(1_000_000, 16, |row, column| {
        ((row * (column % 3 + 1) + column) % 1009) as f64
    });
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let fitted = pool.install(|| MapConfig::new().grid(50, 50).epochs(1).fit(&rows)).unwrap();
    assert_eq!(fitted.summary.scores.rows, 1_000_000);
    let beyond_rows = HEAP.peak_usage() as f64 / size_of_val(rows.as_slice()) as f64 - 1.0;
    assert!(beyond_rows < 0.75, "{beyond_rows} times the rows' own size");
}
