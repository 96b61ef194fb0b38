package lab;

import org.apache.hadoop.hdfs.server.blockmanagement.BlockPlacementPolicyDefault;

/** A site's own placement class, whose rules no balancer can know from its name. */
public final class OwnPlacement extends BlockPlacementPolicyDefault {}
