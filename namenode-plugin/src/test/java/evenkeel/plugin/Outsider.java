package evenkeel.plugin;

import com.google.gson.Gson;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.DFSClient;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.DatanodeInfo;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;
import org.apache.hadoop.net.StandardSocketFactory;
import org.apache.hadoop.util.Tool;

/**
 * The tests' client, which runs inside a lab and prints JSON.
 *
 * <pre>
 * state                                                   each NameNode's bean
 * write     inside|outside PATH REPLICAS BLOCKS
 * allocate  inside|outside PATH REPLICAS BLOCKS           each block's ports; nothing is stored
 * </pre>
 */
public final class Outsider extends Configured implements Tool {
  public Outsider(Configuration conf) {
    super(conf);
  }

  /** A lab's DataNodes are all at 127.0.0.1, so a client from there would count as one of them. */
  public static final class OtherLoopback extends StandardSocketFactory {
    @Override
    public Socket createSocket() {
      return new Socket() {
        @Override
        public void bind(SocketAddress ignored) throws IOException {
          super.bind(new InetSocketAddress("127.0.0.2", 0));
        }

        @Override
        public void connect(SocketAddress address, int timeout) throws IOException {
          if (!isBound()) {
            bind(null);
          }
          super.connect(address, timeout);
        }
      };
    }
  }

  @Override
  public int run(String[] args) throws IOException, JMException, ReflectiveOperationException {
    System.out.println(new Gson().toJson(args[0].equals("state") ? state() : place(args)));
    return 0;
  }

  private static List<Map<String, Object>> state() throws JMException {
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    List<Map<String, Object>> all = new ArrayList<>();
    for (ObjectName name : beans.queryNames(new ObjectName("evenkeel:*"), null)) {
      Map<String, Object> bean = new TreeMap<>();
      for (String key : Arrays.asList("Weights", "ExpiresAt", "Labels", "WeightedChoices")) {
        bean.put(key, beans.getAttribute(name, key));
      }
      all.add(bean);
    }
    return all;
  }

  private List<List<Integer>> place(String[] args) throws IOException, ReflectiveOperationException {
    Configuration conf = getConf();
    if (args[1].equals("outside")) {
      conf.set("hadoop.rpc.socket.factory.class.default", OtherLoopback.class.getName());
    }
    Path path = new Path(args[2]);
    int blocks = Integer.parseInt(args[4]);
    List<List<Integer>> placed = new ArrayList<>();
    try (DistributedFileSystem fs = (DistributedFileSystem) FileSystem.newInstance(conf);
        OutputStream out = fs.create(path, Short.parseShort(args[3]))) {
      DFSClient client = fs.getClient();
      for (int i = 0; i < blocks; i++) {
        if (args[0].equals("write")) {
          out.write(new byte[(int) fs.getDefaultBlockSize(path)]);
        } else {
          LocatedBlock block =
              client.getNamenode().addBlock(args[2], client.getClientName(), null, null, 0, null, null);
          client.getNamenode().abandonBlock(block.getBlock(), 0, args[2], client.getClientName());
          // Its return type differs between versions.
          DatanodeInfo[] nodes = (DatanodeInfo[]) LocatedBlock.class.getMethod("getLocations").invoke(block);
          placed.add(Arrays.stream(nodes).map(DatanodeInfo::getXferPort).collect(Collectors.toList()));
        }
      }
    }
    return placed;
  }
}
