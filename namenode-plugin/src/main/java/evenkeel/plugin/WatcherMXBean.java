package evenkeel.plugin;

/** What the NameNode's {@code /jmx} page shows of the plugin. */
public interface WatcherMXBean {
  /** One of "in use", "missing", "stale" and "corrupt". */
  String getWeights();

  /** When the weights in use expire; empty if there are none. */
  String getExpiresAt();

  /** The labels that path rules name. */
  int getLabels();

  /** How many times targets were chosen by weight. */
  long getWeightedChoices();
}
