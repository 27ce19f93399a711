//! Every example of `weir.toml` and of `client.properties` loads. Nothing connects.

use weir_e2e::{Port, password_hash, run, secured::Authority};

use super::*;

/// Weir refuses this flag only once it has loaded the file, and set up each cluster in it.
const LOADED: &str = "--managed-topics: does not go with a configuration that has clusters";

#[test]
fn every_example_configuration_loads() -> Result<()> {
    let (weir, closed) = (Weir::new()?, Port::free()?);
    let hash = password_hash("a long enough password")?;
    let authority = Authority::new(weir.data_dir().parent().unwrap_or("".as_ref()))?;
    let trust = weir.file("registry-ca.pem", fs::read(&authority.certificate)?)?;
    weir.file("backups.key", "secret")?;
    let cluster = format!("[[cluster]]\nname = 'payments'\nbootstrap_server = '{closed}'\n");
    let load = |config: &str| -> Result<Output> {
        let mut command = weir.command();
        command.args([
            "check",
            "--managed-topics",
            "any",
            "--config",
            &weir.file("weir.toml", config)?,
        ]);
        for name in config.split("env = \"").skip(1).filter_map(|rest| rest.split('"').next()) {
            let url = format!("http://{closed}");
            command.env(name, if name.ends_with("HASH") { &hash } else { &url });
        }
        run(command.env("KAFKA_PASSWORD", "secret").env("AWS_REGION", "eu-west-1"))
    };
    assert_exit(&load(&format!("{cluster}command_config = 'absent'"))?, 2, &["absent"]);

    let manifest = read("deploy/kubernetes.yaml")?;
    let embedded = manifest.split("weir.toml: |\n").nth(1).and_then(|it| it.split("\n---").next());
    let mut examples = vec![read("deploy/weir.toml")?, embedded.unwrap_or("missing").to_owned()];
    let mut properties = 0;
    for Block { language, text, .. } in blocks()? {
        if language == "toml" {
            examples.push(completed(&text, &cluster));
        } else if language == "properties" {
            // An example's own keys come later, and so win.
            let usual = "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\nsasl.username=weir\n";
            let text = text.replace("/etc/kafka/truststore.jks", &trust);
            properties += 1;
            let file = weir.file(&format!("{properties}.properties"), format!("{usual}{text}"))?;
            examples.push(format!("{cluster}command_config = '{file}'"));
        }
    }
    assert!(examples.len() > 15 && properties > 3);
    for example in examples {
        let output = load(&example)?;
        assert!(output.stderr.contains(LOADED), "{example}\n{}", output.stderr);
    }
    Ok(())
}

/// A page shows one part of the file. This adds the parts that it needs beside it.
fn completed(example: &str, cluster: &str) -> String {
    let has = |part| example.contains(part);
    let is_for_a_team = has("[sign_in") || has("[roles.") || has("approval");
    let others = [
        (!has("[server]"), "[server]\npublic_url = 'https://weir.example.com'\n"),
        (is_for_a_team && !has("[roles."), "[roles.viewer]\nusers = ['*']\n"),
        (
            is_for_a_team && !has("[sign_in."),
            "[sign_in.proxy]\nfrom = ['127.0.0.1']\nuser_header = 'X-User'\n",
        ),
    ];
    let others = String::from_iter(others.iter().filter(|it| it.0).map(|it| it.1));
    format!("{}{example}\n{others}", if has("[[cluster]]") { "" } else { cluster })
}
