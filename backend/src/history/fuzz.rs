//! Mutations of the history's rows, under checksums that still hold.

use weir_shared::{
    history::{Coverage, GroupSample, Moment, Place, Presence, TopicSample},
    ids::{Offset, Timestamp},
    kafka::GroupKind,
};

use super::{
    frame::{Frame, reels},
    reel::{read_tape, read_track, rows},
};
use crate::mutation::fuzz;

fn frames() -> Vec<Vec<u8>> {
    let frame = |step: i64| {
        let presence = Presence { kind: GroupKind::Classic, attended: step == 1 };
        let place = |partition, commit| Place { partition, commit: Offset(commit), spared: step };
        let places = vec![place(0, step * 7), place(1, i64::MAX - step)];
        let groups = vec![GroupSample { name: "billing".into(), presence, places }];
        let ends = vec![Some(Offset(step * step * 9)), (step != 1).then_some(Offset(i64::MAX))];
        let topic = TopicSample { name: "orders".into(), id: Some("id".into()), ends, groups };
        let at = Timestamp(1_772_366_400_000 + step * 28_000);
        Frame::new(Moment { at, resumed: step == 0, coverage: Coverage::Whole }, &[&topic])
    };
    (0..4)
        .map(|step| frame(step).write((step > 0).then(|| frame(step - 1)).as_ref()).unwrap())
        .collect()
}

fn plain(packed: &[u8]) -> Vec<u8> {
    zstd::decode_all(packed).unwrap()
}

fn packed(plain: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(plain, 1).unwrap()
}

#[test]
fn a_frame_whole_or_as_differences() {
    let frames = frames();
    fuzz(&[plain(&frames[0]), plain(&frames[1])], |bytes| {
        let strip = [frames[0].clone(), packed(bytes), frames[2].clone()];
        let Ok(reels) = reels(&strip, None, |_, _| true) else { return false };
        for tape in reels.iter().map(|reel| &reel.tape) {
            assert!(tape.ends.iter().all(|column| column.0.len() <= tape.moments.len()));
        }
        true
    });
}

#[test]
fn a_tape_and_a_track() {
    let reel = reels(&frames(), None, |_, _| true).unwrap().remove(0);
    let rows = rows(&reel, 1, |_| 2).unwrap();
    let track = read_track(&read_tape(&rows[0].data).unwrap(), &rows[1].data).unwrap();
    assert_eq!(track, reel.tracks[&track.group]);
    assert_eq!(track.lanes[&1].commits.0[..2], [i64::MAX, i64::MAX - 1]);

    fuzz(&[plain(&rows[0].data)], |bytes| {
        let Ok(tape) = read_tape(&packed(bytes)) else { return false };
        assert!(tape.ends.iter().all(|column| column.0.len() == tape.moments.len()));
        read_track(&tape, &rows[1].data).is_ok()
    });
    fuzz(&[plain(&rows[1].data)], |bytes| read_track(&reel.tape, &packed(bytes)).is_ok());
}
