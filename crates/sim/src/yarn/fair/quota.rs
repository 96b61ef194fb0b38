//! An amount of resources as the allocation file writes it.

use crate::yarn::Resources;
use crate::yarn::settings::number;

pub(super) const FORMS: &str = "`1024 mb, 2 vcores`, `memory-mb=1024, vcores=2` or `50%`";

#[derive(Clone, Copy, Debug)]
enum Part {
    Amount(f64),
    Percent(f64),
}

/// Memory, then virtual cores.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quota([Part; 2]);

impl Quota {
    pub const NONE: Self = Self([Part::Amount(0.0); 2]);
    pub const UNLIMITED: Self = Self([Part::Amount(f64::MAX); 2]);

    /// A resource that the text leaves out is as in `missing`. Other resources than the two are skipped.
    pub fn parse(text: &str, missing: Self) -> Option<Self> {
        let text = text.to_ascii_lowercase();
        if let Some(part @ Part::Percent(_)) = part(&text) {
            return Some(Self([part; 2]));
        }
        let mut parts = missing.0;
        if text.contains('=') {
            for item in text.split(',') {
                let (name, value) = item.split_once('=')?;
                match name.trim() {
                    "memory-mb" => parts[0] = part(value)?,
                    "vcores" => parts[1] = part(value)?,
                    _ => {}
                }
            }
            return Some(Self(parts));
        }
        let before = |units: [&str; 2]| {
            let head = units.iter().find_map(|unit| Some(text.split_once(unit)?.0))?;
            part(head.rsplit(|c: char| c == ',' || c.is_alphabetic()).next()?)
        };
        Some(Self([before(["mb", "memory"])?, before(["vcores", "cpu"])?]))
    }

    pub fn of(self, cluster: Resources) -> Resources {
        let cluster = cluster.parts();
        Resources::from_parts([0, 1].map(|resource| match self.0[resource] {
            Part::Amount(amount) => amount,
            Part::Percent(percent) => cluster[resource] * percent / 100.0,
        }))
    }
}

fn part(text: &str) -> Option<Part> {
    let amount = |text| number(text).filter(|amount| *amount >= 0.0);
    match text.trim().strip_suffix('%') {
        Some(percent) => amount(percent).map(Part::Percent),
        None => amount(text).map(Part::Amount),
    }
}
