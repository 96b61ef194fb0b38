//! Like machines: those that nothing but a timing tells apart.

use std::collections::BTreeMap;

use crate::{Fact, Node, NodeId, Storage};

/// The type of storage that holds most of the node's data, or would. Its disks are the ones timed.
pub fn main_storage(node: &Node) -> Option<&Storage> {
    node.storage.iter().filter(|it| it.kind.is_balanced()).max_by_key(|it| (it.used, it.capacity))
}

pub(super) fn volumes(node: &Node) -> usize {
    main_storage(node).map_or(1, |storage| storage.volumes.max(1) as usize)
}

/// The nodes in service, by their processors, memory, volumes and size in YARN.
pub(super) fn kinds(nodes: &[Node]) -> Vec<Vec<NodeId>> {
    // Like machines differ by a few percent in what their firmware and file systems leave.
    let roughly = |value: f64| (value.log2() * 4.0).round() as i64;
    let mut kinds: BTreeMap<_, Vec<NodeId>> = BTreeMap::new();
    for (at, node) in nodes.iter().enumerate().filter(|(_, node)| node.in_service()) {
        let hardware = &node.hardware;
        let figures = [hardware.cores, hardware.memory, hardware.yarn_memory, hardware.yarn_vcores]
            .map(|fact| fact.map(|Fact { value, .. }| roughly(value)));
        let disks = main_storage(node).map(|it| (it.kind, it.volumes, roughly(it.capacity as f64)));
        kinds.entry((figures, disks)).or_default().push(NodeId::at(at));
    }
    kinds.into_values().collect()
}
