//! Backups are for those who may read their topics' records.

use super::*;

#[test]
fn backups_are_listed_downloaded_and_deleted_under_the_right_to_read_records() -> Result<()> {
    let deleter = role("deleter", "rights = [\"delete-records\"]");
    let team = Team::shared(&(cluster("frozen", "read_only = true") + &deleter))?;
    let backup = |prefix| -> Result<String> {
        let request = with(delete_all(&[&team.topic(prefix, &[3])?]), "backup", true);
        Ok(text(&team.the("deleter").change(request)?["backups"][0]).into())
    };
    let (own, hidden) = (backup(&team.names.own)?, backup(&team.names.secret)?);
    let path = |id: &str, rest: &str| format!("/clusters/default/backups/{id}{rest}");
    let (scoped, operator) = (team.the("scoped"), team.the("operator"));

    let listed = |person: &Person| -> Result<_> {
        let page = person.look("/backups")?;
        Ok((column(&page["items"], "/id"), page["hidden"].clone()))
    };
    assert_eq!(listed(&operator)?, (json!([hidden, own]), json!(false)));
    assert_eq!(listed(&scoped)?, (json!([own]), json!(true)));
    let refused = team.the("deleter").api_get("/clusters/default/backups")?;
    assert_problem(&refused, 403, "forbidden", &["read-records"]);

    let missing = "0123456789abcdef-1";
    for (person, id) in [("deleter", &*own), ("scoped", &hidden), ("scoped", missing)] {
        for (method, rest) in [("GET", ""), ("GET", "/download"), ("POST", "/delete")] {
            let reply = team.the(person).send(method, &path(id, rest), "")?;
            assert_problem(&reply, 404, "not-found", &[]);
            assert_eq!(reply.json()?["message"], format!("There is no backup {id}."));
        }
    }
    let frozen = operator.send("POST", &format!("/clusters/frozen/backups/{own}/delete"), "")?;
    assert_problem(&frozen, 403, "read-only", &[]);

    let download = scoped.api_get(&path(&own, "/download"))?;
    assert_eq!(
        (download.status, download.header("content-type")),
        (200, Some("application/x-tar"))
    );
    scoped.send("POST", &path(&own, "/delete"), "")?.success()?;
    assert_eq!(listed(&operator)?.0, json!([hidden]));
    let acts = team.trail()?.into_iter().filter(|entry| entry["actor"] == "scoped");
    let acts = acts.filter(|entry| text(&entry["title"]).contains("backup")).collect();
    let events = json!(["refused", "refused", "backup-downloaded", "backup-deleted"]);
    assert_eq!(column(&acts, "/event"), events);
    Ok(())
}
