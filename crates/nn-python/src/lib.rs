//! `nnbox._native`, the compiled part of the Python package. It turns arrays into tables and
//! parameters into options, and leaves all else to `nn-model`.

mod cluster;
mod decision;
mod error;
mod fit;
mod model;
mod options;
mod table;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::cluster::{Partition, fit_cluster, merge, survey};
    #[pymodule_export]
    use crate::decision::decide;
    #[pymodule_export]
    use crate::fit::{Batches, fit, resume};
    #[pymodule_export]
    use crate::model::Model;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
