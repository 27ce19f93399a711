//! A backup as one tar file, made as it is sent.

use anyhow::{Result, anyhow};
use bytes::Bytes;
use futures::{
    StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use weir_shared::ids::{BackupId, ClusterId, Timestamp};

use super::{Backups, format::Home, storage::cause};

pub type Archive = BoxStream<'static, Result<Bytes>>;

const BLOCK: usize = 512;

impl Backups {
    /// The manifest and the parts, laid out as in the storage. It ends in an error if one fails.
    pub async fn archive(&self, cluster: &ClusterId, id: &BackupId) -> Result<Option<Archive>> {
        let (Some(manifest), Some(home)) =
            (self.current(cluster, id).await?, Home::of(cluster, id))
        else {
            return Ok(None);
        };
        let (storage, created) = (self.storage().await?.clone(), manifest.backup.created_at);
        let parts = manifest.backup.parts.iter();
        let parts = parts.map(|part| home.part(&manifest.folder, part.span.partition));
        let files: Vec<_> = [home.manifest()].into_iter().chain(parts).collect();
        let entries = stream::iter(files).then(move |file| {
            let storage = storage.clone();
            async move {
                let object = storage.open(&file).await?;
                let size = object.meta.size;
                let name = file.as_ref().split_once('/').map_or("", |(_cluster, name)| name);
                let head = stream::iter([header(name, size, created)]);
                let padding = zeros((size.next_multiple_of(BLOCK as u64) - size) as usize);
                anyhow::Ok(head.chain(object.into_stream().err_into()).chain(padding))
            }
        });
        let archive = entries.try_flatten().chain(zeros(2 * BLOCK));
        Ok(Some(archive.map_err(|error| anyhow!("{}", cause(&error))).boxed()))
    }
}

fn header(name: &str, size: u64, modified: Timestamp) -> Result<Bytes> {
    let mut header = tar::Header::new_gnu();
    header.set_path(name)?;
    header.set_entry_type(tar::EntryType::Regular);
    header.set_size(size);
    header.set_mode(0o600);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(modified.0.unsigned_abs() / 1000);
    header.set_cksum();
    Ok(Bytes::copy_from_slice(header.as_bytes()))
}

fn zeros(length: usize) -> Archive {
    stream::iter([Ok(vec![0; length].into())]).boxed()
}
