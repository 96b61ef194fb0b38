//! The manual's transcripts. `TRYCMD=overwrite` writes them anew.

#[test]
fn the_transcripts_are_what_the_program_prints() {
    let cases = trycmd::TestCases::new();
    cases.register_bin("evenkeel", std::path::Path::new(env!("CARGO_BIN_EXE_evenkeel")));
    cases.env("EVENKEEL_CONFIG", "/dev/null").case("../../docs/nothing-moved.md").run();
}
