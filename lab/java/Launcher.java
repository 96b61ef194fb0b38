package lab;

import java.io.IOException;
import java.util.Arrays;

/** Runs a Hadoop command's main class, and halts it when standard input closes. */
public final class Launcher {
  private Launcher() {}

  public static void main(String[] args) throws Exception {
    Thread watcher = new Thread(() -> {
      try {
        System.in.read();
      } catch (IOException e) {
        e.printStackTrace();
      }
      Runtime.getRuntime().halt(1);
    });
    watcher.setDaemon(true);
    watcher.start();
    Object rest = Arrays.copyOfRange(args, 1, args.length);
    Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
  }
}
