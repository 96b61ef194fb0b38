package lab;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.protocol.LocatedBlock;

/** Writes and changes files. */
final class Writer {
  private static final int THREADS = 4;
  private static final int ATTEMPTS = 4;

  private Writer() {}

  static void write(Args args) throws Throwable {
    List<Callable<Void>> jobs = new ArrayList<>();
    for (Args file : args.list("files")) {
      jobs.add(() -> writeOne(file));
    }
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try {
      List<Future<Void>> started = new ArrayList<>();
      jobs.forEach(job -> started.add(pool.submit(job)));
      for (Future<Void> job : started) {
        job.get();
      }
    } catch (ExecutionException e) {
      throw e.getCause();
    } finally {
      pool.shutdownNow();
    }
  }

  private static Void writeOne(Args file) throws IOException, InterruptedException {
    Path path = new Path(file.text("path"));
    DistributedFileSystem fs = Client.fs(path);
    int[] ports = file.list("nodes").stream().mapToInt(node -> (int) node.number("port")).toArray();
    // The client pins a replica only when it is favoured by host name, so addresses leave it unpinned.
    InetSocketAddress[] favored = ports.length == 0 ? null : file.list("nodes").stream()
        .map(node -> InetSocketAddress.createUnresolved(node.text("ip"), (int) node.number("port")))
        .toArray(InetSocketAddress[]::new);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      try (OutputStream out = fs.create(path, FsPermission.getFileDefault(), true, 1 << 16,
          (short) file.number("replication"), fs.getDefaultBlockSize(), null, favored)) {
        if (file.text("contents").equals("WORDS")) {
          Content.writeWords(out, file.number("bytes"));
        } else {
          Content.write(out, path, 0, file.number("bytes"));
        }
      }
      if (favored == null || liesOn(path, ports)) {
        return null;
      }
      // Favoured nodes are a wish; a node can look full until its next heartbeat.
      Thread.sleep(1000);
    }
    throw new IOException("the NameNode would not put " + path + " on the chosen nodes; "
        + "check their free space, storage types and racks");
  }

  private static boolean liesOn(Path path, int[] ports) throws IOException, InterruptedException {
    // A file closes once one replica is reported; the others follow at once.
    for (int poll = 0; poll < 200; poll++) {
      boolean complete = true;
      for (LocatedBlock block : Census.blocksOf(path)) {
        if (!Arrays.stream(block.getLocations())
            .allMatch(node -> Arrays.stream(ports).anyMatch(port -> port == node.getXferPort()))) {
          return false;
        }
        complete &= Census.isStriped(block) || block.getLocations().length == ports.length;
      }
      if (complete) {
        return true;
      }
      Thread.sleep(10);
    }
    return false;
  }

  static void append(Args args) throws IOException {
    appendTo(new Path(args.text("path")), args.number("bytes"));
  }

  static void appendTo(Path path, long bytes) throws IOException {
    DistributedFileSystem fs = Client.fs(path);
    long length = fs.getFileStatus(path).getLen();
    try (OutputStream out = fs.append(path)) {
      Content.write(out, path, length, length + bytes);
    }
  }

  static void setTimes(Args args) throws IOException {
    Path path = new Path(args.text("path"));
    Client.fs(path).setTimes(path, args.number("modified"), args.number("accessed"));
  }

  static void setStoragePolicy(Args args) throws IOException {
    Path path = new Path(args.text("path"));
    Client.fs(path).setStoragePolicy(path, args.text("policy"));
  }
}
