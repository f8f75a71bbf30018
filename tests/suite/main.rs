//! Tests of the whole product. One binary, so that it is linked once.

mod cases;
mod cli;
mod client;
mod disk;
mod edits;
mod fixes;
mod fixing;
mod generated;
mod lsp;
mod pages;
mod program;
mod reading;
mod real_mpi;
mod robustness;
mod rules;
mod steering;
mod timeline;
mod typing;
