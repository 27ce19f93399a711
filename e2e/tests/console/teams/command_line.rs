//! Roles and approval on the command line, through `--console`.

use super::*;

#[test]
fn a_command_asks_for_approval_and_the_plans_commands_take_it_from_there() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let topic = team.topic(&team.names.own, &[10])?;
    let (author, approver) = (team.person("author", "scoped"), team.person("approver", "scoped"));
    let delete = |before: &str, more: &[&str]| {
        author.cli(
            &[&["delete-records", "--topic", &topic, "--before-offset", before], more].concat(),
        )
    };
    let waiting = || anyhow::Ok(column(&author.read("/approvals")?["items"], "/approval/plan_id"));

    assert_exit(&delete("4", &["--dry-run"])?, 0, &["needs the approval of a second person"]);
    assert_exit(&delete("4", &["--yes"])?, 2, &["--reason"]);
    assert_exit(&delete("4", &["--reason", "A leak"])?, 2, &["--yes"]);
    assert_eq!(waiting()?, json!([]));

    let asked = delete("4", &["--yes", "--reason", "A leak\x1b[2J"])?;
    let id = &text(&waiting()?[0]).to_owned();
    let link = format!("{}/plans/{id}", team.scene.console.url());
    assert_exit(&asked, 3, &[&link, &format!("weir plans apply {id}")]);
    assert_exit(&author.cli(&["plans", "apply", id, "--yes"])?, 3, &["Nothing was changed"]);
    assert_exit(&author.cli(&["plans", "approve", id, "--yes"])?, 1, &["your own plan"]);

    let list = approver.cli(&["plans", "list"])?;
    assert_exit(&list, 0, &["1 plan waiting, 1 for you"]);
    assert_eq!(printed_row(&list, &[id])[1..6], ["default", "author", "you", "to", "approve"]);
    let shown = approver.cli(&["plans", "show", id])?;
    assert_exit(&shown, 0, &["4 records will be deleted", "author asked for approval: A leak"]);
    assert!(!list.stdout.contains('\x1b') && !shown.stdout.contains('\x1b'));
    assert_exit(&approver.cli(&["plans", "approve", id])?, 2, &["--yes"]);
    let approved = approver.cli(&["plans", "approve", id, "--yes", "--comment", "Checked"])?;
    assert_exit(&approved, 0, &["approver approved it: Checked"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);
    assert_exit(&author.cli(&["plans", "apply", id, "--yes"])?, 0, &["1 verified"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [4]);

    let asked = delete("8", &["--yes", "--reason", "More", "--output", "json"])?;
    assert_exit(&asked, 3, &[]);
    let id = &text(&asked.json()?["plan"]["id"]).to_owned();
    let rejected = approver.cli(&["plans", "reject", id, "--comment", "Too many"])?;
    assert_exit(&rejected, 0, &["approver rejected it: Too many"]);
    assert_exit(&author.cli(&["plans", "apply", id, "--yes"])?, 1, &["rejected by approver"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [4]);
    Ok(())
}

#[test]
fn a_command_breaks_the_glass_with_a_reason_and_the_right() -> Result<()> {
    let team = Team::shared("approval = true")?;
    let topic = team.topic(&team.names.own, &[10])?;
    let delete = |role, more: &[&str]| {
        let line = ["delete-records", "--topic", &topic, "--all", "--yes", "--break-glass"];
        team.the(role).cli(&[&line, more].concat())
    };
    assert_exit(&delete("admin", &[])?, 2, &["--reason"]);
    assert_exit(&delete("operator", &["--reason", "A full disk"])?, 1, &["right break-glass"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [0]);

    assert_exit(&delete("admin", &["--reason", "A full disk"])?, 0, &["1 verified", "A full disk"]);
    assert_eq!(team.kafka.start_offsets(&topic)?, [10]);
    assert!(
        team.trail()?.iter().any(|one| one["event"] == "broke-glass" && one["actor"] == "admin")
    );
    Ok(())
}

#[test]
fn a_command_prints_only_what_is_in_scope() -> Result<()> {
    let team = Team::shared(&cluster("secret-cluster", ""))?;
    let Names { own, secret, .. } = &team.names;
    let (topic, hidden) = (team.topic(own, &[10])?, team.topic(secret, &[10])?);
    let group = team.group(own, &[(&topic, 5), (&hidden, 5)])?;
    team.group(secret, &[(&topic, 5)])?;
    for (line, shown) in [
        ("get-offsets", &topic),
        ("consumer-groups --list", &group),
        ("consumer-groups --describe --all-groups", &group),
        (
            "consumer-groups --reset-offsets --all-groups --all-topics --to-latest --dry-run --show-commands",
            &group,
        ),
    ] {
        let output = team.the("scoped").cli(&Vec::from_iter(line.split(' ')))?;
        assert_mentions(&output.stdout, &[shown]);
        assert_exit(&output, 0, &["outside the scope of your roles"]);
        assert_no_secret(format!("{output:?}"));
    }
    Ok(())
}
