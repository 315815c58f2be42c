//! x
mod error;
mod files;
mod hash;
mod input;
mod json;
mod row;
mod scan;
mod simd;
mod text;
mod time;
mod verdict;
mod verify;
pub use verify::*;
mod register;
mod team;
