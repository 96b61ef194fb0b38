package lab;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.hdfs.client.BlockReportOptions;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.datanode.fsdataset.FsDatasetSpi;

/** The DataNodes that run in this JVM. */
final class DataNodes {
  static final Map<String, DataNode> RUNNING = new ConcurrentHashMap<>();

  private DataNodes() {}

  private static DataNode named(Args args) {
    return RUNNING.get(args.text("name"));
  }

  static void start(Args args) throws IOException {
    RUNNING.put(args.text("name"), DataNode.createDataNode(new String[0], args.settings()));
  }

  static void stop(Args args) {
    RUNNING.remove(args.text("name")).shutdown();
  }

  /** What the node's disks hold now, or null while it is still starting. */
  static Map<String, Long> usage(Args args) throws IOException {
    DataNode node = named(args);
    if (!node.isDatanodeFullyStarted()) {
      return null;
    }
    FsDatasetSpi<?> dataset = node.getFSDataset();
    Map<String, Long> usage = new HashMap<>();
    usage.put("capacity", dataset.getCapacity());
    usage.put("used", dataset.getDfsUsed());
    usage.put("remaining", dataset.getRemaining());
    return usage;
  }

  static void resize(Args args) throws IOException {
    SizedDisks.resize(named(args).getFSDataset(), args.settings());
  }

  static void checkDisks(Args args) throws IOException {
    named(args).checkDiskError();
  }

  static void reportBlocks(Args args) throws IOException {
    named(args).triggerBlockReport(new BlockReportOptions.Factory().setIncremental(false).build());
  }

  static Map<String, Number> metrics(Args args) {
    return Metrics.of(named(args).getMetrics().name());
  }
}
