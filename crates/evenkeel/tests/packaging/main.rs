//! What the packages ship beside the binary.

#[allow(dead_code)]
#[path = "../cli/scratch.rs"]
mod scratch;

use std::fs;

use crate::scratch::Scratch;

const SETTINGS: &str = include_str!("../../../../packaging/evenkeel.toml");

#[test]
fn the_shipped_settings_change_nothing_and_every_line_can_be_switched_on() {
    let folder = Scratch::new();
    let plan = || folder.json("plan --cluster paper.csv");
    let by_default = plan();
    folder.write("evenkeel.toml", SETTINGS);
    assert_eq!(plan(), by_default);

    let switched_on =
        |line: &'static str| line.strip_prefix('#').filter(|rest| !rest.starts_with(' ')).unwrap_or(line);
    folder.write("evenkeel.toml", SETTINGS.lines().map(switched_on).collect::<Vec<_>>().join("\n"));
    let options = &plan()["options"];
    assert_eq!(options["max_bytes"], 20_u64 << 40);
    for key in ["policy", "threshold", "ceiling"] {
        assert_eq!(options[key], by_default["options"][key]);
    }
}

#[test]
fn every_command_has_a_man_page_and_completions() -> anyhow::Result<()> {
    let (folder, made) = (Scratch::new(), tempfile::tempdir()?);
    folder.run(&format!("generate {}", made.path().display())).exits(0);
    let read = |name: &str| fs::read_to_string(made.path().join(name));
    assert!(read("man/evenkeel.1")?.contains("evenkeel\\-balance(1)"));
    assert!(read("man/evenkeel-publish.1")?.contains("valid\\-for"));
    assert!(read("man/evenkeel-generate.1").is_err());
    for script in ["evenkeel.bash", "_evenkeel", "evenkeel.fish"] {
        assert!(read(&format!("completions/{script}"))?.contains("valid-for"), "{script}");
    }
    folder.run("generate paper.csv").refuses(1, &["cannot write in paper.csv"]);
    Ok(())
}
