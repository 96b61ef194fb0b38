package evenkeel.plugin;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.StorageType;

/** What {@code evenkeel publish} wrote. */
final class Weights extends Stored {
  static final int MOST_COPIES = 3;

  private String expiresAt;
  private Map<String, OfStorage> storage;
  transient Instant expiry;

  private static final class OfStorage {
    private double ceiling;
    private Map<String, OfNode> nodes;
  }

  private static final class OfNode {
    private Double ofOne;
    private double[] ofTwo;
    private double[] ofThree;

    double in(int copies, int replica) {
      return copies == 1 ? ofOne : copies == 2 ? ofTwo[replica] : ofThree[replica];
    }
  }

  static Weights parse(String text) {
    Weights weights = parse(text, Weights.class, "evenkeel-weights");
    require(weights.expiresAt != null && weights.storage != null, "it lacks expires_at or storage");
    weights.expiry = Instant.parse(weights.expiresAt);
    for (OfStorage ofStorage : weights.storage.values()) {
      require(ofStorage != null && ofStorage.nodes != null, "a storage type lacks its nodes");
      requireFractions(1, ofStorage.ceiling);
      for (OfNode node : ofStorage.nodes.values()) {
        require(node != null && node.ofOne != null, "a node lacks a weight");
        requireFractions(1, node.ofOne);
        requireFractions(2, node.ofTwo);
        requireFractions(3, node.ofThree);
      }
    }
    return weights;
  }

  private static void requireFractions(int count, double... figures) {
    require(figures != null && figures.length == count, "a node lacks a weight");
    require(Arrays.stream(figures).allMatch(it -> it >= 0 && it <= 1), "a figure is not between 0 and 1");
  }

  boolean covers(StorageType type) {
    return storage.containsKey(type.name());
  }

  double ceiling(StorageType type) {
    return storage.get(type.name()).ceiling;
  }

  /** Of the seats that have room. One that joined after the weights were published gets the median. */
  Urn urn(List<Seat> seats, StorageType type, int copies, int replica) {
    Map<String, OfNode> nodes = storage.get(type.name()).nodes;
    double[] sorted = nodes.values().stream().mapToDouble(node -> node.in(copies, replica)).sorted().toArray();
    double median = sorted.length == 0 ? 1 : sorted[sorted.length / 2];
    return new Urn(seats, seat -> {
      OfNode node = nodes.get(seat.node.getDatanodeUuid());
      return !seat.roomy.contains(type) ? 0 : node == null ? median : node.in(copies, replica);
    });
  }
}
