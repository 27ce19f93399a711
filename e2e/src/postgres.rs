//! A real PostgreSQL, for consoles that share a store.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::cli::run;
use crate::port::Port;
use crate::sandbox::{Process, Sandbox};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

/// A server on loopback with one user, `weir`. It cannot outlive this process.
pub struct Postgres {
    process: Process,
    site: Site,
}

struct Site {
    sandbox: Sandbox,
    port: Port,
    programs: PathBuf,
    password: String,
    user: Option<u32>,
}

impl Postgres {
    pub fn start() -> Result<Self> {
        let sandbox = Sandbox::new("postgres")?;
        let user = (sandbox.dir().metadata()?.uid() == 0).then_some(NOBODY);
        let password = (0..24).map(|_| fastrand::alphanumeric()).collect();
        let site = Site { sandbox, port: Port::free()?, programs: programs()?, password, user };
        let file = site.sandbox.dir().join("password");
        fs::write(&file, &site.password)?;
        fs::set_permissions(site.sandbox.dir(), Permissions::from_mode(0o700))?;
        [site.sandbox.dir(), &file].into_iter().try_for_each(|path| chown(path, user, user))?;
        let flags = "-D data -U weir --pwfile password -A scram-sha-256 -E UTF8 --no-locale -N";
        run(site.command("initdb").args(flags.split(' ')))?.success()?;
        Ok(Self { process: site.serve()?, site })
    }

    /// With the password in it.
    pub fn url(&self) -> String {
        self.site.url()
    }

    pub fn password(&self) -> &str {
        &self.site.password
    }

    /// Writes a file that lasts as long as the server, and gives its full path.
    pub fn file(&self, name: &str, contents: &str) -> Result<String> {
        let path = self.site.sandbox.dir().join(name);
        fs::write(&path, contents)?;
        Ok(path.display().to_string())
    }

    /// Runs SQL through `psql`, and gives one line for each row.
    pub fn sql(&self, statement: &str) -> Result<Vec<String>> {
        self.site.sql(statement)
    }

    /// A fast shutdown, which cuts every connection.
    pub fn stop(&mut self) -> Result<()> {
        self.process.signal("INT").map(drop)
    }

    /// Starts it again on the same files and port, stopping it first if it runs.
    pub fn restart(&mut self) -> Result<()> {
        self.stop()?;
        self.process = self.site.serve()?;
        Ok(())
    }
}

impl Drop for Postgres {
    /// An immediate shutdown. After SIGKILL, its shared memory would stay behind.
    fn drop(&mut self) {
        let _ = self.process.signal("QUIT");
    }
}

impl Site {
    fn serve(&self) -> Result<Process> {
        let address = self.port.to_string();
        let (host, port) = address.split_once(':').context("the address has no port")?;
        let mut command = self.command("postgres");
        command.args(["-D", "data", "-h", host, "-p", port, "-k", "", "-F", "-B", "16MB"]);
        let mut process = self.sandbox.spawn("postgres", &mut command)?;
        process.await_ready(|| self.port.is_listening() && self.sql("SELECT 1").is_ok())?;
        Ok(process)
    }

    fn url(&self) -> String {
        format!("postgres://weir:{}@{}/postgres", self.password, self.port)
    }

    fn sql(&self, statement: &str) -> Result<Vec<String>> {
        let output = run(self.command("psql").args(["-XqAt", "-d", &self.url(), "-c", statement]))?;
        Ok(output.success()?.stdout.lines().map(str::to_owned).collect())
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.programs.join(program));
        command.env_clear().env("PATH", "/usr/bin:/bin").env("LC_ALL", "C");
        self.sandbox.confine(command.current_dir(self.sandbox.dir()));
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

/// The directory of the server's programs, which Debian keeps off `PATH`.
fn programs() -> Result<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let debian = Path::new("/usr/lib/postgresql").read_dir().into_iter().flatten().flatten();
    let mut dirs = std::env::split_paths(&path).chain(debian.map(|entry| entry.path().join("bin")));
    let initdb = dirs.find_map(|dir| dir.join("initdb").canonicalize().ok());
    Ok(initdb.context("PostgreSQL's initdb is not installed")?.with_file_name(""))
}
