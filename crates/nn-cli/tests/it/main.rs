//! The real binary, end to end.
#![cfg(test)]

mod advisor;
mod decide;
mod export;
mod faults;
mod help;
mod manual;
mod neuron;
mod pitfalls;
mod report;
mod sandbox;
mod trainers;
mod training;
mod unsupervised;
