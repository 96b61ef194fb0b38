package org.apache.hadoop.hdfs.server.blockmanagement;

import evenkeel.plugin.Choice;
import evenkeel.plugin.Odds;
import evenkeel.plugin.Partition;
import evenkeel.plugin.Watcher;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.AddBlockFlag;
import org.apache.hadoop.hdfs.protocol.BlockStoragePolicy;
import org.apache.hadoop.net.NetworkTopology;
import org.apache.hadoop.net.Node;
import org.apache.hadoop.util.Time;

/**
 * Hadoop's default placement, with its random draws made by the weights that evenkeel publishes. The default's own
 * code still says where to draw, and judges every node drawn.
 *
 * <p>It lives in Hadoop's package because {@code initialize} takes a type that is private to it.
 */
public final class EvenkeelPlacement extends BlockPlacementPolicyDefault {
  /** The choice that this thread is making, if it makes it by weight. */
  private static final ThreadLocal<Choice> CHOICE = new ThreadLocal<>();

  private Watcher watcher;

  @Override
  public void initialize(Configuration conf, FSClusterStats stats, NetworkTopology topology, Host2NodesMap hosts) {
    super.initialize(conf, stats, topology, hosts);
    // Hadoop's fsck and balancer make instances too, without stats, and place nothing.
    watcher = stats == null ? null : Watcher.start(conf, topology);
  }

  private Odds odds() {
    return watcher == null ? Odds.NONE : watcher.odds();
  }

  @Override
  public DatanodeStorageInfo[] chooseTarget(String path, int count, Node writer, List<DatanodeStorageInfo> chosen,
      boolean returnChosen, Set<Node> excluded, long blockSize, BlockStoragePolicy policy,
      EnumSet<AddBlockFlag> flags) {
    return chooseTarget(path, count, writer, chosen, returnChosen, excluded, blockSize, policy, flags, null);
  }

  @Override
  public DatanodeStorageInfo[] chooseTarget(String path, int count, Node writer, List<DatanodeStorageInfo> chosen,
      boolean returnChosen, Set<Node> excluded, long blockSize, BlockStoragePolicy policy,
      EnumSet<AddBlockFlag> flags, EnumMap<StorageType, Integer> types) {
    Odds odds = odds();
    try {
      Partition partition = odds.partitionOf(path);
      if (odds.hasWeights() || partition != null) {
        // The default changes both collections, and a block may take several tries.
        Function<Node, DatanodeStorageInfo[]> place = from -> super.chooseTarget(path, count, from, chosen,
            returnChosen, excluded == null ? null : new HashSet<>(excluded), blockSize, policy, flags,
            types == null ? null : types.clone());
        int copies = chosen.isEmpty() ? count : 1;
        Choice choice = new Choice(odds, copies, partition != null && partition.isSmall() ? partition : null);
        DatanodeStorageInfo[] targets = making(choice, place, writer);
        // Weights that force a replica onto a full node must not give it more than the default would.
        if (choice.fellOnFullNode()) {
          targets = place.apply(writer);
        } else if (odds.hasWeights()) {
          watcher.countWeighted();
        }
        if (partition == null || partition.holdsAny(chosen) || partition.holdsAny(Arrays.asList(targets))) {
          return targets;
        }
        for (Node from : writersToTry(writer, chosen, flags, partition)) {
          DatanodeStorageInfo[] inside = making(new Choice(odds, copies, partition), place, from);
          if (inside.length >= targets.length && partition.holdsAny(Arrays.asList(inside))) {
            return inside;
          }
        }
        return targets;
      }
    } catch (RuntimeException | LinkageError e) {
      watcher.report(e);
    }
    return super.chooseTarget(path, count, writer, chosen, returnChosen, excluded, blockSize, policy, flags, types);
  }

  private static DatanodeStorageInfo[] making(Choice choice, Function<Node, DatanodeStorageInfo[]> place, Node from) {
    CHOICE.set(choice);
    try {
      return place.apply(from);
    } finally {
      CHOICE.set(null);
    }
  }

  /** The writer decides which racks are drawn from. If its own cannot reach the partition, another's may. */
  private static List<Node> writersToTry(Node writer, List<DatanodeStorageInfo> chosen, EnumSet<AddBlockFlag> flags,
      Partition partition) {
    boolean avoidsWriter = flags != null && !flags.isEmpty();
    return avoidsWriter ? Collections.singletonList(writer)
        : Arrays.asList(writer, chosen.isEmpty() ? null : partition.anyNode());
  }

  @Override
  protected DatanodeStorageInfo chooseRandom(int count, String scope, Set<Node> excluded, long blockSize,
      int mostInRack, List<DatanodeStorageInfo> results, boolean avoidStale, EnumMap<StorageType, Integer> types)
      throws NotEnoughReplicasException {
    Choice choice = CHOICE.get();
    if (choice != null) {
      choice.follow(results, types);
    }
    return super.chooseRandom(count, scope, excluded, blockSize, mostInRack, results, avoidStale, types);
  }

  @Override
  protected DatanodeDescriptor chooseDataNode(String scope, Collection<Node> excluded) {
    Choice choice = CHOICE.get();
    return choice == null ? super.chooseDataNode(scope, excluded)
        : choice.draw(scope, excluded, choice.wantedType(), () -> super.chooseDataNode(scope, excluded));
  }

  @Override
  protected DatanodeDescriptor chooseDataNode(String scope, Collection<Node> excluded, StorageType type) {
    Choice choice = CHOICE.get();
    return choice == null ? super.chooseDataNode(scope, excluded, type)
        : choice.draw(scope, excluded, type, () -> super.chooseDataNode(scope, excluded, type));
  }

  /**
   * Called only when no delete hint applies. Hadoop does not say which file the block is of, so the last replica
   * in a partition is spared for every block, as long as the rack rules offer another.
   */
  @Override
  public DatanodeStorageInfo chooseReplicaToDelete(Collection<DatanodeStorageInfo> sharingRack,
      Collection<DatanodeStorageInfo> aloneInRack, List<StorageType> excessTypes,
      Map<String, List<DatanodeStorageInfo>> byRack) {
    Odds odds = odds();
    if (odds.hasPartitions()) {
      List<DatanodeStorageInfo> all = new ArrayList<>(sharingRack);
      all.addAll(aloneInRack);
      List<DatanodeStorageInfo> offered = new ArrayList<>(pickupReplicaSet(sharingRack, aloneInRack, byRack));
      offered.removeIf(it -> !excessTypes.contains(it.getStorageType())
          || !isLate(it.getDatanodeDescriptor()) && odds.isLastInPartition(it, all));
      if (!offered.isEmpty()) {
        return super.chooseReplicaToDelete(offered, Collections.emptyList(), excessTypes, Collections.emptyMap());
      }
    }
    return super.chooseReplicaToDelete(sharingRack, aloneInRack, excessTypes, byRack);
  }

  /** Such a node may be dying, so its replica is never kept in place of a sound one. */
  private boolean isLate(DatanodeDescriptor node) {
    return Time.monotonicNow() - node.getLastUpdateMonotonic() > heartbeatInterval * tolerateHeartbeatMultiplier;
  }
}
