package evenkeel.plugin;

import java.util.Collections;
import java.util.EnumMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeStorageInfo;
import org.apache.hadoop.net.NodeBase;

/** The nodes of one YARN label. */
public final class Partition {
  private final Set<DatanodeDescriptor> nodes = Collections.newSetFromMap(new IdentityHashMap<>());
  private final Map<StorageType, Urn> urns = new EnumMap<>(StorageType.class);
  private final boolean small;

  /** Without weights, which may be null, its nodes are drawn evenly. */
  Partition(List<Seat> seats, int clusterSize, Weights weights) {
    small = seats.size() * 4 <= clusterSize;
    seats.forEach(seat -> nodes.add(seat.node));
    for (StorageType type : StorageType.values()) {
      urns.put(type, weights != null && weights.covers(type) ? weights.urn(seats, type, 1, 0)
          : new Urn(seats, seat -> seat.roomy.contains(type) ? 1 : 0));
    }
  }

  /** A plain draw would mostly miss it, so aiming at it from the start saves a try and adds little to its share. */
  public boolean isSmall() {
    return small;
  }

  Urn urn(StorageType type) {
    return urns.get(type);
  }

  boolean holds(DatanodeStorageInfo replica) {
    return nodes.contains(replica.getDatanodeDescriptor());
  }

  public boolean holdsAny(List<DatanodeStorageInfo> replicas) {
    return replicas.stream().anyMatch(this::holds);
  }

  /** Null if none has room. */
  public DatanodeDescriptor anyNode() {
    for (Urn urn : urns.values()) {
      DatanodeDescriptor node = urn.draw(NodeBase.ROOT, Collections.emptySet());
      if (node != null) {
        return node;
      }
    }
    return null;
  }
}
