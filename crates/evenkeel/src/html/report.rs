//! `--html FILE`: one file that needs nothing else.

use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};
use evenkeel_core::Plan;
use evenkeel_core::forecast::Forecast;
use sha2::{Digest, Sha256};

use super::Chart;
use super::cluster::ClusterView;
use super::passage::Passage;
use crate::args::serve::HtmlArgs;
use crate::render::{Page, View};
use crate::{files, output};

#[derive(Default, Template)]
#[template(path = "report.html")]
struct Report<'a> {
    title: &'static str,
    cluster: Option<ClusterView<'a>>,
    charts: &'a [Chart],
    passage: Option<Passage<'a>>,
}

impl Report<'_> {
    /// How the report's own content security policy names its one style and its one script.
    fn digest(text: &str) -> String {
        BASE64_STANDARD.encode(Sha256::digest(text))
    }

    fn made_at() -> String {
        jiff::Timestamp::now().strftime("%F %H:%M UTC").to_string()
    }
}

pub fn status(args: &HtmlArgs, view: &View, plan: &Plan) -> Result<()> {
    save(args, || Report {
        title: "Status",
        cluster: Some(ClusterView::of(view, plan, None)),
        ..Report::default()
    })
}

pub fn plan(args: &HtmlArgs, view: &View, plan: &Plan, forecast: &Forecast) -> Result<()> {
    let cluster = || Some(ClusterView::of(view, plan, Some(forecast)));
    save(args, || Report { title: "Plan", cluster: cluster(), ..Report::default() })
}

pub fn check(args: &HtmlArgs, page: &Page) -> Result<()> {
    save(args, || Report { title: "Files at risk", passage: Some(Passage::of(page)), ..Report::default() })
}

pub fn simulate(args: &HtmlArgs, page: &Page, charts: &[Chart]) -> Result<()> {
    save(args, || Report {
        title: "Job times, modelled",
        charts,
        passage: Some(Passage::of(page)),
        cluster: None,
    })
}

fn save<'a>(args: &HtmlArgs, report: impl FnOnce() -> Report<'a>) -> Result<()> {
    let Some(path) = &args.file else { return Ok(()) };
    files::save_text(path, &report().render()?)?;
    output::log(&format!("Saved the report as {}.", path.display()));
    Ok(())
}
