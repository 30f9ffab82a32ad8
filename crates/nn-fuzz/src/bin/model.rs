//! Fuzzes [`nn_fuzz::model`]; built without cargo-fuzz, it replays the files that it is given.
#![cfg_attr(fuzzing, no_main)]

nn_fuzz::target!(nn_fuzz::model);
