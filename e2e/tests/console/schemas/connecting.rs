//! A registry's settings, and what `weir check` says of them.

use base64::prelude::{BASE64_STANDARD, Engine};
use weir_e2e::secured::Secured;
use weir_e2e::{Encoded, Exact, Nginx, Port, SchemaType::Avro};

use super::Decoding;
use crate::support::*;

const SECRET: &str = "s3cr3t-5f1e";

/// What the check says of the registry, having made sure that it printed no secret.
fn check(weir: &Weir, args: &[&str]) -> Result<String> {
    let output = weir.run(["check", "--output", "json"].iter().chain(args))?;
    let printed = format!("{output:?}");
    assert!(!printed.contains(SECRET) && !printed.contains("Basic "), "{printed}");
    let report = output.json()?;
    let found =
        elements(&report["findings"]).iter().filter(|one| one["check"] == "schema registry");
    Ok(found.map(|one| format!("{}: {}\n", text(&one["status"]), text(&one["message"]))).collect())
}

#[test]
fn confluents_settings_are_honoured_or_refused_by_name_and_never_hold_up_kafka() -> Result<()> {
    let (Decoding { scene, registry }, weir, closed) =
        (Decoding::start()?, Weir::new()?, Port::free()?);
    registry.require(&format!("Basic {}", BASE64_STANDARD.encode(format!("reader:{SECRET}"))));
    let (url, bootstrap) = (registry.url(), scene.cluster.bootstrap());
    let file = |rest: &str| {
        let text =
            format!("\u{feff}bootstrap.servers={bootstrap}\nschema.registry.url={url}\n{rest}\n");
        weir.file("client.properties", text.replace('\n', " \r\n"))
    };
    let within = |user_info: &str| {
        format!("schema.registry.url={}", url.replace("//", &format!("//{user_info}@")))
    };
    let user_info = format!("basic.auth.user.info=reader:{SECRET}");
    let secrets = weir.file("secrets", format!("pair=reader:{SECRET}"))?;
    let provider = "config.providers=file\nconfig.providers.file.class=\
                    org.apache.kafka.common.config.provider.FileConfigProvider";
    let inherit = format!(
        "basic.auth.credentials.source=SASL_INHERIT\n\
         sasl.jaas.config=Module required username=\"reader\" password=\"{SECRET}\";"
    );
    let placeholder = "schema.registry.url=https://{{ SR_ENDPOINT }}";
    for (rest, said) in [
        (
            format!("basic.auth.credentials.source=USER_INFO\n{user_info}"),
            "ok: answers at http://127",
        ),
        (format!("{}\nschema.registry.{user_info}", within("other:unused")), "ok: "),
        (format!("{provider}\nbasic.auth.user.info=${{file:{secrets}:pair}}"), "ok: "),
        (within(&format!("reader:{SECRET}")), "ok: "),
        (inherit, "ok: "),
        (within(&format!("other:{SECRET}")), "wants other credentials"),
        (within(&format!("reader:1/{SECRET}")), "schema.registry.url: write addresses"),
        (format!("bearer.auth.token={SECRET}"), "wants other credentials"),
        (format!("basic.auth.user.info={SECRET}"), "must be USER:PASSWORD"),
        ("bearer.auth.credentials.source=CUSTOM".into(), "\"CUSTOM\" is not supported"),
        (
            format!("{user_info}\nschema.registry.url={url}/elsewhere"),
            "does not answer as a Schema Registry",
        ),
        (format!("{user_info}\nschema.registry.url={url},http://{closed}"), "cannot be reached"),
        (placeholder.into(), "failed: schema.registry.url"),
    ] {
        assert_mentions(&check(&weir, &["--command-config", &file(&rest)?])?, &[said]);
    }

    let topic = scene.topic(&[0])?;
    let id = registry.register("s", Avro, r#""string""#, &[]);
    scene.kafka.write(&topic, &[Exact::default().value(Encoded::framed(id).sized("hello"))])?;
    let read =
        |rest: &str| weir.run(["records", "--topic", &topic, "--command-config", &file(rest)?]);
    let spare = format!("{user_info}\nschema.registry.url=http://{closed}, {url}");
    assert_exit(&read(&spare)?, 0, &["\"hello\""]);
    assert_exit(&read(placeholder)?, 0, &["(hex) 00", "cannot be asked: schema.registry.url"]);
    Ok(())
}

#[test]
fn a_token_reaches_a_registry_whose_certificate_is_trusted_and_no_other() -> Result<()> {
    let (Decoding { scene, registry }, weir, port) =
        (Decoding::start()?, Weir::new()?, Port::free()?);
    registry.require(&format!("Bearer {SECRET}"));
    let authority = &Secured::shared()?.authority;
    let (pem, tls_port) = (authority.server()?, Port::free()?);
    let site = format!(
        "listen {tls_port} ssl; ssl_certificate {0}; ssl_certificate_key {0};
         location /registry/ {{ proxy_pass {1}/; }}",
        pem.display(),
        registry.url()
    );
    let _nginx = Nginx::start(port, &site)?;
    weir.file("token", format!("{SECRET}\n"))?;
    let said = |rest: &str| {
        let config = format!(
            "[[cluster]]\nname = 'one'\nbootstrap_server = '{}'\n[cluster.schema_registry]\n\
             url = 'https://localhost:{}/registry/'\ntoken = {{ file = 'token' }}\n{rest}",
            scene.cluster.bootstrap(),
            tls_port.number()
        );
        check(&weir, &["--config", &weir.file("weir.toml", config)?])
    };
    assert_mentions(&said("")?, &["failed: ", "not trusted", "ca_file"]);
    assert_eq!(registry.requests(), 0);
    let trusting = format!("ca_file = '{}'", authority.certificate.display());
    assert_mentions(&said(&trusting)?, &["ok: answers at https://localhost:"]);
    Ok(())
}
