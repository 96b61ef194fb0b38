package lab;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.Counters;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.TypeConverter;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.JobInfo;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.TaskAttemptInfo;
import org.apache.hadoop.mapreduce.jobhistory.JobHistoryParser.TaskInfo;
import org.apache.hadoop.mapreduce.jobhistory.TaskAttemptStartedEvent;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Submits MapReduce jobs, and reads their history with Hadoop's own parser. */
final class Jobs {
  private static YarnClient client;

  private Jobs() {}

  private static YarnClient client() {
    if (client == null) {
      client = YarnClient.createYarnClient();
      client.init(new YarnConfiguration());
      client.start();
    }
    return client;
  }

  private static ApplicationId application(Args args) {
    return TypeConverter.toYarn(JobID.forName(args.text("id"))).getAppId();
  }

  static String submit(Args args) throws Exception {
    Job job = Job.getInstance(args.settings());
    job.submit();
    return job.getJobID().toString();
  }

  static void kill(Args args) throws IOException, YarnException {
    client().killApplication(application(args));
  }

  static Map<String, Object> state(Args args) throws IOException, YarnException {
    ApplicationReport report = client().getApplicationReport(application(args));
    Map<String, Object> state = new HashMap<>();
    state.put("state", report.getYarnApplicationState().name());
    state.put("diagnostics", String.valueOf(report.getDiagnostics()));
    return state;
  }

  static Map<String, Object> history(Args args) throws IOException {
    FileSystem files = FileSystem.getLocal(new Configuration()).getRaw();
    Path file = new Path(args.text("file"));
    Map<Object, Object> localities = new HashMap<>();
    new JobHistoryParser(files, file).parse(event -> {
      if (event instanceof TaskAttemptStartedEvent) {
        TaskAttemptStartedEvent started = (TaskAttemptStartedEvent) event;
        localities.put(started.getTaskAttemptId(), started.getLocality());
      }
    });
    JobInfo info = new JobHistoryParser(files, file).parse();
    List<Map<String, Object>> attempts = new ArrayList<>();
    for (TaskInfo task : info.getAllTasks().values()) {
      for (TaskAttemptInfo attempt : task.getAllTaskAttempts().values()) {
        attempts.add(describe(attempt, localities.get(attempt.getAttemptId())));
      }
    }
    Map<String, Object> job = new HashMap<>();
    job.put("id", info.getJobId().toString());
    job.put("succeeded", "SUCCEEDED".equals(info.getJobStatus()));
    job.put("errors", info.getErrorInfo());
    job.put("queue", info.getJobQueueName());
    job.put("submit_ms", info.getSubmitTime());
    job.put("launch_ms", info.getLaunchTime());
    job.put("finish_ms", info.getFinishTime());
    job.put("master_host", info.getLatestAMInfo().getNodeManagerHost());
    job.put("counters", byName(info.getTotalCounters()));
    job.put("attempts", attempts);
    return job;
  }

  private static Map<String, Object> describe(TaskAttemptInfo info, Object locality) {
    Map<String, Object> attempt = new HashMap<>();
    attempt.put("phase", info.getAttemptId().getTaskType().name());
    attempt.put("task", info.getAttemptId().getTaskID().getId());
    attempt.put("attempt", info.getAttemptId().getId());
    // Only an attempt that has ended names its host, but each that has started names its tracker.
    attempt.put("host", info.getTrackerName().isEmpty() ? info.getHostname() : info.getTrackerName());
    attempt.put("start_ms", Math.max(info.getStartTime(), 0));
    attempt.put("finish_ms", Math.max(info.getFinishTime(), 0));
    attempt.put("shuffle_end_ms", info.getShuffleFinishTime() > 0 ? info.getShuffleFinishTime() : null);
    attempt.put("locality", locality);
    attempt.put("outcome", String.valueOf(info.getTaskStatus()));
    attempt.put("counters", byName(info.getCounters()));
    return attempt;
  }

  private static Map<String, Long> byName(Counters counters) {
    Map<String, Long> values = new HashMap<>();
    if (counters != null) {
      counters.forEach(group -> group.forEach(counter -> values.put(counter.getName(), counter.getValue())));
    }
    return values;
  }
}
