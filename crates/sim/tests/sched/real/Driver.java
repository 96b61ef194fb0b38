import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.VersionInfo;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.KillApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeLabel;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.server.api.protocolrecords.NodeHeartbeatRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerRequest;
import org.apache.hadoop.yarn.server.api.protocolrecords.RegisterNodeManagerResponse;
import org.apache.hadoop.yarn.server.api.records.NodeHealthStatus;
import org.apache.hadoop.yarn.server.api.records.NodeStatus;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMApp;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppState;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptState;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler;

/** Speaks for NodeManagers and ApplicationMasters: one JSON order on each line in, one reply on each line out. */
final class Driver {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final NodeHealthStatus HEALTHY = NodeHealthStatus.newInstance(true, "", 0);

  private final SteppedManager manager = new SteppedManager();
  private final List<NodeId> nodes = new ArrayList<>();
  private final Map<Object, Integer> responseIds = new HashMap<>();
  private final List<RMApp> apps = new ArrayList<>();
  private final List<ContainerId> containers = new ArrayList<>();
  private final Map<RMApp, List<AllocateResponse>> uncollected = new HashMap<>();
  private RegisterNodeManagerResponse keys;

  public static void main(String[] args) {
    try {
      serve(Path.of(args[0]));
      System.exit(0);
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }

  private static void serve(Path scratch) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    Driver driver = null;
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      JsonNode order = JSON.readTree(line);
      ObjectNode reply = JSON.createObjectNode();
      switch (order.get("do").asText()) {
        case "start" -> {
          if (driver != null) {
            driver.manager.stop();
            QueueMetrics.clearQueueMetrics();
          }
          driver = new Driver();
          driver.start(order, Files.createTempDirectory(scratch, "case"));
          reply.put("hadoop", VersionInfo.getVersion());
        }
        case "submit" -> driver.submit(order);
        case "heartbeats" -> driver.heartbeats(order.get("ended"));
        case "collect" -> driver.collect(driver.app(order), reply);
        case "ask" -> driver.ask(driver.app(order), order);
        case "finish" -> driver.finish(driver.app(order));
        default -> throw new IllegalArgumentException(line);
      }
      driver.manager.drain();
      System.out.println(reply);
    }
  }

  private RMApp app(JsonNode order) {
    return apps.get(order.get("app").asInt());
  }

  private static Resource size(JsonNode holder) {
    return Resource.newInstance(holder.get("size").get(0).asLong(), holder.get("size").get(1).asInt());
  }

  private void await(String what, BooleanSupplier done) throws InterruptedException {
    manager.drain();
    for (int tries = 0; !done.getAsBoolean(); tries++) {
      if (tries == 20_000) {
        throw new IllegalStateException("gave up waiting for " + what);
      }
      Thread.sleep(1);
      manager.drain();
    }
  }

  private void start(JsonNode order, Path folder) throws Exception {
    YarnConfiguration conf = new YarnConfiguration();
    for (String service : List.of("", "scheduler.", "resource-tracker.", "admin.", "webapp.")) {
      conf.set("yarn.resourcemanager." + service + "address", "127.0.0.1:0");
    }
    conf.set("net.topology.node.switch.mapping.impl", SteppedManager.Racks.class.getName());
    conf.set("yarn.node-attribute.fs-store.root-dir", folder.resolve("attributes").toUri().toString());
    conf.set("yarn.node-labels.fs-store.root-dir", folder.resolve("labels").toUri().toString());
    conf.setBoolean("yarn.node-labels.enabled", !order.get("labels").isEmpty());
    Path allocations = Files.writeString(folder.resolve("fair-scheduler.xml"), order.get("fair").asText());
    conf.set("yarn.scheduler.fair.allocation.file", allocations.toString());
    order.get("settings").fields().forEachRemaining(pair -> conf.set(pair.getKey(), pair.getValue().asText()));
    manager.init(conf);
    manager.start();
    var labels = manager.getRMContext().getNodeLabelManager();
    for (JsonNode label : order.get("labels")) {
      labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance(label.get(0).asText(), label.get(1).asBoolean())));
    }
    for (JsonNode node : order.get("nodes")) {
      NodeId id = NodeId.newInstance("127.0." + node.get("rack").asInt() + "." + (nodes.size() + 1), 1);
      if (node.hasNonNull("label")) {
        labels.addLabelsToNode(Map.of(NodeId.newInstance(id.getHost(), 0), Set.of(node.get("label").asText())));
      }
      var request = RegisterNodeManagerRequest.newInstance(id, 2, size(node), VersionInfo.getVersion(), null, null);
      request.setNodeStatus(NodeStatus.newInstance(id, 0, List.of(), List.of(), HEALTHY, null, null, null));
      keys = manager.getResourceTrackerService().registerNodeManager(request);
      nodes.add(id);
      await("a node", () -> manager.getResourceScheduler().getNumClusterNodes() == nodes.size());
    }
  }

  private void submit(JsonNode order) throws Exception {
    var client = manager.getClientRMService();
    ApplicationId id = client.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
    var context = ApplicationSubmissionContext.newInstance(id, "job", order.get("queue").asText(),
        Priority.newInstance(order.get("priority").asInt()),
        ContainerLaunchContext.newInstance(null, null, null, null, null, null), false, true, 1, size(order));
    context.setNodeLabelExpression(order.get("label").textValue());
    UserGroupInformation.createUserForTesting(order.get("user").asText(), new String[] {"users"}).doAs(
        (PrivilegedExceptionAction<?>) () -> client.submitApplication(SubmitApplicationRequest.newInstance(context)));
    RMApp app = manager.getRMContext().getRMApps().get(id);
    apps.add(app);
    await("a submission", () -> app.getState() == RMAppState.FAILED || app.getCurrentAppAttempt() != null
        && app.getCurrentAppAttempt().getAppAttemptState().compareTo(RMAppAttemptState.SCHEDULED) >= 0);
    if (app.getState() == RMAppState.FAILED) {
      throw new IllegalStateException(app.getDiagnostics().toString());
    }
  }

  private void heartbeats(JsonNode endedByNode) throws Exception {
    // Steps are shorter than the Fair scheduler's own timer, which would run between any two real heartbeats.
    if (manager.getResourceScheduler() instanceof FairScheduler fair) {
      fair.update();
    }
    for (int node = 0; node < nodes.size(); node++) {
      heartbeat(nodes.get(node), endedByNode.get(node));
      manager.drain();
    }
  }

  private void heartbeat(NodeId id, JsonNode numbers) throws Exception {
    List<ContainerStatus> ended = new ArrayList<>();
    for (JsonNode number : numbers) {
      ended.add(ContainerStatus.newInstance(containers.get(number.asInt()), ContainerState.COMPLETE, "", 0));
    }
    var status = NodeStatus.newInstance(id, responseIds.getOrDefault(id, 0), ended, List.of(), HEALTHY, null, null,
        null);
    var request = NodeHeartbeatRequest.newInstance(status, keys.getContainerTokenMasterKey(),
        keys.getNMTokenMasterKey(), null);
    responseIds.put(id, manager.getResourceTrackerService().nodeHeartbeat(request).getResponseId());
  }

  private <T> T asMaster(RMApp app, PrivilegedExceptionAction<T> call) throws Exception {
    var attempt = app.getCurrentAppAttempt().getAppAttemptId();
    int key = manager.getRMContext().getAMRMTokenSecretManager().getMasterKey().getMasterKey().getKeyId();
    UserGroupInformation user = UserGroupInformation.createRemoteUser(attempt.toString());
    user.addTokenIdentifier(new AMRMTokenIdentifier(attempt, key));
    return user.doAs(call);
  }

  private AllocateResponse allocate(RMApp app, List<ResourceRequest> asks) throws Exception {
    var request = AllocateRequest.newInstance(responseIds.get(app), 0, asks, List.of(), null);
    AllocateResponse response = asMaster(app, () -> manager.getApplicationMasterService().allocate(request));
    responseIds.put(app, response.getResponseId());
    return response;
  }

  private void collect(RMApp app, ObjectNode reply) throws Exception {
    var attempt = app.getCurrentAppAttempt();
    ArrayNode granted = reply.putArray("granted");
    ArrayNode lost = reply.putArray("lost");
    if (!responseIds.containsKey(app)) {
      if (!manager.getResourceScheduler().getSchedulerAppInfo(attempt.getAppAttemptId()).getLiveContainers()
          .isEmpty()) {
        await("a master", () -> attempt.getAppAttemptState() == RMAppAttemptState.LAUNCHED);
        asMaster(app, () -> manager.getApplicationMasterService()
            .registerApplicationMaster(RegisterApplicationMasterRequest.newInstance("", 0, "")));
        responseIds.put(app, 0);
        uncollected.put(app, new ArrayList<>());
        reply.put("master", nodes.indexOf(attempt.getMasterContainer().getNodeId()));
      }
      return;
    }
    uncollected.get(app).add(allocate(app, List.of()));
    for (AllocateResponse response : uncollected.put(app, new ArrayList<>())) {
      for (Container container : response.getAllocatedContainers()) {
        granted.addArray().add(containers.size()).add(nodes.indexOf(container.getNodeId()));
        containers.add(container.getId());
      }
      for (ContainerStatus status : response.getCompletedContainersStatuses()) {
        if (status.getExitStatus() == ContainerExitStatus.PREEMPTED && containers.contains(status.getContainerId())) {
          lost.add(containers.indexOf(status.getContainerId()));
        }
      }
    }
  }

  private void ask(RMApp app, JsonNode order) throws Exception {
    List<ResourceRequest> asks = new ArrayList<>();
    for (JsonNode ask : order.get("asks")) {
      String place = ask.has("host") ? nodes.get(ask.get("host").asInt()).getHost()
          : ask.has("rack") ? "/rack" + ask.get("rack").asInt() : ResourceRequest.ANY;
      String label = place.equals(ResourceRequest.ANY) ? order.get("label").textValue() : null;
      asks.add(ResourceRequest.newInstance(Priority.newInstance(order.get("priority").asInt()), place, size(order),
          ask.get("count").asInt(), true, label));
    }
    uncollected.get(app).add(allocate(app, asks));
  }

  /** The scheduler sees a kill as it sees any other end, and a kill needs no further heartbeat. */
  private void finish(RMApp app) throws Exception {
    manager.getClientRMService().forceKillApplication(KillApplicationRequest.newInstance(app.getApplicationId()));
    await("an end", () -> app.getState() == RMAppState.KILLED);
  }
}
