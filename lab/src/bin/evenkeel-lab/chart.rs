//! The benchmark's results as a bar chart: each tool's time over the bound, in SVG.

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::Deserialize;

use crate::bench::Tool;
use crate::shapes::Shape;
use crate::table::name;

const BAR: f64 = 13.0;
const GAP: f64 = 10.0;
const LEFT: f64 = 90.0;
const TOP: f64 = 34.0;
const LONGEST_BAR: f64 = 440.0;

#[derive(Deserialize)]
struct Results {
    shapes: Vec<ShapeRuns>,
}

#[derive(Deserialize)]
struct ShapeRuns {
    shape: Shape,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    tool: Tool,
    time_over_bound: Option<f64>,
}

pub fn run(path: &Path) -> Result<()> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let Results { mut shapes } = serde_json::from_str(&text).context("give the output of `bench --json`")?;
    shapes.sort_by_key(|result| Shape::value_variants().iter().position(|&shape| shape == result.shape));
    let ratios = shapes.iter().flat_map(|result| &result.runs).filter_map(|run| run.time_over_bound);
    let unit = LONGEST_BAR / ratios.fold(1.0, f64::max);

    let (mut body, mut y) = (String::new(), TOP);
    for result in &shapes {
        writeln!(body, r#"<text x="8" y="{}">{}</text>"#, y + BAR - 2.0, name(&result.shape))?;
        for run in &result.runs {
            let colour = match run.tool {
                Tool::Default => "#9aa0a6",
                Tool::Tuned => "#d9a441",
                Tool::Evenkeel => "#1f6fb2",
            };
            let width = run.time_over_bound.unwrap_or(0.0) * unit;
            let label = run.time_over_bound.map_or("never balanced".to_owned(), |_| String::new());
            writeln!(
                body,
                r#"<rect x="{LEFT}" y="{y}" width="{width:.0}" height="{}" fill="{colour}"/>"#,
                BAR - 2.0
            )?;
            let (x, baseline) = (LEFT + width.max(unit) + 6.0, y + BAR - 3.0);
            writeln!(
                body,
                r#"<text x="{x:.0}" y="{baseline}" font-size="11">{} {label}</text>"#,
                name(&run.tool)
            )?;
            y += BAR;
        }
        y += GAP;
    }
    let (width, bound) = (LEFT + LONGEST_BAR + 70.0, LEFT + unit);
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{y}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
<text x="8" y="18" font-weight="bold">Time until every node is inside the band. The dashed line is the bound.</text>
{body}<path d="M{bound:.0} {} V{}" stroke="black" stroke-dasharray="3 3"/>
</svg>"#,
        TOP - 6.0,
        y - 4.0
    );
    Ok(())
}
