use serde_json::{Value, json};

use super::*;

fn plan(request: Value, items: Value) -> Plan {
    let plan = json!({
        "id": "p", "cluster": "default", "cluster_id": "c", "author": "a", "created_at": 0,
        "expires_at": 0, "title": "", "notes": [], "request": request, "items": items,
        "claim": { "right": "view", "reach": crate::access::Reach::default() }, "needs_approval": false,
    });
    serde_json::from_value(plan).unwrap()
}

fn reset(group: &str) -> Plan {
    let request =
        json!({ "groups": { "named": [group] }, "scope": "all-topics", "to": { "time": 1500 } });
    let subject =
        json!({ "commit": { "group": group, "partition": { "topic": "t", "partition": 0 } } });
    let item =
        json!({ "subject": subject, "before": "absent", "after": { "commit": { "offset": 7 } } });
    plan(json!({ "reset-offsets": request }), json!([item]))
}

#[test]
fn a_name_stays_one_word_and_never_becomes_a_flag() {
    for (name, word) in
        [("a b'; $(c) `d`", "a b'; $(c) `d`"), ("--all-groups", "--group=--all-groups")]
    {
        let Equivalent { weir, kafka, files } = of(&reset(name), &[], "k:9092", None);
        for line in [&weir[0], &kafka[0]] {
            assert!(shlex::split(line).unwrap().contains(&word.to_owned()), "{line}");
        }
        assert!(weir[0].contains("1970-01-01T00:00:01.5Z"), "{weir:?}");
        assert_eq!(files[0].text, "t,0,7\n");
    }
}

#[test]
fn a_control_character_is_never_offered_for_pasting() {
    let Equivalent { weir, kafka, .. } = of(&reset("a\u{3}b\n"), &[], "k:9092", None);
    assert!([weir, kafka].concat().iter().all(|line| line.starts_with("# A command is left out")));
}

#[test]
fn a_cancel_follows_the_accepted_risks_and_restores_the_order_last() {
    let moving = json!({ "replicas": [4, 2, 3], "adding": [4], "removing": [3] });
    let risk = json!({ "level": { "risk": "unclean-cancel" }, "code": "", "message": "" });
    let items = json!([
        { "subject": { "replicas": { "topic": "t", "partition": 0 } }, "notes": [risk],
          "before": { "moving": moving }, "after": { "replicas": [3, 2] } },
        { "subject": { "setting": { "resource": { "broker": 2 }, "key": "rate" } },
          "before": { "setting": "1" }, "after": "absent" },
    ]);
    let plan = plan(json!({ "cancel-all": {} }), items);
    let actions = |accepted: &[Risk]| -> Vec<String> {
        let lines = of(&plan, accepted, "k:9092", None).kafka;
        lines.iter().map(|line| line.split(' ').nth(1).unwrap().into()).collect()
    };
    assert_eq!(actions(&[]), ["--alter"]);
    assert_eq!(actions(&[Risk::UncleanCancel]), ["--cancel", "--alter", "--execute"]);
}
