//! Delete a group's offsets for chosen topics.

use serde::{Deserialize, Serialize};

use super::{
    Context, Draft, Operation, Wording,
    commits::{Standing, end_at},
};
use crate::{
    api::Problem,
    facts::Facts,
    input::{Groups, Invalid, Selection},
    kafka::GroupKind,
    note::Note,
    plan::{Item, Subject},
    text::count,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DeleteOffsets {
    pub groups: Groups,
    pub topics: Vec<Selection>,
}

impl Operation for DeleteOffsets {
    fn title(&self) -> String {
        format!("Delete offsets of {}", self.groups)
    }

    fn plan(&self, facts: &Facts, _: &Context) -> Result<Draft, Problem> {
        let mut draft = Draft::default();
        let chosen = draft.select_all(facts, &self.topics)?;
        let is_partial = self.topics.iter().any(|selection| selection.partitions.is_some());
        for id in self.groups.resolve_all(facts)? {
            let Some(standing) = Standing::read(facts, id, &mut draft) else { continue };
            let Ok(group) = standing
                .exists()
                .map_err(|refusal| draft.refuse(Subject::Group(id.clone()), refusal))
            else {
                continue;
            };
            let is_named = self.groups != Groups::All;
            let obstacle = (group.kind == GroupKind::Share && is_partial).then(|| {
                format!("Kafka deletes the offsets of a share group, such as {id}, for whole topics only")
            });
            if let Some(cause) = obstacle.as_ref().filter(|_| is_named) {
                return Err(Invalid::new("partitions", cause).into());
            }
            for at in chosen.iter().filter(|at| is_named || standing.commits.contains_key(at)) {
                draft.decide(standing.subject(at), |item| {
                    let step = standing.begin(facts, at, item)?;
                    if let Some(cause) = &obstacle {
                        return Err(Note::refusal("whole-topics-only", format!("{cause}.")));
                    }
                    if step.from.is_some() && group.blocks(&at.topic, false) {
                        let (topic, names) = (&at.topic, group.member_names());
                        let message = format!(
                            "{id} still reads {topic}: {names}. Stop them, then review again."
                        );
                        return Err(Note::refusal("group-reads-topic", message).about(id));
                    }
                    Ok(end_at(step, None, item))
                });
            }
        }
        let message =
            "With no commit, a consumer starts where its auto.offset.reset says: usually the end.";
        draft.notes.push(Note::warning("no-commit-left", message));
        Ok(draft)
    }

    fn wording(&self, changes: &[&Item]) -> Wording {
        Wording::of("Delete", &count(changes.len(), "commit"), "deleted")
    }
}
