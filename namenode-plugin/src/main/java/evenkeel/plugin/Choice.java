package evenkeel.plugin;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeStorageInfo;
import org.apache.hadoop.net.Node;

/** One try at placing one block, on one thread. */
public final class Choice {
  /** A cluster that refuses this many nodes is short of them, and a search by weight only costs time. */
  private static final int MOST_DRAWS = 64;

  private final Odds odds;
  private final int copies;
  private final Partition partition;
  private List<DatanodeStorageInfo> results;
  private Map<StorageType, Integer> wantedTypes;
  private int draws;
  private boolean fellOnFullNode;

  /** With a partition, each draw looks there first, until one replica is inside. */
  public Choice(Odds odds, int copies, Partition partition) {
    this.odds = odds;
    this.copies = copies;
    this.partition = partition;
  }

  /** Takes the default's own lists, which it updates as it goes. */
  public void follow(List<DatanodeStorageInfo> chosen, Map<StorageType, Integer> wanted) {
    results = chosen;
    wantedTypes = wanted;
  }

  public StorageType wantedType() {
    return wantedTypes.isEmpty() ? StorageType.DEFAULT : wantedTypes.keySet().iterator().next();
  }

  public DatanodeDescriptor draw(String scope, Collection<Node> excluded, StorageType type,
      Supplier<DatanodeDescriptor> byDefault) {
    DatanodeDescriptor node = null;
    if (draws++ < MOST_DRAWS) {
      if (partition != null && !partition.holdsAny(results)) {
        node = partition.urn(type).draw(scope, excluded);
      }
      if (node == null) {
        node = odds.urn(type, copies, results.size()).draw(scope, excluded);
      }
    }
    if (node == null) {
      node = byDefault.get();
      fellOnFullNode |= odds.hasWeights() && odds.isFull(node, type);
    }
    return node;
  }

  public boolean fellOnFullNode() {
    return fellOnFullNode;
  }
}
