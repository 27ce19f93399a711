//! Telling pages of a change, whichever replica they are on.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weir_shared::{api::Event, ids::ClusterName};

use super::Engine;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Notice {
    Event(Event),
    /// Weir has changed this cluster.
    Changed(ClusterName),
}

impl Engine {
    /// Tells the pages of every replica what to fetch again.
    pub fn broadcast(&self, event: Event) {
        self.spread(Notice::Event(event));
    }

    /// Has every replica refresh its snapshot of the cluster at once.
    pub(super) fn outdate(&self, cluster: &ClusterName) {
        self.spread(Notice::Changed(cluster.clone()));
    }

    pub async fn hear_replicas(self: Arc<Self>) {
        let hear = |notice| match notice {
            Some(notice) => self.heed(notice),
            None => self.clusters.iter().for_each(|cluster| cluster.snapshot.outdate()),
        };
        self.store.listen(hear).await;
    }

    fn spread(&self, notice: Notice) {
        if let Some(telling) = self.store.tell(&notice) {
            self.tasks.spawn(telling);
        }
        self.heed(notice);
    }

    fn heed(&self, notice: Notice) {
        match notice {
            Notice::Event(event) => drop(self.events.send(event)),
            Notice::Changed(name) => {
                if let Ok(cluster) = self.cluster(&name) {
                    cluster.snapshot.outdate();
                }
            }
        }
    }
}
