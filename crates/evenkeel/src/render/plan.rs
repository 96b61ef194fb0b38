//! The output of `plan`.

use evenkeel_core::forecast::{Forecast, ForecastPlan};
use evenkeel_core::{Group, NodePlan, Plan, human};

use super::usage::Against;
use super::{Page, View};

/// A what-if has no `next_command`.
pub fn page(view: &View, document: &ForecastPlan, next_command: Option<&str>, modelled: bool) -> Page {
    let plan = &document.plan;
    let mut page = Page::default();
    view.heading(&mut page, plan);
    view.usage(&mut page, plan, Against::Planned);
    view.reasons(&mut page, plan.nodes.iter().map(|node| (node, node.reasons.clone())));
    page.prose(&summary(plan));
    page.gap();
    forecast(&mut page, &document.forecast);
    page.notes(&plan.notes);
    if let Some(next_command) = next_command.filter(|_| !plan.is_empty()) {
        page.gap();
        page.line(if modelled {
            "Nothing has moved. To try this in the model:"
        } else {
            "Nothing has moved. To carry this out:"
        });
        page.line(&format!("  {next_command}"));
    }
    page
}

pub fn forecast(page: &mut Page, forecast: &Forecast) {
    let assumed =
        (!forecast.assumed.is_empty()).then(|| format!("It assumes that {}.", forecast.assumed.join("; ")));
    page.prose(&format!("{forecast} {}", assumed.unwrap_or_default()));
}

pub fn nodes_outside(plan: &Plan) -> usize {
    plan.nodes.iter().filter(|node| matches!(node.group, Some(Group::Over | Group::Under))).count()
}

/// `3 of 9 nodes are outside their bands.`
pub fn standing(plan: &Plan) -> String {
    let taking_part = plan.nodes.iter().filter(|node| node.group.is_some()).count();
    let nodes = human::count(taking_part as u64, "node");
    match nodes_outside(plan) {
        _ if taking_part == 0 => "No node takes part.".to_owned(),
        0 if taking_part < plan.nodes.len() => "Every node that takes part is inside its band.".to_owned(),
        0 => "Every node is inside its band.".to_owned(),
        1 => format!("1 of {nodes} is outside its band."),
        outside => format!("{outside} of {nodes} are outside their bands."),
    }
}

pub fn summary(plan: &Plan) -> String {
    let nodes = |bytes: fn(&NodePlan) -> u64| {
        human::count(plan.nodes.iter().filter(|node| bytes(node) > 0).count() as u64, "node")
    };
    let work = match plan.bytes_to_move {
        0 if plan.distance() == 0 => "There is nothing to move.".to_owned(),
        0 => "Nothing can be moved.".to_owned(),
        bytes => format!(
            "Balancing would move {} from {} to {}, in about {}.",
            human::bytes(bytes),
            nodes(|node| node.bytes_out),
            nodes(|node| node.bytes_in),
            human::duration(plan.estimated_seconds),
        ),
    };
    format!("{} {work}", standing(plan))
}
