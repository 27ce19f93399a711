//! A console as a team hosts it: with sign-in, and a role whose scope hides some groups.

use anyhow::{Context, Result};
use weir_e2e::Console;

pub fn console(bootstrap: &str) -> Result<Console> {
    let config = format!(
        r#"[[cluster]]
           name = "default"
           bootstrap_server = "{bootstrap}"
           [sign_in.proxy]
           from = ["127.0.0.1"]
           user_header = "X-User"
           [roles.operator]
           users = ["operator"]
           topics = ["*"]
           groups = ["bench*"]"#
    );
    let mut console = Console::configured(&config).without_token().start()?;
    let new = r#"{ "name": "benchmark", "days": 1 }"#;
    let issued = console.request("POST", "/api/v1/tokens", &[("X-User", "operator")], new)?;
    console.use_token(issued.success()?["secret"].as_str().context("no token was issued")?);
    Ok(console)
}
