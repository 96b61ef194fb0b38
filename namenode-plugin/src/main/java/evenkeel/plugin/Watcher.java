package evenkeel.plugin;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.NetworkTopology;
import org.apache.hadoop.util.Daemon;
import org.apache.hadoop.util.Time;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the odds current from threads of its own, so that a write only reads one field. */
public final class Watcher implements WatcherMXBean {
  private static final Logger LOG = LoggerFactory.getLogger(Watcher.class);
  private static final String REFRESH_KEY = "dfs.namenode.evenkeel.refresh.ms";
  private static final long REFRESH_MS = 10_000;
  /** Usage changes only with a heartbeat. */
  private static final long NODES_MS = 1_000;
  private static final long QUIET_MS = 10 * 60_000;
  /** For label rules while no weights say otherwise. */
  private static final double USUAL_CEILING = 0.85;
  /** By NameNode. Hadoop never closes a policy, so one that is configured anew ends the last. */
  private static final Map<String, Watcher> RUNNING = new HashMap<>();

  private final ScheduledExecutorService threads = Executors.newScheduledThreadPool(2, Daemon::new);
  private final LongAdder weightedChoices = new LongAdder();
  private final NameNodes nameNodes;
  private final NetworkTopology topology;
  private volatile Record<Weights> weights = new Record<>("weights", Weights::parse);
  private volatile Record<Rules> rules = new Record<>("rules", Rules::parse);
  private volatile Odds odds = Odds.NONE;
  private volatile String state = "missing";
  private volatile long lastReport = Time.monotonicNow() - QUIET_MS;
  private long lastAnswer = Time.monotonicNow();

  private Watcher(Configuration conf, NetworkTopology topology) {
    this.nameNodes = new NameNodes(conf);
    this.topology = topology;
  }

  /** Never fails, since that would keep the NameNode from starting. */
  public static synchronized Watcher start(Configuration conf, NetworkTopology topology) {
    Watcher watcher = new Watcher(conf, topology);
    try {
      long refresh = Math.max(10, conf.getLong(REFRESH_KEY, REFRESH_MS));
      watcher.every(refresh, watcher::readRecords);
      watcher.every(Math.min(refresh, NODES_MS), watcher::renewOdds);
      watcher.replaceLast();
    } catch (JMException | RuntimeException e) {
      watcher.report(e);
    }
    return watcher;
  }

  private void replaceLast() throws JMException {
    String address = nameNodes.ownAddress();
    ObjectName name = new ObjectName("evenkeel:name=Placement,namenode=" + ObjectName.quote(address));
    MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
    Watcher last = RUNNING.put(address, this);
    if (last != null) {
      last.threads.shutdown();
      beans.unregisterMBean(name);
    }
    beans.registerMBean(this, name);
  }

  private void every(long millis, Runnable work) {
    threads.scheduleWithFixedDelay(() -> {
      try {
        work.run();
      } catch (RuntimeException | LinkageError | StackOverflowError e) {
        // The executor would never run it again.
        report(e);
      }
    }, 0, millis, TimeUnit.MILLISECONDS);
  }

  /** While no NameNode answers, what was read last holds until it expires. */
  private void readRecords() {
    try {
      weights = reread(weights);
      rules = reread(rules);
      lastAnswer = Time.monotonicNow();
    } catch (IOException e) {
      // None answers for a while after a start, and during a failover.
      if (Time.monotonicNow() - lastAnswer > QUIET_MS) {
        report(e);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private <T> Record<T> reread(Record<T> last) throws IOException, InterruptedException {
    Record<T> read = nameNodes.reread(last);
    if (read != last && read.fault != null) {
      LOG.warn("{} is corrupt, and is ignored: {}", read.folder, read.fault);
    }
    return read;
  }

  private void renewOdds() {
    Record<Weights> read = weights;
    Weights usable = read.content != null && read.content.expiry.isAfter(Instant.now()) ? read.content : null;
    Rules wishes = rules.content;
    Odds last = odds;
    // Should the rest fail, nothing outdated stays in use.
    Odds next = Odds.NONE;
    try {
      if (usable != null || wishes != null && !wishes.hosts.isEmpty()) {
        List<Seat> seats =
            Seat.all(topology, type -> usable != null && usable.covers(type) ? usable.ceiling(type) : USUAL_CEILING);
        boolean isCurrent = usable == last.weights && wishes == last.rules && seats.equals(last.seats);
        next = isCurrent ? last : new Odds(seats, usable, wishes);
      }
    } finally {
      odds = next;
    }
    String now =
        usable != null ? "in use" : read.content != null ? "stale" : read.fault != null ? "corrupt" : "missing";
    if (now.equals("stale") && !state.equals(now)) {
      LOG.warn("evenkeel's weights expired at {}, so blocks are placed by default. Run `evenkeel publish`.",
          read.content.expiry);
    } else if (!state.equals(now)) {
      LOG.info("evenkeel's weights are {}.", now);
    }
    state = now;
  }

  public Odds odds() {
    return odds;
  }

  public void countWeighted() {
    weightedChoices.increment();
  }

  /** Seldom, because a fault may recur with every block. */
  public void report(Throwable fault) {
    long now = Time.monotonicNow();
    if (now - lastReport >= QUIET_MS) {
      lastReport = now;
      LOG.warn("evenkeel's plugin met a fault. Writes go on.", fault);
    }
  }

  @Override
  public String getWeights() {
    return state;
  }

  @Override
  public String getExpiresAt() {
    Weights inUse = odds.weights;
    return inUse == null ? "" : inUse.expiry.toString();
  }

  @Override
  public int getLabels() {
    Rules inUse = odds.rules;
    return inUse == null ? 0 : inUse.hosts.size();
  }

  @Override
  public long getWeightedChoices() {
    return weightedChoices.sum();
  }
}
