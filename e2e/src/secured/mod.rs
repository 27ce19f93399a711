//! A real cluster with ACLs on and a listener for each way of securing a connection.

mod certificates;
mod listeners;
mod tokens;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};

use anyhow::{Result, anyhow, ensure};

pub use self::certificates::{Authority, Identity, STORE_PASSWORD};
pub use self::listeners::{Listener, REAUTHENTICATE_AFTER};
pub use self::tokens::TokenEndpoint;
use crate::cluster::Cluster;
use crate::jars::LIGHT_JVM;
use crate::sandbox::Sandbox;

/// May do anything: as a PLAIN or SCRAM user, an OAuth client, or a certificate's common name.
pub const SUPER_USER: &str = "admin";

/// The password of every user, and the secret of every OAuth client.
pub const PASSWORD: &str = "correct-horse-7f3a";

/// How many users [`Secured::new_user`] can hand out. Brokers learn PLAIN users only at the start.
const LIMITED_USERS: u32 = 100;

/// Two brokers, which other tests use meanwhile: touch only your own topics, groups and users.
///
/// Whoever has not authenticated is a super user: the witness and the nodes, on the plain listener,
/// and clients of [`Listener::Tls`].
pub struct Secured {
    pub cluster: Cluster,
    /// Signed the brokers' certificate, and is the only one that they trust.
    pub authority: Authority,
    /// A certificate for [`SUPER_USER`].
    pub client: Identity,
    /// The authority's certificate in a trust store, under [`STORE_PASSWORD`].
    pub trust_pkcs12: PathBuf,
    pub trust_jks: PathBuf,
    pub tokens: TokenEndpoint,
    users: AtomicU32,
    sandbox: Sandbox,
}

impl Secured {
    /// This process's cluster, started on first use.
    pub fn shared() -> Result<&'static Self> {
        static SHARED: LazyLock<Result<Secured>> = LazyLock::new(Secured::start);
        SHARED.as_ref().map_err(|error| anyhow!("the secured cluster did not start: {error:#}"))
    }

    /// Every broker's address on a listener, comma-separated.
    pub fn bootstrap(&self, listener: Listener) -> String {
        self.cluster.bootstrap_on(listener)
    }

    /// A client certificate that the brokers trust. Its principal is `User:NAME`.
    pub fn issue(&self, name: &str) -> Result<Identity> {
        self.authority.client(name, self.cluster.witness())
    }

    /// An authority that the brokers do not know, and that did not sign their certificate.
    pub fn other_authority(&self) -> Result<Authority> {
        Authority::new(self.sandbox.dir())
    }

    /// A PLAIN user that no other test has, with no ACLs.
    pub fn new_user(&self) -> Result<String> {
        let number = self.users.fetch_add(1, Ordering::Relaxed);
        ensure!(number < LIMITED_USERS, "all {LIMITED_USERS} users are taken");
        Ok(limited_user(number))
    }

    /// The lines of a `client.properties` that reach a listener, trusting the authority's PEM file.
    /// A SASL listener also needs [`Self::login`], and [`Listener::MutualTls`] a key store.
    pub fn properties(&self, listener: Listener) -> String {
        let (bootstrap, protocol) = (self.bootstrap(listener), listener.protocol());
        let mut lines = format!("bootstrap.servers={bootstrap}\nsecurity.protocol={protocol}\n");
        if listener != Listener::Sasl {
            let authority = self.authority.certificate.display();
            lines += &format!("ssl.truststore.type=PEM\nssl.truststore.location={authority}\n");
        }
        lines
    }

    /// The lines of a `client.properties` that sign in with a mechanism, such as `SCRAM-SHA-512`.
    pub fn login(&self, mechanism: &str, user: &str) -> String {
        const JAAS: &str = "sasl.jaas.config=org.apache.kafka.common.security";
        let account = format!(r#"required username="{user}" password="{PASSWORD}";"#);
        let login = match mechanism {
            "PLAIN" => format!("{JAAS}.plain.PlainLoginModule {account}"),
            "OAUTHBEARER" => format!(
                r#"{JAAS}.oauthbearer.OAuthBearerLoginModule required \
  clientId="{user}" clientSecret="{PASSWORD}";
sasl.login.callback.handler.class=\
  org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginCallbackHandler
sasl.oauthbearer.token.endpoint.url={}"#,
                self.tokens.url()
            ),
            _ => format!("{JAAS}.scram.ScramLoginModule {account}"),
        };
        format!("sasl.mechanism={mechanism}\n{login}\n")
    }

    fn start() -> Result<Self> {
        let sandbox = Sandbox::new("certificates")?;
        let authority = Authority::new(sandbox.dir())?;
        let tokens = TokenEndpoint::start()?;
        let users = (0..LIMITED_USERS).map(limited_user).chain([SUPER_USER.to_owned()]);
        let keys = tokens.keys_url();
        let settings =
            listeners::settings(&authority.certificate, &authority.server()?, &keys, users);
        let allowed = format!("-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={keys}");
        let cluster = Cluster::builder()
            .brokers(2)
            .listeners(&Listener::ALL, &settings)
            .jvm_flags(&[LIGHT_JVM, &[&allowed]].concat())
            .start()?;

        let kafka = cluster.witness();
        kafka.set_scram_users(&[(SUPER_USER, PASSWORD)])?;
        let [trust_pkcs12, trust_jks] = authority.trust_stores(kafka)?;
        let client = authority.client(SUPER_USER, kafka)?;
        let users = AtomicU32::new(0);
        Ok(Self { cluster, authority, client, trust_pkcs12, trust_jks, tokens, users, sandbox })
    }
}

fn limited_user(number: u32) -> String {
    format!("limited-{number}")
}
