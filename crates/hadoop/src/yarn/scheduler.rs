//! The pages about queues and their applications.

use evenkeel_core::labels::{
    ANY_LABEL, Application, Capacity, Queue, Queues, ROOT_QUEUE, Settings, UNLABELLED,
};
use serde::Deserialize;

use super::loose::{Many, Scalar};

#[derive(Deserialize)]
pub struct Page {
    scheduler: Inner,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Inner {
    scheduler_info: QueueInfo,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QueueInfo {
    #[serde(rename = "type", alias = "@xsi.type")]
    kind: Scalar,
    queue_name: Scalar,
    queues: Many<QueueList>,
    node_labels: Many<Scalar>,
    default_node_label_expression: Scalar,
    creation_method: Scalar,
    is_auto_created_leaf_queue: Scalar,
    mode: Scalar,
    num_applications: Scalar,
    capacities: Many<ByPartition>,
    resources: Many<ByPartition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct QueueList {
    queue: Many<QueueInfo>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ByPartition {
    #[serde(rename = "queueCapacitiesByPartition", alias = "resourceUsagesByPartition")]
    partitions: Many<Partition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Partition {
    partition_name: Scalar,
    capacity: Scalar,
    weight: Scalar,
    configured_min_resource: Option<Resource>,
    pending: Option<Resource>,
    queue_capacity_vector_info: Option<Vector>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Vector {
    /// Such as `[memory-mb=30.0%,vcores=30.0%]`.
    configured_capacity_vector: Scalar,
}

impl Vector {
    fn percent_of_memory(&self) -> Option<f64> {
        let (_, rest) = self.configured_capacity_vector.0.split_once("memory-mb=")?;
        rest.split([',', ']']).next()?.strip_suffix('%')?.parse().ok()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    memory: Scalar,
    v_cores: Scalar,
}

impl Page {
    /// The error is another scheduler's name.
    pub fn into_queues(self) -> Result<Queues, String> {
        let root = self.scheduler.scheduler_info;
        match root.kind.0.as_str() {
            "capacityScheduler" => {
                let mut queues = Queues::default();
                root.add_to(&mut queues, ROOT_QUEUE.to_owned());
                Ok(queues)
            }
            "fairScheduler" => Err("Fair".into()),
            "fifoScheduler" => Err("FIFO".into()),
            other => Err(evenkeel_core::quantity::quoted(other)),
        }
    }
}

impl QueueInfo {
    fn add_to(self, queues: &mut Queues, path: String) {
        let partitions = |lists: Many<ByPartition>| lists.into_iter().flat_map(|list| list.partitions);
        let awaited = partitions(self.resources)
            .filter(|it| it.pending.as_ref().is_some_and(|pending| pending.memory.amount() > 0.0));
        let capacities = partitions(self.capacities).map(|partition| {
            // Hadoop 3.3 shows the root as if it were configured in absolute resources.
            let capacity = match path.as_str() {
                ROOT_QUEUE => Capacity::Percent(partition.capacity.amount()),
                _ => partition.configured(&self.mode.0),
            };
            (partition.partition_name.into_label().unwrap_or(UNLABELLED.into()), capacity)
        });
        let mut queue = Queue {
            access: self.node_labels.into_iter().filter_map(Scalar::into_label).collect(),
            default_label: self.default_node_label_expression.into_label(),
            capacities: capacities.collect(),
            holds_jobs: self.num_applications.amount() > 0.0,
            awaited: awaited.filter_map(|partition| partition.partition_name.into_label()).collect(),
        };
        if path == ROOT_QUEUE {
            queue.access = [ANY_LABEL.to_owned()].into();
        }
        for child in self.queues.into_iter().flat_map(|list| list.queue).filter(Self::is_configured) {
            let name = child.queue_name.0.rsplit('.').next().unwrap_or_default();
            let child_path = format!("{path}.{name}");
            child.add_to(queues, child_path);
        }
        queues.0.insert(path, queue);
    }

    fn is_configured(&self) -> bool {
        !self.creation_method.0.starts_with("dynamic") && self.is_auto_created_leaf_queue.0 != "true"
    }
}

impl Partition {
    /// `mode` is empty before Hadoop 3.4.
    fn configured(&self, mode: &str) -> Capacity {
        let least = self.configured_min_resource.as_ref();
        let (megabytes, vcores) =
            least.map_or((0, 0), |it| (it.memory.amount() as u64, it.v_cores.amount() as u64));
        // Outside the legacy mode, `capacity` is rounded to whole containers, and partitions may differ in mode.
        let configured = self.queue_capacity_vector_info.as_ref().and_then(Vector::percent_of_memory);
        if mode == "absolute" || (mode.is_empty() && megabytes > 0) {
            Capacity::Absolute { megabytes, vcores }
        } else if (mode == "weight" && configured.is_none()) || self.weight.amount() > 0.0 {
            Capacity::Weight(self.weight.amount())
        } else {
            Capacity::Percent(configured.unwrap_or(self.capacity.amount()))
        }
    }
}

#[derive(Deserialize)]
pub struct Applications {
    apps: Many<AppList>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct AppList {
    app: Many<App>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct App {
    id: Scalar,
    queue: Scalar,
    app_node_label_expression: Scalar,
    am_node_label_expression: Scalar,
}

impl Applications {
    pub fn into_list(self) -> Vec<Application> {
        let application = |app: App| {
            let asked = [app.app_node_label_expression, app.am_node_label_expression];
            let labels = asked.into_iter().filter_map(Scalar::into_label).collect();
            Application { id: app.id.0, queue: app.queue.0, labels }
        };
        self.apps.into_iter().flat_map(|list| list.app).map(application).collect()
    }
}

#[derive(Deserialize)]
pub struct Stored {
    property: Option<Many<Property>>,
    /// Some versions wrap the list.
    configuration: Option<Box<Stored>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Property {
    name: Scalar,
    value: Scalar,
}

impl Stored {
    pub fn into_settings(self) -> Settings {
        let properties = self.configuration.map_or(self.property, |inner| inner.property);
        properties.into_iter().flatten().map(|property| (property.name.0, property.value.0)).collect()
    }
}
