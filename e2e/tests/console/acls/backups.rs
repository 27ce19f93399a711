//! What a backup and a restore need, on top of a deletion's ACLs.

use super::*;

#[test]
fn a_backup_needs_read_and_a_restore_write_and_neither_needs_a_group() -> Result<()> {
    let kafka = Secured::shared()?.cluster.witness();
    let topic = topic(kafka)?;
    let before = kafka.read(&topic, 0)?;
    let on_topic = |operations: &[&str]| {
        let acls = operations.iter().chain(&["DescribeConfigs"]);
        Vec::from_iter(acls.map(|operation| Acl::topic(operation, &topic)))
    };
    let viewing = vec![Acl::cluster("Describe"), Acl::topic("Describe", "*")];
    let viewing = [viewing, vec![Acl::group("Describe", "*")]].concat();
    let weir = Limited::to(&[on_topic(&["Delete"]), viewing.clone()].concat())?;
    let request = with(delete_all(&[&topic]), "backup", true);
    assert_mentions(&weir.plan(&request)?.says("forbidden"), &["Read"]);

    weir.allow(&[on_topic(&["Delete", "Read"]), viewing].concat())?;
    let deletion = weir.apply(&weir.plan(&request)?)?;
    deletion.assert("succeeded", &["verified: 3 records saved"]);
    assert_mentions(&weir.plan(&undo_of(&deletion))?.says("forbidden"), &["Write"]);

    weir.allow(&on_topic(&["Write", "Read"]))?;
    weir.apply(&weir.plan(&undo_of(&deletion))?)?.assert("succeeded", &["verified"]);
    let values = |all: Vec<weir_e2e::Record>| Vec::from_iter(all.into_iter().map(|it| it.value));
    assert_eq!(values(kafka.read(&topic, 0)?), values(before));
    Ok(())
}
