package lab;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.util.ExitUtil;

/** Answers one JSON line with another, by calling the static method that the request names. */
public final class Host {
  static final Gson GSON = new Gson();

  private Host() {}

  public static void main(String[] args) throws Exception {
    PrintStream replies = new PrintStream(System.out, true, "UTF-8");
    System.setOut(System.err);
    DefaultMetricsSystem.setMiniClusterMode(true);
    ExitUtil.disableSystemExit();
    // Calls run elsewhere, so that this thread sees the end of input even while one hangs.
    ExecutorService worker = Executors.newSingleThreadExecutor();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      JsonObject request = GSON.fromJson(line, JsonObject.class);
      worker.execute(() -> replies.println(answer(request)));
    }
    Runtime.getRuntime().halt(0);
  }

  private static JsonObject answer(JsonObject request) {
    JsonObject reply = new JsonObject();
    try {
      String[] name = request.get("call").getAsString().split("\\.");
      Args args = new Args(request.getAsJsonObject("args"));
      Object value = Class.forName("lab." + name[0]).getDeclaredMethod(name[1], Args.class).invoke(null, args);
      reply.add("value", GSON.toJsonTree(value));
    } catch (Throwable thrown) {
      Throwable cause = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
      cause.printStackTrace();
      reply.addProperty("error", cause.toString().split("\n")[0]);
    }
    return reply;
  }
}
