package lab;

import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.List;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.hadoop.hdfs.net.DFSNetworkTopology;
import org.apache.hadoop.hdfs.protocol.DatanodeID;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.net.Node;

/** Racks from a file that is keyed by node name and by transfer port, and grows with the lab. */
public final class Racks implements DNSToSwitchMapping {
  private static String rackOf(String key) {
    Properties racks = new Properties();
    try (Reader file = Files.newBufferedReader(Paths.get(System.getProperty("lab.racks")))) {
      racks.load(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return racks.getProperty(key, racks.getProperty("*"));
  }

  @Override
  public List<String> resolve(List<String> names) {
    return names.stream().map(Racks::rackOf).collect(Collectors.toList());
  }

  @Override
  public void reloadCachedMappings() {}

  @Override
  public void reloadCachedMappings(List<String> names) {}

  /** For secure labs, where every node is called localhost and only its port tells it apart. */
  public static final class ByPort extends DFSNetworkTopology {
    @Override
    public void add(Node node) {
      node.setNetworkLocation(rackOf(Integer.toString(((DatanodeID) node).getXferPort())));
      super.add(node);
    }
  }
}
