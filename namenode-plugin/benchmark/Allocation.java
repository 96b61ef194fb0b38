import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Function;
import javax.management.ObjectName;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.BlockType;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.hdfs.security.token.block.ExportedBlockKeys;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManager;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.datanode.DataStorage;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.server.protocol.DatanodeRegistration;
import org.apache.hadoop.hdfs.server.protocol.DatanodeStorage;
import org.apache.hadoop.hdfs.server.protocol.NamenodeProtocols;
import org.apache.hadoop.hdfs.server.protocol.SlowDiskReports;
import org.apache.hadoop.hdfs.server.protocol.SlowPeerReports;
import org.apache.hadoop.hdfs.server.protocol.StorageReport;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.util.VersionInfo;

/**
 * Two real NameNodes in one JVM, one with the plugin, take turns at allocating blocks of three replicas. The
 * DataNodes only register. Calls skip the network and the edits are not synced, so nothing hides the plugin's cost.
 */
public final class Allocation {
  private static final String PLUGIN = "org.apache.hadoop.hdfs.server.blockmanagement.EvenkeelPlacement";
  private static final int WARM_ROUNDS = 30;
  private static final int ROUNDS = 61;
  private static final int BLOCKS = 500;
  private static final long VOLUME = 1L << 50;
  private static final int VOLUMES = 12;
  private static final String RULES = "{\"format\":\"evenkeel-rules\",\"version\":1,"
      + "\"paths\":{\"/labelled\":{\"read_on\":\"x\"}},\"partitions\":{\"x\":[%s]}}";

  private final NameNode nameNode;
  private final DistributedFileSystem fs;
  private final BlockManager blocks;
  private final List<DatanodeDescriptor> writers;
  private final Random random = new Random(1);

  private Allocation(String folder, boolean plugged, int nodes) throws IOException {
    Configuration conf = new HdfsConfiguration();
    conf.set("fs.defaultFS", "hdfs://127.0.0.1:0");
    conf.set("dfs.namenode.http-address", "127.0.0.1:0");
    conf.set("dfs.namenode.name.dir", "file://" + folder + "/names-" + plugged);
    conf.set("net.topology.node.switch.mapping.impl", "org.apache.hadoop.net.TableMapping");
    conf.set("net.topology.table.file.name", folder + "/racks");
    conf.set("dfs.namenode.datanode.registration.ip-hostname-check", "false");
    conf.set("dfs.namenode.heartbeat.recheck-interval", "86400000");
    if (plugged) {
      conf.set("dfs.block.replicator.classname", PLUGIN);
    }
    NameNode.format(conf);
    nameNode = NameNode.createNameNode(new String[0], conf);
    fs = (DistributedFileSystem) FileSystem.newInstance(conf);
    for (int at = 0; at < nodes; at++) {
      register(at);
    }
    blocks = nameNode.getNamesystem().getBlockManager();
    writers = blocks.getDatanodeManager().getDatanodeListForReport(DatanodeReportType.LIVE);
    for (String path : List.of("/plain", "/labelled")) {
      fs.create(new Path(path));
    }
  }

  private static String address(int at) {
    return "127.1." + at / 250 + "." + (at % 250 + 1);
  }

  private void register(int at) throws IOException {
    NamenodeProtocols calls = nameNode.getRpcServer();
    DatanodeID id = new DatanodeID(address(at), address(at), "n" + at, 1, 2, 3, 4);
    DatanodeRegistration node = calls.registerDatanode(new DatanodeRegistration(id,
        new DataStorage(calls.versionRequest()), new ExportedBlockKeys(), VersionInfo.getVersion()));
    StorageReport[] volumes = new StorageReport[VOLUMES];
    Arrays.setAll(volumes, i -> new StorageReport(new DatanodeStorage(at + "-" + i), false, VOLUME, 0, VOLUME, 0, 0));
    calls.sendHeartbeat(node, volumes, 0, 0, 0, 0, 0, null, false, SlowPeerReports.EMPTY_REPORT,
        SlowDiskReports.EMPTY_REPORT);
  }

