//! The demo as a team would host it: sign-in, roles, approval, and a second cluster.

use std::fmt::Write as _;

use anyhow::Result;
use serde::Serialize;
use weir_e2e::{Cluster, Console, ConsoleBuilder, NewTopic, password_hash};

use crate::HISTORY;
use crate::data::Data;

pub const THINGS_TO_TRY: &str = "\
Things to try, each person in a private window or another browser:
  operator  Delete records from `payments`, and ask for approval. On `staging` none is needed
  approver  Open Approvals, and approve or reject it
  viewer    See everything, and why each button is disabled
  billing   See the billing team's topics and group, and no others
  admin     Apply without approval, and read the audit trail
";

const NAMES: [&str; 5] = ["viewer", "operator", "approver", "billing", "admin"];

const ROLES: &str = r#"
[roles.viewer]
users = ["viewer"]

[roles.operator]
users = ["operator", "approver"]

[roles.admin]
users = ["admin"]

[roles.billing]
users = ["billing"]
rights = ["reset-offsets"]
clusters = ["shop"]
topics = ["payments*"]
groups = ["billing*"]
"#;

pub struct Team {
    pub accounts: Vec<Account>,
    pub staging: Cluster,
}

#[derive(Serialize)]
pub struct Account {
    pub name: &'static str,
    pub password: String,
}

impl Team {
    pub fn gather() -> Result<Self> {
        let staging = Cluster::builder().brokers(1).start()?;
        let (kafka, mut data) = (staging.witness(), Data::new()?);
        kafka.create_topics(&[NewTopic::new("orders", 2), NewTopic::new("payments", 1)])?;
        kafka.send("orders", &data.history(600, Data::order))?;
        kafka.send("payments", &data.history(400, Data::payment))?;
        kafka.commit("billing", "payments", &[250])?;
        let account = |name| Ok(Account { name, password: password()? });
        Ok(Self { accounts: NAMES.into_iter().map(account).collect::<Result<_>>()?, staging })
    }

    pub fn console(&self, shop: &str, registry: &str) -> Result<ConsoleBuilder> {
        let staging = self.staging.bootstrap();
        let mut config = format!(
            r#"
[server]
public_url = "{{url}}"

[[cluster]]
name = "shop"
bootstrap_server = "{shop}"
environment = "production"
colour = "red"
approval = true
schema_registry = {{ url = "{registry}" }}

[[cluster]]
name = "staging"
bootstrap_server = "{staging}"
environment = "test"
colour = "green"
{HISTORY}{ROLES}"#
        );
        for Account { name, password } in &self.accounts {
            let hash = password_hash(password)?;
            writeln!(config, "\n[[sign_in.user]]\nname = \"{name}\"\npassword_hash = \"{hash}\"")?;
        }
        Ok(Console::configured(&config))
    }
}

fn password() -> Result<String> {
    let mut bytes = [0; 8];
    openssl::rand::rand_bytes(&mut bytes)?;
    Ok(format!("{:016x}", u64::from_be_bytes(bytes)))
}
