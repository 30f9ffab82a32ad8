//! Decisions on named tables.
