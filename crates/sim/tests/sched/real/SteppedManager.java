import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.hadoop.net.DNSToSwitchMapping;
import org.apache.hadoop.yarn.event.AsyncDispatcher;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.resourcemanager.ResourceManager;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEvent;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.AMLauncherEventType;
import org.apache.hadoop.yarn.server.resourcemanager.amlauncher.ApplicationMasterLauncher;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptEventType;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.SchedulerEvent;

/** Hadoop's ResourceManager, which launches nothing, and handles its events when told to. */
final class SteppedManager extends ResourceManager {
  @SuppressWarnings("rawtypes")
  private final BlockingQueue<Event> events = new LinkedBlockingQueue<>();
  private final CallersDispatcher dispatcher = new CallersDispatcher();

  /** Has no thread of its own. */
  private final class CallersDispatcher extends AsyncDispatcher {
    CallersDispatcher() {
      super(events);
    }

    @Override
    protected void serviceStart() { }

    @Override
    protected void serviceStop() { }

    void drain() {
      for (Event<?> event = events.poll(); event != null; event = events.poll()) {
        dispatch(event);
      }
    }
  }

  /** Hosts are loopback addresses, whose third number is the rack. */
  public static final class Racks implements DNSToSwitchMapping {
    @Override
    public List<String> resolve(List<String> hosts) {
      return hosts.stream().map(host -> "/rack" + host.split("\\.")[2]).toList();
    }

    @Override
    public void reloadCachedMappings() { }

    @Override
    public void reloadCachedMappings(List<String> hosts) { }
  }

  void drain() {
    dispatcher.drain();
  }

  @Override
  protected Dispatcher createDispatcher() {
    return dispatcher;
  }

  @Override
  protected EventHandler<SchedulerEvent> createSchedulerEventDispatcher() {
    return event -> scheduler.handle(event);
  }

  @Override
  protected ApplicationMasterLauncher createAMLauncher() {
    return new ApplicationMasterLauncher(getRMContext()) {
      @Override
      public void handle(AMLauncherEvent event) {
        if (event.getType() == AMLauncherEventType.LAUNCH) {
          events.add(new RMAppAttemptEvent(event.getAppAttempt().getAppAttemptId(), RMAppAttemptEventType.LAUNCHED));
        }
      }
    };
  }

  @Override
  protected void startWepApp() { }
}
