package lab;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.security.UserGroupInformation;

/** Runs Hadoop's own main class for a task, as if this JVM had just been started in the task's container. */
final class ReusedJvm {
  private ReusedJvm() {}

  static void run(Args args) throws Exception {
    Map<String, String> environment = new HashMap<>(System.getenv());
    for (String variable : args.texts("environment")) {
      String[] parts = variable.split("=", 2);
      environment.put(parts[0], parts[1]);
    }
    Reflect.field(System.getenv(), "m").set(System.getenv(), environment);
    System.setProperty("yarn.app.container.log.dir", environment.get("LOG_DIRS"));
    Files.copy(Paths.get(environment.get("PWD"), "job.xml"), Paths.get("job.xml"), StandardCopyOption.REPLACE_EXISTING);
    UserGroupInformation.reset();
    FileSystem.clearStatistics();
    Method main = Class.forName("org.apache.hadoop.mapred.YarnChild").getMethod("main", String[].class);
    main.setAccessible(true);
    main.invoke(null, (Object) args.texts("args"));
    FileSystem.closeAll();
  }
}
