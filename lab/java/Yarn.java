package lab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.v2.hs.JobHistoryServer;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;

/** The YARN daemons that run in this JVM. */
final class Yarn {
  private static final StateChangeRequestInfo BY_USER = new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER);
  private static ResourceManager manager;

  private Yarn() {}

  private static void start(Service daemon, Configuration conf) {
    daemon.init(new YarnConfiguration(conf));
    daemon.start();
  }

  static void startResourceManager(Args args) {
    manager = new ResourceManager();
    start(manager, args.settings());
  }

  static void startNodeManager(Args args) {
    start(new NodeManager(), args.settings());
  }

  static void startHistoryServer(Args args) {
    start(new JobHistoryServer(), new JobConf(args.settings()));
  }

  static void activate(Args args) throws IOException {
    manager.getRMContext().getRMAdminService().transitionToActive(BY_USER);
  }

  static void standBy(Args args) throws IOException {
    manager.getRMContext().getRMAdminService().transitionToStandby(BY_USER);
  }

  /** The hosts whose NodeManagers the scheduler knows. */
  static List<String> hosts(Args args) {
    List<String> hosts = new ArrayList<>();
    manager.getRMContext().getRMNodes().keySet().stream()
        .filter(node -> manager.getResourceScheduler().getNodeReport(node) != null)
        .forEach(node -> hosts.add(node.getHost()));
    return hosts;
  }
}
