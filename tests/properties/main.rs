//! Seeded property tests that hold each fast path equal to its plain twin.

mod accepted;
mod caches;
mod citations;
mod corpus;
mod exports;
mod hashing;
mod history;
mod patterns;
mod proofs;
mod register;
mod rows;
mod scan;
mod secrets;
mod starts;
mod state;
mod strategies;
mod tasks;
mod work;
