package lab;

import java.io.InputStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** One stream that reads, round and round, the one-block files that a DataNode holds. */
final class Scan {
  private static Scan current;

  private final long began = System.nanoTime();
  private final FutureTask<Void> task;
  private int turn;
  private volatile long bytes;
  private volatile boolean stopped;

  private Scan(Path folder, String node) {
    task = new FutureTask<>(() -> read(folder, node));
  }

  static void start(Args args) {
    current = new Scan(new Path(args.text("path")), args.text("name"));
    new Thread(current.task).start();
  }

  static Map<String, Number> stop(Args args) throws ExecutionException, InterruptedException {
    Map<String, Number> read = new HashMap<>();
    read.put("bytes", current.bytes);
    read.put("seconds", (System.nanoTime() - current.began) / 1e9);
    current.stopped = true;
    // Waiting for the last packet would hold up the other nodes' scans; only a failure ends one early.
    if (current.task.isDone()) {
      current.task.get();
    }
    return read;
  }

  private Void read(Path folder, String node) throws Exception {
    FileSystem fs = Client.fs(folder);
    FileStatus[] files = fs.listStatus(folder);
    byte[] buffer = new byte[1 << 12];
    // The next file is opened ahead, so that the NameNode's delays do not count as a slow disk.
    ExecutorService opener = Executors.newSingleThreadExecutor();
    Callable<InputStream> openNext = () -> {
      while (true) {
        FileStatus file = files[turn++ % files.length];
        // Asked each time, since a scheduler would follow a block that has moved.
        if (Arrays.asList(fs.getFileBlockLocations(file, 0, 1)[0].getHosts()).contains(node)) {
          return fs.open(file.getPath());
        }
      }
    };
    try {
      for (Future<InputStream> next = opener.submit(openNext); !stopped; ) {
        try (InputStream in = next.get()) {
          next = opener.submit(openNext);
          for (int length; !stopped && (length = in.read(buffer)) > 0; ) {
            bytes += length;
          }
        }
      }
    } finally {
      opener.shutdown();
    }
    return null;
  }
}
