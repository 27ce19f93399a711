use proptest::{collection::vec, prelude::*};
use weir_shared::{
    backup::*,
    ids::*,
    kafka::*,
    ops::{
        delete_records::{Boundary, Cut, DeleteRecords},
        restore_records::RestoreRecords,
    },
    steps::AnyAction,
};

use crate::world::*;

fn backup_of(span: Span) -> Backup {
    let part = Part {
        span,
        records: 1,
        bytes: 1,
        sha256: String::new(),
        oldest: Some(Timestamp(1)),
        newest: Some(Timestamp(1)),
        keyless: 0,
        largest: 1,
    };
    Backup {
        format: 1,
        id: "backup".into(),
        cluster_id: "id".into(),
        topic: topic(),
        topic_id: Some("first".into()),
        run: "run".into(),
        actor: "operator".into(),
        created_at: Timestamp(0),
        expires_at: Timestamp(i64::MAX),
        parts: vec![part],
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn with_a_backup_no_offset_goes_that_an_earlier_step_has_not_saved(
        partitions in vec((logs(), offsets()), 1..4),
        before in offsets(),
    ) {
        let logs: Vec<_> = partitions.iter().map(|(log, _)| *log).collect();
        let mut world = World::with_logs(&logs);
        for (index, (log, stable)) in partitions.iter().enumerate() {
            let mark = Mark { offset: log.clamp(Offset(*stable)), timestamp: None };
            world.0.marks.answer((at(index), Position::StableEnd), Ok(Some(mark)));
        }
        let cut = Cut { topic: topic(), partitions: None, before: Boundary::Offset(Offset(before)) };
        let draft = world.plan(&DeleteRecords { cuts: vec![cut], backup: true });

        for (index, (log, stable)) in partitions.iter().enumerate() {
            let mut steps: Vec<_> = draft.steps.iter().filter(|step| step.item == index).collect();
            steps.sort_by_key(|step| step.stage);
            match &steps.iter().map(|step| (step.stage, &step.action)).collect::<Vec<_>>()[..] {
                [] => prop_assert!(before > log.clamp(Offset(*stable)).0 && draft.items[index].is_refused()),
                [(_, AnyAction::MoveLogStart(deletion))] => prop_assert_eq!(deletion.to, log.start),
                [(0, AnyAction::Save(save)), (1, AnyAction::MoveLogStart(deletion))] => {
                    let span = Span { partition: at(index).partition, start: log.start, end: deletion.to };
                    prop_assert_eq!(&save.0.spans, &[span]);
                    prop_assert!(deletion.to.0 <= *stable);
                }
                other => panic!("{other:?}"),
            }
        }
    }

    #[test]
    fn a_restore_writes_back_exactly_what_has_left_the_log(saved in logs(), start in offsets()) {
        let span = Span { partition: PartitionId(0), start: saved.start, end: saved.end };
        let start = Offset(start).max(saved.start);
        let mut world = World::with_logs(&[Log { start, end: start.max(saved.end) }]);
        world.0.backups.answer("backup".into(), Ok(Some(backup_of(span))));
        world.plan(&RestoreRecords { backup: "backup".into(), into: None });

        let asked = world.0.restored.take_questions();
        let gone = Some(Span { end: start.min(saved.end), ..span }).filter(|it| it.start < it.end);
        prop_assert_eq!(Vec::from_iter(asked.iter().map(|it| it.span)), Vec::from_iter(gone));
    }
}
