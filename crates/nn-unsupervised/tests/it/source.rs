//! The batch map on rows that lie in several places.

use nn_core::training::unobserved;
use nn_unsupervised::source::{Answer, MapSource, Request, RowBlock};
use nn_unsupervised::{Error, Init, MapConfig, Mode, Precision};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::tables::{Matrix, message, noise};

/// Workers that are reached only through bytes.
struct Cluster {
    workers: Vec<RowBlock<'static>>,
    longest_message: usize,
    requests_until_failure: usize,
}

impl Cluster {
    fn sharing(rows: &Matrix, sizes: &[usize]) -> Self {
        let mut start = 0;
        let mut take = |&size: &usize| {
            start += size;
            RowBlock::owned(rows.rows(start - size, size).into_owned())
        };
        let workers = sizes.iter().map(&mut take).collect();
        Self { workers, longest_message: 0, requests_until_failure: usize::MAX }
    }

    fn send<Message: Serialize + DeserializeOwned>(&mut self, message: &Message) -> Message {
        let bytes = bincode::serde::encode_to_vec(message, bincode::config::legacy()).unwrap();
        self.longest_message = self.longest_message.max(bytes.len());
        bincode::serde::decode_from_slice(&bytes, bincode::config::legacy()).unwrap().0
    }
}

impl MapSource for Cluster {
    fn answer(&mut self, request: &Request) -> Result<Answer, Error> {
        let left = self.requests_until_failure.checked_sub(1);
        self.requests_until_failure =
            left.ok_or_else(|| Error::Source("a worker is gone".into()))?;
        let request = self.send(request);
        let answers: Vec<_> =
            self.workers.iter_mut().map(|worker| worker.answer(&request)).collect();
        let received = answers.into_iter().map(|answer| Ok(self.send(&answer?)));
        received.reduce(|all: Result<Answer, Error>, next| all?.merge(next?)).expect("a worker")
    }
}

#[test]
fn blocks_of_rows_give_the_map_of_the_whole_table_and_no_rows_travel() {
    let mut rows = noise(8000, 12, 0) * noise(12, 12, 1);
    rows.rows_mut(0, 50).column_mut(2).fill(f64::NAN);
    let config = MapConfig::new().grid(4, 5).epochs(8).precision(Precision::Double);
    let mut cluster = Cluster::sharing(&rows, &[5000, 0, 1, 2999]);
    let (apart, whole) =
        (config.fit_source(&mut cluster, &mut unobserved).unwrap(), config.fit(&rows).unwrap());
    let (parts, wanted) = (apart.model.parts(), whole.model.parts());
    assert!((&parts.weights - &wanted.weights).amax() < 1e-9);
    assert_eq!((&parts.hits, &parts.clusters), (&wanted.hits, &wanted.clusters));
    assert_eq!(parts.unusual_above, wanted.unusual_above);
    assert_eq!(apart.summary.scores.topographic_error, whole.summary.scores.topographic_error);
    assert!(cluster.longest_message < 20_000, "{} bytes", cluster.longest_message);
}

#[test]
fn a_start_from_samples_draws_on_each_block_by_its_size() {
    let rows = Matrix::from_fn(4000, 1, |row, _| row as f64);
    let config = MapConfig::new().grid(20, 20).init(Init::Sample).epochs(0);
    let map = config
        .fit_source(&mut Cluster::sharing(&rows, &[1000, 3000]), &mut unobserved)
        .unwrap()
        .model;
    let from_first = map.unscaled_weights().iter().filter(|&&weight| weight < 999.5).count();
    assert!((70..130).contains(&from_first), "{from_first} of 400");
}

#[test]
fn a_failing_source_and_online_training_are_errors() {
    let mut cluster = Cluster::sharing(&noise(100, 2, 0), &[100]);
    let online = MapConfig::new().mode(Mode::Online).fit_source(&mut cluster, &mut unobserved);
    assert_eq!(message(online), "online training does not apply to rows that are not in memory");
    cluster.requests_until_failure = 5;
    let failed = MapConfig::new().fit_source(&mut cluster, &mut unobserved);
    assert_eq!(message(failed), "the source of rows failed: a worker is gone");
}
