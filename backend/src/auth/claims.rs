//! From a provider's claims to a person's name and groups.

use openidconnect::AdditionalClaims;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{config::Oidc, store::Account};

/// Keeps the claims that are not standard ones.
#[derive(Debug, Serialize, Deserialize)]
pub struct Others {
    #[serde(flatten)]
    all: Map<String, Value>,
}

impl AdditionalClaims for Others {}

/// The ID token's claims and then, if they were fetched, userinfo's. Both have been verified.
pub struct Claims(pub Vec<Value>);

impl Claims {
    /// An address and the word that it is verified must come from the same source.
    pub fn name(&self, oidc: &Oidc) -> Result<&str, String> {
        let key = &oidc.name_claim;
        let mut why = format!("the provider sent no claim {key}; check name_claim and scopes");
        for source in &self.0 {
            let Some(name) = find(source, key).and_then(Value::as_str) else { continue };
            if key != "email" || oidc.trust_name_claim || source["email_verified"] == true {
                return Ok(name);
            }
            why = format!("the provider has not verified the address {name:?}");
        }
        Err(why)
    }

    pub fn groups(&self, oidc: &Oidc) -> Option<Vec<String>> {
        let claim = self.0.iter().find_map(|source| find(source, &oidc.groups_claim))?;
        // Some providers send a single group bare.
        let all = claim.as_array().map_or(std::slice::from_ref(claim), Vec::as_slice);
        Some(all.iter().filter_map(Value::as_str).map(Into::into).collect())
    }
}

/// A key as it stands, such as a URL, or else as a path, such as `realm_access.roles`.
fn find<'a>(source: &'a Value, key: &str) -> Option<&'a Value> {
    let nested = || key.split('.').try_fold(source, |value, key| value.get(key));
    source.get(key).or_else(nested).filter(|value| !value.is_null())
}

/// A provider's id for a person means nothing at another provider.
pub fn subject(oidc: &Oidc, id: &str) -> String {
    format!("{} {id}", *oidc.issuer)
}

pub fn is_from(oidc: &Oidc, account: &Account) -> bool {
    account.subject.starts_with(&subject(oidc, ""))
}
