package lab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.security.token.block.BlockTokenSecretManager;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeDescriptor;
import org.apache.hadoop.hdfs.server.blockmanagement.DatanodeManager;
import org.apache.hadoop.hdfs.server.common.HdfsServerConstants.StartupOption;
import org.apache.hadoop.hdfs.server.namenode.EditLogFileOutputStream;
import org.apache.hadoop.hdfs.server.namenode.FSNamesystem;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.service.Service;
import org.apache.log4j.FileAppender;
import org.apache.log4j.Level;
import org.apache.log4j.Logger;
import org.apache.log4j.PatternLayout;

/** The NameNodes and the Router that run in this JVM. */
final class NameNodes {
  private static final Map<String, NameNode> RUNNING = new HashMap<>();
  private static final StateChangeRequestInfo BY_USER = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);

  static {
    EditLogFileOutputStream.setShouldSkipFsyncForTesting(true);
  }

  private NameNodes() {}

  static NameNode named(Args args) {
    return RUNNING.get(args.text("name"));
  }

  private static DatanodeManager dataNodes(Args args) {
    return named(args).getNamesystem().getBlockManager().getDatanodeManager();
  }

  static void format(Args args) throws IOException {
    StartupOption.FORMAT.setClusterId(args.text("cluster"));
    NameNode.format(args.settings());
  }

  static void start(Args args) throws IOException {
    NameNode node = NameNode.createNameNode(new String[0], args.settings());
    RUNNING.put(args.text("name"), node);
    if (args.has("key_rotation_ms")) {
      // Hadoop's own settings for these count in whole minutes.
      BlockTokenSecretManager keys = node.getNamesystem().getBlockManager().getBlockTokenSecretManager();
      keys.setKeyUpdateIntervalForTesting(args.number("key_rotation_ms"));
      keys.setTokenLifetime(args.number("key_rotation_ms"));
    }
  }

  static void stop(Args args) {
    NameNode node = RUNNING.remove(args.text("name"));
    node.stop();
    node.join();
  }

  static void activate(Args args) throws IOException {
    named(args).getRpcServer().transitionToActive(BY_USER);
  }

  static void standBy(Args args) throws IOException {
    named(args).getRpcServer().transitionToStandby(BY_USER);
  }

  static void refreshNodes(Args args) throws IOException {
    dataNodes(args).refreshNodes(args.settings());
  }

  static Map<String, Object> state(Args args) {
    FSNamesystem names = named(args).getNamesystem();
    List<Integer> ports = new ArrayList<>();
    for (DatanodeDescriptor node : dataNodes(args).getDatanodeListForReport(DatanodeReportType.LIVE)) {
      if (node.getStorageInfos().length > 0) {
        ports.add(node.getXferPort());
      }
    }
    Map<String, Object> state = new HashMap<>();
    state.put("live_ports", ports);
    state.put("safe_mode", names.isInSafeMode());
    state.put("stale_storages", dataNodes(args).getDatanodeListForReport(DatanodeReportType.LIVE).stream()
        .flatMap(node -> java.util.Arrays.stream(node.getStorageInfos()))
        .filter(storage -> storage.areBlockContentsStale()).count());
    return state;
  }

  static Map<String, Number> calls(Args args) {
    return Metrics.of("RpcDetailedActivityForPort" + named(args).getNameNodeAddress().getPort());
  }

  static void startAuditLog(Args args) throws IOException {
    Logger audit = Logger.getLogger(FSNamesystem.class.getName() + ".audit");
    audit.addAppender(new FileAppender(new PatternLayout("%d{ISO8601} %p %c{2}: %m%n"), args.text("file")));
    audit.setAdditivity(false);
    audit.setLevel(Level.INFO);
  }

  static void startRouter(Args args) throws ReflectiveOperationException {
    Class<?> type = Class.forName("org.apache.hadoop.hdfs.server.federation.router.Router");
    Service router = (Service) type.getConstructor().newInstance();
    router.init(args.settings());
    router.start();
  }
}
