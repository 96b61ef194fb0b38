package evenkeel.plugin;

import java.io.IOException;
import java.net.URI;
import java.security.PrivilegedExceptionAction;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** This NameNode and its HA peers, called as any client would, so that a standby has its weights ready. */
final class NameNodes {
  private static final String ADDRESS = "dfs.namenode.rpc-address";

  private final Configuration conf;
  private final Map<String, FileSystem> clients = new HashMap<>();
  private String lastAnswered;

  NameNodes(Configuration conf) {
    this.conf = conf;
  }

  String ownAddress() {
    String address = conf.getTrimmed(ADDRESS, "");
    return address.isEmpty() ? String.valueOf(FileSystem.getDefaultUri(conf).getAuthority()) : address;
  }

  /** From whichever is active, as the NameNode's own user, who is a superuser and has a Kerberos login. */
  <T> Record<T> reread(Record<T> record) throws IOException, InterruptedException {
    Exception failure = null;
    for (String address : addresses()) {
      try {
        Record<T> read = UserGroupInformation.getLoginUser()
            .doAs((PrivilegedExceptionAction<Record<T>>) () -> record.reread(client(address)));
        lastAnswered = address;
        return read;
      } catch (IOException | IllegalArgumentException e) {
        // The second is Hadoop's word for a host that does not resolve.
        failure = e;
      }
    }
    throw new IOException("no NameNode of " + addresses() + " answers: " + failure, failure);
  }

  private Set<String> addresses() {
    Set<String> addresses = new LinkedHashSet<>();
    addresses.add(lastAnswered);
    addresses.add(ownAddress());
    String nameservice = conf.getTrimmed("dfs.nameservice.id", "");
    for (String peer : conf.getTrimmedStrings("dfs.ha.namenodes." + nameservice)) {
      addresses.add(conf.getTrimmed(ADDRESS + "." + nameservice + "." + peer));
    }
    addresses.remove(null);
    return addresses;
  }

  private FileSystem client(String address) throws IOException {
    FileSystem client = clients.get(address);
    if (client == null) {
      // The next reading is the retry.
      Configuration impatient = new Configuration(conf);
      impatient.setInt("ipc.client.connect.max.retries", 0);
      impatient.setInt("ipc.client.connect.max.retries.on.timeouts", 0);
      impatient.setInt("ipc.client.rpc-timeout.ms", 30_000);
      impatient.setBoolean("dfs.client.retry.policy.enabled", false);
      client = new DistributedFileSystem();
      client.initialize(URI.create("hdfs://" + address), impatient);
      clients.put(address, client);
    }
    return client;
  }
}
