//! Seeded property tests that hold each fast path equal to its plain twin.

mod hashing;
mod register;
mod rows;
mod scan;
mod strategies;
