package lab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.BlockListAsLongs;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.security.token.block.ExportedBlockKeys;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.NodeType;
import org.apache.hadoop.hdfs.server.common.StorageInfo;
import org.apache.hadoop.hdfs.server.datanode.DataNodeLayoutVersion;
import org.apache.hadoop.hdfs.server.datanode.FinalizedReplica;
import org.apache.hadoop.hdfs.server.protocol.BalancerBandwidthCommand;
import org.apache.hadoop.hdfs.server.protocol.BlockCommand;
import org.apache.hadoop.hdfs.server.protocol.BlockReportContext;
import org.apache.hadoop.hdfs.server.protocol.DatanodeCommand;
import org.apache.hadoop.hdfs.server.protocol.DatanodeProtocol;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorage;
import org.apache.hadoop.hdfs.server.protocol.NamespaceInfo;
import org.apache.hadoop.hdfs.server.protocol.ReceivedDeletedBlockInfo;
import org.apache.hadoop.hdfs.server.protocol.ReceivedDeletedBlockInfo.BlockStatus;
import org.apache.hadoop.hdfs.server.protocol.SlowDiskReports;
import org.apache.hadoop.hdfs.server.protocol.SlowPeerReports;
import org.apache.hadoop.hdfs.server.protocol.StorageBlockReport;
import org.apache.hadoop.hdfs.server.protocol.StorageReceivedDeletedBlocks;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;

/** A DataNode without a disk: the replicas that it claims, and what it tells the NameNode of them. */
final class StandIn {
  final DatanodeRegistration id;
  final String rack;
  final StandInThrottle throttle;
  private final DatanodeProtocol nameNode;
  private final String pool;
  private final DatanodeStorage storage;
  private final long capacity;
  private final Map<Long, Block> replicas = new HashMap<>();
  private final Set<Long> arriving = new HashSet<>();
  private final List<ReceivedDeletedBlockInfo> unreported = new ArrayList<>();
  private long used;
  private long reserved;

  StandIn(DatanodeProtocol nameNode, DatanodeID address, Args spec) throws IOException {
    NamespaceInfo names = nameNode.versionRequest();
    StorageInfo layout = new StorageInfo(DataNodeLayoutVersion.getCurrentLayoutVersion(), names.getNamespaceID(),
        names.getClusterID(), names.getCTime(), NodeType.DATA_NODE);
    this.nameNode = nameNode;
    id = nameNode.registerDatanode(
        new DatanodeRegistration(address, layout, new ExportedBlockKeys(), names.getSoftwareVersion()));
    pool = names.getBlockPoolID();
    storage = new DatanodeStorage("DS-" + address.getDatanodeUuid());
    rack = spec.text("rack");
    capacity = spec.number("capacity");
    throttle = new StandInThrottle(spec.number("limit"));
  }

  /** Four bytes of checksum for every 512 count as used, and pass through the throttle. */
  static long footprint(Block block) {
    return block.getNumBytes() + block.getNumBytes() / 128;
  }

  synchronized long used() {
    return used;
  }

  synchronized long remaining() {
    return Math.max(0, capacity - used - reserved);
  }

  /** Null if the node has no finished replica of the block. */
  synchronized Block replica(long blockId) {
    return replicas.get(blockId);
  }

  synchronized boolean holdsOrAwaits(Block block) {
    return replicas.containsKey(block.getBlockId()) || arriving.contains(block.getBlockId());
  }

  synchronized void reserve(Block block) {
    arriving.add(block.getBlockId());
    reserved += block.getNumBytes();
  }

  synchronized void release(Block block) {
    arriving.remove(block.getBlockId());
    reserved -= block.getNumBytes();
  }

  synchronized void store(Block block) {
    replicas.put(block.getBlockId(), block);
    used += footprint(block);
  }

  /** Stores a new replica and reports it at once. The hint may be null. */
  synchronized void receive(Block block, String deleteHint) {
    store(block);
    // The NameNode may change the block that it is given.
    unreported.add(new ReceivedDeletedBlockInfo(new Block(block), BlockStatus.RECEIVED_BLOCK, deleteHint));
    StandIns.REPORTER.execute(StandIns.orHalt(this::reportChanges));
  }

  /** As on a DataNode, a deletion is reported with the next heartbeat or the next arrival. */
  private synchronized void delete(Block block) {
    Block held = replicas.remove(block.getBlockId());
    if (held != null) {
      used -= footprint(held);
      unreported.add(new ReceivedDeletedBlockInfo(new Block(held), BlockStatus.DELETED_BLOCK, null));
    }
  }

  void heartbeat() throws IOException {
    StorageReport[] usage;
    synchronized (this) {
      usage = new StorageReport[] {new StorageReport(storage, false, capacity, used, remaining(), used, 0)};
    }
    DatanodeCommand[] commands = nameNode.sendHeartbeat(id, usage, 0, 0, 0, throttle.moves(), 0, null, false,
        SlowPeerReports.EMPTY_REPORT, SlowDiskReports.EMPTY_REPORT).getCommands();
    reportChanges();
    for (DatanodeCommand command : commands) {
      if (command.getAction() == DatanodeProtocol.DNA_INVALIDATE) {
        for (Block block : ((BlockCommand) command).getBlocks()) {
          delete(block);
        }
      } else if (command.getAction() == DatanodeProtocol.DNA_BALANCERBANDWIDTHUPDATE) {
        throttle.setLimit(((BalancerBandwidthCommand) command).getBalancerBandwidthValue());
      }
    }
  }

  private void reportChanges() throws IOException {
    ReceivedDeletedBlockInfo[] changes;
    synchronized (this) {
      changes = unreported.toArray(new ReceivedDeletedBlockInfo[0]);
      unreported.clear();
    }
    if (changes.length > 0) {
      nameNode.blockReceivedAndDeleted(
          id, pool, new StorageReceivedDeletedBlocks[] {new StorageReceivedDeletedBlocks(storage, changes)});
    }
  }

  synchronized void reportAllBlocks() throws IOException {
    BlockListAsLongs.Builder list = BlockListAsLongs.builder();
    replicas.values().forEach(block -> list.add(new FinalizedReplica(block, null, null)));
    // Lease 0 is that of a report which an operator asked for: it need not wait its turn.
    nameNode.blockReport(id, pool, new StorageBlockReport[] {new StorageBlockReport(storage, list.build())},
        new BlockReportContext(1, 0, 1, 0));
  }
}
