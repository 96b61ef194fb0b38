package evenkeel.plugin;

import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.apache.hadoop.fs.StorageType;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorage;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.net.NetworkTopology;
import org.apache.hadoop.net.Node;
import org.apache.hadoop.net.NodeBase;

/** A DataNode in service, as it was a moment ago. */
final class Seat {
  final DatanodeDescriptor node;
  final String rack;
  /** The types of storage that are under their ceiling, and those that are not. */
  final Set<StorageType> roomy = EnumSet.noneOf(StorageType.class);
  final Set<StorageType> full = EnumSet.noneOf(StorageType.class);
  private final NetworkTopology topology;

  private Seat(DatanodeDescriptor node, String rack, NetworkTopology topology, ToDoubleFunction<StorageType> ceiling) {
    this.node = node;
    this.rack = rack;
    this.topology = topology;
    Map<StorageType, Double> room = new EnumMap<>(StorageType.class);
    for (StorageReport volume : node.getStorageReports()) {
      if (volume.getStorage().getState() == DatanodeStorage.State.NORMAL) {
        StorageType type = volume.getStorage().getStorageType();
        room.merge(type, volume.getRemaining() - volume.getCapacity() * (1 - ceiling.applyAsDouble(type)), Double::sum);
      }
    }
    room.forEach((type, bytes) -> (bytes > 0 ? roomy : full).add(type));
  }

  /** Rack by rack. Takes only the topology's own lock, for one rack at a time. */
  static List<Seat> all(NetworkTopology topology, ToDoubleFunction<StorageType> ceiling) {
    List<Seat> seats = new ArrayList<>();
    collect(topology, NodeBase.ROOT, ceiling, seats);
    return seats;
  }

  private static void collect(NetworkTopology topology, String location, ToDoubleFunction<StorageType> ceiling,
      List<Seat> seats) {
    List<Node> children = topology.getDatanodesInRack(location);
    for (Node child : children == null ? new ArrayList<Node>() : children) {
      if (!(child instanceof DatanodeDescriptor)) {
        collect(topology, NodeBase.getPath(child), ceiling, seats);
      } else if (((DatanodeDescriptor) child).isInService()) {
        seats.add(new Seat((DatanodeDescriptor) child, location, topology, ceiling));
      }
    }
  }

  /** The node may have died or changed racks since. */
  boolean isOpenDespite(Collection<Node> excluded) {
    return !excluded.contains(node) && rack.equals(node.getNetworkLocation()) && topology.contains(node);
  }

  /** Its host or address, alone or with the port, in lower case. */
  Stream<String> names() {
    return Stream.of(node.getHostName(), node.getIpAddr())
        .map(name -> String.valueOf(name).toLowerCase(Locale.ROOT))
        .flatMap(name -> Stream.of(name, name + ":" + node.getXferPort()));
  }

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Seat)) {
      return false;
    }
    Seat that = (Seat) other;
    return node == that.node && rack.equals(that.rack) && roomy.equals(that.roomy) && full.equals(that.full);
  }

  @Override
  public int hashCode() {
    return Objects.hash(node, rack);
  }
}
