//! Gives one figure to all nodes whose own figures differ only by noise.

use super::estimate::{Estimate, apart, median};
use super::kinds::kinds;
use crate::{Fact, Hardware, Node, NodeId, Source};

/// Each node is probed once and alone, so nothing shows how noisy its figure is.
const PROBED_REACH: f64 = 1.5;
/// The part of a kind's nodes with figures that must share one for the others to get it too.
const AGREED: f64 = 0.8;

#[derive(Clone, Debug)]
pub(super) struct Class<T = NodeId> {
    pub value: f64,
    pub members: Vec<T>,
}

/// The median takes in all that lies within the ratio `reach` of it, and so on for what is left on each side.
/// So does a figure up to twice as far out, if any of its samples comes near. The slowest class comes first.
pub(super) fn classes<T: Copy>(mut figures: Vec<(T, Estimate)>, reach: f64) -> Vec<Class<T>> {
    figures.sort_by(|a, b| a.1.middle.total_cmp(&b.1.middle));
    let (mut classes, mut left) = (Vec::new(), vec![figures]);
    while let Some(figures) = left.pop() {
        let Some(&(_, centre)) = figures.get(figures.len() / 2) else { continue };
        let (near, far): (Vec<_>, Vec<_>) = figures.into_iter().partition(|(_, it)| {
            let (distance, gap) =
                (apart(it.middle, centre.middle), (centre.low / it.most).max(it.least / centre.high));
            distance <= reach || distance <= reach * reach && gap <= reach.sqrt()
        });
        let value = near[near.len() / 2].1.middle;
        classes.push(Class { value, members: near.into_iter().map(|(member, _)| member).collect() });
        let sides: (Vec<_>, Vec<_>) = far.into_iter().partition(|(_, it)| it.middle < centre.middle);
        left.extend([sides.0, sides.1]);
    }
    classes.sort_by(|a, b| a.value.total_cmp(&b.value));
    classes
}

/// Classes of unlike machines share a figure too, if theirs are closer still.
pub(super) fn join_close(kinds: &mut [Vec<Class>], reach: f64) {
    let mut all: Vec<&mut Class> = kinds.iter_mut().flatten().collect();
    let figures = all.iter().map(|class| Estimate::exactly(class.value)).enumerate().collect();
    for joined in classes(figures, reach.sqrt()) {
        let each_node = |&at: &usize| std::iter::repeat_n(all[at].value, all[at].members.len());
        let value = median(joined.members.iter().flat_map(each_node)).unwrap_or(joined.value);
        joined.members.iter().for_each(|&at| all[at].value = value);
    }
}

/// The classes of each kind, among the nodes that have a figure.
pub(super) fn classes_by_kind(
    kinds: &[Vec<NodeId>],
    reach: f64,
    figure: impl Fn(NodeId) -> Option<Estimate>,
) -> Vec<Vec<Class>> {
    let of = |kind: &Vec<NodeId>| kind.iter().filter_map(|&id| Some((id, figure(id)?))).collect();
    kinds.iter().map(|kind| classes(of(kind), reach)).collect()
}

/// The figure that a kind's other nodes may be taken to have.
pub(super) fn agreed(classes: &[Class]) -> Option<f64> {
    let all: usize = classes.iter().map(|class| class.members.len()).sum();
    classes.iter().find(|class| class.members.len() as f64 >= AGREED * all as f64).map(|class| class.value)
}

/// Levels the probed figures that vary from one run to the next.
pub(crate) fn level_probed(nodes: &mut [Node]) {
    let is_probed = |fact: &Fact| fact.source == Source::Probed;
    if !nodes.iter().any(|node| node.hardware.facts().any(|fact| is_probed(&fact))) {
        return;
    }
    let kinds = kinds(nodes);
    let fields: [fn(&mut Hardware) -> &mut Option<Fact>; 2] = [|it| &mut it.disk_speed, |it| &mut it.cpu_ghz];
    for field in fields {
        let probed: Vec<Option<Fact>> =
            nodes.iter_mut().map(|node| field(&mut node.hardware).filter(is_probed)).collect();
        let figure = |id: NodeId| Some(Estimate::exactly(probed[id.index()]?.value));
        for (kind, classes) in kinds.iter().zip(classes_by_kind(&kinds, PROBED_REACH, figure)) {
            for &Class { value, ref members } in &classes {
                for id in members {
                    *field(&mut nodes[id.index()].hardware) = Some(Fact { value, source: Source::Probed });
                }
            }
            // A new node has no block to read, and its processors alone would make it seem faster than its like.
            let Some(value) = agreed(&classes) else { continue };
            for id in kind {
                let hardware = &mut nodes[id.index()].hardware;
                if hardware.cores.as_ref().is_some_and(is_probed) {
                    field(hardware).get_or_insert(Fact { value, source: Source::Inferred });
                }
            }
        }
    }
}
