//! Turning submissions and sizes into asks, or into the reason why they can never be met.

use super::Manager;
use crate::yarn::asks::Ask;
use crate::yarn::books::App;
use crate::yarn::nodes::{PartitionId, UNLABELLED};
use crate::yarn::policy::{Policy, QueueId};
use crate::yarn::{AppId, AppSpec, MASTER_PRIORITY, Priority, Resources};

impl<P: Policy> Manager<P> {
    fn partition(&self, label: &str) -> Result<PartitionId, String> {
        if !P::USES_LABELS {
            return Ok(UNLABELLED);
        }
        let partition = self.books.nodes.partition_named(label.trim());
        partition.ok_or_else(|| format!("no node has the label {label}; label some, or drop the job's label"))
    }

    /// Rounds a size up, and checks that such a container could ever start.
    fn shape(
        &self,
        queue: QueueId,
        partition: PartitionId,
        size: Resources,
        master: Option<&Ask>,
    ) -> Result<Resources, String> {
        let sizing = self.books.sizing;
        if !size.fits_in(sizing.maximum) {
            return Err(format!(
                "it asks for {size} in one container, and the limit is {}; ask for less, or raise \
                 yarn.scheduler.maximum-allocation-mb or -vcores",
                sizing.maximum
            ));
        }
        let size = size.max(sizing.minimum).rounded_up(sizing.step).min(sizing.maximum);
        let beside = master.filter(|ask| ask.partition == partition).map_or(Resources::NONE, |ask| ask.size);
        let may_borrow = master.is_some() && partition == UNLABELLED;
        let partitions = &self.books.nodes.partitions;
        let holds = |id: PartitionId| {
            partitions[id].node_sizes.iter().any(|(node, _)| sizing.calculator.fits(size, *node))
        };
        if may_borrow && (0..partitions.len()).any(|id| !partitions[id].exclusive && holds(id)) {
            return Ok(size);
        }
        let nodes = match partitions[partition].label.as_str() {
            "" if partitions.len() == 1 => "node".to_owned(),
            "" => "unlabelled node".to_owned(),
            label => format!("node labelled {label}"),
        };
        if !holds(partition) {
            return Err(format!(
                "no {nodes} can hold a container of {size}; ask for less, or add such a node"
            ));
        }
        if !sizing.calculator.fits(size + beside, partitions[partition].size) {
            return Err(format!(
                "its ApplicationMaster leaves no {nodes} with room for a task of {size}; ask for less, or \
                 add nodes"
            ));
        }
        self.policy.check(&self.books, queue, partition, size, beside)?;
        Ok(size)
    }

    pub(super) fn accept(&mut self, spec: &AppSpec) -> Result<AppId, String> {
        let queue = self.policy.place(&self.books, spec)?;
        let label = spec.label.unwrap_or(self.policy.default_label(queue));
        let partition = self.partition(label)?;
        let master_partition = self.partition(spec.master_label.unwrap_or(label))?;
        let master = self.shape(queue, master_partition, spec.master, None)?;
        let app = self.books.apps.len() as AppId;
        self.books.apps.push(App {
            name: spec.name.to_owned(),
            partition,
            asks: vec![Ask::new(MASTER_PRIORITY, master, master_partition)],
            used: Resources::NONE,
            pending: Resources::NONE,
            containers: Vec::new(),
            reserved_nodes: Vec::new(),
            reserved: Resources::NONE,
        });
        self.queues.push(queue);
        self.policy.admitted(&self.books, app, queue, spec);
        self.set_total(app, 0, 1);
        Ok(app)
    }

    pub(super) fn new_ask(
        &self,
        app: AppId,
        priority: Priority,
        size: Resources,
        label: Option<&str>,
    ) -> Result<Ask, String> {
        let holder = &self.books.apps[app as usize];
        if priority == MASTER_PRIORITY {
            return Err("a task has its ApplicationMaster's priority, 0; give it a higher number".to_owned());
        }
        let partition = label.map_or(Ok(holder.partition), |label| self.partition(label))?;
        let size = self.shape(self.queues[app as usize], partition, size, holder.asks.first())?;
        Ok(Ask::new(priority, size, partition))
    }
}
