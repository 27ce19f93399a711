//! A directory or a bucket, behind `object_store`.

use std::{
    fmt,
    fs::{self, DirBuilder, File, Permissions},
    io::{self, Read},
    os::unix::fs::{DirBuilderExt, PermissionsExt},
    path::{self, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures::{StreamExt, TryStreamExt};
use object_store::{
    ClientConfigKey, GetResult, GetResultPayload, ObjectStore, ObjectStoreExt, PutMode,
    RetryConfig,
    aws::{AmazonS3Builder, AmazonS3ConfigKey},
    buffered::BufWriter,
    local::LocalFileSystem,
    path::Path,
    prefix::PrefixStore,
};
use secrecy::ExposeSecret;
use tokio::{io::AsyncWriteExt, runtime::Handle, task::spawn_blocking};
use tokio_util::io::{StreamReader, SyncIoBridge};
use weir_shared::ids::Timestamp;

use crate::{config::S3, store::new_id};

pub enum Place {
    Directory(PathBuf),
    S3(Box<S3>),
}

impl Place {
    pub fn open(&self) -> Result<Storage> {
        match self {
            Self::Directory(directory) => {
                let unmade = || format!("cannot create {}", directory.display());
                make_private(&path::absolute(directory)?).with_context(unmade)?;
                // Without it, neither files nor directories are synced.
                let files = Arc::new(LocalFileSystem::new_with_prefix(directory)?.with_fsync(true));
                Ok(Storage { objects: files.clone(), files: Some(files) })
            }
            Self::S3(s3) => {
                let bucket = PrefixStore::new(bucket(s3).build()?, s3.url.prefix.clone());
                Ok(Storage { objects: Arc::new(bucket), files: None })
            }
        }
    }

    /// Does all that a backup needs, and leaves nothing behind: not even the directory, which
    /// would belong to whoever ran the check.
    pub async fn try_out(&self) -> Result<()> {
        let storage = match self {
            Self::Directory(directory) => {
                let directory = path::absolute(directory)?;
                let nearest = directory.ancestors().find(|one| one.exists());
                Self::Directory(nearest.context("no part of it exists")?.into()).open()?
            }
            Self::S3(_) => self.open()?,
        };
        let folder = Path::from(format!(".weir-check-{}", new_id()));
        let trial = folder.clone().join("trial");
        let written = storage.put(&trial, "weir".into(), PutMode::Create).await;
        let read = match written {
            Ok(()) => storage.get(&trial).await,
            Err(error) => Err(error),
        };
        let removed = storage.remove_folder(&folder).await;
        ensure!(read?.is_some_and(|bytes| bytes == "weir"), "what was written did not come back");
        removed
    }
}

fn bucket(s3: &S3) -> AmazonS3Builder {
    let retry = RetryConfig { max_retries: 5, ..RetryConfig::default() };
    let limit = |key| AmazonS3ConfigKey::Client(key);
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(&s3.url.name)
        .with_retry(retry)
        // One request reads a whole part, as slowly as Kafka takes its records.
        .with_config(limit(ClientConfigKey::Timeout), "24h")
        .with_config(limit(ClientConfigKey::ReadTimeout), "60s");
    if let Some(endpoint) = &s3.endpoint {
        builder = builder
            .with_config(AmazonS3ConfigKey::S3Endpoint, endpoint.0.as_str())
            .with_allow_http(endpoint.0.scheme() == "http");
    }
    if let Some(region) = &s3.region {
        builder = builder.with_region(region);
    }
    if let (Some(key_id), Some(secret)) = (&s3.access_key_id, &s3.secret_access_key) {
        // As a provider, they are not mixed with a session token from the environment.
        let credential = object_store::aws::AwsCredential {
            key_id: key_id.expose_secret().into(),
            secret_key: secret.expose_secret().into(),
            token: None,
        };
        let provider = object_store::StaticCredentialProvider::new(credential);
        builder = builder.with_credentials(Arc::new(provider));
    }
    builder
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Directory(directory) => directory.display().fmt(f),
            Self::S3(s3) => write!(f, "s3://{}/{}", s3.url.name, s3.url.prefix),
        }
    }
}

/// Whatever is written is durable once the call returns, and private to the user.
pub struct Storage {
    objects: Arc<dyn ObjectStore>,
    /// The same store, if it is a directory. `object_store` has no say in permissions, and neither
    /// lists nor removes the files that a killed process was writing.
    files: Option<Arc<LocalFileSystem>>,
}

