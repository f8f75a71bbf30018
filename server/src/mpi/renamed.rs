//! Projects put a prefix on MPI's names. Where the header that does so is missing, the name still says it.

use super::{Constant, Procedure};

/// `sc_MPI_Wait` and `MPIU_Wait` give `MPI_Wait`.
pub fn without_prefix(name: &str) -> Option<String> {
    // Every called name comes here, and a general search takes longer to set up than this takes to run.
    let after_infix = || Some(&name[name.as_bytes().windows(5).position(|it| it == b"_MPI_")? + 5..]);
    let rest = after_infix().or(name.strip_prefix("MPIU_"))?;
    Some(format!("MPI_{rest}"))
}

pub fn renamed_procedure(name: &str) -> Option<&'static Procedure> {
    super::procedure(&without_prefix(name)?)
}

/// A project's datatypes follow its own types, so `MPIU_INT` need not be `MPI_INT`.
pub fn renamed_constant(name: &str) -> Option<&'static Constant> {
    super::constant(&without_prefix(name)?).filter(|it| !matches!(it.meaning, super::Meaning::Datatype(_)))
}
