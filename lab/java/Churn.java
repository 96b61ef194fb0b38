package lab;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.hadoop.fs.Path;

/** Writes, appends to and deletes files in the background, remembering what each must hold. */
final class Churn implements Runnable {
  private static Churn current;

  private final Args args;
  private final Thread thread = new Thread(this, "churn");
  private final Map<Path, Long> lengths = new TreeMap<>();
  /** Files whose last change failed, so that their content is unknown. */
  private final List<Path> doubtful = new ArrayList<>();
  private final Map<String, Object> counts = new HashMap<>();
  private volatile boolean stopping;

  private Churn(Args args) {
    this.args = args;
  }

  static void start(Args args) {
    if (current != null) {
      throw new IllegalStateException("a churn is already running; stop it first");
    }
    current = new Churn(args);
    current.thread.start();
  }

  static Map<String, Object> stop(Args args) throws IOException, InterruptedException {
    Churn churn = current;
    if (churn == null) {
      throw new IllegalStateException("no churn is running; start one first");
    }
    current = null;
    churn.stopping = true;
    churn.thread.join();
    churn.deleteDoubtful();
    Map<String, Long> checksums = new HashMap<>();
    for (Map.Entry<Path, Long> file : churn.lengths.entrySet()) {
      checksums.put(file.getKey().toUri().getPath(), Content.expectedChecksum(file.getKey(), file.getValue()));
    }
    churn.counts.put("checksums", checksums);
    return churn.counts;
  }

  @Override
  public void run() {
    Random random = new Random(args.number("seed"));
    for (int step = 0; !stopping; step++) {
      String outcome;
      try {
        Thread.sleep(args.number("pause_ms"));
        deleteDoubtful();
        outcome = change(random, step);
      } catch (IOException | InterruptedException | RuntimeException e) {
        e.printStackTrace();
        outcome = "failures";
      }
      counts.put(outcome, (Integer) counts.getOrDefault(outcome, 0) + 1);
    }
  }

  private void deleteDoubtful() throws IOException {
    for (Path path : doubtful) {
      Client.fs(path).delete(path, false);
    }
    doubtful.clear();
  }

  private String change(Random random, int step) throws IOException {
    long bytes = 1 + random.nextInt((int) args.number("max_bytes"));
    int dice = random.nextInt(4);
    boolean create = lengths.isEmpty() || dice < 2 && lengths.size() < args.number("max_files");
    Path path = create ? new Path(args.text("path"), "f" + step)
        : new ArrayList<>(lengths.keySet()).get(random.nextInt(lengths.size()));
    Long length = lengths.remove(path);
    doubtful.add(path);
    if (create) {
      try (OutputStream out = Client.fs(path).create(path)) {
        Content.write(out, path, 0, bytes);
      }
    } else if (dice == 2) {
      Writer.appendTo(path, bytes);
    } else {
      deleteDoubtful();
      return "deletes";
    }
    doubtful.clear();
    lengths.put(path, create ? bytes : length + bytes);
    return create ? "writes" : "appends";
  }
}
