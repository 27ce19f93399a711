//! The commands that cannot run as they stand: the synopsis, those in prose, and those of an install.

use std::collections::BTreeSet;

use super::*;

/// What stands for a value, and one such value. Any other word is a fine name or path as it is.
const VALUES: [(&str, &str); 11] = [
    ("--from-… START", "--from-offset 1"),
    ("COMMAND", "serve"),
    ("ACTION", "--list"),
    ("SHELL", "bash"),
    ("STATE,…", "stable"),
    ("TYPE,…", "classic"),
    ("TIME", "2026-03-01"),
    ("MILLIS", "1"),
    ("OFFSET", "1"),
    (" N", " 1"),
    ("...", ""),
];

#[test]
fn every_other_command_in_the_manual_parses() -> Result<()> {
    let (mut whole, mut partial) = (BTreeSet::new(), BTreeSet::new());
    for block in blocks()?.iter().filter(|block| !block.can_run()) {
        match &*block.language {
            "" => {
                let prose = block.text.replace('\n', " ");
                let quoted = prose.split('`').skip(1).step_by(2);
                partial.extend(quoted.filter_map(|it| it.strip_prefix("weir ")).flat_map(forms));
            }
            "text" => whole.extend(synopsis(&block.text)),
            _ => whole.extend(block.lines().iter().filter_map(|it| installed(it)).flat_map(forms)),
        }
    }
    whole.extend(read("deploy/weir.service")?.lines().filter_map(installed).flat_map(forms));
    assert!(whole.len() > 80 && partial.len() > 8, "{whole:?} {partial:?}");

    let weir = Weir::new()?;
    // Every command refuses this console once its flags are parsed, and before it does anything.
    let complaint = |line: &str| -> Result<Option<String>> {
        let said = weir.run(line.split_whitespace().chain(["--console", "none:"]))?.stderr;
        Ok(said.contains("try '--help'").then_some(said))
    };
    assert!(complaint("topics --list")?.is_some());
    let mut faults = Vec::new();
    for line in &whole {
        faults.extend(complaint(line)?.map(|said| format!("weir {line}\n{said}")));
    }
    for line in partial.difference(&whole) {
        let is_short = |said: &str| {
            said.contains("were not provided") || said.contains("requires a subcommand")
        };
        faults.extend(
            complaint(line)?.filter(|it| !is_short(it)).map(|said| format!("weir {line}\n{said}")),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

#[test]
fn every_flag_in_the_tables_of_the_command_line_exists() -> Result<()> {
    let script = weir_e2e::weir(["completions", "bash"])?.success()?.stdout;
    let known = BTreeSet::from_iter(script.split([' ', '"']));
    let pages = read("docs/cli.md")? + &read("docs/console.md")? + &read("docs/records.md")?;
    let rows = pages.lines().filter(|line| line.starts_with("| `--"));
    let flags = Vec::from_iter(
        rows.flat_map(|row| row.split(['`', ' ', '=']).filter(|it| it.starts_with("--"))),
    );
    assert!(flags.len() > 50);
    assert_eq!(Vec::from_iter(flags.into_iter().filter(|flag| !known.contains(flag))), [""; 0]);
    Ok(())
}

/// The arguments, where the line runs Weir by its path or among other commands.
fn installed(line: &str) -> Option<&str> {
    let line = line.split(" #").next()?;
    let by_path = ["/bin/weir ", "/release/weir "].iter().find_map(|path| line.split_once(path));
    by_path.map(|(_, arguments)| arguments).or(line.strip_prefix("weir "))
}

/// Entries begin with `weir`, go on in indented lines, and may use a `NAME:` that follows them.
fn synopsis(text: &str) -> Vec<String> {
    let mut text = String::from_iter(text.lines().map(|line| {
        let line = line.split("  see ").next().unwrap_or(line).replace("each with", "");
        let is_definition = line.split_whitespace().next().is_some_and(|word| word.ends_with(':'));
        format!(
            "{}{}",
            if line.starts_with(' ') && !is_definition { " " } else { "\n" },
            line.trim()
        )
    }));
    for remark in [" (needs ", " (with "] {
        while let Some((start, length)) =
            text.find(remark).and_then(|at| Some((at, text[at..].find(')')?)))
        {
            text.replace_range(start..=start + length, "");
        }
    }
    let definitions = Vec::from_iter(text.lines().filter_map(|line| line.split_once(": ")));
    let entries = text.lines().filter_map(|line| line.strip_prefix("weir ")).map(|entry| {
        let define =
            |entry: String, (name, body): &(&str, &str)| entry.replace(name, &format!("({body})"));
        let entry = definitions.iter().fold(entry.to_owned(), define);
        let (command, rest) = entry.split_once(' ').unwrap_or((&entry, ""));
        forms(&format!("{command} ({rest})"))
    });
    entries.flatten().collect()
}

/// The shortest form of a pattern, and one for each `[option]` and each `(one | other)` in it.
fn forms(pattern: &str) -> Vec<String> {
    let pattern =
        VALUES.iter().fold(pattern.to_owned(), |it, (name, value)| it.replace(name, value));
    let word =
        |it: &str| if it.len() > 1 && it.contains('|') { in_parentheses(it) } else { it.into() };
    let pattern = Vec::from_iter(pattern.split(' ').map(word)).join(" ");
    choices(&mut pattern.chars())
}

/// `a|b]` as `(a|b)]`.
fn in_parentheses(word: &str) -> String {
    let inner = word.trim_end_matches([']', ')']);
    format!("({inner}){}", &word[inner.len()..])
}

/// Reads up to the bracket that closes a group.
fn choices(rest: &mut std::str::Chars) -> Vec<String> {
    let (mut done, mut forms) = (Vec::new(), vec![String::new()]);
    while let Some(next) = rest.next().filter(|next| !matches!(next, ']' | ')')) {
        let options = match next {
            '|' => {
                done.append(&mut std::mem::replace(&mut forms, vec![String::new()]));
                continue;
            }
            '[' => [vec![String::new()], choices(rest)].concat(),
            '(' => choices(rest),
            letter => vec![letter.into()],
        };
        let others = Vec::from_iter(options[1..].iter().map(|option| forms[0].clone() + option));
        forms.iter_mut().for_each(|form| *form += &options[0]);
        forms.extend(others);
    }
    [done, forms].concat()
}
