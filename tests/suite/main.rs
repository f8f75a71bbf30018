//! Tests of the whole product. One binary, so that it is linked once.

mod adopting;
mod boundaries;
mod build_flags;
mod cases;
mod cli;
mod client;
mod disk;
mod edits;
mod fixes;
mod fixing;
mod formats;
mod generated;
mod limits;
mod lsp;
mod pages;
mod plans;
mod program;
mod reading;
mod real_mpi;
mod robustness;
mod rules;
mod steering;
mod timeline;
mod tooling;
mod typing;
