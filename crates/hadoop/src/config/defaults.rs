//! What Hadoop knows about the keys that a balancer reads: defaults, old names, and which are secret.

pub(super) fn value(key: &str) -> Option<&'static str> {
    Some(match key {
        "dfs.balancer.keytab.enabled"
        | "dfs.block.access.token.enable"
        | "dfs.client.https.need-auth"
        | "dfs.client.use.datanode.hostname"
        | "dfs.datanode.block-pinning.enabled"
        | "dfs.datanode.synconclose"
        | "dfs.encrypt.data.transfer"
        | "dfs.ha.allow.stale.reads"
        | "ipc.client.fallback-to-simple-auth-allowed" => "false",
        "dfs.balancer.address" => "0.0.0.0:0",
        "dfs.balancer.block-move.timeout" | "dfs.balancer.getBlocks.hot-time-interval" => "0",
        "dfs.balancer.dispatcherThreads" => "200",
        "dfs.balancer.getBlocks.min-block-size" => "10485760",
        "dfs.balancer.getBlocks.size" => "2147483648",
        "dfs.balancer.max-iteration-time" => "1200000",
        "dfs.balancer.max-no-move-interval" | "dfs.client.socket-timeout" | "ipc.ping.interval" => "60000",
        "dfs.balancer.max-size-to-move" => "10737418240",
        "dfs.balancer.movedWinWidth" => "5400000",
        "dfs.balancer.moverThreads" => "1000",
        "dfs.balancer.service.interval" => "5m",
        "dfs.balancer.service.retries.on.exception" => "5",
        "dfs.block.access.key.update.interval" | "dfs.block.access.token.lifetime" => "600",
        "dfs.block.replicator.classname" => {
            "org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementPolicyDefault"
        }
        "dfs.blocksize" | "ipc.maximum.response.length" => "134217728",
        "dfs.client.failover.max.attempts" => "15",
        "dfs.client.failover.sleep.base.millis" => "500",
        "dfs.client.failover.sleep.max.millis" => "15000",
        "dfs.datanode.balance.bandwidthPerSec" => "100m",
        "dfs.datanode.balance.max.concurrent.moves" => "100",
        "dfs.datanode.socket.write.timeout" => "480000",
        "dfs.encrypt.data.transfer.cipher.key.bitlength" => "128",
        "dfs.heartbeat.interval" | "dfs.namenode.redundancy.interval.seconds" | "dfs.replication" => "3",
        "dfs.http.policy" => "HTTP_ONLY",
        "dfs.namenode.get-blocks.max-qps" => "20",
        "dfs.namenode.heartbeat.recheck-interval" => "300000",
        "dfs.namenode.kerberos.principal.pattern" => "*",
        "dfs.namenode.stale.datanode.interval" => "30000",
        "dfs.namenode.upgrade.domain.factor" => "${dfs.replication}",
        "fs.defaultFS" => "file:///",
        "hadoop.kerberos.kinit.command" => "kinit",
        "hadoop.kerberos.min.seconds.before.relogin" => "60",
        "hadoop.rpc.protection" => "authentication",
        "hadoop.security.authentication" => "simple",
        "hadoop.ssl.hostname.verifier" => "DEFAULT",
        "hadoop.tmp.dir" => "/tmp/hadoop-${user.name}",
        "ipc.client.connect.max.retries" => "10",
        "ipc.client.connect.timeout" => "20000",
        "ipc.client.rpc-timeout.ms" => "120000",
        "net.topology.impl" => "org.apache.hadoop.net.NetworkTopology",
        _ => return None,
    })
}

/// A deprecated key and its successor are one setting.
pub(super) fn current_name(key: &str) -> &str {
    match key {
        "dfs.balance.bandwidthPerSec" => "dfs.datanode.balance.bandwidthPerSec",
        "dfs.block.size" => "dfs.blocksize",
        "dfs.data.dir" => "dfs.datanode.data.dir",
        "dfs.datanode.max.xcievers" => "dfs.datanode.max.transfer.threads",
        "dfs.federation.nameservice.id" => "dfs.nameservice.id",
        "dfs.federation.nameservices" => "dfs.nameservices",
        "dfs.http.address" => "dfs.namenode.http-address",
        "dfs.https.address" => "dfs.namenode.https-address",
        "dfs.https.client.keystore.resource" => "dfs.client.https.keystore.resource",
        "dfs.https.need.client.auth" => "dfs.client.https.need-auth",
        "dfs.namenode.replication.interval" | "dfs.replication.interval" => {
            "dfs.namenode.redundancy.interval.seconds"
        }
        "dfs.permissions" => "dfs.permissions.enabled",
        "dfs.permissions.supergroup" => "dfs.permissions.superusergroup",
        "dfs.replication.min" => "dfs.namenode.replication.min",
        "dfs.socket.timeout" => "dfs.client.socket-timeout",
        "fs.default.name" => "fs.defaultFS",
        "heartbeat.recheck.interval" => "dfs.namenode.heartbeat.recheck-interval",
        "io.bytes.per.checksum" => "dfs.bytes-per-checksum",
        "slave.host.name" => "dfs.datanode.hostname",
        current => current,
    }
}

pub(super) fn is_secret(key: &str) -> bool {
    let key = key.to_lowercase();
    ["passw", "secret", "credential"].iter().any(|word| key.contains(word))
        || [".key", "token", ".pass"].iter().any(|ending| key.ends_with(ending))
}
