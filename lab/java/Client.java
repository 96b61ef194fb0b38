package lab;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Hadoop's own client and administration commands. */
final class Client {
  private static Configuration cluster;
  private static Configuration conf;

  private Client() {}

  static synchronized Configuration clusterConf() {
    if (cluster == null) {
      cluster = new HdfsConfiguration();
      // Parse the XML once: copies share the result.
      cluster.size();
    }
    return new HdfsConfiguration(cluster);
  }

  static void configure(Args args) throws IOException {
    conf = args.settings();
    UserGroupInformation.setConfiguration(conf);
    if (args.has("keytab")) {
      UserGroupInformation.loginUserFromKeytab(args.text("principal"), args.text("keytab"));
    }
  }

  static DistributedFileSystem fs(Path path) throws IOException {
    UserGroupInformation.getLoginUser().checkTGTAndReloginFromKeytab();
    return (DistributedFileSystem) path.getFileSystem(conf);
  }

  static List<Map<String, Object>> report(Args args) throws IOException {
    List<Map<String, Object>> nodes = new ArrayList<>();
    for (DatanodeInfo info : fs(new Path(args.text("path"))).getDataNodeStats(DatanodeReportType.LIVE)) {
      Map<String, Object> node = new HashMap<>();
      node.put("port", info.getXferPort());
      node.put("uuid", info.getDatanodeUuid());
      node.put("rack", info.getNetworkLocation());
      node.put("capacity", info.getCapacity());
      node.put("used", info.getDfsUsed());
      node.put("pool_used", info.getBlockPoolUsed());
      node.put("remaining", info.getRemaining());
      node.put("state", info.getAdminState().name());
      nodes.add(node);
    }
    return nodes;
  }

  static Map<String, Object> tool(Args args) throws Exception {
    PrintStream log = System.err;
    ByteArrayOutputStream printed = new ByteArrayOutputStream();
    Map<String, Object> result = new HashMap<>();
    UserGroupInformation.getLoginUser().checkTGTAndReloginFromKeytab();
    try (PrintStream capture = new PrintStream(printed, true, "UTF-8")) {
      System.setOut(capture);
      System.setErr(capture);
      Configuration own = new Configuration(conf);
      Tool tool = (Tool) Class.forName(args.text("class")).getConstructor(Configuration.class).newInstance(own);
      result.put("code", ToolRunner.run(own, tool, args.texts("args")));
    } finally {
      System.setOut(log);
      System.setErr(log);
    }
    result.put("text", printed.toString("UTF-8"));
    return result;
  }
}