impl Storage {
    pub async fn get(&self, path: &Path) -> Result<Option<Bytes>> {
        match self.objects.get(path).await {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(found?.bytes().await?)),
        }
    }

    pub async fn open(&self, path: &Path) -> Result<GetResult> {
        Ok(self.objects.get(path).await?)
    }

    /// For a blocking thread.
    pub fn read(&self, path: &Path) -> Result<Box<dyn Read + Send>> {
        Ok(match Handle::current().block_on(self.open(path))?.payload {
            GetResultPayload::File(file, _) => Box::new(file),
            GetResultPayload::Stream(bytes) => {
                Box::new(SyncIoBridge::new(StreamReader::new(bytes.map_err(io::Error::other))))
            }
        })
    }

    pub async fn put(&self, path: &Path, bytes: Vec<u8>, mode: PutMode) -> Result<()> {
        self.make_room_for(path).await?;
        self.objects.put_opts(path, bytes.into(), mode.into()).await?;
        self.conceal(path).await
    }

    pub async fn begin(&self, path: &Path) -> Result<BufWriter> {
        self.make_room_for(path).await?;
        // S3 takes an object in at most 10,000 pieces.
        let piece = if self.files.is_some() { 1 << 20 } else { 8 << 20 };
        let writer = BufWriter::with_capacity(self.objects.clone(), path.clone(), piece);
        Ok(writer.with_max_concurrency(1))
    }

    pub async fn finish(&self, path: &Path, mut writer: BufWriter) -> Result<()> {
        writer.shutdown().await?;
        self.conceal(path).await
    }

    /// The names of the folders in this one.
    pub async fn folders(&self, within: &Path) -> Result<Vec<String>> {
        let folders = self.objects.list_with_delimiter(Some(within)).await?.common_prefixes;
        Ok(folders.iter().filter_map(|folder| Some(folder.filename()?.into())).collect())
    }

    /// When the newest object in it was written.
    pub async fn last_written(&self, folder: &Path) -> Result<Option<Timestamp>> {
        let newest = self.objects.list(Some(folder)).try_fold(None, async |newest, object| {
            Ok(Some(Timestamp(object.last_modified.timestamp_millis())).max(newest))
        });
        Ok(newest.await?)
    }

    pub async fn remove(&self, path: &Path) -> Result<()> {
        match self.objects.delete(path).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            removed => Ok(removed?),
        }
    }

    pub async fn remove_folder(&self, folder: &Path) -> Result<()> {
        if self.files.is_none() {
            let objects = self.objects.list(Some(folder)).map_ok(|object| object.location);
            self.objects.delete_stream(objects.boxed()).try_collect::<Vec<_>>().await?;
        }
        let remove = |directory: &path::Path| match fs::remove_dir_all(directory) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        };
        self.on_disk(folder, remove).await
    }

    /// A bucket's folders go by themselves.
    pub async fn remove_if_empty(&self, folder: &Path) {
        let _ = self.on_disk(folder, |directory| fs::remove_dir(directory)).await;
    }

    async fn make_room_for(&self, path: &Path) -> Result<()> {
        self.on_disk(path, |file| file.parent().map_or(Ok(()), make_private)).await
    }

    async fn conceal(&self, path: &Path) -> Result<()> {
        self.on_disk(path, |file| fs::set_permissions(file, Permissions::from_mode(0o600))).await
    }

    async fn on_disk(&self, path: &Path, act: fn(&path::Path) -> io::Result<()>) -> Result<()> {
        let Some(files) = &self.files else { return Ok(()) };
        let path = files.path_to_filesystem(path)?;
        spawn_blocking(move || act(&path).with_context(|| path.display().to_string())).await?
    }
}

/// Creates a directory and its parents, durably.
fn make_private(directory: &path::Path) -> io::Result<()> {
    let missing: Vec<_> = directory.ancestors().take_while(|one| !one.exists()).collect();
    DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    missing.iter().filter_map(|made| made.parent()).try_for_each(|one| File::open(one)?.sync_all())
}

/// An error in words that are safe to show. S3's answer can repeat the request's headers, session
/// token and all, so only its code is kept.
pub fn cause(error: &anyhow::Error) -> String {
    let mut text = String::new();
    for link in error.chain().map(ToString::to_string) {
        // `object_store`'s errors already end in their sources.
        if !text.contains(&link) {
            text = if text.is_empty() { link } else { format!("{text}: {link}") };
        }
    }
    let Some((before, answer)) = text.split_once('<') else { return text };
    let code = answer.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<'));
    format!("{before}{}", code.map_or("", |(code, _)| code))
}
