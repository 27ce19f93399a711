//! A real S3 server: SeaweedFS.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::http::{self, Reply};
use crate::port::Port;
use crate::sandbox::{Process, Sandbox};

/// One process on loopback, with one bucket and one pair of keys, which it checks.
///
/// Objects are read and written here through SeaweedFS's own file API, not through S3.
pub struct Seaweed {
    process: Process,
    s3: Port,
    filer: Port,
    secret_key: String,
    inner_ports: Vec<Port>,
    _sandbox: Sandbox,
}

impl Seaweed {
    pub const BUCKET: &str = "backups";
    pub const ACCESS_KEY: &str = "weir";

    pub fn start() -> Result<Self> {
        let sandbox = Sandbox::new("seaweed")?;
        let secret_key: String = (0..32).map(|_| fastrand::alphanumeric()).collect();
        let identities = json!({ "identities": [{
            "name": "weir",
            "credentials": [{ "accessKey": Self::ACCESS_KEY, "secretKey": secret_key }],
            "actions": ["Read", "Write", "List", "Tagging"],
        }] });
        fs::write(sandbox.dir().join("s3.json"), identities.to_string())?;

        let mut command = Command::new("weed");
        // It would otherwise take settings from the home directory and keys from the environment.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", sandbox.dir()).env("TMPDIR", sandbox.dir()).current_dir(sandbox.dir());
        command.args(FLAGS.split_whitespace());
        let mut listen = |flag: &str| -> Result<Port> {
            let port = Port::free()?;
            command.arg(format!("-{flag}={}", port.number()));
            Ok(port)
        };
        let (s3, filer) = (listen("s3.port")?, listen("filer.port")?);
        let inner_ports = INNER_PORTS.split_whitespace().map(listen).collect::<Result<_>>()?;

        let mut process = sandbox.spawn("seaweed", &mut command)?;
        process.await_ready(|| s3.is_listening() && filer.is_listening())?;
        let server = Self { process, s3, filer, secret_key, inner_ports, _sandbox: sandbox };
        // A bucket is a folder, and the first write waits for a volume to be made.
        server.write("probe", b"probe")?;
        server.delete("probe")?;
        Ok(server)
    }

    /// `http://127.0.0.1:PORT`. Buckets are named in the path, and any region will do.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.s3)
    }

    pub fn secret_key(&self) -> &str {
        &self.secret_key
    }

    /// The key of every object in the bucket, in order.
    pub fn keys(&self) -> Result<Vec<String>> {
        const FOLDER: u64 = 1 << 31;
        let (mut keys, mut folders) = (Vec::new(), vec![String::new()]);
        while let Some(folder) = folders.pop() {
            let request = http::agent().get(self.address(&folder)).query("limit", "100000");
            let listing = Reply::read(request.header("Accept", "application/json").call()?)?;
            for entry in listing.success()?["Entries"].as_array().into_iter().flatten() {
                let path = entry["FullPath"].as_str().unwrap_or_default();
                let name = path.rsplit('/').next().unwrap_or_default();
                if entry["Mode"].as_u64().unwrap_or_default() & FOLDER == 0 {
                    keys.push(format!("{folder}{name}"));
                } else if name != ".uploads" {
                    folders.push(format!("{folder}{name}/"));
                }
            }
        }
        keys.sort();
        Ok(keys)
    }

    pub fn read(&self, key: &str) -> Result<Vec<u8>> {
        let response = http::agent().get(self.address(key)).call()?;
        ensure!(response.status().is_success(), "cannot read {key}: {}", response.status());
        Ok(response.into_body().into_with_config().read_to_vec()?)
    }

    pub fn write(&self, key: &str, contents: &[u8]) -> Result<()> {
        Reply::read(http::agent().put(self.address(key)).send(contents)?)?.success().map(drop)
    }

    pub fn delete(&self, key: &str) -> Result<()> {
        let status = http::agent().delete(self.address(key)).call()?.status();
        ensure!(status.is_success(), "cannot delete {key}: {status}");
        Ok(())
    }

    /// An outage that does not end.
    pub fn kill(&mut self) -> Result<()> {
        self.process.kill()
    }

    fn address(&self, key: &str) -> String {
        format!("http://{}/buckets/{}/{key}", self.filer, Self::BUCKET)
    }
}

impl Drop for Seaweed {
    /// No setting keeps these sockets out of `/tmp`.
    fn drop(&mut self) {
        for (flag, port) in INNER_PORTS.split_whitespace().zip(&self.inner_ports) {
            if let Some(part) = flag.strip_suffix(".port.grpc") {
                let _ =
                    fs::remove_file(format!("/tmp/seaweedfs-{part}-grpc-{}.sock", port.number()));
            }
        }
    }
}

/// With no peers it holds no election, which would take ten seconds.
const FLAGS: &str = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 \
    -master.peers=none -master.telemetry=false -master.volumeSizeLimitMB=1024 \
    -volume.max=32 -volume.minFreeSpace=0 -filer -filer.localSocket=filer.sock \
    -s3 -s3.config=s3.json -s3.localSocket=s3.sock -s3.iam=false -s3.port.iceberg=0";

const INNER_PORTS: &str =
    "master.port master.port.grpc volume.port volume.port.grpc filer.port.grpc s3.port.grpc";
