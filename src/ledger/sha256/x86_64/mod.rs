//! The kernels of x86-64.

#[macro_use]
mod rounds;
mod avx2;
mod avx512;
mod sha_ni;
