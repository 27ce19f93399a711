//! Where a record is, and the link that opens it.

use leptos::prelude::*;
use web_sys::MouseEvent;
use weir_shared::{
    ids::{Offset, TopicPartition},
    input, text,
};

use crate::{address, console::cluster, router, ui::Draw};

/// The parameter of the address that names the open record, as `topic:partition:offset`.
pub const OPEN: &str = "record";

#[derive(Clone, PartialEq)]
pub struct Spot {
    pub at: TopicPartition,
    pub offset: Offset,
}

impl Spot {
    pub fn parse(text: &str) -> Option<Self> {
        let (at, offset) = text.rsplit_once(':')?;
        Some(Self { at: partition(at)?, offset: input::offset(offset).ok()? })
    }

    fn param(&self) -> String {
        format!("{}:{}", partition_param(&self.at), self.offset)
    }

    /// Its lasting address: its partition from it onwards, with it open.
    pub fn href(&self) -> String {
        let (partition, offset) = (self.at.partition.to_string(), self.offset.to_string());
        let query = [
            ("partitions", &*partition),
            ("from", "offset"),
            ("at", &offset),
            (OPEN, &self.param()),
        ];
        super::href(&self.at.topic, &query)
    }

    /// The API's address of the record, or of a `part` of it.
    pub fn api(&self, part: &[&str]) -> String {
        let route = [&["topics", &*self.at.topic, "record"], part].concat();
        let (partition, offset) = (self.at.partition, self.offset);
        format!(
            "{}?partition={partition}&offset={offset}",
            address::cluster_api(&cluster(), &route)
        )
    }
}

/// A plain click opens the record over the page that is open.
impl Draw for Spot {
    fn draw(&self) -> AnyView {
        let param = self.param();
        let open = move |click: MouseEvent| {
            if !(click.ctrl_key() || click.meta_key() || click.shift_key()) {
                click.prevent_default();
                router::set_params(&[(OPEN, &param)]);
            }
        };
        view! { <a class="opens" href=self.href() on:click=open>{text::number(self.offset.0)}</a> }
            .into_any()
    }
}

/// Reads `topic:partition`.
pub fn partition(text: &str) -> Option<TopicPartition> {
    let (topic, partition) = text.split_once(':')?;
    Some(input::topic(topic).ok()?.partition(input::partition(partition).ok()?))
}

pub fn partition_param(at: &TopicPartition) -> String {
    format!("{}:{}", at.topic, at.partition)
}
