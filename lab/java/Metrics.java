package lab;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.metrics2.AbstractMetric;
import org.apache.hadoop.metrics2.MetricsRecord;
import org.apache.hadoop.metrics2.impl.MetricsCollectorImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** Reads a daemon's counters at their source, since JMX serves them up to ten seconds old. */
final class Metrics {
  private Metrics() {}

  static Map<String, Number> of(String source) {
    MetricsCollectorImpl collector = new MetricsCollectorImpl();
    DefaultMetricsSystem.instance().getSource(source).getMetrics(collector, true);
    List<? extends MetricsRecord> records = collector.getRecords();
    Map<String, Number> values = new HashMap<>();
    for (MetricsRecord record : records) {
      for (AbstractMetric metric : record.metrics()) {
        values.put(metric.name(), metric.value());
      }
    }
    return values;
  }
}
