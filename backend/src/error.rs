//! Failures of a request.

use weir_shared::{
    api::{Problem, ProblemCode},
    facts::Gap,
    input::Invalid,
};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A [`Problem`] that anything in the backend can turn into with `?`.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] pub Problem);

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self(invalid.into())
    }
}

impl From<Gap> for Error {
    fn from(gap: Gap) -> Self {
        Self(gap.into())
    }
}

/// The store is what fails this way.
impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self(Problem::new(ProblemCode::Internal, format!("Weir's store failed: {error}")))
    }
}
