//! What a command will use: flags, over `evenkeel.toml`, over Hadoop's own keys.

mod file;
mod keys;
mod lists;
pub mod serve;
mod suggest;
pub mod window;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use evenkeel_core::PlanOptions;
use evenkeel_hadoop::config::Configuration;
use evenkeel_mover::RunSettings;
pub use lists::{node_filters, node_list, pool_ids, strict_node_filters};

use self::serve::ServeSettings;
use crate::args::{ClusterArgs, LimitArgs, PolicyArgs};
use crate::in_use::DataSettings;

pub const MILLISECOND: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub struct Settings {
    pub plan: PlanOptions,
    pub run: RunSettings,
    pub data: DataSettings,
    /// How long to watch the nodes' connections for, under `node-features`.
    pub usual_connections: Duration,
    pub principal: Option<String>,
    pub keytab: Option<PathBuf>,
    pub serve: ServeSettings,
}

impl Settings {
    pub fn load(args: &ClusterArgs, hadoop: &Configuration) -> Result<Self> {
        let mut settings = Self {
            plan: PlanOptions::default(),
            run: RunSettings::default(),
            data: DataSettings::default(),
            usual_connections: Duration::from_secs(6),
            principal: None,
            keytab: None,
            serve: ServeSettings::default(),
        };
        settings.take_hadoop_keys(hadoop)?;
        if let Some(path) = file::find(args.config.as_deref()) {
            file::read(&path, &mut settings)?;
        }
        settings.principal = args.principal.clone().or(settings.principal);
        settings.keytab = args.keytab.clone().or(settings.keytab);
        Ok(settings)
    }

    fn take_hadoop_keys(&mut self, hadoop: &Configuration) -> Result<()> {
        // Hadoop's 0 is no deadline at all, which would let one silent node hold a move for ever.
        let time =
            |key| hadoop.get_duration(key, MILLISECOND).map(|time| time.filter(|time| !time.is_zero()));
        self.run.move_timeout = time("dfs.balancer.block-move.timeout")?.unwrap_or(self.run.move_timeout);
        self.run.hot_window = time("dfs.balancer.getBlocks.hot-time-interval")?.unwrap_or_default();
        Ok(())
    }

    pub fn take_policy(&mut self, args: &PolicyArgs) -> Result<()> {
        let plan = &mut self.plan;
        plan.policy = args.policy.unwrap_or(plan.policy);
        plan.threshold = args.threshold.unwrap_or(plan.threshold);
        plan.ceiling = args.ceiling.unwrap_or(plan.ceiling);
        plan.each_pool |= args.each_pool;
        plan.move_only_copies |= args.move_only_copies;
        plan.pools = args.blockpools.iter().map(|id| id.trim().to_owned()).collect();
        plan.filters = strict_node_filters(&args.filters)?;
        self.data.take(&args.data, &mut plan.data)
    }

    pub fn take_limits(&mut self, args: &LimitArgs) {
        self.limit_bytes(args.max_bytes.or(self.run.max_bytes));
        self.run.max_time = args.max_time.or(self.run.max_time);
        self.run.max_rate = args.max_rate.or(self.run.max_rate);
        self.run.pace = args.pace.unwrap_or(self.run.pace);
        self.run.during_upgrade |= args.run_during_upgrade;
    }

    /// The plan shares the bytes among the nodes, and the run counts them over all its passes.
    pub fn limit_bytes(&mut self, most: Option<u64>) {
        (self.plan.max_bytes, self.run.max_bytes) = (most, most);
    }
}