  /** A third of the nodes weigh four times as much, and a tenth are in a partition. */
  private void publish(int nodes) throws Exception {
    List<String> weights = new ArrayList<>();
    List<String> partition = new ArrayList<>();
    for (int at = 0; at < nodes; at++) {
      weights.add("\"n" + at + "\":{\"of_one\":W,\"of_two\":[W,W],\"of_three\":[W,W,W]}"
          .replace("W", at % 3 == 0 ? "0.4" : "0.1"));
      if (at * 10 < nodes) {
        partition.add("\"" + address(at) + "\"");
      }
    }
    record("weights", "{\"format\":\"evenkeel-weights\",\"version\":1,\"expires_at\":\"2999-01-01T00:00:00Z\","
        + "\"storage\":{\"DISK\":{\"ceiling\":0.85,\"nodes\":{" + String.join(",", weights) + "}}}}");
    record("rules", String.format(RULES, String.join(",", partition)));
    for (int waited = 0; !bean("Weights").equals("in use") || !bean("Labels").equals(1); waited++) {
      if (waited > 60) {
        throw new IOException("the plugin did not load its weights");
      }
      Thread.sleep(1000);
    }
  }

  private void record(String name, String text) throws IOException {
    byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
    int chunk = 16_000;
    for (int at = 0; at < bytes.length; at += chunk) {
      Path part = new Path("/system/evenkeel/" + name + "/draft/" + at / chunk);
      fs.mkdirs(part);
      fs.setXAttr(part, "trusted.evenkeel.00", Arrays.copyOfRange(bytes, at, Math.min(bytes.length, at + chunk)));
    }
    Path folder = new Path("/system/evenkeel", name);
    fs.rename(new Path(folder, "draft"), new Path(folder, "1-1-" + bytes.length));
  }

  private static Object bean(String attribute) throws Exception {
    var beans = ManagementFactory.getPlatformMBeanServer();
    return beans.getAttribute(beans.queryNames(new ObjectName("evenkeel:*"), null).iterator().next(), attribute);
  }

  private Object addBlock(String path) throws IOException {
    String client = fs.getClient().getClientName();
    LocatedBlock block = nameNode.getRpcServer().addBlock(path, client, null, null, 0, null, null);
    nameNode.getRpcServer().abandonBlock(block.getBlock(), 0, path, client);
    return block;
  }

  private Object chooseFromInside(String path) throws IOException {
    return blocks.chooseTarget4NewBlock(path, 3, writers.get(random.nextInt(writers.size())), null, 128 << 20,
        List.of(), (byte) 0, BlockType.CONTIGUOUS, null, null);
  }

  private static double cpuMicros(Callable<Object> step) throws Exception {
    long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    for (int i = 0; i < BLOCKS; i++) {
      step.call();
    }
    return (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start) / 1e3 / BLOCKS;
  }

  private static void compare(String what, List<Allocation> both, Function<Allocation, Callable<Object>> step)
      throws Exception {
    double[][] micros = new double[2][ROUNDS];
    double[] ratios = new double[ROUNDS];
    for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
      int at = Math.max(0, round);
      for (int side : new int[] {round & 1, ~round & 1}) {
        micros[side][at] = cpuMicros(step.apply(both.get(side)));
      }
      ratios[at] = micros[0][at] / micros[1][at];
    }
    List.of(micros[0], micros[1], ratios).forEach(Arrays::sort);
    System.out.printf("%-42s default %6.1f us, plugin %6.1f us, speed ratio %.2f (quartiles %.2f to %.2f)%n", what,
        micros[0][ROUNDS / 2], micros[1][ROUNDS / 2], ratios[ROUNDS / 2], ratios[ROUNDS / 4], ratios[ROUNDS * 3 / 4]);
  }

  public static void main(String[] args) throws Exception {
    // The NameNodes' threads would keep a failed run alive.
    Thread.currentThread().setUncaughtExceptionHandler((thread, fault) -> {
      fault.printStackTrace();
      Runtime.getRuntime().halt(1);
    });
    DefaultMetricsSystem.setMiniClusterMode(true);
    int nodes = Integer.parseInt(args[1]);
    List<String> racks = new ArrayList<>();
    for (int at = 0; at < nodes; at++) {
      racks.add(address(at) + " /r" + at % Integer.parseInt(args[2]));
    }
    Files.write(Paths.get(args[0], "racks"), racks);
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
    List<Allocation> both = List.of(new Allocation(args[0], false, nodes), new Allocation(args[0], true, nodes));
    both.get(1).publish(nodes);

    System.out.printf("%d nodes in %s racks: the calling thread's CPU time for a block%n", nodes, args[2]);
    compare("addBlock and abandonBlock, from outside", both, it -> () -> it.addBlock("/plain"));
    compare("The same, under a label rule", both, it -> () -> it.addBlock("/labelled"));
    compare("The choice alone, from a DataNode", both, it -> () -> it.chooseFromInside("/plain"));
    compare("The same, under a label rule", both, it -> () -> it.chooseFromInside("/labelled"));
    System.out.println("Choices made by weight: " + bean("WeightedChoices"));
    Runtime.getRuntime().halt(0);
  }
}
