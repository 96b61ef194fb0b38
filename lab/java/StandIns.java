package lab;

import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.protocol.Block;
import org.apache.hadoop.hdfs.protocol.ClientDatanodeProtocol;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.SafeModeAction;
import org.apache.hadoop.hdfs.protocol.proto.ClientDatanodeProtocolProtos.ClientDatanodeProtocolService;
import org.apache.hadoop.hdfs.protocolPB.ClientDatanodeProtocolPB;
import org.apache.hadoop.hdfs.protocolPB.ClientDatanodeProtocolServerSideTranslatorPB;
import org.apache.hadoop.hdfs.server.blockmanagement.BlockManager;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeStorageInfo;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.hdfs.util.RwLockMode;
import org.apache.hadoop.ipc.ProtobufRpcEngine2;
import org.apache.hadoop.ipc.RPC;

/** The stand-in DataNodes of this JVM's NameNode, which they call directly and not over RPC. */
final class StandIns {
  static final String HOST = "127.0.0.1";
  /** Makes every call to the NameNode, so that its lock never holds up a move. */
  static final ScheduledExecutorService REPORTER = Executors.newSingleThreadScheduledExecutor();

  private static final List<StandIn> NODES = new ArrayList<>();
  private static final Map<Integer, Integer> INDEX_BY_PORT = new HashMap<>();
  private static NameNode nameNode;
  private static StandInMoves moves;
  private static List<Block> blocks;

  private StandIns() {}

  interface Duty {
    void run() throws IOException;
  }

  /** A stand-in that fell silent would spoil the figures unseen, so a failure ends the lab. */
  static Runnable orHalt(Duty duty) {
    return () -> {
      try {
        duty.run();
      } catch (Throwable failure) {
        failure.printStackTrace();
        Runtime.getRuntime().halt(1);
      }
    };
  }

  /** Null if no stand-in has this transfer port. */
  static StandIn at(int port) {
    Integer index = INDEX_BY_PORT.get(port);
    return index == null ? null : NODES.get(index);
  }

  static void setSafeMode(boolean on) throws IOException {
    nameNode.getRpcServer().setSafeMode(on ? SafeModeAction.SAFEMODE_ENTER : SafeModeAction.SAFEMODE_LEAVE, false);
  }

  static void start(Args args) throws Exception {
    nameNode = NameNodes.named(args);
    Configuration conf = Client.clusterConf();
    moves = new StandInMoves(conf);
    StandInPorts ports = new StandInPorts(moves);
    int ipcPort = (int) args.number("ipc_port");
    for (Args spec : args.list("nodes")) {
      String name = spec.text("name");
      String uuid = UUID.nameUUIDFromBytes(name.getBytes(StandardCharsets.UTF_8)).toString();
      DatanodeID address = new DatanodeID(HOST, name, uuid, ports.listen(), (int) args.number("web_port"), 0, ipcPort);
      INDEX_BY_PORT.put(address.getXferPort(), NODES.size());
      NODES.add(new StandIn(nameNode.getRpcServer(), address, spec));
    }
    fill(args);
    long interval = conf.getTimeDuration("dfs.heartbeat.interval", 3, TimeUnit.SECONDS, TimeUnit.MILLISECONDS);
    for (int i = 0; i < NODES.size(); i++) {
      REPORTER.scheduleAtFixedRate(
          orHalt(NODES.get(i)::heartbeat), interval * i / NODES.size(), interval, TimeUnit.MILLISECONDS);
    }
    serveLimit(conf, ipcPort);
    new Thread(orHalt(ports::serve), "stand-ins").start();
  }

  private static void fill(Args args) throws Exception {
    int[][] layout = Host.GSON.fromJson(args.text("layout"), int[][].class);
    blocks = StandInFiles.create(nameNode, layout.length, args);
    for (int i = 0; i < layout.length; i++) {
      for (int holder : layout[i]) {
        NODES.get(holder).store(blocks.get(i));
      }
    }
    for (StandIn node : NODES) {
      // A report counts only after a heartbeat.
      node.heartbeat();
      node.reportAllBlocks();
    }
    setSafeMode(false);
  }

  /** All stand-ins have one limit, so one IPC port can answer for them. */
  private static void serveLimit(Configuration conf, int port) throws IOException {
    Class<?>[] protocol = {ClientDatanodeProtocol.class};
    Object node = Proxy.newProxyInstance(StandIns.class.getClassLoader(), protocol, (self, method, ignored) -> {
      if (!method.getName().equals("getBalancerBandwidth")) {
        throw new IOException("a stand-in does not answer " + method.getName());
      }
      return NODES.get(0).throttle.limit();
    });
    RPC.setProtocolEngine(conf, ClientDatanodeProtocolPB.class, ProtobufRpcEngine2.class);
    new RPC.Builder(conf).setProtocol(ClientDatanodeProtocolPB.class).setBindAddress(HOST).setPort(port)
        .setInstance(ClientDatanodeProtocolService.newReflectiveBlockingService(
            new ClientDatanodeProtocolServerSideTranslatorPB((ClientDatanodeProtocol) node)))
        .build().start();
  }

  static long[] used(Args args) {
    return NODES.stream().mapToLong(StandIn::used).toArray();
  }

  static long[] traffic(Args args) {
    return moves.traffic();
  }

  /** Whether every move has ended, and every deletion that it caused is done and reported. */
  static boolean settled(Args args) throws Exception {
    BlockManager manager = nameNode.getNamesystem().getBlockManager();
    boolean idle = moves.count() == 0;
    REPORTER.submit(orHalt(manager::flushBlockOps)).get();
    return idle && manager.getExcessBlocksCount() == 0 && manager.getPendingDeletionBlocksCount() == 0;
  }

  /** For each block of the first fill, the nodes that the NameNode lists and that do hold it. */
  static List<List<Integer>> holders(Args args) {
    List<List<Integer>> all = new ArrayList<>();
    nameNode.getNamesystem().readLock(RwLockMode.GLOBAL);
    try {
      for (Block block : blocks) {
        List<Integer> holders = new ArrayList<>();
        for (DatanodeStorageInfo storage : nameNode.getNamesystem().getBlockManager().getStorages(block)) {
          int index = INDEX_BY_PORT.get(storage.getDatanodeDescriptor().getXferPort());
          if (NODES.get(index).replica(block.getBlockId()) != null) {
            holders.add(index);
          }
        }
        all.add(holders);
      }
    } finally {
      nameNode.getNamesystem().readUnlock(RwLockMode.GLOBAL, "listStandInHolders");
    }
    return all;
  }
}
