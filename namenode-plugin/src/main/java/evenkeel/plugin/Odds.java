package evenkeel.plugin;

import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeStorageInfo;

/** Weights and rules laid over the nodes, ready to draw from. It never changes, so it needs no lock. */
public final class Odds {
  public static final Odds NONE = new Odds(Collections.emptyList(), null, null);

  final List<Seat> seats;
  /** Either is null if there is none to use. */
  final Weights weights;
  final Rules rules;
  private final Map<DatanodeDescriptor, Seat> byNode = new IdentityHashMap<>();
  /** By the block's replicas, less one, and then by the replica being drawn. */
  private final Map<StorageType, Urn[][]> urns = new EnumMap<>(StorageType.class);
  private final Map<String, Partition> partitions = new HashMap<>();

  Odds(List<Seat> seats, Weights weights, Rules rules) {
    this.seats = seats;
    this.weights = weights;
    this.rules = rules;
    seats.forEach(seat -> byNode.put(seat.node, seat));
    for (StorageType type : StorageType.values()) {
      if (weights != null && weights.covers(type)) {
        Urn[][] ofType = new Urn[Weights.MOST_COPIES][Weights.MOST_COPIES];
        for (int copies = 1; copies <= Weights.MOST_COPIES; copies++) {
          for (int replica = 0; replica < copies; replica++) {
            ofType[copies - 1][replica] = weights.urn(seats, type, copies, replica);
          }
        }
        urns.put(type, ofType);
      }
    }
    if (rules != null) {
      rules.hosts.forEach((label, hosts) -> partitions.put(label, new Partition(
          seats.stream().filter(seat -> seat.names().anyMatch(hosts::contains)).collect(Collectors.toList()),
          seats.size(), weights)));
    }
  }

  public boolean hasWeights() {
    return weights != null;
  }

  public boolean hasPartitions() {
    return !partitions.isEmpty();
  }

  /** Replicas past those that have weights of their own are drawn as a lone replica is. */
  Urn urn(StorageType type, int copies, int replica) {
    Urn[][] ofType = urns.get(type);
    int weighed = Math.min(copies, Weights.MOST_COPIES);
    return ofType == null ? Urn.EMPTY : replica < weighed ? ofType[weighed - 1][replica] : ofType[0][0];
  }

  boolean isFull(DatanodeDescriptor node, StorageType type) {
    Seat seat = byNode.get(node);
    return seat != null && seat.full.contains(type);
  }

  /** Where a file has to keep a replica, or null. */
  public Partition partitionOf(String path) {
    return hasPartitions() && path != null ? partitions.get(rules.labelOf(path)) : null;
  }

  /** A full node does not count: sparing its replicas would keep it full. */
  public boolean isLastInPartition(DatanodeStorageInfo replica, List<DatanodeStorageInfo> all) {
    return !isFull(replica.getDatanodeDescriptor(), replica.getStorageType()) && partitions.values().stream()
        .anyMatch(partition -> partition.holds(replica) && all.stream().filter(partition::holds).count() == 1);
  }
}
