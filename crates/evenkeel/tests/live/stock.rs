//! `evenkeel balancer` beside `hdfs balancer`, on the same cluster in the same state.

use anyhow::Result;
use evenkeel_lab::Lab;

use crate::clusters::{FAST, assert_balanced, lopsided};
use crate::shell::Shell;

/// The lines as words, without time stamps, durations and fractions: Hadoop's lock file takes up space.
fn lines(text: &str) -> Vec<Vec<&str>> {
    let words = |line| {
        let mut words: Vec<&str> = str::split_whitespace(line).collect();
        if let Some(at) = words.iter().position(|word| ["AM", "PM"].contains(word)) {
            words.drain(..=at);
        }
        if words.starts_with(&["Balancing", "took"]) {
            words.truncate(2);
        }
        words.retain(|word| !(word.contains('.') && word.parse::<f64>().is_ok()));
        words
    };
    text.lines().map(words).collect()
}

/// Returns Hadoop's standard output, and ours.
#[track_caller]
fn both_exit(lab: &Lab, flags: &str, code: i32) -> Result<[String; 2]> {
    let hadoops = lab.run_balancer(&flags.split_whitespace().collect::<Vec<_>>())?;
    println!("$ hdfs balancer {flags}\n{}", hadoops.text);
    assert_eq!(hadoops.code, code, "{hadoops:?}");
    let ours = Shell::of(lab)?.run(&format!("balancer {flags}"))?;
    Ok([hadoops.text, ours.exits(code).out.clone()])
}

/// Older versions print fewer columns, and some fewer rows.
#[track_caller]
fn assert_same_lines([hadoops, ours]: [String; 2]) {
    let our_lines = lines(&ours);
    // Hadoop prints the name that the NameNode's address resolves to.
    for line in lines(&hadoops.replace("localhost", "127.0.0.1")) {
        let without_blocks = |our: &[&str]| matches!((our, &line[..]), ([ours @ .., _, a], [theirs @ .., b]) if (ours, a) == (theirs, b));
        assert!(
            our_lines.iter().any(|our| our.starts_with(&line) || without_blocks(our)),
            "no {line:?} in:\n{ours}"
        );
    }
}

#[test]
fn it_prints_and_exits_as_hadoops_balancer_does() -> Result<()> {
    let lab = lopsided(FAST).start()?;
    let (shell, before) = (Shell::of(&lab)?, lab.census()?);
    both_exit(&lab, "-threshold 101", 255)?;
    assert_same_lines(both_exit(&lab, "-source new0", 254)?);

    let holder = shell.start_moving("balance --max-rate 2KB/s")?;
    for text in both_exit(&lab, "", 252)? {
        assert!(text.contains("Another Balancer is running") && text.contains("Exiting ..."), "{text}");
    }
    holder.interrupt()?;
    holder.wait()?.exits(3);

    lab.prepare_rolling_upgrade()?;
    let replaced = lab.total_replaced()?;
    both_exit(&lab, "", 249)?;
    assert_eq!(lab.total_replaced()?, replaced);
    shell.run("balancer -runDuringUpgrade")?.exits(0).says("The cluster is balanced. Exiting...");
    lab.finalize_rolling_upgrade()?;
    assert_balanced(&lab, &before)?;

    assert_same_lines(both_exit(&lab, "", 0)?);
    Ok(())
}
