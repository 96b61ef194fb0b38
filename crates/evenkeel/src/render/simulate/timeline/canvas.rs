//! The picture's frame: a heading, a legend, rows with names, and an axis of time.

use std::fmt::Write;

use askama::filters::{Html, escape};
use evenkeel_core::human;

use crate::render::printable;
use crate::render::simulate::page::shortened;

pub const PLOT_WIDTH: f64 = 1000.0;
const LEFT: f64 = 190.0;
const WIDTH: f64 = LEFT + PLOT_WIDTH + 40.0;
const LINE: f64 = 20.0;
const LONGEST_NAME: usize = 24;
/// A little over the mean, in a sans-serif face at 12 pixels.
const LETTER_WIDTH: f64 = 7.0;
const MOST_TICKS: f64 = 12.0;
const TICK_SECONDS: [u32; 15] =
    [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21_600, 43_200, 86_400];

pub struct Canvas {
    body: String,
    pub start: f64,
    pub end: f64,
    /// Where the rows begin.
    top: f64,
    /// Where the next row goes.
    y: f64,
}

/// Names come from users' files, and must stay text.
fn text(name: &str) -> String {
    let name = printable(name).replace(['\u{fffe}', '\u{ffff}'], "");
    escape(name, Html).map(|safe| safe.to_string()).unwrap_or_default()
}

impl Canvas {
    pub fn new(start: f64, end: f64) -> Self {
        Self { body: String::new(), start, end, top: 0.0, y: 0.0 }
    }

    fn add(&mut self, element: std::fmt::Arguments) {
        // Writing to a string cannot fail.
        let _ = writeln!(self.body, "{element}");
    }

    fn x(&self, seconds: f64) -> f64 {
        LEFT + PLOT_WIDTH * ((seconds - self.start) / (self.end - self.start)).clamp(0.0, 1.0)
    }

    pub fn heading(&mut self, heading: &str) {
        self.add(format_args!(
            "<title>{0}</title>\n<text x='{LEFT}' y='24' font-size='15' font-weight='bold'>{0}</text>",
            text(heading)
        ));
        self.y = 50.0;
    }

    /// Each entry is a name and a colour.
    pub fn legend<'a>(&mut self, entries: impl Iterator<Item = (&'a str, &'a str)>) {
        let mut x = LEFT;
        for (name, colour) in entries {
            let name = shortened(name, 2 * LONGEST_NAME);
            let width = 36.0 + LETTER_WIDTH * name.chars().count() as f64;
            if x + width > WIDTH {
                (x, self.y) = (LEFT, self.y + LINE);
            }
            let (y, name) = (self.y, text(&name));
            self.add(format_args!("<rect x='{x}' y='{}' width='12' height='12' fill='{colour}'/><text x='{}' y='{y}'>{name}</text>", y - 10.0, x + 17.0));
            x += width;
        }
        self.y += LINE;
        self.top = self.y;
    }

    /// Starts a row, and gives its top.
    pub fn row(&mut self, name: Option<&str>, height: f64, gap: f64) -> f64 {
        let top = self.y;
        self.add(format_args!(
            "<rect x='{LEFT}' y='{top:.1}' width='{PLOT_WIDTH}' height='{height:.1}' fill='#f2f2f2'/>"
        ));
        if let Some(name) = name {
            let (name, y) = (text(&shortened(name, LONGEST_NAME)), top + height / 2.0 + 4.0);
            self.add(format_args!("<text x='{}' y='{y:.1}' text-anchor='end'>{name}</text>", LEFT - 8.0));
        }
        self.y += height + gap;
        top
    }

    pub fn bar(
        &mut self,
        (from, to): (f64, f64),
        (y, height): (f64, f64),
        colour: &str,
        opacity: f64,
        tip: Option<&str>,
    ) {
        let (x, width) = (self.x(from), self.x(to) - self.x(from));
        // A bar with a tip is one container, and a hair of space sets it off from the next.
        let width = if tip.is_some() { (width - 0.6).max(0.4) } else { width };
        let faded = if opacity < 1.0 { format!(" opacity='{opacity}'") } else { String::new() };
        let end = tip.map_or("/>".into(), |tip| format!("><title>{}</title></rect>", text(tip)));
        self.add(format_args!(
            "<rect x='{x:.1}' y='{y:.1}' width='{width:.1}' height='{height:.1}' fill='{colour}'{faded}{end}"
        ));
    }

    pub fn finish(mut self, caption: &str) -> String {
        let least = (self.end - self.start) / MOST_TICKS;
        let step = TICK_SECONDS.into_iter().map(f64::from).find(|&step| step >= least);
        let step = step.unwrap_or((least / 86_400.0).ceil() * 86_400.0);
        let (top, bottom, first) = (self.top, self.y, (self.start / step).ceil());
        let ticks: Vec<f64> = (0..=MOST_TICKS as u32)
            .map(|tick| (first + f64::from(tick)) * step)
            .filter(|&at| at <= self.end)
            .collect();
        for seconds in ticks {
            let (x, time) = (self.x(seconds), human::duration(seconds));
            self.add(format_args!(
                "<path d='M{x:.1} {top}V{:.1}' stroke='#000' opacity='0.2'/>",
                bottom + 4.0
            ));
            self.add(format_args!(
                "<text x='{x:.1}' y='{:.1}' text-anchor='middle'>{time}</text>",
                bottom + 18.0
            ));
        }
        self.add(format_args!(
            "<text x='{LEFT}' y='{:.1}' fill='#555'>{}</text>",
            bottom + 44.0,
            text(caption)
        ));
        let height = (bottom + 60.0).ceil();
        format!(
            "<svg xmlns='http://www.w3.org/2000/svg' role='img' width='{WIDTH}' height='{height}' viewBox='0 0 {WIDTH} {height}' \
             font-family='sans-serif' font-size='12' fill='#222'>\n<rect width='100%' height='100%' fill='#fff'/>\n{}</svg>\n",
            self.body
        )
    }
}
