//! `[sign_in]`.

use serde::Deserialize;
use weir_shared::input::Invalid;

use super::Server;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignIn {}

impl SignIn {
    pub(super) fn check(&self, _: &Server) -> Result<(), Invalid> {
        Err(Invalid::new("sign_in", "names no way to sign in"))
    }
}
