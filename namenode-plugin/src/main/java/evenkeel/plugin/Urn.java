package evenkeel.plugin;

import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.ToDoubleFunction;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.net.Node;

/** Nodes to draw by weight: from anywhere, from one rack, or from all racks but one. */
final class Urn {
  static final Urn EMPTY = new Urn(Collections.emptyList(), seat -> 0);

  private static final int QUICK_TRIES = 8;
  private static final int[] NO_NODES = {0, 0};

  private final Seat[] seats;
  /** The sum of the weights before each seat, and last of all of them. */
  private final double[] starts;
  /** Each rack's first seat and the one after its last, under both of the scopes that name it. */
  private final Map<String, int[]> ranges = new HashMap<>();

  /** The seats come rack by rack. */
  Urn(List<Seat> candidates, ToDoubleFunction<Seat> weight) {
    seats = candidates.stream().filter(seat -> weight.applyAsDouble(seat) > 0).toArray(Seat[]::new);
    starts = new double[seats.length + 1];
    ranges.put("", new int[] {0, seats.length});
    for (int at = 0; at < seats.length; at++) {
      starts[at + 1] = starts[at] + weight.applyAsDouble(seats[at]);
      int[] range = ranges.get(seats[at].rack);
      if (range == null) {
        range = new int[] {at, at};
        ranges.put(seats[at].rack, range);
        ranges.put("~" + seats[at].rack, range);
      }
      range[1] = at + 1;
    }
  }

  /** Null if the scope has no node left. A scope is Hadoop's: empty, "/rack" or "~/rack". */
  DatanodeDescriptor draw(String scope, Collection<Node> excluded) {
    boolean outside = scope.startsWith("~");
    int[] range = ranges.getOrDefault(scope, NO_NODES);
    int from = range[0];
    int to = range[1];
    if (to - from == (outside ? seats.length : 0)) {
      return null;
    }
    double inRange = starts[to] - starts[from];
    for (int tries = 0; tries < QUICK_TRIES; tries++) {
      double point = ThreadLocalRandom.current().nextDouble() * (outside ? starts[seats.length] - inRange : inRange);
      point += !outside ? starts[from] : point >= starts[from] ? inRange : 0;
      int found = Arrays.binarySearch(starts, point);
      int at = Math.min(found >= 0 ? found : -found - 2, seats.length - 1);
      // Rounding can land a point just past the edge.
      if ((from <= at && at < to) != outside && seats[at].isOpenDespite(excluded)) {
        return seats[at].node;
      }
    }
    return search(from, to, outside, excluded);
  }

  /** The same draw, for when most of the weight is excluded. */
  private DatanodeDescriptor search(int from, int to, boolean outside, Collection<Node> excluded) {
    DatanodeDescriptor drawn = null;
    double seen = 0;
    for (int at = outside ? 0 : from; at < (outside ? seats.length : to); at++) {
      if ((from <= at && at < to) != outside && seats[at].isOpenDespite(excluded)) {
        double weight = starts[at + 1] - starts[at];
        seen += weight;
        if (ThreadLocalRandom.current().nextDouble() * seen <= weight) {
          drawn = seats[at].node;
        }
      }
    }
    return drawn;
  }
}
